"""Reads calls against the number of copies that a person normally has, for CNVs and for a male's X."""

from collections.abc import Mapping
from enum import StrEnum

from vcf_esm.family.pedigree import Family, Sex
from vcf_esm.vcf.genotypes import (
    HALF_CALL,
    HEMIZYGOUS,
    HET_OR_HOM,
    HETEROZYGOUS,
    HOMOZYGOUS,
    NO_CALL,
    NO_GENOTYPE,
    NOT_CARRIED,
    Call,
    no_record,
)
from vcf_esm.vcf.structural import StructuralType

# The bases between the pseudo-autosomal regions, from 1.
_SEX_SPECIFIC = {
    "GRCh38": {"X": range(2_781_480, 155_701_383), "Y": range(2_781_480, 56_887_903)},
    "GRCh37": {"X": range(2_699_521, 154_931_044), "Y": range(2_649_521, 59_034_050)},
    "T2T-CHM13": {"X": range(2_394_411, 153_925_835), "Y": range(2_458_321, 62_122_810)},
}


class Chromosome(StrEnum):
    AUTOSOME = "autosome"
    """The pseudo-autosomal regions too."""
    X = "X"
    Y = "Y"
    MT = "MT"


def sex_specific_region(contig: str, assembly: str | None) -> range:
    """Give the positions of X or Y between the pseudo-autosomal regions. An unknown assembly is GRCh38."""
    regions = _SEX_SPECIFIC.get(assembly or "", _SEX_SPECIFIC["GRCh38"])
    return regions.get(contig, range(0))


def chromosome_at(contig: str, position: int, assembly: str | None) -> Chromosome:
    """Say how a position is inherited. `contig` is a canonical name, such as `X` or `MT`."""
    if contig == "MT" or position in sex_specific_region(contig, assembly):
        return Chromosome(contig)
    return Chromosome.AUTOSOME


def normal_copies(chromosome: Chromosome, sex: Sex | None) -> int | None:
    """Count a person's usual copies. It is None in mitochondria, and where an unknown sex would decide."""
    if chromosome is Chromosome.AUTOSOME:
        return 2
    if chromosome is Chromosome.MT or sex is None:
        return None
    if sex is Sex.MALE:
        return 1
    return 2 if chromosome is Chromosome.X else 0


def family_calls(
    family: Family,
    calls: Mapping[str, Call],
    chromosome: Chromosome,
    alt: str = "",
    kind: StructuralType | None = None,
) -> dict[str, Call]:
    """Read a site's calls against each member's sex and copy number, and leave out everyone else's.

    `kind` is what a structural ALT is in the proband. A member whom `calls` lacks gets `no_record`.
    """
    read = {}
    for person in family.members:
        call = calls.get(person.name) or no_record(person.name)
        if kind is not None or chromosome is not Chromosome.AUTOSOME:
            call = _against_ploidy(call, chromosome, person.sex, alt, kind)
        read[person.name] = call
    return read


def _against_ploidy(
    call: Call, chromosome: Chromosome, sex: Sex | None, alt: str, kind: StructuralType | None
) -> Call:
    normal = normal_copies(chromosome, sex)
    if normal == 1 and call.zygosity in (HOMOZYGOUS, HALF_CALL, HET_OR_HOM):
        call = call._replace(zygosity=HEMIZYGOUS)
    if kind is None or chromosome is Chromosome.MT:
        return call
    if kind.is_gain and call.may_carry:
        # A duplicated allele gives REF's reads too, so it looks heterozygous even on a male's X.
        call = call._replace(fraction=None)
        if normal == 1 and call.zygosity == HETEROZYGOUS:
            call = call._replace(zygosity=HEMIZYGOUS)
    is_cnv = kind.is_gain or kind in (StructuralType.DELETION, StructuralType.COPY_NUMBER)
    if is_cnv and not _genotype_stands(call, alt, kind, normal):
        call = call._replace(zygosity=_zygosity_of_cnv(call, kind, normal))
    return call


def _zygosity_of_cnv(call: Call, kind: StructuralType, normal: int | None) -> str:
    """Fill in from CN what GT leaves out.

    gCNV writes `1` for any loss and `./.` for any gain, and Canvas writes `./1` or no GT.
    """
    copies = call.copy_number
    if copies is None:
        if normal == 2 and call.zygosity == HEMIZYGOUS:
            return HET_OR_HOM
        return call.zygosity
    if normal is None:
        is_uncalled = kind is StructuralType.COPY_NUMBER or call.zygosity in (NO_CALL, NO_GENOTYPE)
        if copies in (1, 2) and is_uncalled:
            # It is normal in one sex.
            return NO_GENOTYPE
        normal = 2 if copies % 2 else 1

    is_loss = copies < normal
    is_other_change = kind is not StructuralType.COPY_NUMBER and is_loss == kind.is_gain
    # A `0` beside an odd count means that the caller chose another ALT, or does not trust its own count.
    if copies == normal or is_other_change or call.zygosity == NOT_CARRIED:
        return NOT_CARRIED
    if normal == 1:
        return HEMIZYGOUS
    if abs(copies - normal) == 1:
        return HETEROZYGOUS
    return HOMOZYGOUS if is_loss else HET_OR_HOM


def _genotype_stands(call: Call, alt: str, kind: StructuralType, normal: int | None) -> bool:
    """Trust a whole diploid GT over the CN beside it, which may be a rough guess."""
    alleles = call.alleles
    if len(alleles) != 2 or None in alleles:
        return False
    if call.copy_number is None or normal is None:
        return True
    if call.copy_number == normal:
        # A loss on one copy and a gain on the other cancel out.
        return 0 in alleles or alleles[0] == alleles[1]
    # Under one `<CNV>`, a relative may have a gain where the proband has a loss.
    if alt == "<CNV>" and kind is not StructuralType.COPY_NUMBER:
        return (call.copy_number > normal) == kind.is_gain
    return True
