"""Labelled and scored variants, whichever kind of file they came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from vcf_esm.alignments.second_stage import shipped_stage
from vcf_esm.evaluate.question import INDEL, LLR, OWN_SCORES, STOP, Signed
from vcf_esm.model.heads import PATH, TrainingProteins
from vcf_esm.model.keys import sequence_hash
from vcf_esm.scoring.scorer import Scorer

MISSENSE, SUBSTITUTIONS, IN_FRAME = "missense", "several substitutions", "in-frame indel"
STOP_GAIN, FRAMESHIFT, TRUNCATING = "stop-gain", "frameshift", "stop-gain or frameshift"
INFERRED, UNSTATED = "inferred product", "unstated change"
KINDS = (MISSENSE, SUBSTITUTIONS, IN_FRAME, STOP_GAIN, FRAMESHIFT, TRUNCATING, INFERRED, UNSTATED)
_GENE_ID = re.compile(r"(ENS[A-Z]*G|HGNC:)?\d+(\.\d+)?")


@dataclass(slots=True)
class LabelledVariant:
    name: str
    gene: str
    """Or the assay; empty if not known."""
    kind: str
    truth: str | float
    """A class, or a measurement."""
    scores: dict[str, float]
    """Ours, by INFO name."""
    others: dict[str, float]
    nmd: str = ""
    symbol: str = ""
    """With `protein`, what tells whether a head was trained on it."""
    protein: str = ""
    points: float | None = None

    def was_seen(self, training: TrainingProteins | None) -> bool | None:
        if training is None:
            return None
        if not training.genes.isdisjoint((self.symbol, self.symbol.upper())):
            return True
        if self.protein:
            return sequence_hash(self.protein) in training.hashes
        # That an ID is not in a list of symbols says nothing.
        return False if training.genes and self.symbol and not _GENE_ID.fullmatch(self.symbol) else None


@dataclass
class LabelledVariants:
    source: str
    truth: str
    """The column or field that held it."""
    assay: Signed | None = None
    compare: list[Signed] = field(default_factory=list)
    model: str | None = None
    grouped_by_assay: bool = False
    kept: list[LabelledVariant] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    training: dict[str, TrainingProteins] = field(default_factory=dict)
    """By score, for the heads that are known to have given it."""
    notes: list[str] = field(default_factory=list)

    @property
    def group(self) -> str:
        return "assay" if self.grouped_by_assay else "gene"

    def add_training(self, scorer: Scorer, names: Collection[str], *, is_aligned: bool) -> None:
        """For the scorer's heads of these names. With alignments, PATH has learnt from more genes."""
        for key, score in OWN_SCORES.items():
            if score.name in names and score.name in scorer.heads:
                seen = scorer.heads[score.name].training_proteins
                if is_aligned and score.name == PATH:
                    more = shipped_stage().training_proteins
                    seen = TrainingProteins(seen.hashes | more.hashes, seen.genes | more.genes)
                self.training[key] = seen

    def unify_gene_names(self) -> None:
        """`BRCA1`, `Brca1` and `BRCA1.` are one gene, which keeps its first spelling."""
        spellings: dict[str, str] = {}
        for variant in self.kept:
            key = unicodedata.normalize("NFKC", variant.gene).casefold().rstrip(".")
            variant.gene = spellings.setdefault(key, variant.gene)


def kind_of_scores(scores: dict[str, float]) -> str:
    if STOP in scores:
        return TRUNCATING
    if INDEL in scores or "ESM_INDEL_PATH" in scores:
        return SUBSTITUTIONS if LLR in scores else IN_FRAME
    return MISSENSE if LLR in scores or "ESM_PATH" in scores else UNSTATED
