"""Labelled and scored variants, whichever kind of file they came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from vcf_esm.alignments.second_stage import shipped_stage
from vcf_esm.evaluate.question import INDEL, LLR, OWN_SCORES, PATH_FIELD, STOP, Signed, as_fields
from vcf_esm.model.heads import PATH, TrainingProteins
from vcf_esm.model.keys import sequence_hash
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.scoring.table import Scores

MISSENSE, SUBSTITUTIONS, IN_FRAME = "missense", "several substitutions", "in-frame indel"
STOP_GAIN, FRAMESHIFT, TRUNCATING = "stop-gain", "frameshift", "stop-gain or frameshift"
INFERRED, UNSTATED = "inferred product", "unstated change"
KINDS = (MISSENSE, SUBSTITUTIONS, IN_FRAME, STOP_GAIN, FRAMESHIFT, TRUNCATING, INFERRED, UNSTATED)
_GENE_ID = re.compile(r"(ENS[A-Z]*G|HGNC:)?\d+(\.\d+)?")


@dataclass(slots=True)
class LabelledVariant:
    """One variant with its truth and its scores."""

    name: str
    gene: str
    """Or the assay; empty if not known."""
    kind: str
    truth: str | float
    """A class, or a measurement."""
    scores: dict[str, float]
    """Ours, by INFO name."""
    others: dict[str, float]
    """Those of the predictors that ours are compared with."""
    nmd: str = ""
    symbol: str = ""
    """With `protein`, what tells whether a head was trained on it."""
    protein: str = ""
    points: float | None = None
    points_basis: str = ""
    """The INFO name of the score that earned the points."""

    def was_seen(self, training: TrainingProteins | None) -> bool | None:
        """Whether a head was trained on the variant's protein; None if that cannot be told."""
        if training is None:
            return None
        if not training.genes.isdisjoint((self.symbol, self.symbol.upper())):
            return True
        if self.protein:
            return sequence_hash(self.protein) in training.hashes
        # That an ID is not in a list of symbols says nothing.
        has_symbol = self.symbol and not _GENE_ID.fullmatch(self.symbol)
        return False if training.genes and has_symbol else None


@dataclass
class LabelledVariants:
    """The variants of one file that can be measured, and counts of the rest."""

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
        """Record what the heads of these names were trained on. With alignments, PATH saw more genes."""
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


def points_basis(scores: Scores) -> str:
    """Name the score that written points came from. A model that has no PATH earns them by its LLR."""
    return PATH_FIELD if PATH in scores else LLR


def wanted_fields(scores: Scores, wanted: Collection[str]) -> dict[str, float]:
    """Keep the scores that are to be measured, by their INFO names."""
    return {name: value for name, value in as_fields(scores).items() if name in wanted}


def kind_of_scores(scores: Collection[str]) -> str:
    """Tell the kind of a change by the INFO names of the scores that it has."""
    if STOP in scores:
        return TRUNCATING
    if INDEL in scores or "ESM_INDEL_PATH" in scores:
        return SUBSTITUTIONS if LLR in scores else IN_FRAME
    if LLR in scores or PATH_FIELD in scores:
        return MISSENSE
    return UNSTATED


def kind_of_allele(scores: Collection[str], ref: str, alt: str, *, is_inferred: bool) -> str:
    """Tell the kind of a change whose bases are known too."""
    if is_inferred:
        return INFERRED
    kind = kind_of_scores(scores)
    # A scored change lies within one exon, so the alleles' lengths tell how the coding length changes.
    growth = len(alt) - len(ref)
    if kind == TRUNCATING:
        return FRAMESHIFT if growth % 3 else STOP_GAIN
    if kind == IN_FRAME and not growth:
        return SUBSTITUTIONS
    return kind
