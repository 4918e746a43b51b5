"""How far one person's call can be trusted."""

from enum import StrEnum, auto

from vcf_esm.vcf.genotypes import HEMIZYGOUS, HOMOZYGOUS, NO_CALL, NO_GENOTYPE, NO_RECORD, NOT_CARRIED, Call

MIN_DEPTH = 10
MIN_QUALITY = 20
MIN_BALANCE = 0.2
"""The share of a heterozygote's reads that must show the allele, and of a homozygote's that may lack it."""
STRAY_READS = 2
STRAY_SHARE = 0.02
"""In someone who is called without an allele, this many reads and this share of them are more than noise."""


class CallFlag(StrEnum):
    """A reason to doubt a call."""

    NO_CALL = auto()
    NO_RECORD = auto()
    """The person's own VCF has no record of the site."""
    FAILED_FILTER = auto()
    """The sample's own FT failed. The record's FILTER is not a matter of one call."""
    LOW_ALLELE_BALANCE = auto()
    LOW_DEPTH = auto()
    ALT_READS = auto()
    """It is called without the allele, yet reads show it."""
    LOW_QUALITY = auto()


def call_flags(call: Call, is_mitochondrial: bool = False) -> tuple[CallFlag, ...]:
    """List the reasons to doubt a call. In mitochondria, any share of the reads is a true one."""
    if call.zygosity == NO_CALL:
        return (CallFlag.NO_CALL,)
    if call.zygosity == NO_RECORD:
        return (CallFlag.NO_RECORD,)
    flags = []
    if call.failed_filter:
        flags.append(CallFlag.FAILED_FILTER)
    if not is_mitochondrial and _is_unbalanced(call):
        flags.append(CallFlag.LOW_ALLELE_BALANCE)
    if call.depth is not None and call.depth < MIN_DEPTH:
        flags.append(CallFlag.LOW_DEPTH)
    if call.zygosity == NOT_CARRIED and has_alt_reads(call):
        flags.append(CallFlag.ALT_READS)
    if call.quality is not None and call.quality < MIN_QUALITY:
        flags.append(CallFlag.LOW_QUALITY)
    return tuple(flags)


def is_sound(call: Call, is_mitochondrial: bool = False) -> bool:
    """Tell whether nothing speaks against a call."""
    return not call_flags(call, is_mitochondrial)


def has_alt_reads(call: Call) -> bool:
    """Tell whether more reads show the allele than sequencing errors would."""
    return (call.alt_reads or 0) >= STRAY_READS and (call.fraction or 0) >= STRAY_SHARE


def _is_unbalanced(call: Call) -> bool:
    if call.fraction is None or call.zygosity in (NOT_CARRIED, NO_GENOTYPE):
        return False
    if call.zygosity in (HOMOZYGOUS, HEMIZYGOUS):
        return call.fraction < 1 - MIN_BALANCE
    return call.fraction < MIN_BALANCE
