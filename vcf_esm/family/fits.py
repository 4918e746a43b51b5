"""Reads numbers from the model: each mode's fit, and the chances of de novo, each origin and trans."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vcf_esm.family.elimination import Sum, Table
from vcf_esm.family.likelihood import MODES, PENETRANCES, REDUCED_PENETRANCE, Batch, PedigreeModel
from vcf_esm.family.patterns import IN_TRANS, Pattern, batch_of
from vcf_esm.family.ploidy import Chromosome
from vcf_esm.family.results import ProbandGenotype
from vcf_esm.reference.modes import Mode

PAIR_MODES = {Chromosome.AUTOSOME: Mode.RECESSIVE, Chromosome.X: Mode.X_LINKED_RECESSIVE}


class Case(NamedTuple):
    """The family's calls of a hit or a pair, and each allele's frequency in the population."""

    pattern: Pattern
    frequencies: tuple[float, ...]


class Origins(NamedTuple):
    """The chances that a hit arose in the proband, and that it came from each parent."""

    de_novo: float
    paternal: float
    maternal: float


class Fit(NamedTuple):
    fit: float
    reduced_penetrance_fit: float
    de_novo: float
    """Its chance if this is the cause."""
    trans: float | None = None


class SiteFits(NamedTuple):
    origins: Origins
    by_mode: dict[Mode, Fit]


def fit_sites(model: PedigreeModel, cases: Sequence[Case]) -> Iterator[SiteFits]:
    """Fit single hits that lie on one kind of chromosome."""
    batch = _batch(cases)
    patterns = [case.pattern for case in cases]
    everything = model.total(batch)
    by_mode = {}
    for mode in MODES[patterns[0].sites[0].chromosome]:
        fit, de_novo = _fit_and_de_novo(model, batch, everything, mode)
        reduced = fit
        if mode is Mode.DOMINANT:
            reduced = _ratio(model.total(batch, REDUCED_PENETRANCE), everything)
        de_novo = de_novo * _can_be_de_novo(patterns)
        by_mode[mode] = list(map(Fit, fit.tolist(), reduced.tolist(), de_novo.tolist()))
    for place, origins in enumerate(origins_of(model, batch, patterns, everything)):
        yield SiteFits(origins, {mode: fits[place] for mode, fits in by_mode.items()})


def fit_pairs(model: PedigreeModel, cases: Sequence[Case]) -> Iterator[Fit]:
    """Fit pairs that lie on one kind of chromosome."""
    batch = _batch(cases)
    everything = model.total(batch)
    mode = PAIR_MODES[cases[0].pattern.sites[0].chromosome]
    fit, de_novo = _fit_and_de_novo(model, batch, everything, mode)
    trans = (everything.shares * IN_TRANS).sum(axis=(0, 1))
    return map(Fit, fit.tolist(), fit.tolist(), de_novo.tolist(), trans.tolist())


def origins_of(
    model: PedigreeModel, batch: Batch, patterns: Sequence[Pattern], everything: Sum
) -> list[Origins]:
    """Say where single hits came from. `everything` is the model's total for the batch."""
    inherited = model.total(batch, inherited_only=True)
    share = _ratio(inherited, everything)
    de_novo = (1 - share) * _can_be_de_novo(patterns)
    paternal = share * inherited.shares[1, :].sum(axis=0)
    maternal = share * inherited.shares[:, 1].sum(axis=0)
    # The model holds an only copy in both places, though one parent gave it.
    chromosome = patterns[0].sites[0].chromosome
    if chromosome is Chromosome.Y:
        maternal *= 0
    elif chromosome is Chromosome.MT:
        paternal *= 0
    else:
        paternal *= [pattern.sites[0].genotype is not ProbandGenotype.HEMIZYGOUS for pattern in patterns]
    return list(map(Origins, de_novo.tolist(), paternal.tolist(), maternal.tolist()))


def _batch(cases: Sequence[Case]) -> Batch:
    frequencies = np.array([case.frequencies for case in cases])
    return batch_of([case.pattern for case in cases], frequencies.T.copy())


def _fit_and_de_novo(model: PedigreeModel, batch: Batch, everything: Sum, mode: Mode) -> tuple[Table, Table]:
    with_status = model.total(batch, PENETRANCES[mode])
    inherited = model.total(batch, PENETRANCES[mode], inherited_only=True)
    return _ratio(with_status, everything), 1 - _ratio(inherited, with_status)


def _ratio(part: Sum, whole: Sum) -> Table:
    return np.exp(np.minimum(part.log_total - whole.log_total, 0))


def _can_be_de_novo(patterns: Sequence[Pattern]) -> list[bool]:
    """A homozygote whose parent lacks the allele has a deletion, a disomy or a wrong call, not a mutation."""
    return [pattern.sites[0].genotype is not ProbandGenotype.HOMOZYGOUS for pattern in patterns]
