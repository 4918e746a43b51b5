"""Genotypes, phase and read counts, as callers and versions of the format write them."""

import pytest

from vcf_esm.errors import UsageError
from vcf_esm.vcf.genotypes import calls_of, carried_alts, choose_samples
from vcf_esm.vcf.record import Record


def record(columns, alt="A", info=".", filter_="."):
    return Record("\t".join(["1", "5", ".", "G", alt, ".", filter_, info, *columns.split()]).encode())


def call(columns, alt="A", number=1):
    return calls_of(record(columns, alt), number, {"s": 0})[0]


@pytest.mark.parametrize(
    ("columns", "zygosity"),
    [
        ("GT 0/1", "het"),
        ("GT |1|1", "hom"),
        ("GT /1", "hemi"),
        ("GT ./1", "half call"),
        ("GT 0/.", "no call"),
        ("GT:DP .", "no call"),
        ("GT 0/2", "not carried"),
        ("GT 0/1/1", "het"),
        ("DP 9 9", "no GT"),
        ("DP 9", "het or hom"),
        ("GT:AD ./.:20,20", "het or hom"),
    ],
)
def test_zygosity(columns, zygosity):
    assert call(columns).zygosity == zygosity


@pytest.mark.parametrize(
    ("columns", "alt", "number", "expected"),
    [
        pytest.param("GT:AD:DP 0/2:10,0,30:44", "A,T", 2, (44, 30, 0.75), id="GATK"),
        pytest.param("GT:AD 0/1:10,10,.", "A,T", 1, (20, 10, 0.5), id="merged"),
        pytest.param("GT:DP:RO:AO 0/2:200:150:10,40", "A,T", 2, (200, 40, 0.2), id="freebayes"),
        pytest.param("GT:DP:RD:AD:FREQ 0/1:200:190:10:5%", "A", 1, (200, 10, 0.05), id="VarScan"),
        pytest.param("GT:DP:VD:AD:RD 0/1:50:10:40,10:20,20", "A", 1, (50, 10, 0.2), id="VarDict"),
        pytest.param("GT:NR:NV 0/2:30,40:3,10", "A,T", 2, (40, 10, 0.25), id="Platypus"),
        pytest.param("DP:AU:CU:GU:TU 60:15,21:0,0:45,46:0,0", "A", 1, (60, 15, 0.25), id="Strelka SNV"),
        pytest.param("DP:TAR:TIR 60:30,31:10,12", "GA", 1, (60, 10, 0.25), id="Strelka indel"),
        pytest.param("GT:DPI:AD 0/1:42:30,10", "GA", 1, (42, 10, 0.25), id="Strelka germline"),
        pytest.param("GT:DP4 0/1:10,20,4,6", "A", 1, (40, 10, 0.25), id="samtools"),
        pytest.param("GT:ADF:ADR 0/1:10,4:20,6", "A", 1, (40, 10, 0.25), id="by strand"),
        pytest.param("GT:PR:SR 0/1:10,4:20,6", "<DEL>", 1, (40, 10, 0.25), id="Manta"),
        pytest.param("GT:DR:DV 0/1:30:10", "<DEL>", 1, (40, 10, 0.25), id="Sniffles"),
        pytest.param("GT:DR:DV:RR:RV 0/1:0:0:30:10", "<DEL>", 1, (40, 10, 0.25), id="Delly"),
        pytest.param("GT:LAA:LAD 0/3:3:30,10", "A,C,T", 3, (40, 10, 0.25), id="local alleles"),
        pytest.param("GT:LAA:LAD 0/3:3:30,10", "A,C,T", 1, (40, None, None), id="not a local allele"),
        pytest.param("GT:AD:AF 0/1:100,900:0.897", "A", 1, (1000, 900, 0.897), id="Mutect2"),
        pytest.param("GT:AD:DP 0/1:30,10:40", "A,T", 1, (40, None, None), id="stale after a merge"),
        pytest.param("GT:AD:AF 0/1:30,5,5:0.1,0.2", "A", 1, (None, None, None), id="stale after a split"),
    ],
)
def test_reads(columns, alt, number, expected):
    found = call(columns, alt, number)
    assert (found.depth, found.alt_reads, found.fraction) == expected


@pytest.mark.parametrize(
    ("first", "second", "in_cis"),
    [
        ("GT 0|1", "GT 0|1", True),
        ("GT:PS 0|1:5", "GT:PS 1|0:5", False),
        ("GT:PS 0|1:5", "GT:PS 0|1:9", None),
        ("GT 0/1", "GT 0|1", None),
        ("GT 0/1", "GT 1/1", True),
        ("GT:PGT:PID 0/1:1|0:5_G_A", "GT:PGT:PID 0/1:0|1:5_G_A", False),
        ("GT:PGT:PID 0/1:1|1:5_G_A", "GT:PGT:PID 0/1:0|1:5_G_A", None),
        ("GT:PS |0|1:5", "GT:PS /0|1:5", True),
        ("GT 0/0|1", "GT 0/0|1", None),
        ("GT:PSL |0|1:a,b", "GT:PSL |1|0:b,a", True),
        ("GT:PSL |0|1:a,b", "GT:PSL |1/0:a,.", False),
        ("GT:PSL 0|1:a,a", "GT:PSL 1|0:a,a", False),
        ("GT:PSL 0|1:a,a", "GT:PSL 0|1:b,b", None),
        ("GT:PSL 0|1:.,a", "GT:PSL |1/0:a,.", True),
    ],
)
def test_phase(first, second, in_cis):
    assert call(first).is_in_cis(call(second)) is in_cis


def test_carried_alts():
    trio = record("GT:DP 0/2:9 ./.:. 1|3", "A,C,T")
    assert [carried_alts(trio, places) for places in ([0], [1], [0, 2])] == [{2}, set(), {1, 2, 3}]
    assert carried_alts(record("DP 9", "A,C"), [0]) == {1, 2}


def test_choosing_samples():
    samples = ["a", "b", "c,d"]
    assert choose_samples(samples, ["b, a", "c,d"], "x.vcf") == {"b": 1, "a": 0, "c,d": 2}
    assert list(choose_samples(samples, [], "x.vcf")) == samples
    with pytest.raises(UsageError, match="no sample 'z'"):
        choose_samples(samples, ["z"], "x.vcf")


@pytest.mark.parametrize(
    ("columns", "alt", "info", "quality"),
    [
        pytest.param("GT:GQ 0/1:3", "<DEL>", "IMPRECISE;FOLD_CHANGE=0.5", None, id="CNVkit's loss"),
        pytest.param("GT:GQ:CN:CNQ 0/1:0:3:40", "<DUP>", "IMPRECISE", None, id="CNVkit's gain"),
        pytest.param("GT:GQ 0/1:3", "<DEL>", ".", 3, id="another caller's loss"),
        pytest.param("GT:CN:NP:QS 0/1:1:1:2", "<DEL>", ".", 2, id="gCNV"),
        pytest.param("GT:GQ:DR:DV 0/0:0:25:0", "<DEL>", ".", None, id="Sniffles' 0/0"),
        pytest.param("GT:GQ:DR:DV 0/1:0:25:3", "<DEL>", ".", 0, id="Sniffles' carrier"),
        pytest.param("GT:PL 0/1:12,0,90", "A", ".", 12, id="bcftools"),
    ],
)
def test_quality(columns, alt, info, quality):
    assert calls_of(record(columns, alt, info), 1, {"s": 0})[0].quality == quality


def test_other_fields():
    assert call("GT:CN ./.:1.98", "<DUP>").copy_number == 2
    assert [call(f"GT:FT 0/1:{text}").failed_filter for text in ("PASS", ".", "LowGQ")] == ["", "", "LowGQ"]
    assert call("GT:GQ:PL 0/1:9:9,0,70,30,20,80", "A,T", 2).phred_likelihoods == (0, 20, 80)


@pytest.mark.parametrize(
    ("columns", "alt", "more", "is_carried"),
    [
        ("GT ./.", "<INS:ME:ALU>", {}, True),
        ("GT ./. ./.", "<INS:ME:ALU>", {}, False),
        ("GT ./.", "<INS:ME:ALU>", {"filter_": "lc"}, False),
        pytest.param("GT ./.", "<DEL>", {"info": "AC=0"}, False, id="cut from a joint VCF"),
        pytest.param("GT ./.", "A", {}, False, id="an SNV with no reads"),
    ],
)
def test_a_passing_call_with_no_genotype_is_the_only_samples(columns, alt, more, is_carried):
    made = record(columns, alt, **more)
    assert calls_of(made, 1, {"s": 0})[0].may_carry == is_carried == bool(carried_alts(made, [0]))
