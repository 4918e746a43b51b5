"""Giving entries the scores that the cache holds, and planning the model's work for the rest."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from vcf_esm.base.arrays import Bools, Floats
from vcf_esm.effects.terms import Flag, Status
from vcf_esm.pipeline.entry import Allele, Entry, Isoform, MappedRecord, isoform_result
from vcf_esm.pipeline.limits import Rarity, WorkFilter
from vcf_esm.results.summarize import Rules
from vcf_esm.scoring.plan import Need, Plan, Priority
from vcf_esm.scoring.table import ALIGNED, POINTS, UNTRAINED, ScoreReader, Scores
from vcf_esm.vcf.record import Record

_UNTRAINED = {score.name for score in UNTRAINED}


class CacheMiss(NamedTuple):
    """An entry that lacks a score, and what the model must run on to give it."""

    record: Record
    allele: Allele
    entry: Entry
    needs: list[Need]


def fill_scores(records: Iterable[MappedRecord], reader: ScoreReader) -> list[CacheMiss]:
    """Give the records' entries their cached scores, and return the misses."""
    misses = []
    with reader.lookup.matrices.store.reading():
        for record, alleles in records:
            for allele in alleles:
                for entry in [*allele.entries, *(joint.entry for joint in allele.joints)]:
                    needs = fill_entry(entry, reader)
                    if needs:
                        misses.append(CacheMiss(record, allele, entry, needs))
    return misses


def fill_entry(entry: Entry, reader: ScoreReader) -> list[Need]:
    """Give an entry its cached scores, and return what the model must run on for the others."""
    if not entry.mutation:
        return []
    scores, needs = reader.read(entry.mutation)
    # A head's scores alone do not make an entry scored.
    if not needs or not _UNTRAINED.isdisjoint(scores):
        entry.scores = _with_valid_points(entry, scores) if len(scores) > 1 else scores
        if entry.status is not Status.INFERRED:
            entry.status = Status.SCORED
    return needs


def add_to_plan(plan: Plan, misses: list[CacheMiss], work_filter: WorkFilter | None, rules: Rules) -> Plan:
    """Add the misses that the limits allow to the model's work, each with its priority."""
    last_allele, rarity = None, Rarity.RARE
    for record, allele, entry, needs in misses:
        if work_filter and allele is not last_allele:
            last_allele, rarity = allele, work_filter.rarity(record, allele.number)
        if rarity is not Rarity.LEFT_OUT:
            decays = rules.nmd_call(isoform_result(entry, rules)) == "trigger"
            plan.add(needs, priority_of(entry.isoform, is_common=rarity is Rarity.COMMON, decays=decays))
    return plan


def priority_of(isoform: Isoform, *, is_common: bool = False, decays: bool = False) -> Priority:
    return Priority(
        is_common=is_common,
        decays=decays,
        is_not_reporting=not isoform.role,
        is_not_counted=not isoform.role and not isoform.is_counted,
    )


def _with_valid_points(entry: Entry, scores: Scores) -> Scores:
    """Drop the points that the entry cannot earn, and flag it.

    The bands were calibrated on nuclear genes, and BP4 needs an effect on splicing ruled out.
    """
    if ALIGNED in scores:
        scores = dict(scores)
        del scores[ALIGNED]
        if Flag.ALIGNED not in entry.flags:
            entry.flags += (Flag.ALIGNED,)
    if POINTS in scores and entry.isoform.transcript.mitochondrial:
        return {name: value for name, value in scores.items() if name != POINTS}
    if entry.effect.near_junction and scores.get(POINTS, 0) < 0:
        if Flag.BP4_WITHHELD not in entry.flags:
            entry.flags += (Flag.BP4_WITHHELD,)
        return {**scores, POINTS: 0}
    return scores


def valid_points(points: Floats, is_mitochondrial: Bools, near_junction: Bools) -> tuple[Floats, Bools]:
    """Do the same for the points of many entries. Returns them, and where BP4 was withheld."""
    points = np.where(is_mitochondrial, np.nan, points)
    is_withheld = near_junction & (points < 0)
    return np.where(is_withheld, 0, points), is_withheld
