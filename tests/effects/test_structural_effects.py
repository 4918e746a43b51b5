"""Deletions of a gene's ends, precise and rounded deletions, breaks, and alleles with no usable end."""

import random

import pytest
from builders import codons

from vcf_esm import annotations

RANDOM = random.Random(1)


def filler(length):
    return "".join(RANDOM.choices("acgt", k=length))


# An untranslated exon, then four coding ones of 30, 30, 3 and 3 residues. Long introns and UTRs keep the
# transcript's ends far from any splice site.
FIRST, SECOND = codons("M" + "ADEFGHIKLN" * 3)[:-3], codons("PQRSTVWYAD" * 3)
INTRONS = [f"[gt{filler(900)}ag]" for _ in range(4)]
GENE = (
    f"t{filler(700)} {INTRONS[0]} tc{filler(60)} {FIRST} {INTRONS[1]} {SECOND} {INTRONS[2]} {codons('FGH')} "
    f"{INTRONS[3]} {codons('FIL*')} {filler(100)}"
)


def place(world, where):
    """`(exon, side, offset)`, where side 0 is the exon's start and 1 is its end."""
    exon, side, offset = where
    return world.models[0].exons[exon][side] + offset


@pytest.mark.parametrize("spelling", ["bases", "symbol", "imprecise"])
@pytest.mark.parametrize(
    ("start", "end", "strength", "steps", "lost"),
    [
        ((0, 0, -20), (1, 1, 20), "very_strong", "five_prime_end", "1.000"),
        ((0, 0, -20), (1, 1, -20), "very_strong", "five_prime_end", "1.000"),
        ((0, 0, -20), (0, 1, 20), "not_applicable", "five_prime_utr", "0.000"),
        ((0, 0, -20), (0, 0, 60), "not_applicable", "five_prime_utr", "0.000"),
        ((0, 0, -20), (1, 0, 20), "not_applicable", "five_prime_utr", "0.000"),
        ((3, 0, -20), (4, 1, 20), "very_strong", "three_prime_end", "0.091"),
        ((4, 0, -20), (4, 1, 20), "moderate", "no_decay&under_10_percent", "0.045"),
        ((1, 0, -20), (4, 1, 20), "very_strong", "whole_gene", "1.000"),
    ],
)
def test_a_deletion_at_an_end_of_the_gene(gene, spelling, start, end, strength, steps, lost):
    world = gene(GENE)
    start, end = place(world, start), place(world, end)
    records = {
        "bases": world.edit(start, end - start, ""),
        "symbol": world.structural(start, end, "<DEL>"),
        "imprecise": world.structural(start, end, "<DEL>") + ";IMPRECISE",
    }
    found = world.one(records[spelling])
    assert (found["ESM_PVS1"], found["PVS1_steps"], found["ESM_LOST"]) == (
        strength,
        f"deletion&{steps}",
        lost,
    )


def test_a_deletion_of_the_three_prime_utr_alone_has_no_entry(gene):
    world = gene(GENE)
    assert "ESM" not in world.one(
        world.structural(place(world, (4, 1, -60)), place(world, (4, 1, 20)), "<DEL>")
    )


def test_a_precise_deletion_has_the_answer_of_its_bases(gene):
    world, draw = gene(GENE), random.Random(2)
    edges = [edge for exon in world.models[0].exons for edge in exon]
    records = []
    for _ in range(200):
        start, end = sorted(edge + draw.randint(-25, 25) for edge in draw.choices(edges, k=2))
        records += [world.edit(start, end + 1 - start, ""), world.structural(start, end + 1, "<DEL>")]
    found = [[entry | {"Allele": ""} for entry in each.get("ESM", [])] for each in world.annotate(records)]
    assert found[::2] == found[1::2]
    assert sum(map(bool, found)) > 300


def test_only_uncertain_ends_are_rounded_to_the_exon(gene):
    world = gene(GENE)
    line = world.structural(world.at(97), world.at(157), "<DEL>")
    precise, rounded = world.annotate([line, f"{line};CIPOS=-9,9"])
    assert (precise["ESM"][0]["p"], "ESM_PVS1" in precise) == ("p.Pro41_Asp60del", False)
    assert (rounded["ESM"][0]["Product"], rounded["ESM"][0]["Flags"]) == (
        "p.(Pro31_Asp60del)",
        "partial_exon",
    )


def test_a_precise_deletion_from_exon_to_exon_fuses_them(gene):
    world = gene(GENE)
    found = world.one(world.structural(world.at(85), world.at(97), "<DEL>"))
    assert (found["Product"], found["ESM_PVS1"]) == ("p.(Lys29_Gln32del)", "moderate")


def test_a_precise_deletion_past_the_end_of_a_single_exon_loses_only_what_it_takes(gene):
    world = gene(f"cc {FIRST} TAA {filler(60)}")
    found = world.one(world.structural(world.at(85), place(world, (0, 1, 10)), "<DEL>"))
    assert (found["ESM_PVS1"], found["Protein_position"]) == ("moderate", "29-30")


@pytest.mark.parametrize(
    ("start", "end", "is_split"),
    [
        ((0, 0, -20), (4, 1, 20), False),
        ((1, 1, 100), (1, 1, 800), False),
        ((4, 1, -50), (4, 1, 20), False),
        ((0, 0, -20), (0, 1, 450), True),
        ((1, 1, 450), (2, 1, 450), True),
        ((2, 1, 450), (4, 1, 20), True),
    ],
)
def test_an_inversion_changes_a_gene_only_if_a_break_splits_it(gene, start, end, is_split):
    world = gene(GENE)
    found = world.one(world.structural(place(world, start), place(world, end), "<INV>"))
    assert found.get("Consequence") == ("feature_truncation" if is_split else None)


def test_a_breakend_deep_in_an_intron_splits_the_gene_and_keeps_its_letter_case(gene):
    world = gene(GENE)
    position, ref, _ = world.edit(place(world, (1, 1, 450)), 1, "N")
    alts = [f"{ref}]chrUn_x:5]", f"[chr2:5[{ref}", f"{ref}.", f"{ref}[chr1:{position + 200}["]
    vcf = world.vcf([(position, ref, alt) for alt in alts])
    labels = [each["ESM"][0]["Allele"] if "ESM" in each else None for each in world.annotate(vcf)]
    assert labels == [*alts[:3], None]
    assert [result.alt for result in annotations(vcf, world.reference, world.scorer())] == alts[:3]


def test_loss_of_heterozygosity_changes_no_gene(gene):
    world = gene(GENE)
    line = world.structural(place(world, (0, 0, -20)), place(world, (4, 1, 20)), "<DEL>,<DUP>")
    loh, loss = world.annotate([f"{line}\tGT\t1/2", f"{line}\tGT\t0/1"], samples=["child"])
    assert "ESM" not in loh
    assert loss["ESM_PVS1"] == "very_strong,not_applicable"


def test_a_deletion_with_no_usable_end_is_marked_and_counted(gene):
    world = gene(GENE)
    start = place(world, (1, 1, 450))
    records = [
        world.structural(start, start + 1, "<DEL>", info) for info in ("END=5", "SVLEN=0", "SVTYPE=DEL")
    ]
    found = [(each["ESM_STATUS"], each["ESM"][0]["Status"]) for each in world.annotate(records)]
    assert found == [("unscorable", "no_end")] * 3
    assert world.summary.unscorable_by_reason == {"no_end": 3}
