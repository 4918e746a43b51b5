"""Inferred products against a slow twin that leaves exons out, or repeats them, and translates."""

import random
from collections import Counter

import numpy as np
import pytest
from builders import Model, World, codons, drawn, read_fields
from random_genes import random_world

from benchmarks.inferred_by_hand import by_hand, translated, without_acceptor
from vcf_esm import Rules, annotations, export


@pytest.mark.parametrize("seed", range(30))
def test_random_splice_sites_deletions_and_duplications(tmp_path, strand, seed):
    world = random_world(random.Random(seed), tmp_path, strand, fewest_introns=3)
    exons, sequence = world.models[0].exons, world.sequence
    coding, numbers = world.models[0].coding_positions(), list(range(len(exons)))
    spans = [range(*exon) for exon in exons]
    records, products = [], []
    for first in numbers[1:-1]:
        start, end = exons[first]
        records += [world.edit(site, 1, "C") for site in (start - 2, start - 1, end, end + 1)]
        products += [without_acceptor(sequence, spans, first)] * 2 + [spans[:first] + spans[first + 1 :]] * 2
        for last in numbers[first:-1]:
            low, high = start - 10, exons[last][1] + 10
            records += [world.edit(low, high - low, ""), world.structural(low, high, "<DEL>")]
            products += [spans[:first] + spans[last + 1 :]] * 2
            if any(low <= position < high for position in coding):
                records += [world.edit(high, 0, sequence[low:high]), world.structural(low, high, "<DUP>")]
                products += [spans[: last + 1] + spans[first:]] * 2
    for fields, kept in zip(world.annotate(records, rules=Rules("transcript")), products, strict=True):
        (entry,) = fields["ESM"]
        lost, nmd, distance = by_hand(sequence, kept, coding)
        assert (entry["Status"], float(entry["Lost"])) == ("inferred", pytest.approx(lost, abs=0.001))
        assert (entry["NMD"], entry["NMD_distance"]) == (nmd, "" if distance is None else str(distance))


# 60 residues: exon 2 (residues 11 to 14) and exon 3 (15 to 24) are in frame, and exon 4 is not.
BODY = (
    codons("MADEFGHIKL"),
    codons("NPQR"),
    codons("STVMYADEFG"),
    codons("HIKLNPQRST")[:-1],
    "C" + codons("LKDEFGHIKLNPQRSTVWYADE"),
)
GENE = "gcc | acc " + " | ".join(BODY) + f" | {codons('FGHI*')} ggcgcctaacc"


def summary(fields):
    entry = fields["ESM"][0]
    assert (fields.get("ESM_PVS1", ""), fields.get("ESM_LOST", "")) == (entry["PVS1"], entry["Lost"])
    return tuple(entry[name] for name in ("Product", "Lost", "NMD", "PVS1", "PVS1_steps"))


@pytest.mark.parametrize(
    ("exon", "side", "c", "expected"),
    [
        (2, 1, "c.42+1G>C", ("p.(Asn11_Arg14del)", "0.067", "", "moderate", "no_decay&under_10_percent")),
        (3, 0, "c.43-1G>C", ("p.(Ser15_Gly24del)", "0.167", "", "strong", "no_decay&over_10_percent")),
        (4, 1, "c.101+1G>C", ("p.(His25ProfsTer4)", "0.600", "trigger", "very_strong", "decay")),
        (
            1,
            0,
            "c.-3-1G>C",
            ("p.(Met1_Val17del)", "0.283", "", "supporting", "no_decay&over_10_percent&utr_intron"),
        ),
        (0, 1, "c.-4+1G>C", ("", "", "", "not_applicable", "end_exon&nothing_lost&utr_intron")),
        (6, 0, "c.169-1G>C", ("", "", "", "moderate", "end_exon&under_10_percent")),
    ],
)
def test_a_splice_site_skips_its_exon_unless_that_is_the_first_or_last(gene, exon, side, c, expected):
    world = gene(GENE)
    found = world.one(world.edit(world.models[0].exons[exon][side] + side - 1, 1, "C"))
    assert (found["c"], found["HGVSp"], found["Exons"]) == (c, "", f"{exon + 1}/7")
    assert found["Consequence"] == ("splice_donor_variant" if side else "splice_acceptor_variant")
    assert summary(found) == (*expected[:-1], f"splice_site&{expected[-1]}")
    assert found["ESM_STATUS"] == ("inferred" if expected[0] else "unscorable")


def test_the_third_base_of_an_intron_and_an_intron_cut_out_exactly_gain_nothing(gene):
    world = gene(GENE)
    (_, donor), (acceptor, _) = world.models[0].exons[2:4]
    variants = [
        world.edit(donor + 2, 1, "C"),
        world.edit(acceptor - 3, 1, "A"),
        world.edit(donor, acceptor - donor, ""),
    ]
    assert not any("ESM_PVS1" in fields for fields in world.annotate(variants))


def test_a_splice_site_is_found_far_from_any_coding_base(gene):
    world = gene(f"gcc | {'cat' * 400} ATG GCT | AAA ATG CAA | GGC TAA cc")
    found = world.one(world.edit(world.models[0].exons[1][0] - 1, 1, "C"))
    assert (found["Product"], found["Lost"]) == ("p.(Met1_Lys3del)", "0.500")


def test_the_score_is_the_lowest_of_the_lost_residues_alone(gene):
    world = gene(GENE)
    protein = translated("".join(BODY) + codons("FGHI*"))[:-1]
    world.store(protein, -np.arange(1, 61)[:, None] / 10)
    skipped, start = world.annotate([world.edit(world.at(42) + 1, 1, "C"), world.change(2, 1, "C")])
    assert (skipped["ESM_STOP"], skipped["ESM_STATUS"], skipped["ESM"][0]["Protein_position"]) == (
        "-1.400",
        "inferred",
        "11-14",
    )
    assert (start["ESM_STOP"], start["ESM_STATUS"], start["ESM"][0]["p"]) == ("-1.700", "inferred", "p.Met1?")
    assert summary(start) == ("p.(Met1_Val17del)", "0.283", "", "supporting", "start_lost&next_met")


@pytest.mark.parametrize(
    ("utr", "expected"),
    [
        ("ggctaacc", ("escape", "not_applicable", "stop_lost&no_decay&nothing_lost")),
        ("ggcggccc", ("trigger", "very_strong", "stop_lost&nonstop_decay")),
        ("", ("", "not_applicable", "stop_lost&no_decay&nothing_lost")),
    ],
)
def test_a_lost_stop_runs_on_or_decays_where_the_utr_is_known(gene, utr, expected):
    world = gene(f"cc ATG GCT | AAA TAA {utr}")
    found = world.one(world.change(10, 1, "C"))
    assert (found["ESM_STATUS"], *summary(found)[1:]) == ("inferred", "0.000", *expected)


@pytest.mark.parametrize(
    ("number", "bases", "expected"),
    [
        (37, "T", ("0.800", "trigger", "very_strong", "nonsense&decay")),
        (160, "TAA", ("0.117", "escape", "strong", "nonsense&no_decay&over_10_percent")),
        (163, "TAA", ("0.100", "escape", "moderate", "nonsense&no_decay&under_10_percent")),
    ],
)
def test_a_stop_gain_is_graded_without_scores(gene, number, bases, expected):
    world = gene(GENE)
    found = world.one(world.change(number, len(bases), bases))
    assert (found["ESM_STATUS"], *summary(found)[1:]) == ("not_cached", *expected)


def test_a_lost_stop_earns_nothing_from_decay_that_the_wild_type_has_too(gene):
    world = gene(f"cc ATG GCT TAA ggctaa {'ca' * 30} | cccc")
    assert summary(world.one(world.change(7, 1, "C")))[3:] == ("not_applicable", "stop_lost&nothing_lost")


def test_pvs1_takes_decay_by_the_last_junction_whatever_the_rule(gene):
    world = gene(f"cc ATG GCT | GCT CAA GGC TAA {'ca' * 30} | cccc")
    assert summary(world.one(world.change(10, 1, "T"), rules=Rules("coding")))[2:4] == (
        "escape",
        "very_strong",
    )


@pytest.mark.parametrize(
    ("alt", "first", "last", "expected"),
    [
        ("<DEL>", 0, 6, ("p.0?", "1.000", "", "very_strong", "deletion&whole_gene")),
        ("<DEL:ME:ALU>", 4, 4, ("p.(His25ProfsTer4)", "0.600", "trigger", "very_strong", "deletion&decay")),
        ("<DEL>", 6, 6, ("p.?", "0.067", "", "moderate", "deletion&no_decay&under_10_percent")),
        ("<DUP>", 0, 6, ("p.(%3D)", "0.000", "", "not_applicable", "duplication&no_decay")),
        ("<DUP>", 2, 2, ("p.(Asn11_Arg14dup)", "0.000", "", "not_applicable", "duplication&no_decay")),
        ("<DUP>", 0, 2, ("", "", "", "not_applicable", "duplication&unknown_effect")),
        ("<INV>", 2, 2, ("",) * 5),
    ],
)
def test_symbolic_alleles_by_end_or_by_length(gene, alt, first, last, expected):
    world = gene(GENE)
    start, end = world.models[0].exons[first][0] - 9, world.models[0].exons[last][1] + 9
    infos = (None, f"SVLEN={end - start}", f"SVLEN=-{end - start}")
    by_end, *others = world.annotate([world.structural(start, end, alt, info) for info in infos])
    assert summary(by_end) == expected
    assert (by_end["ESM_GENE"], by_end["ESM_STATUS"]) == ("GENE", "inferred" if expected[0] else "unscorable")
    assert all(other["ESM"] == by_end["ESM"] for other in others)


def test_a_duplication_is_very_strong_only_if_it_is_known_to_be_in_tandem(gene):
    world = gene(f"cc ATG GCT | AAA GC | T {codons('LK' + 'ADEFG' * 5)} | GGC TAA cc")
    start, end = world.models[0].exons[1][0] - 9, world.models[0].exons[1][1] + 9
    records = [world.structural(start, end, alt) for alt in ("<DUP>", "<DUP:TANDEM>", "<DUP:DISPERSED>")]
    found = world.annotate([*records, world.edit(end, 0, world.sequence[start:end])])
    assert [fields.get("ESM_PVS1") for fields in found] == ["strong", "very_strong", None, "very_strong"]
    assert found[0]["ESM"][0]["c"] == "c.7-9_11+9dup"


def test_a_deletion_that_ends_inside_an_exon_loses_it_and_is_flagged(gene):
    world = gene(GENE)
    start, end = world.models[0].exons[2][0] - 9, world.models[0].exons[3][0] + 20
    for fields in world.annotate([world.structural(start, end, "<DEL>"), world.edit(start, end - start, "")]):
        (entry,) = fields["ESM"]
        assert (entry["Product"], entry["Exons"], entry["Flags"]) == (
            "p.(Asn11_Gly24del)",
            "3-4/7",
            "partial_exon",
        )


@pytest.mark.parametrize(
    ("alt", "strength"), [("<DEL>", "very_strong"), ("<DUP>", "not_applicable"), ("<CNV>", "")]
)
def test_an_allele_over_many_genes_has_few_entries_and_loses_no_gene(tmp_path, strand, alt, strength):
    sequence, model = drawn("cc ATG GCT | AAA CAA | GGC TAA cc")
    models = [
        Model(
            [(a + at, b + at) for a, b in model.exons],
            (model.cds[0] + at, model.cds[1] + at),
            f"{t}{n}",
            f"G{n}",
        )
        for n, at in enumerate(range(0, 60 * len(sequence), len(sequence)))
        for t in "TU"
    ]
    world = World(tmp_path, strand, sequence * 60, models)
    line = world.structural(model.exons[1][0] - 9, len(world.sequence) - 9, alt)
    vcf = world.vcf([f"{line};IMPRECISE"])
    (fields,) = world.annotate(vcf, genes="G0,G41")
    entries = Counter(entry["SYMBOL"] for entry in fields["ESM"])
    assert (entries["G0"], entries["G41"], entries.total()) == (2, 1, 12)
    assert fields.get("ESM_PVS1", "") == strength
    assert len({*entries, *fields["ESM_MORE_GENES"].split("&")}) == 60
    (result,) = annotations(vcf, world.reference, world.scorer())
    whole = {gene.gene: gene.change.pvs1 for gene in result.genes if gene.gene != "G0"}
    assert whole == {f"G{n}": strength for n in range(1, 60)}


def test_export_has_the_splice_sites(gene):
    world = gene("cc ATG GCT | AAA CAA | GGC TAA cc")
    world.store("MAKQG", -4)
    export(world.folder / "all.vcf", world.reference, world.scorer())
    names = {fields["ESM"][0]["c"][:-3]: fields for fields in read_fields(world.folder / "all.vcf")}
    sites = {name: fields.get("ESM_STOP") for name, fields in names.items() if "+" in name or "-" in name}
    assert sites == {
        **dict.fromkeys(["c.7-2", "c.7-1", "c.12+1", "c.12+2"], "-4.000"),
        **dict.fromkeys(["c.6+1", "c.6+2", "c.13-2", "c.13-1"]),
    }


def test_a_deletion_or_duplication_of_over_10000_bases_may_be_spelt_out(gene):
    draw = random.Random(0)
    first, second = (f"[gt{''.join(draw.choices('acgt', k=7000))}ag]" for _ in range(2))
    world = gene(f"cc ATG GCT {first} AAA CAA {second} GGC TAA cc")
    start, end = world.models[0].exons[1][0] - 6000, world.models[0].exons[1][1] + 6000
    found = world.annotate(
        [world.edit(start, end - start, ""), world.edit(end, 0, world.sequence[start:end])]
    )
    assert [fields["ESM"][0]["Product"] for fields in found] == ["p.(Lys3_Gln4del)", "p.(Lys3_Gln4dup)"]
