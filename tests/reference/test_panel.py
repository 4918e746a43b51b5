"""Lists of genes, transcripts and regions, as other tools write them."""

from dataclasses import replace

import pytest
from builders import ROOT, SHIPPED_CACHE

from vcf_esm import Reference
from vcf_esm.base.folders import CacheFolders
from vcf_esm.errors import WrongAssemblyError
from vcf_esm.reference.lists import read_gene_list
from vcf_esm.reference.modes import Mode
from vcf_esm.reference.panel import read_panel, read_reporting_transcripts

CASES = ROOT / "tests/cases"


@pytest.fixture(scope="module")
def index():
    return Reference().open(CacheFolders(SHIPPED_CACHE))


def symbols(index, genes):
    panel = read_panel(index, genes, None)
    assert not panel.notes
    return sorted(index.gene(number).symbol for number in panel.genes)


def regions(index, path, text):
    path.write_text(text)
    panel = read_panel(index, None, path)
    return [(start % 2**32, end % 2**32) for start, end in zip(panel.starts, panel.ends, strict=True)]


@pytest.mark.parametrize(
    "rows",
    [
        ["Gene Symbol\tHGNC", "TTR\t", "MADH4\tHGNC:6770"],
        ["gene,hgnc_id", "TTR,12405", "MADH4,6770"],
        ["symbol;Entrez ID;score", "TTR;;4160", "4-Mar;4089;3"],
        ["symbol,id", "TTR,", ",ENSG00000141646.15"],
        ["symbol,ensembl_gene_id", "TTR,", "MADH4,ENSG00000141646", "DPC4,ENSG00000141646"],
        ["gene,hgnc_id", "TTR,", "MADH4,6770.0"],
        ["HGNC:12405", "HGNC:6770"],
        ["18\t4160\t4161\tTTR", "18\t2235\t2236\tSMAD4"],
    ],
)
def test_a_gene_is_found_by_any_id_in_its_row(index, rows):
    assert symbols(index, rows) == ["SMAD4", "TTR"]


def test_panelapp(index):
    assert symbols(index, CASES / "panelapp-old-symbol/panel.tsv") == ["SMAD4", "TTR"]


@pytest.mark.parametrize(
    ("text", "modes"),
    [
        ("BOTH monoallelic and biallelic, autosomal or pseudoautosomal", {Mode.DOMINANT, Mode.RECESSIVE}),
        ("X-LINKED: hemizygous mutation in males, biallelic mutations in females", {Mode.X_LINKED_RECESSIVE}),
        (
            "X-LINKED: hemizygous mutation in males, monoallelic mutations in females may cause disease",
            {Mode.X_LINKED_DOMINANT},
        ),
        ("X-linked recessive", {Mode.X_LINKED_RECESSIVE}),
        ("X-linked", {Mode.X_LINKED_RECESSIVE, Mode.X_LINKED_DOMINANT}),
        ("monoallelic_X_hemizygous", {Mode.X_LINKED_RECESSIVE}),
        ("monoallelic_X_heterozygous", {Mode.X_LINKED_DOMINANT}),
        ("monoallelic_Y_hemizygous", {Mode.Y_LINKED}),
        ("AR/XLD", {Mode.RECESSIVE, Mode.X_LINKED_DOMINANT}),
        ("Autosomal dominant", {Mode.DOMINANT}),
        ("Semidominant", {Mode.DOMINANT, Mode.RECESSIVE}),
        ("MONOALLELIC, autosomal or pseudoautosomal, NOT imprinted", {Mode.DOMINANT}),
        ("MONOALLELIC, autosomal or pseudoautosomal, imprinted status unknown", {Mode.DOMINANT}),
        (
            "MONOALLELIC, autosomal or pseudoautosomal, paternally imprinted (maternal allele expressed)",
            {Mode.MATERNALLY_EXPRESSED},
        ),
        (
            "MONOALLELIC, autosomal or pseudoautosomal, maternally imprinted (paternal allele expressed)",
            {Mode.PATERNALLY_EXPRESSED},
        ),
        ("MITOCHONDRIAL", {Mode.MITOCHONDRIAL}),
        ("Unknown", set()),
    ],
)
def test_modes_of_inheritance(text, modes):
    listed = read_gene_list(["Gene\tModel_Of_Inheritance", f"TTR\t{text}"], "TTR".__eq__)
    assert listed.genes == {"TTR": modes}


def test_a_panels_region_takes_the_cnvs_that_it_names(index):
    path = CASES / "panelapp-region/panel.tsv"
    listed = read_gene_list(path, "TTR".__eq__, "GRCh38")
    (region,) = listed.regions
    assert (list(listed.genes), listed.notes, region.modes) == (["TTR"], [], {Mode.DOMINANT})
    assert region.is_hit("chr18", 80_199_999, 80_300_000, is_loss=True)
    assert not region.is_hit("chr18", 80_200_000, 80_300_000, is_loss=True)
    assert not region.is_hit("chr18", 79_000_000, 80_200_000, is_loss=False)
    assert not region.is_hit("chr17", 79_000_000, 80_200_000)
    assert not replace(region, required_overlap=0.6).is_hit("18", 79_000_000, 79_600_000)

    panel = read_panel(index, path, None)
    ((start, end),) = panel.cnv_regions
    assert panel.wants(-1, start, end)
    assert not panel.wants(-1, start, start + 1)


def test_a_region_with_no_position_on_the_assembly_is_named():
    listed = read_gene_list(CASES / "panelapp-region/panel.tsv", "TTR".__eq__, "GRCh37")
    assert not listed.regions
    assert "GRCh37: ISCA-00000-Loss" in listed.notes[0]


def test_a_name_is_not_taken_for_a_file_or_folder(index, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "FECH").mkdir()
    for name in ("TTR", "cardio"):
        (tmp_path / name).write_text("SMAD4\n")
    assert [symbols(index, name) for name in ("FECH", "TTR", "./TTR", "cardio")] == [
        ["FECH"], ["TTR"], ["SMAD4"], ["SMAD4"],
    ]  # fmt: skip
    assert "write ./TTR" in caplog.text


@pytest.mark.parametrize(
    "name", ["NM_000371.4(TTR):c.148G>A (p.Val50Met)", "NP_000362", "TTR ENSP00000237014.4"]
)
def test_transcripts_by_the_names_of_lab_reports(index, name):
    notes = []
    assert read_reporting_transcripts(index, name, notes) == {"ENST00000237014.8": 0} and not notes


def test_another_version_of_a_transcript_is_noted(index):
    notes = []
    assert read_reporting_transcripts(index, "NM_000371.3", notes) == {"ENST00000237014.8": 0}
    assert "NM_000371.3 as ENST00000237014.8" in notes[0]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.bed", "chr18\t10\t20\n", [(10, 20)]),
        ("a.bed", "chr18\t10\t10\n", [(9, 11)]),
        ("a.txt", "@HD\tVN:1.6\n@SQ\tSN:chr18\tLN:80373285\tUR:hg19.fa\nchr18\t10\t20\t+\tx\n", [(9, 20)]),
        ("a.tsv", "chrom\tstart\tend\nchr18\t5\t5\nchr18\t10\t20\n", [(4, 5), (9, 20)]),
        ("a.bed", "chr18\t1 200\t1,300\n", [(1200, 1300)]),
        ("a.tsv", "chr18\t5\n", [(4, 5)]),
        ("from_hg19.bed", "track db=hg38 name=hg19\nchr18\t10\t20\n", [(10, 20)]),
    ],
)
def test_where_regions_count_from(index, tmp_path, name, text, expected):
    assert regions(index, tmp_path / name, text) == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.bed", (CASES / "bed-other-assembly/panel.bed").read_text()),
        ("a.bed", "#genome=GRCh37\n18\t1\t2\n"),
        ("a.bed", "NC_000018.9\t1\t2\n"),
        ("a.interval_list", "@SQ\tSN:18\tLN:78077248\n18\t1\t2\t+\tx\n"),
        ("targets_hg19.bed", "18\t1\t2\n"),
    ],
)
def test_regions_of_another_assembly_are_refused(index, tmp_path, name, text):
    with pytest.raises(WrongAssemblyError, match="on GRCh37"):
        regions(index, tmp_path / name, text)
