"""The drawings show what was scored, or are left out with the reason."""

import json
import re
import shutil

import pytest
from builders import SHIPPED_CACHE, World, drawn
from reports import Report, reported

from vcf_esm import Reference, Rules, Scorer
from vcf_esm.base.folders import CacheFolders
from vcf_esm.method.matrix import substitution_score
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.report.geometry import marked_residues

PROTEIN = "MAKQLWEDFGHIR"
DRAWING = "gccacc ATG GCT AAA CAA CTG | TGG GAA GAT TTT | GGC CAT ATC CGT TAA ggctagcc"


def drawing_of(report):
    """The page's data for the drawings of a report's one row."""
    stored = re.search(r'id="drawings" type="application/json">(.*?)</script>', report.html)
    (drawing,) = json.loads(stored[1]).values()
    return drawing


def open_row(page, text):
    page.locator("#all .row", has_text=text).locator(".opener").press("Enter")
    page.wait_for_selector(".panel")


def centre(mark):
    box = mark.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_heat_map_has_the_cached_scores_and_marks_the_variant_and_clinvar(trio, proteins):
    open_row(trio, "p.Val50Met")
    matrix = Scorer(cache=SHIPPED_CACHE, cached_only=True).matrix(proteins["TTR"])
    tips = trio.locator(".details rect title").all_text_contents()
    assert len(tips) == 41 * 20
    for tip in tips:
        old, position, new, llr = re.fullmatch(r"(\w)(\d+)(\w): LLR (.*)", tip).groups()
        assert proteins["TTR"][int(position) - 1] == old
        expected = substitution_score(matrix, int(position) - 1, new)
        assert float(llr.replace("\N{MINUS SIGN}", "-")) == pytest.approx(expected, abs=0.0501)
    in_table = trio.locator("#all .open .pair", has_text="LLR").text_content()
    assert f"V50M: {in_table}" in tips
    marks = {
        "V50M:": trio.locator(".halo"),
        "V50L:": trio.locator(".clinvar-pathogenic", has_text="p.Val50Leu"),
        "F53I:": trio.locator(".clinvar-benign"),
    }
    for tip, mark in marks.items():
        assert centre(trio.locator("rect.cell", has_text=tip)) == pytest.approx(centre(mark), abs=1)


@pytest.mark.parametrize(("change", "decays"), [("p.Asp415GlufsTer20", True), ("p.Gln534Ter", False)])
def test_the_new_stop_is_on_its_side_of_the_50_bp_line(trio, change, decays):
    open_row(trio, change)
    stop, line = (trio.locator(mark).bounding_box()["x"] for mark in (".stop-line", ".nmd-line"))
    assert (stop < line) is decays
    assert f"{138 if decays else 19} of 552 residues" in trio.inner_text(".details")


@pytest.mark.parametrize(("between", "line"), [(0, 6 + 90 - 50), (21, 6 + 90 - 29), (60, 6 + 90 + 61 + 10)])
def test_the_50_bp_line_passes_over_a_skipped_exon(show, gene, between, line):
    exons = [f"gccacc ATG {'GCT' * 29}", "C" * 61, "C" * between, "CCCTAACCCCCTAA ggctagcc"]
    world = gene(" | ".join(filter(None, exons)))
    report = reported(world, [world.edit(world.at(90 + 61) + 1, 1, "A")])
    assert [each["base"] for each in drawing_of(report)["exons"]["nmdLines"]] == [line]
    page = show(report)
    open_row(page, "splice donor")
    skipped, at = page.locator("rect.assumed").bounding_box(), page.locator(".nmd-line").bounding_box()["x"]
    assert not skipped["x"] < at < skipped["x"] + skipped["width"]


@pytest.mark.parametrize("rule", [None, "coding", "transcript"])
def test_the_nmd_rule_is_the_headers(gene, rule):
    world = gene(f"gccacc ATG GCT CAA AAA | GGC CAT TAA {'c' * 60} | ggctagcc")
    world.store("MAQKGH", -5)
    world.annotate([world.change(7, 1, "T")], rules=Rules(rule))
    report = Report(world.output, world.cache)
    call = {None: "uncertain", "coding": "escape", "transcript": "trigger"}[rule]
    assert report.columns("NMD", "cautions") == [(call, "NMD rules differ")]
    exons = drawing_of(report)["exons"]
    assert (exons["newStop"]["base"], [line["base"] for line in exons["nmdLines"]]) == (15, [0, 37])


@pytest.mark.parametrize("change", [(4, 1, ""), (7, 0, "CC")])
def test_a_frameshifts_stop_is_drawn_where_it_lies_in_the_wild_type(gene, change):
    world = gene("gccacc ATG GCT AAA CAA CTG ATT GAA GAT | GGC CAT TAA ggctagcc")
    world.store("MAKQLIEDGH", -5)
    assert drawing_of(reported(world, [world.change(*change)]))["exons"]["newStop"]["base"] == 6 + 16


def without_scores(world):
    (world.cache / "scores.sqlite").unlink()


def with_another_model(world):
    without_scores(world)
    world.store(PROTEIN, -5, "esm1b")


def with_other_scores(world):
    without_scores(world)
    world.store(PROTEIN, -5.002)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (without_scores, "no matrix of this protein by esm2-8m"),
        (with_another_model, "no matrix of this protein by esm2-8m"),
        (with_other_scores, "are not those in the VCF"),
    ],
)
def test_no_heat_map_comes_from_other_scores(world, spoil, reason):
    assert "heatMap" in drawing_of(reported(world, [world.change(5, 1, "A")]))
    spoil(world)
    report = Report(world.output, world.cache)
    assert report.columns("LLR") == ["-5.000"]
    assert "heatMap" not in drawing_of(report)
    assert reason in drawing_of(report)["missing"]


def test_no_drawing_comes_from_another_reference(world, tmp_path):
    world.annotate([world.change(10, 1, "T")])
    sequence, model = drawn(DRAWING)
    other = World(tmp_path / "other", "+", sequence, [model.without_exon(1)])
    report = Report(world.output, world.cache, other.reference)
    assert drawing_of(report) == {"missing": "The reference gives another change than the VCF has."}
    # The cache now has two indexes of one name, of which only one gives the VCF's change.
    assert "heatMap" in drawing_of(Report(world.output, world.cache))

    renamed = shutil.copy(other.reference.gtf, tmp_path / "release2.gtf")
    report = Report(world.output, tmp_path / "new", Reference(renamed, other.reference.fasta))
    assert "not release2.gtf" in drawing_of(report)["missing"]


def test_an_inferred_product_is_drawn_as_an_assumption(world):
    exons = drawing_of(reported(world, [world.edit(world.at(27) + 1, 1, "A")]))["exons"]
    assert exons["affected"] == {"start": 6 + 15, "end": 6 + 27, "label": "exon 2/3 skipped (assumed)"}
    assert exons["lost"] == {"start": 6 + 15, "end": 6 + 27}
    assert "4 of 13 residues would be lost" in exons["caption"]


def test_the_next_met_is_drawn(gene):
    world = gene(DRAWING.replace("CAA", "ATG"))
    exons = drawing_of(reported(world, [world.change(2, 1, "C")]))["exons"]
    assert (exons["newStart"], exons["lost"]) == (6 + 9, {"start": 6, "end": 6 + 9})
    assert "next in-frame Met is residue 4" in exons["caption"]


@pytest.mark.parametrize(("bases", "marked"), [("AAA", (2, 3)), ("CCC", (3, 3))])
def test_a_duplication_marks_its_own_residues_and_an_insertion_the_gap(world, bases, marked):
    position, ref, alt = world.change(10, 0, bases)
    (allele,) = Mapper(world.reference.open(CacheFolders(world.cache))).alleles(1, position, ref, [alt])
    residues = marked_residues(allele.entries[0])
    assert (residues.start, residues.stop) == marked
