"""From an allele's changes on all isoforms to the values of its `Number=A` fields."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import inf

from vcf_esm.effects.nmd import NMD_RULES
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.errors import UsageError
from vcf_esm.method.isoforms import Sensitivity, standard_deviation
from vcf_esm.method.pvs1 import Step, Strength
from vcf_esm.results.types import AlleleResult, AlleleStatus, GeneResult, IsoformResult, Role, Spread
from vcf_esm.scoring.table import POINTS

_ALLELE_STATUS: dict[str, AlleleStatus] = {
    Status.SCORED: AlleleStatus.SCORED,
    Status.INFERRED: AlleleStatus.INFERRED,
    Status.NOT_CACHED: AlleleStatus.NOT_CACHED,
    Status.REF_MISMATCH: AlleleStatus.REF_MISMATCH,
}
_NO_SPREAD = Spread(is_sensitive=False)
_NONE, _MISSENSE, _NOT_CACHED = ChangeKind.NONE, ChangeKind.MISSENSE, Status.NOT_CACHED
_REF_MISMATCH = Status.REF_MISMATCH
_MAY_BE_SCORED = (Status.SCORED, Status.NOT_CACHED, Status.TOO_LONG)
_NO_CHANGE = IsoformResult(kind=_NONE)
_WHOLE_GENE = (
    IsoformResult(
        kind=ChangeKind.DELETION, consequence="transcript_ablation", status=Status.INFERRED, lost=1.0,
        pvs1=Strength.VERY_STRONG, pvs1_steps=(Step.DELETION, Step.WHOLE_GENE), product="p.0?",
    ),
    IsoformResult(
        kind=ChangeKind.DUPLICATION, consequence="transcript_amplification", status=Status.INFERRED, lost=0.0,
        pvs1=Strength.NOT_APPLICABLE, pvs1_steps=(Step.DUPLICATION, Step.NO_DECAY), product="p.(=)",
    ),
    IsoformResult(consequence="coding_sequence_variant", status=Status.STRUCTURAL),
)  # fmt: skip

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
        """An entry follows one rule. Unless the user chose it, the other's dissent makes it uncertain."""
        is_open = isoform.nmd and self.nmd_rule is None and Flag.NMD_RULES_DIFFER in isoform.flags
        return "uncertain" if is_open else isoform.nmd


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
    if len(changes) == 1:
        genes = [first := summarize_gene(changes[0], rules)]
        status, spread = first.status, first.spread
    else:
        genes = sorted((summarize_gene(gene, rules) for gene in changes), key=_precedence)
        first, (status, spread) = genes[0], _over_all(genes)
    change = first.change or _NO_CHANGE
    return AlleleResult(
        *alt, first.gene, first.transcript, status, change.scores, rules.nmd_call(change), spread,
        tuple(genes), joints, change.lost, change.pvs1,
    )  # fmt: skip


def with_more_genes(allele: AlleleResult, symbols: tuple[str, ...], rules: Rules) -> AlleleResult:
    """A gene that a long allele covers whole fares like any other, so its symbol is enough for a result."""
    kinds = {isoform.kind for isoform in allele.isoforms}
    whole = next((one for one in _WHOLE_GENE if one.kind in kinds), _WHOLE_GENE[-1])
    is_requested = allele.status is not AlleleStatus.NOT_REQUESTED
    changes = (
        GeneChanges("", [whole._replace(gene=name, role=Role.REPORTING)], is_requested) for name in symbols
    )
    return allele._replace(
        genes=(*allele.genes, *(summarize_gene(one, rules) for one in changes)), more_genes=symbols
    )


def _precedence(gene: GeneResult) -> tuple[float, ...]:
    score = gene.change and gene.change.score
    return (
        gene.status is AlleleStatus.NOT_REQUESTED,
        gene.is_minor,
        gene.isoforms[0].role != Role.LISTED,
        *_severity(gene.change or _NO_CHANGE),
        inf if score is None else score,
        0 if gene.change else min(isoform.kind for isoform in gene.isoforms),
        not gene.isoforms[0].role,
        not gene.isoforms[0].is_mane_select,
        inf if gene.spread.min is None else gene.spread.min,
    )


def _severity(change: IsoformResult) -> tuple[int, int]:
    """A splice site of a UTR, or a copy that leaves the protein whole, must not hide another gene."""
    kind = ChangeKind.UNKNOWN if change.exons and not change.extent else change.kind
    return kind, [*Strength, ""].index(change.pvs1)


def _over_all(genes: list[GeneResult]) -> tuple[AlleleStatus, Spread]:
    """Where real genes overlap, the first one's status and spread must not hide the others."""
    status = genes[0].status
    real = [gene for gene in genes if not gene.is_minor and gene.status is not AlleleStatus.NOT_REQUESTED]
    if len(real) < 2 or status is AlleleStatus.REF_MISMATCH:
        return status, genes[0].spread
    isoforms = [isoform for gene in real for isoform in gene.isoforms]
    if status is AlleleStatus.SCORED and any(isoform.status == _NOT_CACHED for isoform in isoforms):
        status = AlleleStatus.PARTIAL
    elif status is AlleleStatus.SYNONYMOUS and any(isoform.kind is not _NONE for isoform in isoforms):
        status = AlleleStatus.OTHER_ISOFORM
    sensitive = [gene.spread.is_sensitive for gene in real]
    # A reporting transcript need not be counted, and only the first gene's is in ESM_LLR.
    lows = [gene.spread.min for gene in real] + [g.change.scores.get("LLR") for g in real[1:] if g.change]
    return status, genes[0].spread._replace(
        min=min((low for low in lows if low is not None), default=None),
        is_sensitive=True in sensitive or (None if None in sensitive else False),
    )


def summarize_gene(gene: GeneChanges, rules: Rules) -> GeneResult:
    reporting, isoforms, is_requested = gene.reporting, gene.isoforms, gene.is_requested
    first = isoforms[0]
    change, counted, is_changed, lacks_scores = None, [], False, False
    # `--isoforms` leaves the others of a requested gene out of the count.
    countable = _MAY_BE_SCORED if is_requested else (Status.NOT_REQUESTED,)
    for isoform in isoforms:
        if (kind := isoform.kind) is not _NONE:
            if not is_changed and isoform.role:
                change = isoform
            is_changed, lacks_scores = True, lacks_scores or isoform.status == _NOT_CACHED
            if kind is _MISSENSE and isoform.status in countable and isoform.is_counted:
                counted.append(isoform)
    if len(counted) > 1 and _points_disagree(counted):
        flagged = [
            i._replace(flags=(*i.flags, Flag.POINTS_DISAGREE)) if i in counted else i for i in isoforms
        ]
        return summarize_gene(GeneChanges(reporting, flagged, is_requested), rules)
    spread = _spread(counted, rules.sensitivity) if counted else _NO_SPREAD
    if first.status == _REF_MISMATCH:
        status, spread = AlleleStatus.REF_MISMATCH, Spread()
    elif not is_requested:
        status = AlleleStatus.NOT_REQUESTED
    elif change is None:
        status = AlleleStatus.OTHER_ISOFORM if is_changed or not first.role else AlleleStatus.SYNONYMOUS
        if status is AlleleStatus.SYNONYMOUS and first.consequence == "intron_variant":
            # An indel that can slide from the exon into the intron spares the protein only if splicing holds.
            status = AlleleStatus.UNSCORABLE
    else:
        status = _ALLELE_STATUS.get(change.status) or AlleleStatus.UNSCORABLE
        if lacks_scores and status is AlleleStatus.SCORED:
            status = AlleleStatus.PARTIAL
    transcript = (change or first).transcript if first.role else reporting
    return GeneResult(first.gene, first.gene_id, transcript, status, change, tuple(isoforms), spread)


def _points_disagree(counted: list[IsoformResult]) -> bool:
    has_pp3 = has_bp4 = False
    for isoform in counted:
        if points := isoform.scores.get(POINTS):
            has_pp3, has_bp4 = has_pp3 or points > 0, has_bp4 or points < 0
    return has_pp3 and has_bp4 and Flag.POINTS_DISAGREE not in counted[0].flags


def _spread(counted: list[IsoformResult], sensitivity: Sensitivity) -> Spread:
    """Transcripts that share a protein count once."""
    distinct = {(i.sequence or i.transcript, i.residue): i.scores.get("LLR") for i in counted}
    scores = [llr for llr in distinct.values() if llr is not None]
    if len(distinct) == 1 and scores:
        return Spread(scores[0], scores[0], 0.0, False)
    is_sensitive = sensitivity.is_met(scores, len(distinct) - len(scores))
    if not scores:
        return Spread(is_sensitive=is_sensitive)
    return Spread(min(scores), max(scores), standard_deviation(scores), is_sensitive)
