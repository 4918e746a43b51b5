"""Chooses the candidates that get a row, and orders the rows within their groups."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import inf

from vcf_esm.pipeline.limits import COMMON
from vcf_esm.prioritize.candidate import Alert, Candidate, Group, is_weak
from vcf_esm.prioritize.joints import has_phase_flag, is_replaced, joint_cautions
from vcf_esm.prioritize.panel import Panel
from vcf_esm.prioritize.results import Omission, Row
from vcf_esm.results.types import AlleleStatus
from vcf_esm.scoring.table import SCORES
from vcf_esm.vcf.genotypes import NO_CALL, Call

_PATHOGENICITY = {Group.MISSENSE: "PATH", Group.INDEL: "INDEL_PATH"}
_NMD_ORDER = {"trigger": 0, "uncertain": 1}


def select(
    candidates: Sequence[Candidate], panel: Panel | None, max_frequency: float, omissions: Counter[Omission]
) -> list[Candidate]:
    """Apply the filters that do not depend on who carries an allele, and count what they leave out."""
    flagged_genes = {candidate.gene for candidate in candidates if Alert.CLINVAR in candidate.alerts}
    kept = []
    for candidate in candidates:
        if candidate.is_in_rna_gene and not candidate.alerts:
            # A panel, or a pathogenic allele beside this one, shows that the gene can cause disease.
            if candidate.gene not in flagged_genes and not (panel and panel.has(candidate)):
                continue
            candidate = replace(candidate, alerts=(Alert.NON_CODING_GENE,))
            omissions[Omission.NON_CODING_RECORD] -= 1
        reason = _why_filtered(candidate, panel, max_frequency)
        if reason is None:
            kept.append(candidate)
        elif not candidate.is_joint:
            omissions[reason] += 1
    return kept


def make_rows(
    candidates: Iterable[Candidate],
    shown: Sequence[str],
    probands: Sequence[str],
    omissions: Counter[Omission],
) -> tuple[Row, ...]:
    """List what the shown samples carry, group by group."""
    places = {name: place for place, name in enumerate(shown)}
    groups = defaultdict(list)
    for candidate in candidates:
        calls = [call for call in candidate.site.calls.values() if call.sample in places]
        carriers = sorted((call for call in calls if call.may_carry), key=lambda call: places[call.sample])
        row = _row(candidate, tuple(carriers))
        if shown and not carriers:
            is_uncalled = any(call.zygosity == NO_CALL for call in calls)
            reason = Omission.NOT_CALLED if is_uncalled else Omission.NOT_CARRIED
        elif candidate.may_matter or candidate.list_row or (row.cautions and not candidate.is_joint):
            groups[row.group].append(row)
            continue
        else:
            reason = Omission.NO_PROTEIN_CHANGE
        if not candidate.is_joint:
            omissions[reason] += 1
    return tuple(row for group in Group for row in _ranked(groups[group], set(probands)))


def _why_filtered(candidate: Candidate, panel: Panel | None, max_frequency: float) -> Omission | None:
    if not (candidate.may_matter or has_phase_flag(candidate) or candidate.list_row):
        return Omission.NO_PROTEIN_CHANGE
    if panel and not panel.has(candidate):
        return Omission.OUTSIDE_PANEL
    if candidate.status == AlleleStatus.NOT_REQUESTED and not panel:
        return Omission.NOT_ANNOTATED
    external = candidate.site.external
    if external.is_commoner_than(max_frequency):
        return Omission.COMMON
    # An allele that is listed only for where it lies must be rare.
    is_listed_by_place = set(candidate.alerts) <= {
        Alert.MITOCHONDRIAL,
        Alert.SPLICE_REGION,
        Alert.NON_CODING_GENE,
    }
    if not candidate.status and is_listed_by_place and not candidate.list_row and max_frequency < 1:
        return Omission.COMMON_NON_CODING if external.is_commoner_than(COMMON) else None
    return None


def _row(candidate: Candidate, carriers: tuple[Call, ...]) -> Row:
    is_superseded = bool(carriers) and all(is_replaced(candidate, call) for call in carriers)
    return Row(
        candidate=candidate,
        group=candidate.group,
        rank=0,
        carriers=carriers,
        cautions=tuple(joint_cautions(candidate, carriers, is_superseded)),
        is_superseded=is_superseded,
    )


def _ranked(rows: list[Row], probands: set[str]) -> list[Row]:
    """Order one group's rows. Pathogenicity counts only if all have it, so that none sinks for its lack."""
    if not rows:
        return []
    lead = _PATHOGENICITY.get(rows[0].group, "")
    has_lead = lead in SCORES and all(lead in row.candidate.change.scores for row in rows)

    def order(row: Row) -> tuple[object, ...]:
        site = row.candidate.site
        judged = [call for call in row.carriers if call.sample in probands] or row.carriers
        return (
            row.is_superseded,
            site.external.is_commoner_than(COMMON),
            all(is_weak(site, call) for call in judged) if judged else site.fails_filter,
            -row.candidate.change.scores[lead] if has_lead else 0,
            _order_in_group(row),
        )

    return [replace(row, rank=rank) for rank, row in enumerate(sorted(rows, key=order), 1)]


def _order_in_group(row: Row) -> tuple[float, ...]:
    candidate, change = row.candidate, row.candidate.change
    score = inf if change.score is None else change.score
    if row.group is Group.STOP:
        decay = _NMD_ORDER.get(change.nmd, 2)
        # The stop score says little where the mRNA decays, so those rows keep the order of the VCF.
        return -candidate.evidence_points, decay, score if decay else 0
    if row.group is Group.OTHER_ISOFORM:
        return not change.is_counted, change.kind, score
    if row.group is Group.UNSCORED:
        return Alert.CLINVAR not in candidate.alerts, Alert.HIGH_IMPACT not in candidate.alerts, change.kind
    return (score,)
