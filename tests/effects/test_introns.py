"""Splice sites that survive, introns of a UTR, and the names of intronic changes."""

from dataclasses import replace

import pytest
from builders import INTRON, codons

from vcf_esm import annotations
from vcf_esm.pipeline.mapper import Mapper

TAIL = f"C{codons('LK' + 'ADEFG' * 5)} | {codons('FGH*')} ggc"


def graded(world, variant):
    found = world.one(variant)
    return found["ESM_PVS1"], found["PVS1_steps"].removeprefix("splice_site&"), found["Product"]


def test_making_gt_of_a_gc_donor_earns_nothing(gene):
    world = gene(f"cc ATG GCT | TTT GC [gc{INTRON[2:]}] {TAIL}")
    second = world.models[0].exons[1][1] + 1
    assert graded(world, world.edit(second, 1, "T")) == ("not_applicable", "donor_kept", "p.(%3D)")
    assert "ESM_NMD" not in world.one(world.edit(second, 1, "T"))
    assert graded(world, world.edit(second, 1, "A"))[0] == "very_strong"
    assert graded(world, world.edit(second - 1, 2, "AT"))[0] == "very_strong"


@pytest.mark.parametrize(("opening", "residue"), [("CAG", "Gln"), ("AAG", "Lys"), ("GAG", ""), ("CTG", "")])
def test_an_acceptor_three_bases_on_keeps_the_frame_unless_it_is_gag(gene, opening, residue):
    world = gene(f"cc ATG GCT | {opening} TTT GC | {TAIL}")
    found = graded(world, world.edit(world.models[0].exons[1][0] - 2, 1, "G"))
    if residue:
        assert found == ("moderate", "next_acceptor&no_decay&under_10_percent", f"p.({residue}3del)")
    else:
        assert found[:2] == ("very_strong", "decay")


def test_the_last_exon_has_its_second_acceptor_too_and_a_stop_that_it_makes_counts(gene):
    world = gene(f"cc ATG GCT T | CAG AA {codons('ADEFG' * 5)} TAA cc")
    found = graded(world, world.edit(world.models[0].exons[1][0] - 1, 1, "C"))
    assert found[:2] == ("strong", "next_acceptor&no_decay&over_10_percent")


def test_an_intron_of_the_three_prime_utr_is_supporting_and_a_long_product_keeps_its_stop(gene):
    world = gene(f"cc ATG GCT | {codons('DEFGH' * 8)} TAA ctcc | {codons('LKP' * 8 + '*').lower()} cc")
    found = graded(world, world.edit(world.models[0].exons[1][1], 1, "A"))
    assert found == ("supporting", "no_decay&over_10_percent&utr_intron", "p.(Asp3_His42delinsXaa[24]Ter)")


def test_an_allele_that_is_coding_in_another_isoform_is_named_first_on_the_reporting_one(gene):
    world = gene(
        "cc ATG GCT | AAA CAA | GGC TAA cc",
        lambda model: [model.without_exon(1, tags=["MANE_Select"]), replace(model, id="T2")],
    )
    (fields,) = world.annotate([world.edit(world.at(9, model=1), 1, "G")])
    names = [(entry["Feature"], entry["c"], entry["Status"]) for entry in fields["ESM"]]
    assert names == [("T1", "c.6+33A>G", "non_coding"), ("T2", "c.9A>G", "synonymous")]
    (result,) = annotations(world.folder / "in.vcf", world.reference, world.scorer())
    assert (fields["ESM_STATUS"], result.status, result.change) == ("other_isoform", "other_isoform", None)


@pytest.mark.parametrize(
    ("exon", "side", "offset", "length", "name", "consequence", "in_motif"),
    [
        (1, 1, 2, 1, "c.6+3A>N", "splice_region_variant&intron_variant", True),
        (1, 1, 5, 1, "c.6+6T>N", "splice_region_variant&intron_variant", True),
        (1, 1, 6, 1, "c.6+7C>N", "splice_region_variant&intron_variant", False),
        (1, 1, 12, 1, "c.6+13C>N", "intron_variant", False),
        (2, 0, -4, 1, "c.7-4T>N", "splice_region_variant&intron_variant", False),
        (2, 0, -3, 1, "c.7-3C>N", "splice_region_variant&intron_variant", True),
        (0, 1, 4, 1, "c.-3+5G>N", "splice_region_variant&intron_variant", True),
        (1, 1, 2, 4, "c.6+3_6+6del", "splice_region_variant&intron_variant", True),
        (0, 0, 0, 1, "c.-5G>N", "5_prime_UTR_variant", False),
        (2, 1, -1, 1, "c.*2C>N", "3_prime_UTR_variant", False),
    ],
)
def test_names_of_changes_in_introns_and_utrs(gene, exon, side, offset, length, name, consequence, in_motif):
    world = gene("gcc | cc ATG GCT | GGC TAA cc")
    mapper = Mapper(world.reference.open(world.scorer().folders))
    variant = world.edit(world.models[0].exons[exon][side] + offset, length, "N" if length == 1 else "")
    (change,) = mapper.intronic_changes(1, *variant)
    assert (change.gene, change.dna, change.consequence) == ("GENE", name, consequence)
    assert mapper.intronic_changes(1, *variant, splice_motif_only=True) == ([change] if in_motif else [])


def test_coding_bases_splice_sites_and_a_wrong_ref_get_no_intronic_name(gene):
    world = gene("cc ATG GCT | GGC TAA cc")
    mapper = Mapper(world.reference.open(world.scorer().folders))
    position, ref, alt = world.edit(world.at(6) + 5, 1, "C")
    for variant in (world.change(5, 1, "T"), world.edit(world.at(6) + 1, 1, "C"), (position, alt, ref)):
        assert mapper.intronic_changes(1, *variant) == []
