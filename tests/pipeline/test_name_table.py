"""A lab's table of names, in the forms that labs keep it."""

import gzip
import re

import pytest
from builders import EXAMPLE_VCF, SHIPPED_CACHE
from openpyxl import Workbook

from vcf_esm import Reference
from vcf_esm.base.folders import CacheFolders
from vcf_esm.errors import UsageError
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.pipeline.name_columns import TableLayout
from vcf_esm.pipeline.name_table import is_name_table, read_name_table

V50M = "chr18-31592974-G-A"


@pytest.fixture(scope="module")
def mapper():
    return Mapper(Reference().open(CacheFolders(SHIPPED_CACHE)))


@pytest.fixture
def read(mapper, tmp_path):
    def rows_of(text, **columns):
        (tmp_path / "list.txt").write_text(text, "utf-8")
        return read_name_table(tmp_path / "list.txt", mapper, TableLayout(columns)).rows

    return rows_of


def allele(row):
    record = row.record
    return record and f"{record.contig}-{record.position}-{record.ref}-{record.alts[0]}"


@pytest.mark.parametrize(
    "text",
    [
        "TTR:c.148G>A\n",
        "# our list\n\nVariant\nTTR c.148G>A, p.Val50Met\n",
        "chr18:31,592,974G>A\n",
        "chr18\t31592974\tG\tA\n",
        "TTR,c.148G>A\n",
        "TTR V50M,,\n",
        "Gene\nTTR V50M\n",
        "TTR:c.148\u200bG\uff1eA\n",
        "Chr;Pos;Ref;Alt\n18,0;31.592.974;G;A\n",
        "ID,Variant\n1,NM_000371.4(TTR):c.148G>A (p.Val50Met)\n",
        "Fall;Befund\n1;NM_000371.4:c.148G>A\n",
        "Variants\nExported in May, by Ann\nGene,Variant\nTTR,c.148G>A\n",
        "Name,Gene,Mutation\nAnn Lee,TTR,V50M\n",
        "Gene Symbol\tHGVS c.\tHGVS p.\nTTR\t148G>A\tp.(Val50Met)\n",
        "Transcript;Nucleotide change;Reference\nNM_000371.4;c.148 G>A;Smith 2010\n",
        "Gene,RefSeq,cDNA change (HGVS),Amino acid change\nTTR,NM_000371,c.148G>A,Val50Met\n",
        "Gene,Protein,Protein change\nTTR,NP_000362.1,p.V50M\n",
        "SYMBOL\tHGVSc\tHGVSp\nTTR\tENST00000237014.8:c.148G>A\tENSP00000237014.4:p.Val50Met\n",
        "Gene,AAChange\nTTR,TTR:NM_000371:exon2:c.G148A:p.V50M\n",
        "#CHROM\tPOS\tREF\tALT\n18\t31592974\tG\tA\n",
        'Chromosome,Position (hg19),Position (hg38),Ref,Alt\nchr18,29172937,"31,592,974",G,A\n',
        "Location,Reference allele,Alternate allele,Build\n18:31592974.0,G,A,38\n",
        "Gene,cDNA,Note\nTTR,c.148G>A,seen twice, in one family\n",
    ],
)
def test_the_layouts_that_labs_use(read, text):
    assert [(allele(row), row.problem, row.remarks) for row in read(text)] == [(V50M, "", ())]


def test_a_change_with_no_c_may_be_an_older_name(read):
    bare, prefixed = read("Gene,cDNA\nTTR,148G>A\nTTR,c.148G>A\n")
    assert allele(bare) == V50M and "Older names may count" in bare.remarks[0]
    assert prefixed.remarks == ()


def test_a_bad_row_says_why_and_stops_no_other(read):
    rows = {
        "TTRR,,c.148G>A,": "did you mean TTR",
        "TTR,NM_999999.1,c.148G>A,": "no coding transcript NM_999999.1",
        "FECH,NM_000371.4,c.148G>A,": "belongs to TTR, not FECH",
        "TTR,,c.148C>A,": "has G there, not C",
        "TTR,,see report,p.Val50Met": "cannot be read",
        "TTR,,c.148G>A;c.424G>A,p.Val50Met": "write one change",
        "TTR,,,p.Val50fs": "many DNA changes",
        ",,c.148G>A,": "no gene or transcript",
        "TTR,,,": "names no variant",
    }
    *bad, good = read("\n".join(["Gene,Transcript,cDNA,Protein", *rows, "TTR,,c.148G>A,"]))
    for row, cause in zip(bad, rows.values(), strict=True):
        assert row.record is None and cause in row.problem, row
    assert (allele(good), good.line, good.gene_id) == (V50M, 11, "ENSG00000118271.12")


def test_a_faulty_line_of_a_list_is_not_taken_for_a_header(read):
    rows = read("TTR:c.148G>A\nsee report, page two\nTTR:V50M\n")
    assert list(map(allele, rows)) == [V50M, None, V50M]


def test_legacy_numbering_and_another_version_are_pointed_out(read):
    (row,) = read("Gene,Transcript,cDNA,Protein\nTTR,NM_000371.3,c.148G>A,p.(Val30Met)\n")
    assert allele(row) == V50M
    assert "c.148G>A gives p.Val50Met, not p.(Val30Met)" in row.remarks[0]
    assert "NM_000371.3 was read on" in row.remarks[1]


def test_names_of_another_isoform_are_read_on_it(read):
    (row,) = read("Gene,cDNA,Protein\nTTR,c.52G>A,p.Val18Met\n")
    assert allele(row) == V50M and "do not fit the reporting transcript" in row.remarks[0]


def test_introns_and_utrs(read):
    rows = read("FECH:c.315-48T>C\nTTR:c.200+5del\nTTR:c.-5del\nTTR:c.*10del\n")
    assert allele(rows[0]) == "chr18-57571588-A-G" and all(row.record for row in rows)


def test_a_dash_for_no_bases(read):
    dashes = read("Chr,Start,Ref,Alt\n18,31592974,GT,-\n18,31592974,-,AA\n18,31592974,G,A\n")
    names = read("TTR:c.148_149del\nTTR:c.148_149insAA\nTTR:c.148G>A\n")
    assert list(map(allele, dashes)) == list(map(allele, names))


def test_the_cdna_name_outweighs_a_position(read):
    header = "Gene,Transcript,cDNA,Chr,Pos,Ref,Alt\n"
    other, unknown = read(f"{header}TTR,,c.148G>A,18,31592971,G,A\nTTR,NM_9.1,c.1A>G,18,31592974,G,A\n")
    assert allele(other) == V50M and "position was not used" in other.remarks[0]
    assert allele(unknown) == V50M and "c. name was not used" in unknown.remarks[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Chr,Pos,Ref,Alt\n18,31592974,G,A\n18,31592975,G,A\n18,31592977,G,A\n", "none is trusted"),
        ("Chr,Pos (GRCh37),Ref,Alt\n18,31592974,G,A\n", "is on GRCh37"),
        ("Variant,Assembly\n18-31592974-G-A,hg19\n", "is on GRCh37"),
        ("Gene,Chr,Pos,Ref,Alt\nFECH,18,31592974,G,A\n", "is not in FECH"),
    ],
)
def test_a_position_of_another_assembly_that_fits_by_chance_is_not_answered(read, text, cause):
    assert all(row.record is None and cause in row.problem for row in read(text))


def test_an_option_names_other_headings(read):
    text = "Locus name,What\nTTR,148G>A\n"
    with pytest.raises(UsageError, match=r"Locus name, What.*--name-column"):
        read(text)
    assert allele(read(text, gene="locus name", cdna="What")[0]) == V50M
    with pytest.raises(UsageError, match="not one of variant, gene"):
        read(text, dna="What")


def test_a_workbook(mapper, tmp_path):
    workbook = Workbook()
    workbook.active.append(["Read me first"])
    sheet = workbook.create_sheet("VUS")
    for row in (["Our variants"], [], ["Gene", "Chr", "Pos", "Ref", "Alt"], ["TTR", 18, 31592974, "G", "A"]):
        sheet.append(row)
    sheet.append([None, 18, 31592971, "G", "A"])
    sheet.merge_cells("A4:A5")
    workbook.create_sheet("Old").append(["TTR:V50M"])
    workbook.save(tmp_path / "list.xlsx")
    first, second = read_name_table(tmp_path / "list.xlsx", mapper).rows
    assert (first.line, first.cells, allele(first)) == (4, ["TTR", "18", "31592974", "G", "A"], V50M)
    assert second.cells[0] == "TTR" and is_name_table(tmp_path / "list.xlsx")
    (old,) = read_name_table(tmp_path / "list.xlsx", mapper, TableLayout(sheet="Old")).rows
    assert allele(old) == V50M


def test_a_table_is_told_from_a_vcf(tmp_path):
    (tmp_path / "calls").write_bytes(gzip.compress(EXAMPLE_VCF.read_bytes()))
    (tmp_path / "list").write_text("#CHROM\tPOS\tREF\tALT\n18\t31592974\tG\tA\n")
    assert [is_name_table(path) for path in (tmp_path / "calls", "-", tmp_path / "list")] == [
        False,
        False,
        True,
    ]


def test_veps_names_lead_back_to_their_alleles(data, tmp_path):
    folder = data / "genomic/grch38-chr18"
    index = Reference(folder / "gencode.gtf.gz", folder / "genome.fa.gz").open(CacheFolders())
    # VEP numbers the SNVs of a fragment that opens within a codon otherwise than its indels.
    whole = {t.accession for gene in index.genes() for t in gene.transcripts if t.frame_start == t.cds_start}
    lines = ["Chrom\tPos\tRef\tAlt\tHGVSc\tHGVSp"]
    for line in gzip.decompress((folder / "vep115.vcf.gz").read_bytes()).decode().splitlines():
        cells = line.split("\t")
        for accession, dna, protein in re.findall(r"(ENST[\d.]+):(c\.[^|]+)\|([^|]*)", cells[-1])[:2]:
            if accession in whole:
                lines.append("\t".join([*cells[:2], *cells[3:5], f"{accession}:{dna}", protein]))
    (tmp_path / "vep.tsv").write_text("\n".join(lines))
    rows = read_name_table(tmp_path / "vep.tsv", Mapper(index)).rows
    # A position or a p. name that differed from the c. name would give a remark.
    assert len(rows) > 8000 and [row for row in rows if row.problem or row.remarks] == []
