"""Chooses, from all of a hit's hypotheses, the labels and flags that its row shows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from vcf_esm.family.labels import IMPRINTED, Label, SiteLabels
from vcf_esm.family.quality import CallFlag
from vcf_esm.family.results import (
    FamilyFlag,
    Flag,
    HitSegregation,
    Inheritance,
    ProbandGenotype,
    Segregation,
    Verdict,
)
from vcf_esm.reference.modes import Mode

PARTNERS_SHOWN = 3
_CAUTIONS_OF_PAIRS = (FamilyFlag.PHASE_UNKNOWN, FamilyFlag.READS_IN_CIS, FamilyFlag.HOMOZYGOUS_IN_UNAFFECTED)
_CONFLICTS_OF_AFFECTED = (FamilyFlag.NOT_IN_AFFECTED, FamilyFlag.HET_IN_AFFECTED)


class HitLabels(NamedTuple):
    firm: tuple[Inheritance, ...]
    possible: tuple[Inheritance, ...]
    flags: tuple[Flag, ...]


@lru_cache(4096)
def hit_labels(
    site: SiteLabels, known_modes: frozenset[Mode], if_homozygous: Segregation | None
) -> HitLabels:
    """Label a hit by itself. `if_homozygous` is the second reading of a call such as `./1`."""
    labels = list(_labels_that_count(site, known_modes))
    verdicts = {Inheritance.DE_NOVO: site.de_novo}
    for label in labels:
        verdicts[label.inheritance] = max(label.verdict, verdicts.get(label.inheritance, label.verdict))
    if if_homozygous is not None:
        verdicts[if_homozygous.label] = max(
            if_homozygous.verdict, verdicts.get(if_homozygous.label, Verdict.DOES_NOT_FIT)
        )

    # Most hits are also in someone who is well, so that is worth saying only of a de novo.
    shown: tuple[FamilyFlag, ...] = _CONFLICTS_OF_AFFECTED
    if site.de_novo is Verdict.FIRM:
        shown += (FamilyFlag.ALSO_IN_UNAFFECTED,)
    flags = list(site.flags)
    if site.origin and Verdict.POSSIBLE not in verdicts.values():
        # With a VCF for each person, the other parent has no record of nearly every inherited hit.
        flags = [flag for flag in flags if flag.kind is not CallFlag.NO_RECORD]
    if labels:
        best = max(labels, key=lambda label: label.verdict)
        flags += [flag for flag in best.flags if flag.kind in shown]
    return HitLabels(
        firm=tuple(label for label in Inheritance if verdicts.get(label) is Verdict.FIRM),
        possible=tuple(label for label in Inheritance if verdicts.get(label) is Verdict.POSSIBLE),
        flags=tuple(flags),
    )


def with_partners(hit: HitSegregation, pairs: Sequence[tuple[int, Segregation]]) -> HitSegregation:
    """Add a hit's surest pairs, each given with the other hit's place."""
    verdict = max(segregation.verdict for _, segregation in pairs)
    surest = {other: segregation for other, segregation in pairs if segregation.verdict is verdict}
    fewest_flags_first = sorted(surest, key=lambda other: (len(surest[other].flags), other))
    partners = tuple(fewest_flags_first[:PARTNERS_SHOWN])
    cautions = tuple(flag for flag in surest[partners[0]].flags if flag.kind in _CAUTIONS_OF_PAIRS)
    hit = hit._replace(partners=partners, flags=hit.flags + cautions)
    if verdict is Verdict.FIRM:
        return hit._replace(firm=_with_compound_het(hit.firm))
    return hit._replace(possible=_with_compound_het(hit.possible))


@lru_cache
def _with_compound_het(labels: tuple[Inheritance, ...]) -> tuple[Inheritance, ...]:
    return tuple(label for label in Inheritance if label in labels or label is Inheritance.COMPOUND_HET)


def _labels_that_count(site: SiteLabels, known_modes: frozenset[Mode]) -> Iterator[Label]:
    """Leave out the modes that nearly any hit would fit, unless the gene is known for them."""
    is_het = site.genotype is ProbandGenotype.HETEROZYGOUS
    for mode, label in site.by_mode.items():
        if mode in (Mode.RECESSIVE, Mode.X_LINKED_RECESSIVE) and is_het:
            continue
        if mode in IMPRINTED and (mode not in known_modes or not is_het):
            continue
        if mode is Mode.X_LINKED_DOMINANT and mode not in known_modes and _is_plain_carrier(site):
            continue
        if mode is Mode.DOMINANT and not _may_be_dominant(site, known_modes):
            continue
        yield label


def _is_plain_carrier(site: SiteLabels) -> bool:
    """Tell whether a female has it on one X, as an unaffected relative does."""
    return site.genotype is ProbandGenotype.HETEROZYGOUS and site.is_in_unaffected


def _may_be_dominant(site: SiteLabels, known_modes: frozenset[Mode]) -> bool:
    if site.genotype is ProbandGenotype.HETEROZYGOUS:
        is_other_mode_known = not known_modes.isdisjoint((Mode.RECESSIVE, *IMPRINTED))
        return Mode.DOMINANT in known_modes or not is_other_mode_known
    # A homozygote is recessive, unless the heterozygotes of the family are affected too.
    is_recessive = site.by_mode[Mode.RECESSIVE].verdict is not Verdict.DOES_NOT_FIT
    return not is_recessive and site.by_mode[Mode.DOMINANT].verdict is not Verdict.DOES_NOT_FIT
