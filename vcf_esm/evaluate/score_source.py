"""Where an evaluation's scores come from."""

from dataclasses import dataclass

from vcf_esm.base.files import StrPath
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.name_columns import TableLayout
from vcf_esm.reference.lists import Names
from vcf_esm.reference.source import Reference
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.vcf.header import Header


@dataclass(frozen=True)
class ScoreSource:
    """What scores the variants, if the file's own scores will not do."""

    reference: Reference
    scorer: Scorer
    transcripts: Names | None
    insist_on_model: bool
    proteins: StrPath | None
    layout: TableLayout

    @property
    def has_reference(self) -> bool:
        """Whether the user chose the transcripts, so that the variants must be annotated anew."""
        return self.reference.is_given or self.transcripts is not None

    def annotator(self, header: Header | None = None) -> Annotator:
        """Open the reference. A VCF's header chooses among the cache's assemblies."""
        reference = self.reference.for_vcf(header) if header else self.reference
        return Annotator(reference, self.scorer, None, {"transcripts": self.transcripts})

    def is_needed(self, header: Header) -> bool:
        """Whether a VCF with this header must be annotated."""
        provenance = header.provenance()
        if "model" not in provenance or self.has_reference:
            return True
        has_model = any(identity in provenance["model"] for identity in self.scorer.model.identities)
        has_heads = self.heads_in(header) == set(self.scorer.heads)
        return self.insist_on_model and not (has_model and has_heads)

    def heads_in(self, header: Header) -> set[str]:
        """Those of the scorer's heads that gave the file its scores."""
        listed = header.provenance().get("heads", "").split(", ")
        return {field for field, head in self.scorer.heads.items() if f"{field} {head.kind.head}" in listed}
