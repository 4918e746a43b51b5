"""Ordinary families and callers, from a raw VCF to the table."""

import gzip
import shutil
from pathlib import Path

import pytest
from builders import ROOT, SHIPPED_CACHE
from reports import Report

from vcf_esm import Reference
from vcf_esm.prioritize.results import Omission, Part

CASES = Path(__file__).parent.parent / "cases"
TRIO = CASES / "ped-one-family/fam.ped"


@pytest.fixture
def case(tmp_path):
    """Reports on a case's VCF, with its PED file and its panel."""

    def run(name, number="", **options):
        folder = CASES / name
        for option, file in (("ped", f"fam{number}.ped"), ("genes", "panel.tsv")):
            if (folder / file).exists():
                options.setdefault(option, folder / file)
        vcf = Path(shutil.copy(folder / f"in{number}.vcf", tmp_path))
        return Report(vcf, [tmp_path / "cache", SHIPPED_CACHE], **options)

    return run


def by_id(report, *columns):
    return dict(zip(report.columns("id"), report.columns(*columns), strict=True))


def weak_calls(report):
    variants = report.found.shortlists[0].variants
    return [variant.candidate.gene for variant in variants if Part.CALL_QUALITY in variant.parts]


@pytest.mark.parametrize("ped", ["fam.ped", "study.ped"])
def test_a_shared_family_name_makes_no_relatives(case, ped):
    report = case("ped-no-family", samples=["S1"], ped=CASES / "ped-no-family" / ped)
    assert report.columns("gene", "inheritance", "samples", "relatives") == [("NPC1", "recessive", "S1", "")]
    assert report.found.shortlists[0].family.relatives == ()


def test_only_the_peds_people_are_shown(case):
    report = case("ped-one-family")
    assert report.columns("gene", "samples") == [("SMAD4", "child")]
    assert not {"S1", "S2", "S3"} & set(report.found.samples)


def test_a_duo(case):
    rows = by_id(case("duo"), "inheritance", "origin", "cautions")
    assert rows["SMAD4_G352E"] == ("", "", "possible de novo")
    assert rows["SMAD2_S306X"] == ("", "mother", "")


def test_what_segregates_in_siblings_leads(case):
    assert set(case("siblings").genes()[:2]) == {"TTR", "NPC1"}
    report = case("siblings", "-1")
    assert set(report.genes()[:2]) == {"TTR", "NPC1"}
    assert by_id(report, "inheritance", "cautions")["SMAD4_G352E"] == ("de_novo", "mosaic parent")
    assert report.genes().index("SMAD4") < report.genes().index("ADNP2")


def test_hits_opposite_a_deletion_and_reads_against_parents(case):
    rows = by_id(case("under-a-deletion"), "inheritance", "origin", "cautions")
    assert rows["NPC1_T480N"] == ("compound_het", "mother", "opposite a deletion")
    assert rows["DSG2_L150H"] == ("de_novo; compound_het", "", "opposite a deletion")
    assert rows["FECH_Q190P"] == ("compound_het", "mother", "reads in cis")


def test_a_homozygous_parent_is_a_caution_on_the_pair(case):
    found = case("compound-with-homozygous-parent").columns("inheritance", "cautions")
    assert found == [("compound_het", "homozygous in unaffected father")] * 2


@pytest.mark.parametrize(
    ("name", "gene", "inheritance", "cautions"),
    [
        ("pathogenic-from-healthy-parent", "SMAD4", "", ""),
        ("panelapp-imprinted", "SMAD4", "dominant", ""),
        ("panelapp-region", "ADNP2", "de_novo", ""),
        ("mosaic-parent", "SMAD4", "", "mosaic mother; possible dominant"),
        ("delly-junction-reads", "SMAD4", "de_novo", ""),
        ("sniffles-parent-gq0", "SMAD2", "de_novo", ""),
        ("sample-ft", "SMAD4", "de_novo", "failed sample filter"),
        ("mei-no-genotype", "SMAD4", "dominant", "copies unknown; possible recessive"),
        ("breakend-in-intron", "SMAD4", "de_novo", ""),
        ("cnv-loss-no-pvs1", "SMAD2", "de_novo", ""),
        ("canvas-cn2", "SMAD4", "de_novo", ""),
        ("loh-as-hit", "NPC1", "recessive", ""),
    ],
)
def test_the_leading_row(case, name, gene, inheritance, cautions):
    assert case(name).columns("gene", "inheritance", "cautions")[0] == (gene, inheritance, cautions)


@pytest.mark.parametrize(
    ("name", "genes"),
    [
        ("cnvkit-quality", []),
        ("delly-junction-reads", []),
        ("sniffles-parent-gq0", []),
        ("gcnv-quality", ["TTR"]),
        ("sample-ft", ["SMAD4"]),
    ],
)
def test_which_calls_are_weak(case, name, genes):
    assert weak_calls(case(name)) == genes


def test_reads_in_both_parents_make_a_weak_call(tmp_path):
    text = (CASES / "reads-in-both-parents/in.vcf").read_text()
    (tmp_path / "in.vcf").write_text(text.replace("706521\t.\tC\tA", "47848555\t.\tG\tT"))
    ped = CASES / "reads-in-both-parents/fam.ped"
    report = Report(tmp_path / "in.vcf", [tmp_path / "cache", SHIPPED_CACHE], ped=ped)
    assert (report.genes(), weak_calls(report)) == (["SMAD4", "SMAD2"], ["SMAD2"])
    assert "reads in both parents; possible de novo" in report.rows[1]["cautions"]


def test_a_trisomy_with_no_genotype_is_the_only_samples(case):
    assert set(case("dragen-ploidy-no-gt").columns("samples", "shortlist_rank")) == {("kid", "1")}


def test_records_that_lose_the_same_exons_are_one_event(case):
    assert set(case("deletion-pairs-with-itself").columns("inheritance", "partners")) == {("", "")}
    three_records = case("deletion-pairs-with-itself", "-1", genes=None)
    assert set(three_records.columns("gene", "partners")) == {("SMAD2", "")}
    for number in ("", "-1"):
        report = case("parent-cnv-other-breakpoints", number)
        assert report.columns("inheritance", "origin")[0] == ("", "mother")


@pytest.mark.parametrize("name", ["splice-plus5", "ncrna-second-hit"])
def test_a_second_hit_that_changes_no_protein(case, name):
    assert case(name).columns("inheritance") == ["compound_het"] * 2


def test_a_splice_motif_counts_without_another_tools_word(case):
    assert case("splice-plus5", "-1").columns("gene", "inheritance", "cautions") == [
        ("NPC1", "compound_het", ""),
        ("NPC1", "compound_het", "near splice site"),
        ("SMAD4", "de_novo", "near splice site"),
    ]


def test_two_breakends_of_one_break_make_no_pair(case):
    assert case("breakend-in-intron", "-1").columns("gene", "partners") == [("NPC1", "")] * 2


def test_a_cnv_with_fewer_copies_is_graded_as_a_deletion(case):
    assert case("cnv-loss-no-pvs1", "-1").columns("gene", "inheritance", "PVS1")[:2] == [
        ("SMAD4", "de_novo", "very_strong"),
        ("SMAD2", "recessive", "very_strong"),
    ]


def test_only_a_tandem_copy_is_graded(case):
    assert case("tiddit-tdup").columns("alt", "PVS1") == [("<TDUP>", "very_strong"), ("<DUP:INV>", "")]


def test_loss_of_heterozygosity_is_no_hit(case):
    assert case("loh-as-hit", "-1").rows == []
    assert case("dragen-loh").rows == []
    assert case("loh-as-hit").columns("alt") == ["G"]


def test_a_gene_that_stays_whole_pairs_with_nothing(case):
    assert case("intact-gene-pairs").columns("alt", "partners") == [("G", "")]
    assert set(case("intact-gene-pairs", "-1", ped=TRIO).columns("partners")) == {""}


def test_deletions_with_no_usable_end_are_listed_or_counted(case):
    report = case("bad-end")
    assert "end" in report.rows[0]["reason"].lower()
    assert len(report.rows) + report.found.omissions.get(Omission.REPEATED, 0) == 4


def test_copy_numbers_with_decimals(case):
    assert set(case("vcf44-cnv").columns("samples", "inheritance")) == {("child", "de_novo")}


def test_a_strangers_copy_number_changes_nothing(case):
    columns = "id", "inheritance", "origin", "PVS1", "score", "cautions"
    alone = case("cnv-cohort", samples=["child"]).columns(*columns)
    assert [row[1] for row in alone] == ["compound_het"] * 2
    assert case("cnv-cohort").columns(*columns)[:2] == alone


@pytest.fixture(scope="module")
def reference_on_x(tmp_path_factory):
    """The example's, with chr18 named chrX."""
    folder = tmp_path_factory.mktemp("x")
    for name in ("gencode.gtf.gz", "genome.fa.gz"):
        text = gzip.decompress((ROOT / "examples/reference" / name).read_bytes())
        (folder / name.removesuffix(".gz")).write_bytes(text.replace(b"chr18", b"chrX"))
    return Reference(gtf=folder / "gencode.gtf", fasta=folder / "genome.fa")


def test_a_duplication_on_a_males_x(case, reference_on_x):
    report = case("male-x-dup", reference=reference_on_x, ped=TRIO)
    assert report.columns("zygosity", "inheritance", "cautions") == [("hemi; het", "x_linked", "")]


def test_a_panel_can_say_that_carrier_girls_are_affected(tmp_path, reference_on_x):
    folder = CASES / "x-linked-affected-girl"
    text = (folder / "in.vcf").read_text()
    (tmp_path / "in.vcf").write_text(text.replace("X\t77520832", "chrX\t51065549"))
    panel = (folder / "panel.tsv").read_text().replace("ATRX", "SMAD4")
    only_males = panel.partition("monoallelic")[0] + "biallelic mutations in females"
    genes = tmp_path / "panel.tsv"
    for text, inheritance in ((panel, "x_linked"), (only_males, "")):
        genes.write_text(text)
        caches = [tmp_path / "cache", SHIPPED_CACHE]
        report = Report(tmp_path / "in.vcf", caches, reference_on_x, ped=folder / "fam.ped", genes=genes)
        assert report.columns("inheritance") == [inheritance]
