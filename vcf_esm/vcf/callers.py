"""One table of how each variant caller writes a sample's reads and the quality of its genotype."""

from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple


class Layout(Enum):
    """How the read counts lie in a caller's FORMAT keys."""

    BY_ALLELE = auto()
    """Each key lists REF and then every ALT. The keys are added up."""
    REF_AND_ALTS = auto()
    """Keys come in pairs: one has REF, and the next lists every ALT. The pairs are added up."""
    ALTS_ONLY = auto()
    LOCAL_ALLELES = auto()
    """The first key lists the sample's own ALTs, and the second has REF and then those."""
    BY_STRAND = auto()
    """One key has REF forward and reverse, and then ALT forward and reverse."""
    BY_BASE = auto()
    """One key for each of A, C, G and T, whose first number is the one to use."""
    FIRST_TIER = auto()
    """A key for REF and one for ALT, whose first numbers are the ones to use."""
    NO_READS = auto()


class Convention(NamedTuple):
    """One caller's way of writing a sample's column."""

    callers: str
    keys: tuple[str, ...]
    """The FORMAT keys by which it is known. They hold the reads, if it gives any."""
    layout: Layout
    quality: str | None = "GQ"
    """The key of the genotype's phred-scaled quality."""
    rates_reference_calls: bool = True
    """False if it writes a quality of 0 for every `0/0`."""


# The first row whose keys a record has, and whose counts suit its ALTs, gives the reads.
CONVENTIONS = (
    Convention("GATK, DRAGEN, DeepVariant, bcftools, Clair3, pbsv", ("AD",), Layout.BY_ALLELE),
    Convention("CLC", ("CLCAD2",), Layout.BY_ALLELE),
    Convention("older freebayes", ("DPR",), Layout.BY_ALLELE),
    Convention("bcftools, by strand", ("ADF", "ADR"), Layout.BY_ALLELE),
    Convention("Manta", ("PR", "SR"), Layout.BY_ALLELE),
    Convention("Manta, read pairs only", ("PR",), Layout.BY_ALLELE),
    Convention("Manta, split reads only", ("SR",), Layout.BY_ALLELE),
    Convention("Hail, DRAGEN's joint calls", ("LAA", "LAD"), Layout.LOCAL_ALLELES),
    Convention("freebayes, smoove", ("RO", "AO"), Layout.REF_AND_ALTS),
    Convention("Ion Torrent", ("FRO", "FAO"), Layout.REF_AND_ALTS),
    Convention("VarScan", ("RD", "AD"), Layout.REF_AND_ALTS),
    Convention("Delly", ("DR", "DV", "RR", "RV"), Layout.REF_AND_ALTS),
    Convention("Sniffles, cuteSV", ("DR", "DV"), Layout.REF_AND_ALTS, rates_reference_calls=False),
    Convention("freebayes, without RO", ("AO",), Layout.ALTS_ONLY),
    Convention("Platypus", ("NV",), Layout.ALTS_ONLY),
    Convention("VarDict", ("VD",), Layout.ALTS_ONLY),
    Convention("older samtools", ("DV",), Layout.ALTS_ONLY),
    Convention("samtools", ("DP4",), Layout.BY_STRAND),
    Convention("Strelka, somatic indels", ("TAR", "TIR"), Layout.FIRST_TIER),
    Convention("Strelka, somatic SNVs", ("AU", "CU", "GU", "TU"), Layout.BY_BASE),
    Convention("GATK gCNV", ("CN", "QS"), Layout.NO_READS, quality="QS"),
    # Its GQ is 0 for a gain and a count of probes for a loss, and its CNQ is that count again.
    Convention("CNVkit", ("CN", "CNQ", "GQ"), Layout.NO_READS, quality=None),
)
DEPTH_KEYS = ("MIN_DP", "DP", "DPI", "NR", "FDP")
FRACTION_KEYS = ("AF", "VAF", "HL", "HF", "VF", "FA", "FREQ")


class Format(NamedTuple):
    """What there is to read in the records of one FORMAT."""

    reads: tuple[Convention, ...]
    depth_keys: tuple[str, ...]
    fraction_keys: tuple[str, ...]
    quality: str | None
    rates_reference_calls: bool


@lru_cache(256)
def format_of(keys: tuple[str, ...], is_imprecise_cnv: bool) -> Format:
    """Look a record's FORMAT keys up in the table."""
    matching = [convention for convention in CONVENTIONS if set(convention.keys) <= set(keys)]
    quality: str | None = "GQ"
    rates_reference_calls = True
    if matching:
        quality, rates_reference_calls = matching[0].quality, matching[0].rates_reference_calls
    elif is_imprecise_cnv and set(keys) == {"GT", "GQ"}:
        # CNVkit's losses have no key of their own to be known by.
        quality = None
    return Format(
        reads=tuple(convention for convention in matching if convention.layout is not Layout.NO_READS),
        depth_keys=tuple(key for key in DEPTH_KEYS if key in keys),
        fraction_keys=tuple(key for key in FRACTION_KEYS if key in keys),
        quality=quality,
        rates_reference_calls=rates_reference_calls,
    )
