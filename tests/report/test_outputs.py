"""The table, the JSON and the terminal give the same result."""

import json

import pytest
from reports import Report

from vcf_esm.report import terminal
from vcf_esm.report.table import COLUMNS


def document_of(report):
    return json.loads(report.page.with_suffix(".json").read_text())


def test_the_table_the_json_and_the_terminal_agree(trio_report):
    document = document_of(trio_report)
    (shortlist,) = document["shortlists"]
    assert (document["format_version"], shortlist["proband"]) == (1, "child")
    variants = [(gene, variant) for gene in shortlist["genes"] for variant in gene["variants"]]
    rows = [row for row in trio_report.rows if row["shortlist_rank"]]
    assert rows == trio_report.rows[: len(rows)]
    for (gene, variant), row in zip(variants, rows, strict=True):
        assert (row["shortlist_of"], row["shortlist_rank"]) == ("child", str(gene["rank"]))
        assert (row["gene"], row["HGVSc"]) == (gene["gene"], variant["hgvs_c"])
        assert float(row["score"]) == pytest.approx(variant["score"], abs=0.006)
        assert variant["score"] == pytest.approx(sum(variant["score_parts"].values()), abs=0.01)
    assert rows[0]["disease"].endswith("(OMIM:257220)")
    assert "  1. NPC1 p." in terminal.summary(trio_report.found)
    assert {check["outcome"] for check in shortlist["sample_checks"]} == {"not_checked"}
    assert [each["role"] for each in document["provenance"]["inputs"]] == [
        "variants",
        "pedigree",
        "phenotype",
    ]


def test_known_residues_other_names_and_other_tools_fields_have_cells(trio_report):
    rows = {row["HGVSp"]: row for row in trio_report.rows}
    assert rows["p.Leu238His"]["reporting_HGVSc"] == "ENST00000261590.13:c.690+132T>A"
    assert "PM5 (c.148G>C p.Val50Leu)" in rows["p.Val50Met"]["evidence"]
    assert [rows["p.Pro1007Ala"][name] for name in ("REVEL", "CADD", "LAB_COUNT")] == ["0.120", "27.700", "4"]


def test_the_table_keeps_a_lists_rows_and_columns(list_report):
    assert list(list_report.rows[0])[len(COLUMNS) :] == ["LIMS", "input_gene", "cDNA", "Comment"]
    rows = {row["LIMS"]: row for row in list_report.rows}
    assert list(rows)[:2] == ["L2", "L4"]
    assert (len(rows), rows["L2"]["Comment"], rows["L3"]["status"]) == (6, "'=1+1", "unanswered")
    (unanswered,) = document_of(list_report)["unanswered"]
    assert (unanswered["line"], unanswered["problem"]) == (4, rows["L3"]["reason"])


def test_a_rank_says_whose_it_is_and_no_stranger_is_named(world):
    ped = world.folder / "family.ped"
    ped.write_text("F ann dad mum 2 2\nF bob dad mum 1 2\nF dad 0 0 1 1\nF mum 0 0 2 1\n")
    record = world.line(world.change(5, 1, "A"), "GT", "1/1", "1/1", "0/1", "0/1", "0/1")
    vcf = world.vcf([record], ["ann", "bob", "dad", "mum", "stranger7"], name="ann_stranger7.vcf")
    report = Report(
        vcf,
        reference=world.reference,
        scorer=world.scorer(),
        ped=ped,
        json=world.folder / "report.json",
        command=f"vcf-esm report {vcf}",
    )
    assert report.columns("shortlist_rank", "shortlist_of", "other_ranks") == [("1", "ann", "bob 1")]
    for text in (report.html, str(report.rows), str(document_of(report)), terminal.summary(report.found)):
        assert "bob" in text
        assert "stranger7" not in text
