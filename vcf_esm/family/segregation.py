"""Tests every hit of a proband, and every likely pair, against the family under each mode of inheritance."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, TypeVar

from vcf_esm.family.fits import PAIR_MODES, Case, Fit, Origins, SiteFits, fit_pairs, fit_sites
from vcf_esm.family.hit_labels import hit_labels, with_partners
from vcf_esm.family.labels import Label, SiteLabels, label_pairs, label_sites
from vcf_esm.family.likelihood import MIN_FREQUENCY, PedigreeModel
from vcf_esm.family.pairs import Pairs, other_pairs, overlapping_pairs
from vcf_esm.family.patterns import Pattern, Phase, SiteReader
from vcf_esm.family.pedigree import Family
from vcf_esm.family.ploidy import Chromosome
from vcf_esm.family.results import (
    FamilyFlag,
    GeneSegregation,
    Hit,
    HitSegregation,
    Hypothesis,
    ProbandGenotype,
    SampleCheck,
    Segregation,
    Verdict,
)
from vcf_esm.reference.modes import Mode

HOMOZYGOUS_IF_COPIES_UNKNOWN = 0.1
"""The chance that a call such as `./1` is a homozygote's."""
_MAX_FREQUENCY = 0.9

_Key = TypeVar("_Key", Pattern, Case)
_Answer = TypeVar("_Answer")


def segregate(
    family: Family,
    genes: Sequence[Sequence[Hit]],
    checks: Iterable[SampleCheck] = (),
    known_modes: Sequence[Collection[Mode]] | None = None,
) -> list[GeneSegregation]:
    """Test a proband's genes against the family. Give all of them at once, each with its strongest hit first.

    A relative who failed one of the `checks` is read as uncalled. `known_modes` has the modes of each gene's
    disease, as a panel states them. They change the hits' labels, but not the hypotheses.
    """
    reader = SiteReader(family, checks)
    calculator = _Calculator(family)
    read = [_read_gene(family, reader, hits) for hits in genes]
    sites = calculator.sites(case for gene in read for case in (*gene.cases, *gene.if_homozygous.values()))
    # Pairs come second, since they are chosen by each hit's origin.
    for gene in read:
        _add_pairs(family, gene, sites)
    pairs = calculator.pairs(case for gene in read for case in gene.pairs.values())

    results = []
    for place, gene in enumerate(read):
        modes = frozenset(known_modes[place] if known_modes else ())
        results.append(_gene_segregation(gene, sites, pairs, modes))
    return results


@dataclass(slots=True)
class _Gene:
    hits: Sequence[Hit]
    overlapping: Pairs
    cases: list[Case] = field(default_factory=list)
    if_homozygous: dict[int, Case] = field(default_factory=dict)
    """A second reading of the hits whose calls do not say how many copies there are."""
    pairs: dict[tuple[int, int], Case] = field(default_factory=dict)


class _SiteResult(NamedTuple):
    labels: SiteLabels
    origins: Origins
    segregations: tuple[Segregation, ...]


class _Calculator:
    """Runs the model once for each distinct case."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self._models: dict[tuple[Chromosome, int], PedigreeModel] = {}

    def sites(self, cases: Iterable[Case]) -> dict[Case, _SiteResult]:
        fits: dict[Case, SiteFits] = self._in_batches(cases, fit_sites)
        labels = self._in_batches(
            (case.pattern for case in fits), lambda model, batch: label_sites(self._family, model, batch)
        )
        results = {}
        for case, site_fits in fits.items():
            site_labels = labels[case.pattern]
            genotype = case.pattern.sites[0].genotype
            segregations = tuple(
                _segregation(mode, genotype, fit, site_labels.by_mode[mode])
                for mode, fit in site_fits.by_mode.items()
            )
            results[case] = _SiteResult(site_labels, site_fits.origins, segregations)
        return results

    def pairs(self, cases: Iterable[Case]) -> dict[Case, Segregation]:
        fits: dict[Case, Fit] = self._in_batches(cases, fit_pairs)
        labels = self._in_batches(
            (case.pattern for case in fits), lambda model, batch: label_pairs(self._family, model, batch)
        )
        results = {}
        for case, fit in fits.items():
            mode = PAIR_MODES[case.pattern.sites[0].chromosome]
            results[case] = _segregation(mode, ProbandGenotype.PAIR, fit, labels[case.pattern])
        return results

    def _in_batches(
        self, keys: Iterable[_Key], compute: Callable[[PedigreeModel, Sequence[_Key]], Iterable[_Answer]]
    ) -> dict[_Key, _Answer]:
        groups = defaultdict(list)
        for key in dict.fromkeys(keys):
            sites = key.pattern.sites if isinstance(key, Case) else key.sites
            groups[sites[0].chromosome, len(sites)].append(key)
        answers: dict[_Key, _Answer] = {}
        for kind, group in groups.items():
            if kind not in self._models:
                self._models[kind] = PedigreeModel(self._family, *kind)
            model = self._models[kind]
            for start in range(0, len(group), model.batch_size):
                batch = group[start : start + model.batch_size]
                answers.update(zip(batch, compute(model, batch), strict=True))
        return answers


def _segregation(mode: Mode, genotype: ProbandGenotype, fit: Fit, label: Label) -> Segregation:
    de_novo = fit.de_novo
    if label.verdict is Verdict.FIRM and any(flag.kind is FamilyFlag.SHARED_DE_NOVO for flag in label.flags):
        # The model reads this as a parent's missed allele. It arose in that parent's germ line, so is as new.
        de_novo = 1
    return Segregation(
        mode=mode,
        genotype=genotype,
        fit=fit.fit,
        reduced_penetrance_fit=fit.reduced_penetrance_fit,
        de_novo=de_novo,
        trans=fit.trans,
        label=label.inheritance,
        verdict=label.verdict,
        flags=label.flags,
    )


def _read_gene(family: Family, reader: SiteReader, hits: Sequence[Hit]) -> _Gene:
    gene = _Gene(hits, overlapping_pairs(family.proband, hits) if len(hits) > 1 else {})
    under_deletion = {
        inner for (_, inner), phase in gene.overlapping.items() if phase is Phase.UNDER_DELETION
    }
    for place, hit in enumerate(hits):
        site = reader.read(hit, place in under_deletion)
        frequencies = (_rounded(hit.frequency),)
        gene.cases.append(Case(Pattern((site,)), frequencies))
        if FamilyFlag.COPIES_UNKNOWN in site.flags and not reader.has_parent_without(site):
            homozygous = site._replace(genotype=ProbandGenotype.HOMOZYGOUS, is_in_doubt=True)
            gene.if_homozygous[place] = Case(Pattern((homozygous,)), frequencies)
    return gene


@lru_cache(4096)
def _rounded(frequency: float | None) -> float:
    """Keep one digit, so that more cases are the same."""
    return float(f"{min(max(frequency or 0, MIN_FREQUENCY), _MAX_FREQUENCY):.1g}")


def _add_pairs(family: Family, gene: _Gene, sites: dict[Case, _SiteResult]) -> None:
    if len(gene.hits) < 2:
        return
    origins = [sites[case].labels.origin for case in gene.cases]
    phases = other_pairs(family.proband, gene.hits, origins)
    for (first, second), phase in gene.overlapping.items():
        if gene.hits[first].may_pair and gene.hits[second].may_pair:
            phases[first, second] = phase
    for (first, second), phase in phases.items():
        one, other = gene.cases[first], gene.cases[second]
        pattern = Pattern(one.pattern.sites + other.pattern.sites, phase)
        gene.pairs[min(first, second), max(first, second)] = Case(
            pattern, one.frequencies + other.frequencies
        )


def _gene_segregation(
    gene: _Gene, sites: dict[Case, _SiteResult], pairs: dict[Case, Segregation], known_modes: frozenset[Mode]
) -> GeneSegregation:
    pair_hypotheses = [Hypothesis(places, pairs[case]) for places, case in gene.pairs.items()]
    partners: dict[int, list[tuple[int, Segregation]]] = defaultdict(list)
    for (first, second), segregation in pair_hypotheses:
        if segregation.verdict is not Verdict.DOES_NOT_FIT:
            partners[first].append((second, segregation))
            partners[second].append((first, segregation))

    hits = []
    hypotheses = []
    for place, case in enumerate(gene.cases):
        result = sites[case]
        segregations = result.segregations
        second_reading = None
        if place in gene.if_homozygous:
            second_reading = _as_second_reading(sites[gene.if_homozygous[place]])
            segregations += (second_reading,)
        hypotheses += [Hypothesis((place,), segregation) for segregation in segregations]
        labels = hit_labels(result.labels, known_modes, second_reading)
        hit = HitSegregation(
            de_novo=result.origins.de_novo,
            paternal=result.origins.paternal,
            maternal=result.origins.maternal,
            origin=result.labels.origin,
            firm=labels.firm,
            possible=labels.possible,
            partners=(),
            flags=labels.flags,
        )
        hits.append(with_partners(hit, partners[place]) if place in partners else hit)
    return GeneSegregation(tuple(hits), (*hypotheses, *pair_hypotheses))


def _as_second_reading(result: _SiteResult) -> Segregation:
    """Take the recessive hypothesis of a call that only may be homozygous."""
    (recessive,) = (each for each in result.segregations if each.mode in PAIR_MODES.values())
    fit = recessive.fit * HOMOZYGOUS_IF_COPIES_UNKNOWN
    return recessive._replace(fit=fit, reduced_penetrance_fit=fit)
