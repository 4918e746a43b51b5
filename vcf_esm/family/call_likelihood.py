"""How likely a relative's reads are with none, one or two copies of an allele."""

from collections.abc import Sequence
from functools import lru_cache
from math import exp, lgamma, log2
from typing import NamedTuple

from vcf_esm.family.ploidy import Chromosome
from vcf_esm.family.quality import MIN_BALANCE, CallFlag, call_flags, has_alt_reads
from vcf_esm.family.results import FamilyFlag
from vcf_esm.vcf.genotypes import (
    HEMIZYGOUS,
    HETEROZYGOUS,
    HOMOZYGOUS,
    NO_CALL,
    NO_GENOTYPE,
    NO_RECORD,
    NOT_CARRIED,
    Call,
)

# However good a call looks, it may be wrong. A caller misses an allele far more often than it invents one.
MISSED_ALLELE = 1e-3
MISSED_REFERENCE = 1e-4
INVENTED_ALLELE = 1e-8
WITHOUT_READS = (1, 0.02, 0.005)
"""The likelihoods of a site that the person's own VCF lacks, or of a `0/0` with no reads behind it."""
MOSAIC_RATE = 0.02
"""The share of carriers whose reads show far too little of the allele, as a mosaic parent's do."""
SPARED_BY_HETEROPLASMY = 0.8
HOMOPLASMIC = 0.95

# The share of the reads that show the allele follows a beta distribution with these parameters.
_SHARES_BY_COPIES = ((0.3, 60), (30, 30), (60, 0.3))
_MOSAIC_SHARE = (2, 10)
_CALLED_GENOTYPE_FLOOR = 0.1
"""The caller saw more than the counts, so they never put its genotype further behind than this."""
_FAILED_FILTER_ERROR = 0.1
_MAY_BE_MOSAIC = 0.2
_FULL_SHARE = 0.35
_BLIND = 0.05
"""A `0/0` does not show that the allele is absent if a carrier's likelihood is above this."""


class RelativeCall(NamedTuple):
    """All that the model takes from a relative's call. Sound calls of one genotype mostly give the same."""

    likelihoods: tuple[float, ...] = (1, 1, 1)
    """Of none, one and two copies. A male's X, Y and mtDNA have none or two."""
    copies: int | None = None
    """As called, or None if the call cannot say."""
    is_called_absent: bool = False
    has_few_alt_reads: bool = False
    """Whether reads show it, but too few of them for a heterozygote."""
    spared: float = 0
    """The chance that a carrier has it in too few cells to be affected."""
    flags: tuple[CallFlag | FamilyFlag, ...] = ()


IRRELEVANT = RelativeCall()
DISTRUSTED = RelativeCall(flags=(FamilyFlag.FAILED_CHECK,))


def has_support(call: Call) -> bool:
    """Tell whether a call comes with reads, a quality or a copy number."""
    return not (call.depth is call.alt_reads is call.quality is call.copy_number is None)


def is_in_every_cell(call: Call) -> bool:
    """Tell whether a call has a heterozygote's full share of the reads, as a mosaic parent's child must.

    Where the child's share is as low as the parent's, the reads of a similar gene are the likelier cause.
    """
    return call.fraction is None or call.fraction >= _FULL_SHARE


def is_homoplasmic(call: Call) -> bool:
    if call.fraction is None:
        return call.zygosity in (HOMOZYGOUS, HEMIZYGOUS)
    return call.fraction >= HOMOPLASMIC


@lru_cache(1 << 14)
def read_relative(
    call: Call, chromosome: Chromosome, is_haploid: bool, may_be_mosaic: bool, expects_support: bool
) -> RelativeCall:
    """Weigh a relative's call. `expects_support` says that the proband's call has reads or a quality."""
    is_mitochondrial = chromosome is Chromosome.MT
    flags: tuple[CallFlag | FamilyFlag, ...] = call_flags(call, is_mitochondrial)
    if call.zygosity == NO_RECORD:
        return RelativeCall(_without_reads(is_haploid), is_called_absent=True, flags=flags)
    if call.zygosity == NOT_CARRIED and expects_support and not has_support(call):
        return RelativeCall(_without_reads(is_haploid), is_called_absent=True, flags=(FamilyFlag.NO_READS,))
    called = _called_copies(call, is_haploid)
    if not called:
        return RelativeCall(flags=(CallFlag.NO_CALL,))

    reads = _read_counts(call)
    spared = 0.0
    if is_mitochondrial and call.may_carry:
        # Any share of the reads is a true one.
        reads = None
        spared = 0 if is_homoplasmic(call) else SPARED_BY_HETEROPLASMY
    if reads is None:
        unscaled = _by_quality(call, called)
    else:
        unscaled, spared = _by_reads(*reads, shows_allele=has_alt_reads(call))
        spared *= may_be_mosaic
    likelihoods = _with_errors(unscaled, call, called, is_haploid)

    if not is_mitochondrial and spared >= _MAY_BE_MOSAIC and max(likelihoods[1:]) >= _BLIND:
        flags += (FamilyFlag.MOSAIC_PARENT,)
    is_absent = call.zygosity == NOT_CARRIED
    is_blind = is_absent and max(likelihoods[1:]) > _BLIND
    return RelativeCall(
        likelihoods=likelihoods,
        copies=None if is_blind else called[0],
        is_called_absent=is_absent,
        has_few_alt_reads=has_alt_reads(call) and (is_absent or (call.fraction or 0) < MIN_BALANCE),
        spared=round(spared, 1),
        flags=flags,
    )


def _without_reads(is_haploid: bool) -> tuple[float, ...]:
    none, one, _ = WITHOUT_READS
    return (none, one, one) if is_haploid else WITHOUT_READS


def _called_copies(call: Call, is_haploid: bool) -> tuple[int, ...]:
    """List the numbers of copies that the genotype allows."""
    if call.zygosity == NOT_CARRIED:
        return (0,)
    if call.zygosity in (NO_CALL, NO_GENOTYPE):
        return ()
    if is_haploid or call.zygosity == HOMOZYGOUS:
        return (2,)
    return (1,) if call.zygosity == HETEROZYGOUS else (1, 2)


def _read_counts(call: Call) -> tuple[int, int] | None:
    """Count the reads of the allele, and all reads. A gVCF's reference block gives only its depth."""
    if call.alt_reads and call.fraction:
        return call.alt_reads, round(call.alt_reads / call.fraction)
    if call.zygosity == NOT_CARRIED and call.depth is not None and not call.alt_reads:
        return 0, call.depth
    return None


def _by_reads(alt_reads: int, reads: int, shows_allele: bool) -> tuple[list[float], float]:
    """Give the likelihoods, and the chance that a carrier with these reads is mosaic."""
    logs = [_log_beta_binomial(alt_reads, reads, *shape) for shape in (*_SHARES_BY_COPIES, _MOSAIC_SHARE)]
    none, one, two, mosaic = (exp(value - max(logs)) for value in logs)
    mosaic *= MOSAIC_RATE
    if not shows_allele or not mosaic:
        return [none, one, two], 0
    return [none, one + mosaic, two], mosaic / (one + two + mosaic)


def _log_beta_binomial(successes: int, trials: int, alpha: float, beta: float) -> float:
    """Leave out the binomial coefficient, which is the same for every genotype."""
    seen = lgamma(successes + alpha) + lgamma(trials - successes + beta) - lgamma(trials + alpha + beta)
    return seen - lgamma(alpha) - lgamma(beta) + lgamma(alpha + beta)


def _by_quality(call: Call, called: Sequence[int]) -> list[float]:
    """Give every other genotype the chance of error that GQ states. PL, if there is one, is weighed later."""
    error = 0.0
    if call.quality is not None and not call.phred_likelihoods:
        error = 10 ** (-max(call.quality, 0) / 10)
    return [1 if copies in called else error for copies in range(3)]


def _with_errors(
    likelihoods: Sequence[float], call: Call, called: Sequence[int], is_haploid: bool
) -> tuple[float, ...]:
    """Scale the likelihoods to at most 1, and raise each to what the caller's own doubts and errors allow."""
    best = max(likelihoods)
    raised = []
    for copies, likelihood in enumerate(likelihoods):
        floor = INVENTED_ALLELE
        if copies in called:
            floor = _CALLED_GENOTYPE_FLOOR
        elif call.failed_filter:
            floor = _FAILED_FILTER_ERROR
        elif copies == 0 and called == (2,):
            floor = INVENTED_ALLELE * MISSED_REFERENCE
        elif copies == 1:
            floor = MISSED_ALLELE if 0 in called else MISSED_REFERENCE
        elif copies == 2 and 1 in called:
            floor = MISSED_REFERENCE
        if call.phred_likelihoods:
            floor = max(floor, 10 ** (-call.phred_likelihoods[copies] / 10))
        # Rounding to a power of two lets calls that differ by a read or two be computed once.
        raised.append(2.0 ** round(log2(max(likelihood / best, floor))))
    if is_haploid:
        raised[2] = max(raised[1:])
    return tuple(raised)
