"""`score` on a table of variant names."""

import csv

import pytest
from builders import EXAMPLE_VCF, ROOT, SHIPPED_CACHE, read_fields, run
from openpyxl import Workbook

from vcf_esm import Scorer, annotate, score
from vcf_esm.errors import UsageError
from vcf_esm.evaluate import evaluate

EXAMPLE_TABLE = ROOT / "examples/variants.csv"


@pytest.fixture
def scorer(tmp_path):
    return Scorer(cache=[tmp_path / "cache", SHIPPED_CACHE], cached_only=True)


def rows_of(path):
    with path.open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture
def scored(tmp_path, scorer):
    def make(text, scorer=scorer, **options):
        (tmp_path / "in.csv").write_text(text)
        score(tmp_path / "in.csv", None, tmp_path / "out.csv", scorer, **options)
        return rows_of(tmp_path / "out.csv")

    return make


def test_the_example_keeps_its_cells_and_has_every_answer(scored, tmp_path, scorer):
    rows = scored(EXAMPLE_TABLE.read_text())
    for row, given in zip(rows, rows_of(EXAMPLE_TABLE), strict=True):
        assert row.items() >= given.items() and (row["HGVSc"], row["problem"]) == (given["cDNA"], "")
    assert [row["ID"] for row in rows if row["remarks"]] == ["V01"]
    assert "gives p.Val50Met, not p.(Val30Met)" in rows[0]["remarks"]
    assert (rows[7]["PVS1"], rows[9]["consequence"]) == ("very_strong", "intron_variant")
    from_scores, from_names = (
        evaluate(path, scorer=scorer) for path in (tmp_path / "out.csv", EXAMPLE_TABLE)
    )
    for one, other in zip(from_scores.variants.kept, from_names.variants.kept, strict=True):
        assert (one.gene, one.scores, one.points) == (other.gene, other.scores, other.points)


def test_the_values_are_those_of_annotate(scored, scorer, tmp_path):
    annotate(EXAMPLE_VCF, tmp_path / "out.vcf", scorer=scorer)
    records = [line.split("\t") for line in EXAMPLE_VCF.read_text().splitlines() if line[0] != "#"]
    alone = {
        "-".join([*cells[:2], *cells[3:5]]): fields
        for cells, fields in zip(records, read_fields(tmp_path / "out.vcf"), strict=True)
        if cells[4].isalpha() and "ESM" in fields and "ESM_JOINT" not in fields
    }
    columns = {
        "LLR": "ESM_LLR", "PATH": "ESM_PATH", "POINTS": "ESM_POINTS", "StopLLR": "ESM_STOP", "DDG": "ESM_DDG",
        "PVS1": "ESM_PVS1", "NMD": "ESM_NMD", "isoform_sensitive": "ESM_ISV", "LLR_MIN": "ESM_LLR_MIN",
    }  # fmt: skip
    rows = scored("\n".join(alone))
    for row, fields in zip(rows, alone.values(), strict=True):
        written = [fields.get(key, ".") for key in columns.values()]
        assert [row[name] or "." for name in columns] == written
    assert all(any(row[name] for row in rows) for name in columns)


def test_rows_are_independent_and_each_is_on_its_own_transcript(scored):
    names = ["TTR:c.148G>A", "TTR:c.149T>C", "ENST00000610404:c.52G>A", "TTR:c.148G>A"]
    rows = scored("\n".join(names))
    assert [row["HGVSp"] for row in rows] == ["p.Val50Met", "p.Val50Ala", "p.Val18Met", "p.Val50Met"]
    assert rows[0] == rows[3] and rows[0]["LLR"] != rows[2]["LLR"] and not rows[0]["cautions"]


def test_a_row_with_no_answer_says_why(scored, caplog):
    wrong, uncached, silent = scored("TTR:c.148C>A\nTTR:c.151_162del\nTTR:c.150G>A\n")
    assert "has G there, not C" in wrong["problem"] and not wrong["HGVSc"]
    assert "cache lacks" in uncached["problem"] and uncached["consequence"] == "inframe_deletion"
    assert (silent["HGVSp"], silent["problem"]) == ("p.Val50=", "")
    assert "`problem` in 2 rows. Line 1" in caplog.text


def test_what_the_cache_knows_is_added(scored, example_knowledge):
    known = Scorer(cache=[example_knowledge, SHIPPED_CACHE], cached_only=True)
    same, other, frameshift = scored("TTR:c.148G>A\nTTR:c.148G>T\nTTR:c.148del\n", known)
    assert (same["population_frequency"], same["clinvar"], same["clinvar_id"]) == (
        "0.0001",
        "Pathogenic",
        "11",
    )
    assert (same["PS1"], same["PM5"], other["PS1"], other["clinvar"]) == ("", "moderate", "strong", "")
    assert frameshift["gene_truncating"] == "1 of 3"


def test_the_model_runs_for_what_the_cache_lacks(scored, world):
    (row,) = scored("GENE:p.Glu7del", world.scorer(cached_only=False), reference=world.reference)
    assert row["PLLR"] and not row["problem"]


def test_a_workbooks_text_stays_text(tmp_path, scorer):
    workbook = Workbook()
    workbook.active.append(["HGVSc", "Note"])
    workbook.active.append(["NM_000371.4:c.148G>A", "@SUM(1)"])
    workbook.save(tmp_path / "in.xlsx")
    score(tmp_path / "in.xlsx", output=tmp_path / "out.csv", scorer=scorer)
    (row,) = rows_of(tmp_path / "out.csv")
    assert (row["input_HGVSc"], row["HGVSc"], row["Note"]) == ("NM_000371.4:c.148G>A", "c.148G>A", "'@SUM(1)")
    with pytest.raises(UsageError, match=r"End the name in \.csv"):
        score(tmp_path / "in.xlsx", output=tmp_path / "out.xlsx", scorer=scorer)


def test_the_program_reads_a_pipe_and_says_which_columns():
    options = ["--cache", SHIPPED_CACHE, "--cached-only", "--name-column", "cdna=Befund", "--columns", "LLR"]
    done = run("score", "-", *options, input=b"Gen;Befund\nTTR;148G>A\n")
    assert b"read gene from 'Gen', cdna from 'Befund'" in done.stderr
    assert b"\tp.Val50Met\tmissense_variant\t-7.464\t-7.464\t" in done.stdout


def test_a_labs_list(data, scorer, tmp_path):
    score(data.parent / "cases/lab-list/variants.csv", None, tmp_path / "out.csv", scorer)
    rows = rows_of(tmp_path / "out.csv")
    assert len(rows) == 27 and all(row["HGVSc"] == row["cDNA"] and not row["problem"] for row in rows)
    assert [row["Protein"] for row in rows if "names disagree" in row["remarks"]] == ["p.(Val30Met)"]
