"""The shipped second stage, which gives PATH and its points where alignments cover a residue."""

from collections.abc import Mapping

from vcf_esm.acmg.points import Bands
from vcf_esm.alignments.store import FILE_NAME, FORMAT, AlignmentStore
from vcf_esm.base.folders import CacheFolders
from vcf_esm.base.progress import log
from vcf_esm.errors import CacheError
from vcf_esm.model.heads import DDG, PATH, SHIPPED, Head, read_head
from vcf_esm.model.keys import LLR, MatrixKind


def shipped_stage() -> Head:
    """It is stored as a head is: the alignments' network in the arrays, and the rest in the settings."""
    return read_head(SHIPPED / "second_stage" / "esm2-650m.safetensors")


def kinds_read(heads: Mapping[str, Head]) -> list[MatrixKind]:
    """The matrices that the regression reads, before the alignment's."""
    return [heads[PATH].kind, LLR, heads[DDG].kind]


class SecondStage:
    """A change's log odds are an offset by old and new residue, plus the weighted sum of its stored cells."""

    def __init__(self, stage: Head, heads: Mapping[str, Head], alignments: AlignmentStore) -> None:
        if alignments.origin.network != stage.kind.head:
            raise CacheError(f"{alignments.path} was made by another release of vcf-esm. {FORMAT.remedy}")
        self.alignments, self.bands = alignments, Bands.of_head(stage.settings["cutoffs"])
        *weights, self.alignment_weight = map(float, stage.settings["weights"])
        self.weights = list(zip(kinds_read(heads), weights, strict=True))
        self.offsets: list[list[float]] = stage.settings["offsets"]

    def __str__(self) -> str:
        return str(self.alignments.origin)


def second_stage_of(heads: Mapping[str, Head], folders: CacheFolders) -> SecondStage | None:
    """With the alignments of the first folder that has some, if it was trained on these heads."""
    if PATH not in heads or not (files := folders.find(FILE_NAME)):
        return None
    stage = shipped_stage()
    if any(name not in heads or heads[name].digest != own for name, own in stage.settings["heads"].items()):
        log.warning(f"The cache's alignments are not used: they need the shipped heads for {PATH} and {DDG}.")
        return None
    return SecondStage(stage, heads, AlignmentStore(files[0]))
