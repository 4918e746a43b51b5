"""What frequencies and ClinVar do to a report."""

import shutil

import pytest
from builders import ROOT, SHIPPED_CACHE
from reports import Report, info

from vcf_esm import Reference
from vcf_esm.commands.imports import import_clinvar, import_frequencies


@pytest.fixture
def case(tmp_path):
    def report(name, **options):
        folder = shutil.copytree(ROOT / "tests/cases" / name, tmp_path / name)
        if (folder / "fam.ped").exists():
            options["ped"] = folder / "fam.ped"
        return Report(
            folder / "in.vcf", [tmp_path / "cache", SHIPPED_CACHE], **{"max_frequency": 0.01} | options
        )

    return report


@pytest.mark.parametrize(
    ("name", "frequency_fields", "changes"),
    [
        ("clinvar-conflicting-common", [], {"p.Ile1061Thr", "p.Pro1007Ala"}),
        ("gnomad-filtered-site", [], {"p.Arg135Ter", "p.Tyr35Ter"}),
        ("max-af-founder", [], {"p.Ile1061Thr"}),
        ("sv-and-mito-frequency", [], {"p.Gly26Ser"}),
        ("in-house-frequency", ["LAB_AF"], {"p.Arg361His"}),
    ],
)
def test_what_a_limit_on_frequency_keeps(case, name, frequency_fields, changes):
    assert set(case(name, frequency_fields=frequency_fields).columns("HGVSp")) == changes


@pytest.mark.parametrize(
    ("name", "genes"), [("clinvar-stars", ["NPC1", "MC4R"]), ("many-homozygotes", ["TTR", "SMAD4"])]
)
def test_stars_and_homozygotes_decide_the_order(case, name, genes):
    assert case(name).genes() == genes


def test_a_deletion_is_as_rare_as_the_rarest_that_it_overlaps(case):
    report = case("sv-overlap-highest-af", frequency_fields=["CSQ/gnomAD_SV_AF"])
    assert report.columns("gene", "population_frequency") == [("SMAD2", "1e-05")]


def test_a_field_that_is_never_filled_is_pointed_out(case, caplog):
    report = case("field-never-filled")
    for text in (caplog.text, report.html):
        assert "declares CLNSIG, but no record fills it" in text


def test_other_predictors_are_shown(case):
    (scores,) = case("other-predictors").columns("REVEL", "AlphaMissense", "CADD")
    assert list(map(float, scores)) == pytest.approx([0.9137, 0.8211, 27.77], abs=0.001)


def test_a_common_founder_allele_pairs_with_a_rare_hit(case, data):
    panel = data / "genomic/grch38-panel"
    reference = Reference(panel / "ensembl107.gtf.gz", panel / "genome.fa.gz")
    report = case("common-founder-allele", reference=reference, max_frequency=None)
    assert report.genes() == ["CFTR"] and report.columns("inheritance") == ["compound_het"] * 2


def test_a_mixture_of_benign_and_pathogenic_does_not_keep_a_common_allele(world):
    header = [info("CSQ", ".", "String", "Format: Allele|gnomADe_AF|CLIN_SIG")]
    mixed, called = world.change(4, 1, "A"), world.change(7, 1, "G")
    lines = [
        world.line(mixed, info="CSQ=A|0.3|benign&pathogenic"),
        world.line(called, info="CSQ=G|0.3|pathogenic"),
    ]
    report = Report(world.vcf(lines, header=header), reference=world.reference, scorer=world.scorer())
    assert report.columns("HGVSp") == ["p.Lys3Glu"]


def test_a_callers_vcf_needs_no_other_tool(world):
    common, missense, deep = (
        world.change(4, 1, "A"),
        world.change(24, 1, "G"),
        world.edit(world.at(15) + 15, 1, "G"),
    )
    stop = world.change(7, 1, "T")
    reviewed = "CLNSIG=Pathogenic;CLNREVSTAT=reviewed_by_expert_panel"
    pathogenic = [world.change(24, 1, "A"), world.change(22, 1, "A"), deep]
    clinvar = world.vcf(
        [world.line(each, contig="1", info=reviewed) for each in pathogenic], name="clinvar.vcf"
    )
    import_clinvar(clinvar, world.cache, world.reference)
    import_frequencies([world.vcf([world.line(common, info="AF=0.3")], name="gnomad.vcf")], world.cache)
    report = Report(
        world.vcf([common, stop, deep, missense]), reference=world.reference, scorer=world.scorer()
    )
    rows = {int(row["pos"]): row for row in report.rows}
    assert set(rows) == {stop[0], deep[0], missense[0]}
    assert rows[deep[0]]["clinvar"] == "Pathogenic"
    assert "PS1 (c.24T>A p.Asp8Glu)" in rows[missense[0]]["evidence"]
    assert "PM5 (c.22G>A p.Asp8Asn)" in rows[missense[0]]["evidence"]


def test_annotate_spares_the_model_what_the_store_calls_common(world):
    allele = world.change(4, 1, "A")
    import_frequencies([world.vcf([world.line(allele, info="AF=0.3")])], world.cache, world.reference)
    (world.cache / "scores.sqlite").unlink()
    scorer = world.scorer(cached_only=False)
    assert world.one(allele, scorer=scorer, max_frequency=0.01)["ESM_STATUS"] == "not_cached"
