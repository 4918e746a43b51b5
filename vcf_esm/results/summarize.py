"""Sums an allele's changes on all isoforms up into the values of its `Number=A` fields."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

from vcf_esm.acmg.pvs1 import Step, Strength
from vcf_esm.effects.nmd import NMD_RULES
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.errors import UsageError
from vcf_esm.method.isoforms import Sensitivity, standard_deviation
from vcf_esm.results.types import AlleleResult, AlleleStatus, GeneResult, IsoformResult, Role, Spread
from vcf_esm.scoring.table import POINTS

_ALLELE_STATUS: dict[str, AlleleStatus] = {
    Status.SCORED: AlleleStatus.SCORED,
    Status.INFERRED: AlleleStatus.INFERRED,
    Status.NOT_CACHED: AlleleStatus.NOT_CACHED,
    Status.REF_MISMATCH: AlleleStatus.REF_MISMATCH,
}
_NO_SPREAD = Spread(is_sensitive=False)
_MAY_HAVE_LLR = (Status.SCORED, Status.NOT_CACHED, Status.NOT_REQUESTED, Status.TOO_LONG)
_NO_CHANGE = IsoformResult(kind=ChangeKind.NONE)
_STRENGTHS = [*Strength, ""]
_GENE_DELETED = IsoformResult(
    kind=ChangeKind.DELETION,
    consequence="transcript_ablation",
    status=Status.INFERRED,
    lost=1.0,
    pvs1=Strength.VERY_STRONG,
    pvs1_steps=(Step.DELETION, Step.WHOLE_GENE),
    product="p.0?",
)
_GENE_DUPLICATED = IsoformResult(
    kind=ChangeKind.DUPLICATION,
    consequence="transcript_amplification",
    status=Status.INFERRED,
    lost=0.0,
    pvs1=Strength.NOT_APPLICABLE,
    pvs1_steps=(Step.DUPLICATION, Step.NO_DECAY),
    product="p.(=)",
)
_GENE_COVERED = IsoformResult(consequence="coding_sequence_variant", status=Status.STRUCTURAL)

Alt = tuple[str, int, str, str, int, str]
"""The first attributes of an `AlleleResult`, which say what allele it is."""


@dataclass(frozen=True)
class Rules:
    """The NMD rule, and the cut-offs for an isoform-sensitive variant."""

    nmd_rule: str | None = None
    """`coding`, `transcript`, or None for the coding rule with `uncertain` where the other differs."""
    sensitivity: Sensitivity = field(default_factory=Sensitivity)

    def __post_init__(self) -> None:
        if self.nmd_rule not in (None, *NMD_RULES):
            raise UsageError(f"unknown NMD rule '{self.nmd_rule}': use {' or '.join(NMD_RULES)}")

    def nmd_call(self, isoform: IsoformResult) -> str:
        """Give the allele's NMD call, which is `uncertain` if the rules differ and the user chose none."""
        if isoform.nmd and self.nmd_rule is None and Flag.NMD_RULES_DIFFER in isoform.flags:
            return "uncertain"
        return isoform.nmd


@dataclass(slots=True)
class GeneChanges:
    reporting: str
    """The ID of the gene's first reporting transcript, which the allele need not touch."""
    isoforms: Sequence[IsoformResult]
    """Those that report come first."""
    is_requested: bool = True


def summarize_allele(
    alt: Alt, changes: Sequence[GeneChanges], rules: Rules, joints: tuple[IsoformResult, ...] = ()
) -> AlleleResult:
    """Choose the gene that the allele's fields describe, and fill them in."""
    genes = [summarize_gene(gene, rules) for gene in changes]
    status, spread = genes[0].status, genes[0].spread
    if len(genes) > 1:
        genes.sort(key=_precedence)
        status, spread = _over_all_genes(genes)
    first = genes[0]
    change = first.change or _NO_CHANGE
    return AlleleResult(
        *alt,
        gene=first.gene,
        transcript=first.transcript,
        status=status,
        scores=change.scores,
        nmd=rules.nmd_call(change),
        spread=spread,
        genes=tuple(genes),
        joints=joints,
        lost=change.lost,
        pvs1=change.pvs1,
    )


def with_more_genes(allele: AlleleResult, symbols: tuple[str, ...], rules: Rules) -> AlleleResult:
    """Add the genes that a long allele covers whole. They all fare alike, so their symbols are enough."""
    kinds = {isoform.kind for isoform in allele.isoforms}
    whole = _GENE_COVERED
    if ChangeKind.DELETION in kinds:
        whole = _GENE_DELETED
    elif ChangeKind.DUPLICATION in kinds:
        whole = _GENE_DUPLICATED
    is_requested = allele.status is not AlleleStatus.NOT_REQUESTED
    genes = list(allele.genes)
    for symbol in symbols:
        change = whole._replace(gene=symbol, role=Role.REPORTING)
        genes.append(summarize_gene(GeneChanges("", [change], is_requested), rules))
    return allele._replace(genes=tuple(genes), more_genes=symbols)


def summarize_gene(gene: GeneChanges, rules: Rules) -> GeneResult:
    """Find the change that reports for a gene, and how the isoforms' scores spread."""
    isoforms = gene.isoforms
    counted = _counted_missense(isoforms)
    if _points_disagree(counted):
        isoforms = [_flagged(isoform) if isoform in counted else isoform for isoform in isoforms]
    changed = [isoform for isoform in isoforms if isoform.kind is not ChangeKind.NONE]
    change = changed[0] if changed and changed[0].role else None
    first = isoforms[0]
    status = _gene_status(first, changed, gene.is_requested)
    spread = Spread() if status is AlleleStatus.REF_MISMATCH else _spread(counted, rules.sensitivity)
    transcript = (change or first).transcript if first.role else gene.reporting
    return GeneResult(first.gene, first.gene_id, transcript, status, change, tuple(isoforms), spread)


def first_coding(isoforms: Sequence[IsoformResult]) -> IsoformResult:
    """Get a gene's first entry, passing over one that only names an intronic or UTR position."""
    if len(isoforms) > 1 and isoforms[0].status == Status.NON_CODING:
        return isoforms[1]
    return isoforms[0]


def _gene_status(first: IsoformResult, changed: list[IsoformResult], is_requested: bool) -> AlleleStatus:
    """`changed` are the isoforms whose protein changes."""
    if first.status == Status.REF_MISMATCH:
        return AlleleStatus.REF_MISMATCH
    if not is_requested:
        return AlleleStatus.NOT_REQUESTED
    if changed and changed[0].role:
        status = _ALLELE_STATUS.get(changed[0].status, AlleleStatus.UNSCORABLE)
        if status is AlleleStatus.SCORED and _lacks_scores(changed):
            return AlleleStatus.PARTIAL
        return status
    if changed or not first.role or first.status == Status.NON_CODING:
        return AlleleStatus.OTHER_ISOFORM
    if first.consequence == "intron_variant":
        # An indel that can slide from the exon into the intron spares the protein only if splicing holds.
        return AlleleStatus.UNSCORABLE
    return AlleleStatus.SYNONYMOUS


def _lacks_scores(isoforms: Sequence[IsoformResult]) -> bool:
    return any(isoform.status == Status.NOT_CACHED for isoform in isoforms)


def _precedence(gene: GeneResult) -> tuple[float, ...]:
    """The key that sorts first the gene that the allele's fields should describe."""
    change, first = gene.change or _NO_CHANGE, first_coding(gene.isoforms)
    # A splice site of a UTR, or a copy that leaves the protein whole, must not hide another gene.
    spares_protein = change.exons and not change.extent
    kind = ChangeKind.UNKNOWN if spares_protein else change.kind
    residues_deleted = change.extent if kind is ChangeKind.DELETION else 0
    worst_other_kind = 0 if gene.change else min(isoform.kind for isoform in gene.isoforms)
    return (
        gene.status is AlleleStatus.NOT_REQUESTED,
        gene.is_minor,
        first.role != Role.LISTED,
        kind,
        _STRENGTHS.index(change.pvs1),
        -residues_deleted,
        inf if change.score is None else change.score,
        worst_other_kind,
        not first.role,
        not first.is_mane_select,
        inf if gene.spread.min is None else gene.spread.min,
    )


def _over_all_genes(genes: list[GeneResult]) -> tuple[AlleleStatus, Spread]:
    """Widen the first gene's status and spread, so that they do not hide other real genes."""
    status, spread = genes[0].status, genes[0].spread
    real = [gene for gene in genes if not gene.is_minor and gene.status is not AlleleStatus.NOT_REQUESTED]
    if len(real) < 2 or status is AlleleStatus.REF_MISMATCH:
        return status, spread
    isoforms = [isoform for gene in real for isoform in gene.isoforms]
    is_changed = any(isoform.kind is not ChangeKind.NONE for isoform in isoforms)
    if status is AlleleStatus.SCORED and _lacks_scores(isoforms):
        status = AlleleStatus.PARTIAL
    elif status is AlleleStatus.SYNONYMOUS and is_changed:
        status = AlleleStatus.OTHER_ISOFORM

    lows = [gene.spread.min for gene in real]
    # A reporting transcript need not be counted, and only the first gene's is in ESM_LLR.
    lows += [gene.change.scores.get("LLR") for gene in real[1:] if gene.change]
    lowest = min((low for low in lows if low is not None), default=None)
    if _has_left_out(_counted_missense(isoforms)):
        lowest = None
    answers = {gene.spread.is_sensitive for gene in real}
    is_sensitive: bool | None = True in answers
    if not is_sensitive and None in answers:
        is_sensitive = None
    return status, spread._replace(min=lowest, is_sensitive=is_sensitive)


def _counted_missense(isoforms: Sequence[IsoformResult]) -> list[IsoformResult]:
    return [
        isoform
        for isoform in isoforms
        if isoform.kind is ChangeKind.MISSENSE and isoform.status in _MAY_HAVE_LLR and isoform.is_counted
    ]


def _points_disagree(counted: list[IsoformResult]) -> bool:
    if len(counted) < 2 or Flag.POINTS_DISAGREE in counted[0].flags:
        return False
    points = [isoform.scores.get(POINTS, 0) for isoform in counted]
    return min(points) < 0 < max(points)


def _flagged(isoform: IsoformResult) -> IsoformResult:
    return isoform._replace(flags=(*isoform.flags, Flag.POINTS_DISAGREE))


def _spread(counted: list[IsoformResult], sensitivity: Sensitivity) -> Spread:
    if not counted:
        return _NO_SPREAD
    llrs = _llrs_by_protein(counted)
    scores = [llr for llr in llrs.values() if llr is not None]
    unscored = len(llrs) - len(scores)
    return spread_of(scores, unscored, unscored > 0 and _has_left_out(counted), sensitivity)


def spread_of(scores: list[float], unscored: int, has_left_out: bool, sensitivity: Sensitivity) -> Spread:
    """Sum up the LLRs of the counted proteins. What a missing score could change is itself missing.

    `has_left_out` says whether `--isoforms` is why some protein is `unscored`.
    """
    if not scores and not unscored:
        return _NO_SPREAD
    if len(scores) == 1 and not unscored:
        return Spread(scores[0], scores[0], 0.0, False)
    is_sensitive = sensitivity.is_met(scores, unscored)
    if not unscored:
        return Spread(min(scores), max(scores), standard_deviation(scores), is_sensitive)
    if not scores or has_left_out:
        return Spread(is_sensitive=is_sensitive)
    # The status `partial` says that these are of the cached isoforms alone.
    return Spread(min(scores), max(scores), None, is_sensitive)


def _llrs_by_protein(counted: list[IsoformResult]) -> dict[tuple[str, int], float | None]:
    """Transcripts that share a protein count once, and share its score."""
    llrs: dict[tuple[str, int], float | None] = {}
    for isoform in counted:
        if llrs.get(_protein_key(isoform)) is None:
            llrs[_protein_key(isoform)] = isoform.scores.get("LLR")
    return llrs


def _has_left_out(counted: list[IsoformResult]) -> bool:
    """Whether `--isoforms` left a protein without a score."""
    left_out = [isoform for isoform in counted if isoform.status == Status.NOT_REQUESTED]
    llrs = _llrs_by_protein(counted)
    return any(llrs[_protein_key(isoform)] is None for isoform in left_out)


def _protein_key(isoform: IsoformResult) -> tuple[str, int]:
    return isoform.sequence or isoform.transcript, isoform.residue
