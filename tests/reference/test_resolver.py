"""Names from lab reports and databases, resolved to the variant that they mean, or refused."""

import random

import pytest
from builders import SHIPPED_CACHE

from vcf_esm import Reference
from vcf_esm.base.folders import CacheFolders
from vcf_esm.effects.edit import normalize
from vcf_esm.effects.hgvs import describe_bases
from vcf_esm.errors import UsageError
from vcf_esm.reference.resolver import Resolver

V50M = ("chr18", 31592974, "G", "A")


@pytest.fixture(scope="module")
def resolver():
    return Resolver(Reference().open(CacheFolders(SHIPPED_CACHE)))


@pytest.mark.parametrize(
    "typed",
    [
        "NM_000371.4(TTR):c.148G>A (p.Val50Met)",
        "TTR (NM_000371.4): c.148G>A, p.(Val50Met)",
        "NG_009490.1(NM_000371.4):c.148G>A",
        "NM_000371:c.[148G>A]",
        "NM_000371:c.[148G>A];[148=]",
        "TTR c.[148G>A];[148G>A]",
        "TTR c.148G>A (heterozygous)",
        "NP_000362.1:p.Val50Met",
        "NP_000362.1:p.[(Val50Met)]",
        "ENSP00000237014.4:p.V50M",
        "HGNC:12405:p.V50M",
        "NC_000018.10:31592973:G:A",
        "NC_000018.10:31592972:CG:CA",
        "NC_000018.10:31592973:1:A",
        "Chr18(GRCh38):g.31592974G>A",
        "chr18:g.31592974delinsA (hg38)",
    ],
)
def test_what_people_paste(resolver, typed):
    found = resolver.resolve(typed)
    assert (found.variant, found.caveat) == (V50M, "")


def test_spdi_counts_from_0(resolver):
    assert resolver.resolve("NC_000018.10:31592970:G:A").variant == ("chr18", 31592971, "G", "A")
    for spdi, hgvs in [("31592973:G:", "31592974del"), ("31592973::C", "31592973_31592974insC")]:
        assert resolver.resolve(f"NC_000018.10:{spdi}").variant == resolver.resolve(f"18:g.{hgvs}").variant


@pytest.mark.parametrize("name", ["NM_000371.3", "ENST00000237014.3"])
def test_another_version_is_read_with_a_caveat(resolver, name):
    found = resolver.resolve(f"{name}:c.148G>A")
    assert found.variant == V50M and f"{name} was read on ENST00000237014.8" in found.caveat


def test_a_protein_outside_mane_names_its_transcript(resolver):
    isoform = next(t for gene in resolver.index.genes() for t in gene.transcripts if "610404" in t.id)
    assert resolver.resolve(f"{isoform.protein_accession}:p.Val18Met").variant == V50M


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("NC_000018.9:g.31592974G>A", "is on GRCh37"),
        ("NC_000018.9:31592973:G:A", "is on GRCh37"),
        ("chr18-31592974-G-A (hg19)", "is on GRCh37"),
        ("Chr18(GRCh37):g.31592974G>A", "is on GRCh37"),
        ("NM_001012515.4(FECH):c.820A>G", "nor MANE's equal of it.* give the genomic change"),
        ("NM_000371.4(TTR):c.148G>A (p.Val30Met)", "c.148G>A gives p.Val50Met, not p.Val30Met"),
        ("NM_000371.4(TTR):c.148G>A (p.Val50Leu)", "names disagree"),
        ("TTR:c.148G>A p.(=)", "names disagree"),
        ("TTR:c.148G>A p.Val50GlyfsTer3", "names disagree"),
        ("TTR:c.148dup p.Val50Met", "names disagree"),
        ("NM_000371.4(BRCA1):c.148G>A", "is TTR, not BRCA1"),
        ("TTR:c.199+1G>A", "no intron after c.199"),
        ("TTR:c.200+9000del", "the intron at c.200"),
        ("TTR:c.[148G>A];[424G>A]", "write one change"),
        ("TTR:c.148_150del4", "not 4 bases"),
        ("NM_000371.3:c.148C>A", "has G there, not C. The version differs"),
        ("TTR IVS1-11T>G", "IVS names are not read"),
        ("TTR:c.100-?_200+?del", "no intron before c.100"),
        ("TTR:c.0del", "no position"),
    ],
)
def test_a_name_that_may_mean_another_variant_is_refused(resolver, typed, message):
    with pytest.raises(UsageError, match=message):
        resolver.resolve(typed)


@pytest.mark.parametrize(
    ("protein", "dna"),
    [
        ("p.Val50_Phe53del", "c.148_159del"),
        ("p.Val50_His51dup", "c.148_153dup"),
        ("p.Val50_His51insTrpMet", "c.150_151insTGGATG"),
        ("p.V50_H51delinsW", "c.148_153delinsTGG"),
        ("p.[Val50Met;Val52Met]", "c.148_154delinsATGCATA"),
    ],
)
def test_protein_ranges_and_alleles(resolver, protein, dna):
    assert resolver.resolve(f"TTR:{protein}").variant == resolver.resolve(f"TTR:{dna}").variant


def test_a_repeat_counts_the_whole_run(gene):
    world = gene("ATG GCT CAG CAG CAG TGG TAA")
    resolver = Resolver(world.reference.open(CacheFolders()))
    for repeat, plain in [("7_9CAG[1]", "10_15del"), ("7CAG[4]", "13_15dup")]:
        assert resolver.resolve(f"GENE:c.{repeat}").variant == resolver.resolve(f"GENE:c.{plain}").variant
    with pytest.raises(UsageError, match="has GCT there, not CAG"):
        resolver.resolve("GENE:c.4CAG[2]")


def test_unknown_breakpoints_lie_just_past_the_splice_sites(resolver):
    first, last = (resolver.resolve(f"TTR:c.{base}").variant.position for base in ("70G>A", "200G>A"))
    for typed in ("TTR:c.(69+1_70-1)_(200+1_201-1)del", "TTR:c.70-?_200+?del"):
        found = resolver.resolve(typed)
        assert (found.variant[1:], found.end) == ((first - 11, "N", "<DEL>"), last + 10)
        assert "breakpoints" in found.notes[-1]


def test_an_unknown_breakpoint_may_lie_beyond_the_start_or_the_stop(resolver):
    start, stop = (resolver.resolve(f"TTR:c.{base}").variant.position for base in ("1A>G", "444A>G"))
    found = resolver.resolve("TTR:c.1-?_444+?del")
    assert (found.variant[1:], found.end) == ((start - 11, "N", "<DEL>"), stop + 10)


def test_every_c_name_that_we_write_leads_back_to_its_variant(gene):
    """In UTRs, introns and across exons."""
    world = gene("gcc | acc ATG GCT AAA CAA C | TG TGG GAA | GGC CAT TAA ggc | tagcctaag")
    resolver = Resolver(world.reference.open(CacheFolders()))
    (transcript,) = resolver.index.gene(0).transcripts
    chance, names = random.Random(0), []

    def fetch(start, end):
        return resolver.index.fetch(1, start, end)

    for _ in range(400):
        start = chance.randrange(31, len(world.chromosome) - 31)
        ref = world.chromosome[start : start + chance.choice([0, 1, 1, 3, 45])]
        alt = chance.choice(["", "A", "GT", ref * 2])
        edit = normalize(start, ref, alt, fetch) if ref != alt else None
        if edit and (
            name := describe_bases(transcript, edit if transcript.forward else edit.on_minus_strand())
        ):
            _, position, found_ref, found_alt = resolver.resolve(f"GENE:{name}").variant
            assert normalize(position - 1, found_ref, found_alt, fetch) == edit, name
            names.append(name)
    assert all(mark in "".join(names) for mark in ("c.-", "*", "+", "dup", "delins"))


def test_a_mitochondrial_name(gene):
    world = gene("ATG TGA AAA CGA GCT TAA", contigs=("chrM",))
    position, ref, alt = world.change(5, 1, "C")
    resolver = Resolver(world.reference.open(CacheFolders()))
    for prefix in ("", "MT-ATP6:", "NC_012920.1(MT-ATP6):"):
        assert resolver.resolve(f"{prefix}m.{position}{ref}>{alt}").variant == ("chrM", position, ref, alt)
