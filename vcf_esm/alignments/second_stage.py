"""The second stage of PATH: a logistic regression that joins the heads' scores to the alignments."""

from collections.abc import Mapping

from vcf_esm.acmg.points import Bands
from vcf_esm.alignments.store import FILE_NAME, FORMAT, AlignmentStore
from vcf_esm.base.folders import CacheFolders
from vcf_esm.base.progress import log
from vcf_esm.errors import CacheError
from vcf_esm.model.heads import DDG, PATH, SHIPPED, Head, read_head
from vcf_esm.model.keys import LLR, MatrixKind


def shipped_stage() -> Head:
    """Open the second stage's file.

    It has the format of a head. Its arrays are the network that reads alignments, and its settings hold the
    regression and the cutoffs.
    """
    return read_head(SHIPPED / "second_stage" / "esm2-650m.safetensors")


def kinds_read(heads: Mapping[str, Head]) -> list[MatrixKind]:
    """List the model's matrices that the regression reads, in the order of its weights."""
    return [heads[PATH].kind, LLR, heads[DDG].kind]


class SecondStage:
    """The regression, with the imported alignments that it reads.

    A substitution's log odds are an offset for its old and new residue, plus the weighted sum of its values
    in the model's matrices and in the alignments.
    """

    def __init__(self, stage: Head, heads: Mapping[str, Head], alignments: AlignmentStore) -> None:
        if alignments.origin.network != stage.kind.head:
            raise CacheError(f"{alignments.path} was made by another release of vcf-esm. {FORMAT.remedy}")
        self.alignments = alignments
        self.bands = Bands.of_head(stage.settings["cutoffs"])
        *weights, self.alignment_weight = map(float, stage.settings["weights"])
        self.weights = list(zip(kinds_read(heads), weights, strict=True))
        self.offsets: list[list[float]] = stage.settings["offsets"]

    def __str__(self) -> str:
        return str(self.alignments.origin)


def second_stage_of(heads: Mapping[str, Head], folders: CacheFolders) -> SecondStage | None:
    """Open the second stage on the cache's alignments; None if there are none, or it cannot use the heads."""
    if PATH not in heads:
        return None
    files = folders.find(FILE_NAME)
    if not files:
        return None
    stage = shipped_stage()
    given = {name: head.digest for name, head in heads.items()}
    trained_on = stage.settings["heads"]
    if any(given.get(name) != digest for name, digest in trained_on.items()):
        log.warning(f"The cache's alignments are not used: they need the shipped heads for {PATH} and {DDG}.")
        return None
    return SecondStage(stage, heads, AlignmentStore(files[0]))
