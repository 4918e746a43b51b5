"""The `Number=A` values of many simple SNVs at once, by the rules of `summarize.py`."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from vcf_esm.base.arrays import Bools, Floats, Ints, Texts, any_in_group
from vcf_esm.effects.terms import ChangeKind, Status
from vcf_esm.results.summarize import GeneChanges, Rules, spread_of, summarize_gene
from vcf_esm.results.types import AlleleStatus, IsoformResult, Role, Spread
from vcf_esm.scoring.table import POINTS

STATUSES = (Status.SYNONYMOUS, Status.SCORED, Status.NOT_CACHED, Status.NOT_REQUESTED)
"""Those that a simple SNV's entry can have. All but the first are of changed proteins."""
_NONCODING = IsoformResult(kind=ChangeKind.NONE, status=Status.NON_CODING, role=Role.REPORTING, residue=-1)


class StopColumns(NamedTuple):
    """What a nonsense entry has beside its score. Other entries have empty texts and NaN."""

    nmd: Texts
    allele_nmd: Texts
    """What `Rules.nmd_call` makes of it."""
    nmd_distance: Floats
    rules_differ: Bools
    lost: Floats
    pvs1: Texts
    pvs1_steps: Texts


class EntryFacts(NamedTuple):
    """What a summary depends on. The arrays have a row for each entry, but for the last two."""

    snv: Ints
    """From 0, and in order."""
    status: Ints
    """A place in `STATUSES`."""
    has_role: Bools
    is_counted: Bools
    """Whether it is a missense change of a counted isoform."""
    site: Ints
    """The same for entries that change the same residue of the same protein."""
    scores: dict[str, Floats]
    stops: StopColumns
    is_requested: Bools
    """For each SNV: whether its gene is."""
    has_noncoding: Bools
    """For each SNV: whether a non-coding entry of the reporting transcript comes before these."""


class SnvSummaries(NamedTuple):
    values: dict[str, Texts | Floats]
    """For each SNV, by the sources of `ALLELE_FIELDS`, without the gene and the transcript."""
    statuses: tuple[AlleleStatus, ...]
    reporting_entry: Ints
    """For each SNV: the entry of the transcript that reports, or -1 for the gene's first transcript."""
    points_disagree: Bools
    """For each entry."""
    sensitive: int


def summarize_snvs(facts: EntryFacts, rules: Rules) -> SnvSummaries:
    count = len(facts.is_requested)
    bounds = facts.snv.searchsorted(np.arange(count + 1))
    codes = (2 * facts.status + facts.has_role).astype(np.uint8).tobytes()
    patterns = [codes[first:past] for first, past in pairwise(bounds.tolist())]
    outlines = map(_outline, patterns, facts.is_requested.tolist(), facts.has_noncoding.tolist())
    statuses, places, has_change = zip(*outlines, strict=True)
    reporting_entry = np.where(np.array(places) < 0, -1, bounds[:-1] + places)

    is_counted = facts.is_counted
    spreads = _spreads(facts, rules)
    values: dict[str, Texts | Floats] = {"status": np.array(statuses, bytes)}
    for name, column in zip(Spread._fields, spreads, strict=True):
        values[f"spread.{name}"] = column
    is_changed = np.array(has_change)
    for name, numbers in (facts.scores | {"lost": facts.stops.lost}).items():
        values[name] = np.where(is_changed, numbers[reporting_entry], np.nan)
    for name, texts in {"nmd": facts.stops.allele_nmd, "pvs1": facts.stops.pvs1}.items():
        values[name] = np.where(is_changed, texts[reporting_entry], b"")

    points = facts.scores.get(POINTS, np.zeros(len(is_counted)))
    has_pp3 = any_in_group(facts.snv, is_counted & (points > 0), count)
    has_bp4 = any_in_group(facts.snv, is_counted & (points < 0), count)
    points_disagree = is_counted & (has_pp3 & has_bp4)[facts.snv]
    sensitive = int(np.count_nonzero(values["spread.is_sensitive"] == 1))
    return SnvSummaries(values, statuses, reporting_entry, points_disagree, sensitive)


@lru_cache(4096)
def _outline(pattern: bytes, is_requested: bool, has_noncoding: bool) -> tuple[AlleleStatus, int, bool]:
    """Give an SNV's status, the place of its reporting entry or -1, and whether its protein changes.

    These depend only on each entry's status and role, which few patterns cover. So `summarize_gene` is asked
    once for each pattern, with stand-ins for the entries, which are named by their places.
    """
    isoforms = [_NONCODING._replace(transcript="-1")] if has_noncoding else []
    for place, code in enumerate(pattern):
        status, has_role = STATUSES[code // 2], code % 2
        kind = ChangeKind.NONE if status is Status.SYNONYMOUS else ChangeKind.MISSENSE
        role = Role.REPORTING if has_role else ""
        isoforms.append(IsoformResult(transcript=str(place), role=role, kind=kind, status=status))
    gene = summarize_gene(GeneChanges("-1", isoforms, is_requested), Rules())
    return gene.status, int(gene.transcript), gene.change is not None


def _spreads(facts: EntryFacts, rules: Rules) -> Floats:
    """Give a row for each attribute of `Spread`. Transcripts that share a protein count once."""
    count, is_counted = len(facts.is_requested), facts.is_counted
    snv, llrs = facts.snv[is_counted], facts.scores["LLR"][is_counted]
    _, site = np.unique(facts.site[is_counted], return_inverse=True)
    _, first_of_protein, protein = np.unique(site * count + snv, return_index=True, return_inverse=True)
    llr_of_protein = np.full(len(first_of_protein), np.nan)
    llr_of_protein[protein[~np.isnan(llrs)]] = llrs[~np.isnan(llrs)]
    llrs = llr_of_protein[protein]

    is_first = np.zeros(len(snv), bool)
    is_first[first_of_protein] = True
    is_unscored = np.isnan(llrs)
    is_left_out = is_unscored & (facts.status[is_counted] == STATUSES.index(Status.NOT_REQUESTED))
    unscored = np.bincount(snv[is_first & is_unscored], minlength=count).tolist()
    has_left_out = any_in_group(snv, is_left_out, count).tolist()
    scores = llrs[is_first & ~is_unscored].tolist()
    bounds = snv[is_first & ~is_unscored].searchsorted(np.arange(count + 1)).tolist()

    spreads: list[float | None] = []
    for place, (first, past) in enumerate(pairwise(bounds)):
        spreads += spread_of(scores[first:past], unscored[place], has_left_out[place], rules.sensitivity)
    return np.array(spreads, np.float64).reshape(count, -1).T
