"""What VEP, SnpEff, SnpSift, ANNOVAR and vcfanno wrote about an ALT."""

import pytest
from builders import ROOT

from vcf_esm.knowledge.external import ExternalReader
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.reader import open_vcf
from vcf_esm.vcf.record import Record


def reader_of(*declarations):
    """Each is `KEY`, `KEY Number` or `KEY Number Description`."""
    parts = ([*text.split(" ", 2), ".", ""] for text in declarations)
    lines = [f'##INFO=<ID={key},Number={n},Type=String,Description="{text}">' for key, n, text, *_ in parts]
    return ExternalReader(Header(lines, "#CHROM"))


def read(info, *declarations, ref="G", alt="A"):
    record = Record(f"1\t5\t.\t{ref}\t{alt}\t.\t.\t{info}".encode())
    return [reader_of(*declarations).read(record, number + 1) for number in range(len(record.alts))]


def case(name):
    with open_vcf(ROOT / "tests/cases" / name / "in.vcf") as vcf:
        known = ExternalReader(vcf.header)
        lines = [block.line(row) for block in vcf.blocks() for row in range(len(block))]
    found = [(line, known.read(Record(line), n + 1)) for line in lines for n in range(len(Record(line).alts))]
    for line, each in found:
        if each.is_called_pathogenic or each.impact == "HIGH":
            assert any(word in line for word in known.telling_words)
    return [each for _, each in found]


SURVEYS = """gnomAD_AF gnomADe_AF gnomADg_AF_grpmax AF_popmax AF_grpmax_joint AF_joint non_cancer_AF_popmax
fafmax_faf95_max gnomad_popmax_af GNOMADAF GnomadExomes_AF AF_1000G AF_EXAC EXACAF AF_TGP af_esp_all
gnomAD_exome_ALL ExAC_ALL 1000g2015aug_all esp6500siv2_all gnomad41_exome_AF_grpmax gnomad312_AF
dbNSFP_gnomAD_exomes_AF dbNSFP_gnomAD4.1_joint_POPMAX_AF dbNSFP_gnomAD4_1_joint_AF dbNSFP_1000Gp3_AF
gnomAD2.1.1_exomes_controls_AF TOPMed_frz8_AF AllofUs_ALL_AF dbNSFP_ExAC_Adj_AF vep_gnomAD_v4_AF"""
NOT_SURVEYS = """AF MLEAF AF_raw gnomAD_AC gnomAD_AF_fin gnomADe_ASJ_AF gnomAD_AFR_AF
gnomAD_exome_AFR nfe_gnomad_af
gnomad_hom_all AC_gnomad_all gnomAD_exome_AN dbNSFP_gnomAD4.1_joint_nhomalt ESP6500_EA_AF popmax AF_XY
gnomAD_max_AF fafmax_faf95_max_gen_anc 1000g2015aug_eur AllofUs_POPMAX_AC inhouse_AF TOPMED MAX_AF"""


def test_whole_surveys_count_and_founder_populations_and_counts_do_not():
    assert reader_of(*SURVEYS.split(), *NOT_SURVEYS.split()).frequency_fields == SURVEYS.split()
    assert reader_of("AF", "MAX_AF").frequency_fields == ["MAX_AF"]


def test_annovar_has_a_block_for_each_alt():
    found = case("annovar-multiallelic")
    assert [(k.frequency, k.clinvar, k.impact, k.gene) for k in found] == [
        (None, "", "HIGH", "TTR"),
        (None, "Pathogenic", "HIGH", "TTR"),
        (0.05, "Benign", "", "TTR"),
        (0.00001, "Pathogenic", "", "TTR"),
    ]
    assert not any(k.clinvar_is_of_site for k in found)
    assert [k.frequency for k in case("annovar-frequency-names")] == [0.33, 0.0001]


def test_annovars_af_is_not_the_callers():
    review = r"criteria_provided\x2c_multiple_submitters"
    info = f"AF=0.5;ANNOVAR_DATE=x;AF=0.001;AF=0.002;CLNSIG=Benign;CLNREVSTAT={review};ALLELE_END"
    (known,) = read(
        info, "AF A", "ANNOVAR_DATE", "AF . AF annotation provided by ANNOVAR", "CLNSIG", "CLNREVSTAT"
    )
    assert (known.frequency, known.frequency_field) == (0.002, "ANNOVAR/AF")
    assert (known.clinvar_review, known.stars) == ("criteria provided, multiple submitters", 2)


def test_blocks_of_a_record_that_was_split_filter_nothing():
    info = "ANNOVAR_DATE=x;ExAC_ALL=0.3;ALLELE_END;ANNOVAR_DATE=x;ExAC_ALL=.;ALLELE_END"
    (known,) = read(info, "ANNOVAR_DATE", "ExAC_ALL")
    assert known.frequency is None and known.frequency_is_unclear


def test_clinvars_old_codes():
    assert [k.clinvar for k in case("clinvar-numeric-clnsig")] == ["Pathogenic"] * 2
    (known,) = read("CLNSIG=2|255;CLNREVSTAT=no_criteria|single", "CLNSIG", "CLNREVSTAT")
    assert (known.clinvar, known.is_called_pathogenic, known.stars) == ("Benign, other", False, 1)


def test_clinvars_own_verdict_outranks_copies():
    fields = "dbNSFP_clinvar_clnsig", "ClinVar_CLNSIG", "CLNSIGCONF"
    assert read("dbNSFP_clinvar_clnsig=Pathogenic;ClinVar_CLNSIG=Benign", *fields)[0].clinvar == "Benign"
    assert read("dbNSFP_clinvar_clnsig=Pathogenic;CLNSIGCONF=Benign", *fields)[0].clinvar == "Pathogenic"


def test_vep_under_another_key():
    common, splice = case("vep-other-info-key")
    assert (common.frequency, common.frequency_field, common.clinvar) == (0.33, "ANN/gnomADe_AF", "benign")
    assert (splice.splice_site, splice.impact, splice.gene) == ("splice_donor_variant", "HIGH", "SMAD4")


def test_a_custom_field_of_vep_is_found_in_its_entries():
    known = reader_of(
        "CSQ . Format: Allele|CLNSIG|lab_AF", "CLNSIG . CLNSIG field from x", "lab_AF . AF field from y"
    )
    assert (known.clinvar_fields[0], known.info.find("lab_AF")) == ("CSQ/CLNSIG", "CSQ/lab_AF")


def test_an_insertion_that_vep_shifted():
    (known,) = case("vep-shift-3prime")
    assert (known.frequency, known.clinvar, known.consequence) == (1e-5, "Pathogenic", "frameshift_variant")


def test_snpeff():
    (known,) = case("splice-site-outside-csq")
    assert (known.impact, known.genes) == ("HIGH", ("SMAD4", "ENSG00000141646"))
    declared = "ANN . Functional annotations: 'Allele | Annotation | Annotation_Impact | Gene_Name' "
    info = "ANN=G|upstream_gene_variant|MODIFIER|B,GTT|intron_variant|MODIFIER|B,G|frameshift_variant|HIGH|A"
    found = read(info, declared, ref="GT", alt="G,GTT")
    assert [(k.impact, k.genes) for k in found] == [("HIGH", ("A", "B")), ("MODIFIER", ("B",))]


def test_the_entries_of_another_alt_do_not_count_after_a_split():
    declared = "CSQ . Format: Allele|Feature|gnomADe_AF"
    assert read("CSQ=A|T1|0.001,T|T1|0.3", declared)[0].frequency == 0.001
    for other in ("GA", "C"):
        assert read(f"CSQ=AG|T1|0.001,{other}|T1|0.3", declared, alt="GAG")[0].frequency is None


def test_structural_alleles_and_gvcf_placeholders():
    declared = "CSQ . Format: Allele|Consequence|IMPACT"
    found = read("CSQ=deletion|transcript_ablation|HIGH,duplication|x|LOW", declared, alt="<DEL>,<DUP>")
    assert [k.impact for k in found] == ["HIGH", "LOW"]
    assert read("ExAC_AF=0.2", "ExAC_AF 1", alt="A,<NON_REF>")[0].frequency == 0.2


@pytest.mark.parametrize(
    ("declared", "info"),
    [
        (
            "SpliceAI . Format: ALLELE|SYMBOL|DS_AG|DS_AL|DS_DG|DS_DL|DP_AG",
            "SpliceAI=T|X|0.01|0.00|0.00|0.00|1,A|X|0.00|0.91|0.20|0.00|1",
        ),
        ("spliceai . calculated by self", "spliceai=T|X|0.01|0.00|0.00|0.00|1,A|X|0.00|0.91|0.20|0.00|1"),
        ("CSQ . Format: Allele|SpliceAI_pred_DP_AG|SpliceAI_pred_DS_AL", "CSQ=A|1|0.91,T|1|0.01"),
        (
            "CSQ . Format: Allele|db_SpliceAI",
            "CSQ=A|A&X&0.00&0.91&0.00&0.00&1&-1,T|T&X&0.01&0.00&0.00&0.00&1&1",
        ),
        ("SpliceAI_DS_max A", "SpliceAI_DS_max=0.91,0.01"),
    ],
)
def test_splice_ai(declared, info):
    assert [k.splice_ai for k in read(info, declared, alt="A,T")] == [0.91, 0.01]
    assert any(word in info.encode() for word in reader_of(declared).telling_words)


def test_dbnsfp_repeats_a_value_for_each_transcript():
    key = "dbNSFP_gnomAD_exomes_AF"
    assert read(f"{key}=0.2,.,0.2", f"{key} A")[0].frequency == 0.2
    assert read(f"{key}=0.2,0.001", f"{key} A")[0].frequency_is_unclear
