"""What the reader makes of each caller's structural alleles."""

import pytest

from vcf_esm.vcf.record import Record
from vcf_esm.vcf.structural import StructuralType, allele_in_sample, structural_alleles


def record(alt, info="END=2000", columns="", name=".", contig="chr1"):
    return Record("\t".join([contig, "1000", name, "N", alt, ".", ".", info, *columns.split()]).encode())


def types(*arguments, **options):
    return " ".join(each.type.name for each in structural_alleles(record(*arguments, **options)).values())


@pytest.mark.parametrize(
    ("alt", "info", "columns", "expected"),
    [
        ("<del:me:Alu>", "END=2000", "", "DELETION"),
        ("<CN0>,<CN2>", "END=2000", "GT 0/1 0/2", "DELETION DUPLICATION"),
        ("<TDUP>", "END=2000", "", "TANDEM_DUPLICATION"),
        ("<DUP>", "SVLEN=500;SVCLAIM=DJ", "", "TANDEM_DUPLICATION"),
        ("<DUP>", "SVLEN=500;SVCLAIM=D", "", "DUPLICATION"),
        ("<DUP:INV>", "END=2000", "", "DISPERSED_DUPLICATION"),
        ("<CNV>", "SVLEN=500;CN=0", "", "DELETION"),
        ("<CNV>", "END=2000;SVTYPE=DEL", "", "DELETION"),
        ("<CNV>", "END=2000", "", "COPY_NUMBER"),
        ("<CNV>", "END=2000", "GT:CN ./.:1.02 ./.:1.98", "DELETION"),
        ("<CNV>", "END=2000", "CN 4 2", "DUPLICATION"),
        ("<CNV>", "END=2000", "GT:CN ./.:1 ./.:3", "COPY_NUMBER"),
        ("<CNV>", "END=2000", "GT:CN 0/1:2", "LOH"),
        ("<CNV>", "END=2000;SVLEN=0;LOH", "", "LOH"),
        ("<LOH>", "END=2000", "", "LOH"),
        ("<ROH>", "END=2000", "", "LOH"),
        ("<DEL>,<DUP>", "END=2000;SVLEN=-1000,1000", "GT 1/2", "LOH LOH"),
        ("<DEL>,<DUP>", "END=2000", "GT:CN 1/2:3", "LOH DUPLICATION"),
        ("<INV>", "END=2000", "", "BREAKS"),
        ("N]chr2:5]", ".", "", "BREAKS"),
        ("<INS:ME:ALU>", "SVLEN=281", "", "OTHER"),
        ("<CNV:TR>", "END=1030", "", "OTHER"),
        ("<DEL>", "END=900", "", "NO_END"),
        ("<DEL>", "SVLEN=0", "", "NO_END"),
        ("<DUP>", ".", "", "NO_END"),
        ("<DEL>", "END=1001;SVLEN=-2000", "", "NO_END"),
        ("<NON_REF>", "END=2000", "", ""),
    ],
)
def test_types(alt, info, columns, expected):
    assert types(alt, info, columns) == expected


def test_loh_is_known_by_its_id_after_the_record_is_split():
    assert types("<DEL>", "END=2000", "GT 1/0", name="DRAGEN:CNLOH:chr1:1001-2000") == "LOH"


def test_one_copy_of_x_is_a_loss_only_if_it_is_called_or_the_person_should_have_two():
    assert types("<CNV>", "END=2000", "GT:CN ./.:1", contig="chrX") == "COPY_NUMBER"
    assert types("<CNV>", "END=2000", "GT:CN 0/1:1", contig="chrX") == "DELETION"
    assert types("<CNV>", "END=2000", "GT:CN 1:2", contig="chrX") == "DUPLICATION"
    uncalled = record("<CNV>", columns="GT:CN ./.:1", contig="chrX")
    assert allele_in_sample(uncalled, 1, 0, normal_copies=2).type is StructuralType.DELETION


def test_a_strangers_copy_number_does_not_change_a_persons_allele():
    cohort = record("<CNV>", columns="GT:CN ./.:1 ./.:2 ./.:3")
    found = [allele_in_sample(cohort, 1, place).type.name for place in range(3)]
    assert found == ["DELETION", "COPY_NUMBER", "DUPLICATION"]


@pytest.mark.parametrize(
    ("info", "columns", "is_precise"),
    [
        ("", "GT 0/1", True),
        ("CIPOS=0,0;CIEND=0,0", "", True),
        ("CIPOS=0,4;HOMLEN=4", "", True),
        ("SVCLAIM=DJ", "GT:CN 0/1:1", True),
        ("PRECISE", "GT:CN 0/1:1", True),
        ("IMPRECISE", "", False),
        ("CIEND=-20,20", "", False),
        ("SVLEN=-990", "", False),
        ("SVCLAIM=D", "", False),
        ("SVTYPE=CNV", "", False),
        ("", "GT:CN:NP:QS 0/1:1:3:90", False),
    ],
)
def test_ends_are_precise_unless_something_says_otherwise(info, columns, is_precise):
    assert structural_alleles(record("<DEL>", f"END=2000;{info}", columns))[1].is_precise == is_precise
