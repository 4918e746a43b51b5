"""What VEP, SnpEff, SnpSift, ANNOVAR and vcfanno wrote about an ALT."""

import pytest
from builders import ROOT

from vcf_esm.errors import UsageError
from vcf_esm.knowledge.external import ExternalReader
from vcf_esm.knowledge.frequencies import Doubt
from vcf_esm.vcf.block import Block
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.reader import open_vcf
from vcf_esm.vcf.record import Record


def reader_of(*declarations, **options):
    """Each is `KEY`, `KEY Number` or `KEY Number Description`."""
    parts = ([*text.split(" ", 2), ".", ""] for text in declarations)
    lines = [f'##INFO=<ID={key},Number={n},Type=String,Description="{text}">' for key, n, text, *_ in parts]
    return ExternalReader(Header(lines, "#CHROM"), **options)


def read(info, *declarations, ref="G", alt="A", **options):
    record = Record(f"1\t5\t.\t{ref}\t{alt}\t.\t.\t{info}".encode())
    return [
        reader_of(*declarations, **options).read(record, number + 1) for number in range(len(record.alts))
    ]


def block_of(*infos):
    return Block("".join(f"1\t5\t.\tG\tA\t.\t.\t{info}\n" for info in infos).encode(), 8, "in.vcf", 1)


def case(name):
    with open_vcf(ROOT / "tests/cases" / name / "in.vcf") as vcf:
        reader = ExternalReader(vcf.header)
        (block,) = vcf.blocks()
    found = []
    for row, is_marked in enumerate(reader.rows_of_interest(block)):
        record = Record(block.line(row))
        for number in range(len(record.alts)):
            found.append(known := reader.read(record, number + 1))
            assert is_marked or not (known.is_called_pathogenic or known.impact == "HIGH")
    return found


def words(known):
    return known.clinvar.words if known.clinvar else ""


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
    assert [(k.frequency, words(k), k.impact, k.gene) for k in found] == [
        (None, "", "HIGH", "TTR"),
        (None, "Pathogenic", "HIGH", "TTR"),
        (0.05, "Benign", "", "TTR"),
        (0.00001, "Pathogenic", "", "TTR"),
    ]
    assert not any(k.clinvar and k.clinvar.is_of_site for k in found)
    assert [k.frequency for k in case("annovar-frequency-names")] == [0.33, 0.0001]


def test_annovars_af_is_not_the_callers():
    review = r"criteria_provided\x2c_multiple_submitters"
    info = f"AF=0.5;ANNOVAR_DATE=x;AF=0.001;AF=0.002;CLNSIG=Benign;CLNREVSTAT={review};ALLELE_END"
    (known,) = read(
        info, "AF A", "ANNOVAR_DATE", "AF . AF annotation provided by ANNOVAR", "CLNSIG", "CLNREVSTAT"
    )
    assert (known.frequency, known.frequency_source) == (0.002, "ANNOVAR/AF")
    assert (known.clinvar.review, known.clinvar.stars) == ("criteria provided, multiple submitters", 2)


def test_blocks_of_a_record_that_was_split_filter_nothing():
    info = "ANNOVAR_DATE=x;ExAC_ALL=0.3;ALLELE_END;ANNOVAR_DATE=x;ExAC_ALL=.;ALLELE_END"
    (known,) = read(info, "ANNOVAR_DATE", "ExAC_ALL")
    assert known.frequency is None and known.frequency_doubt is Doubt.UNCLEAR


def test_clinvars_old_codes():
    assert [words(k) for k in case("clinvar-numeric-clnsig")] == ["Pathogenic"] * 2
    (known,) = read("CLNSIG=2|255;CLNREVSTAT=no_criteria|single", "CLNSIG", "CLNREVSTAT")
    assert (words(known), known.is_called_pathogenic, known.clinvar.stars) == ("Benign, other", False, 1)


def test_clinvars_own_verdict_outranks_copies():
    fields = "dbNSFP_clinvar_clnsig", "ClinVar_CLNSIG", "CLNSIGCONF"
    assert (
        read("dbNSFP_clinvar_clnsig=Pathogenic;ClinVar_CLNSIG=Benign", *fields)[0].clinvar.words == "Benign"
    )
    assert (
        read("dbNSFP_clinvar_clnsig=Pathogenic;CLNSIGCONF=Benign", *fields)[0].clinvar.words == "Pathogenic"
    )


def test_vep_under_another_key():
    common, splice = case("vep-other-info-key")
    assert (common.frequency, common.frequency_source, words(common)) == (0.33, "ANN/gnomADe_AF", "benign")
    assert (splice.splice_site, splice.impact, splice.gene) == ("splice_donor_variant", "HIGH", "SMAD4")


def test_a_custom_field_of_vep_is_found_in_its_entries():
    known = reader_of(
        "CSQ . Format: Allele|CLNSIG|lab_AF", "CLNSIG . CLNSIG field from x", "lab_AF . AF field from y"
    )
    assert (known.clinvar_fields[0], known.info.find("lab_AF")) == ("CSQ/CLNSIG", "CSQ/lab_AF")


def test_an_insertion_that_vep_shifted():
    (known,) = case("vep-shift-3prime")
    assert (known.frequency, words(known), known.consequence) == (1e-5, "Pathogenic", "frameshift_variant")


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
    assert reader_of(declared).rows_of_interest(
        block_of(info, info.replace("0.91", "0.11").replace("0.20", "0.19"))
    ).tolist() == [
        True,
        False,
    ]


def test_dbnsfp_repeats_a_value_for_each_transcript():
    key = "dbNSFP_gnomAD_exomes_AF"
    assert read(f"{key}=0.2,.,0.2", f"{key} A")[0].frequency == 0.2
    assert read(f"{key}=0.2,0.001", f"{key} A")[0].frequency_doubt is Doubt.UNCLEAR


def declared_by(info):
    return [f"{pair.partition('=')[0]} A" for pair in info.split(";")]


@pytest.mark.parametrize(
    ("info", "shown", "trusted", "doubt"),
    [
        ("gnomAD_AF=0.2;gnomAD_FILTER=PASS;gnomAD_AN=2000", 0.2, 0.2, Doubt.NONE),
        ("gnomAD_AF=0.2;gnomAD_FILTER=InbreedingCoeff", 0.2, None, Doubt.FAILED_SITE),
        ("gnomad_popmax_af=0.2;gnomad_popmax_af_filter", 0.2, None, Doubt.FAILED_SITE),
        ("gnomAD_AF=0.2;gnomAD_AN=1999", 0.2, None, Doubt.FEW_ALLELES),
        ("gnomAD_AF=0.2;AN=6;AF=0.5", 0.2, 0.2, Doubt.NONE),
        ("gnomADe_AF=0.001;gnomADg_AF=0.2;gnomADg_FILTER=AS_VQSR", 0.2, 0.001, Doubt.FAILED_SITE),
        ("gnomADe_AF=0.2;gnomADg_AF=0.2;gnomADg_FILTER=AS_VQSR", 0.2, 0.2, Doubt.NONE),
        (
            "gnomAD_AF=0.001;gnomAD_AN=9000;gnomAD_AF_grpmax=0.2;gnomAD_AN_grpmax=10",
            0.2,
            0.001,
            Doubt.FEW_ALLELES,
        ),
        ("gnomAD_AF_grpmax=0.2;gnomAD_grpmax=mid;gnomAD_AF=0.001", 0.2, 0.001, Doubt.FOUNDER_GROUP),
        ("gnomAD_AF_grpmax=0.2;gnomAD_grpmax=afr", 0.2, 0.2, Doubt.NONE),
        ("MAX_AF=0.02;MAX_AF_POPS=gnomADe_FIN&gnomADg_ASJ", 0.02, None, Doubt.FOUNDER_GROUP),
        ("MAX_AF=0.02;MAX_AF_POPS=gnomADe_FIN&gnomADe_NFE", 0.02, 0.02, Doubt.NONE),
        ("gnomAD_AF_hom=0.99;gnomAD_AF_het=0.001", 0.99, 0.99, Doubt.NONE),
        ("AF_hom=0.99;AF_het=0.001", 0.99, 0.99, Doubt.NONE),
    ],
)
def test_a_doubtful_frequency_is_shown_and_removes_nothing(info, shown, trusted, doubt):
    (known,) = read(info, *declared_by(info))
    assert (known.frequency, known.trusted_frequency, known.frequency_doubt) == (shown, trusted, doubt)
    assert known.is_commoner_than(0.01) == (trusted == shown)


def test_homozygotes_are_each_alts_own():
    fields = "gnomAD_AF A", "gnomAD_nhomalt A", "gnomAD_nhomalt_fin A"
    found = read("gnomAD_AF=0.008,0.001;gnomAD_nhomalt=55,0;gnomAD_nhomalt_fin=99,9", *fields, alt="A,T")
    assert [known.homozygotes for known in found] == [55, 0]
    assert read("gnomAD_AF=0.008", *fields)[0].homozygotes is None


@pytest.mark.parametrize("field", ["gnomAD_SV_AF", "gnomADsv_AF", "gnomad_svAF", "gnomad_v4_sv_popmax_af"])
def test_of_the_structural_variants_that_overlap_the_rarest_counts(field):
    declared = f"CSQ . Format: Allele|{field}"
    assert read("CSQ=deletion|0.00001&0.2", declared, alt="<DEL>")[0].frequency == 0.00001
    assert read(f"{field}=0.4,0.3", f"{field} A", alt="<DEL>")[0].frequency == 0.3
    assert read("CSQ=A|0.2", declared)[0].frequency is None


def test_a_labs_field_counts_beside_the_surveys():
    for info in ("gnomAD_AF=0.3;LAB_AF=0.001", "gnomAD_AF=0.001;LAB_AF=0.3"):
        assert read(info, *declared_by(info), frequency_fields=["LAB_AF"])[0].trusted_frequency == 0.3


CONFLICT = "CLNSIG=Conflicting_classifications_of_pathogenicity;CLNSIGCONF="


@pytest.mark.parametrize(
    ("info", "frequency", "is_kept"),
    [
        (f"{CONFLICT}Pathogenic(24)|Likely_pathogenic(3)|Uncertain_significance(1)", 0.03, True),
        (f"{CONFLICT}Pathogenic(1)|Benign(9)", 0.03, False),
        ("CLIN_SIG=benign&pathogenic", 0.03, False),
        ("CLNSIG=Pathogenic;CLNREVSTAT=criteria_provided,_single_submitter", 0.1, True),
        ("CLNSIG=Pathogenic;CLNREVSTAT=no_assertion_criteria_provided", 0.03, True),
        ("CLNSIG=Pathogenic;CLNREVSTAT=no_assertion_criteria_provided", 0.1, False),
    ],
)
def test_which_calls_keep_a_common_allele(info, frequency, is_kept):
    fields = "gnomAD_AF", "CLNSIG", "CLNSIGCONF", "CLNREVSTAT", "CLIN_SIG"
    (known,) = read(f"gnomAD_AF={frequency};{info}", *fields)
    assert known.is_commoner_than(0.01) != is_kept


@pytest.mark.parametrize(
    ("info", "declared"),
    [
        (
            "CSQ=A|0.91|0.3|likely_benign|27.7|3.1,A|0.2|||27.7|3.1,T|1|1|x|50|9",
            ["CSQ . Format: Allele|REVEL|am_pathogenicity|am_class|CADD_PHRED|CADD_RAW"],
        ),
        (
            "dbNSFP_REVEL_score=0.2,.,0.91;dbNSFP_REVEL_rankscore=0.99;AlphaMissense_score=0.3;CADD_phred=27.7",
            None,
        ),
    ],
)
def test_other_predictors(info, declared):
    (known,) = read(info, *(declared or declared_by(info)))
    assert [(each.name, each.score, each.is_damaging) for each in known.predictors] == [
        ("REVEL", 0.91, True),
        ("AlphaMissense", 0.3, False),
        ("CADD", 27.7, True),
    ]


def test_any_field_can_be_a_column():
    declared = "CSQ . Format: Allele|LoF", "NOTE A", "DB 0"
    found = read("CSQ=A|HC,T|;NOTE=a%2Cb,c;DB", *declared, alt="A,T", columns=["LoF", "NOTE", "DB"])
    assert [known.columns for known in found] == [("HC", "a,b", "yes"), ("", "c", "yes")]
    with pytest.raises(UsageError, match="declares no lof; it has CSQ/LoF"):
        reader_of(*declared, columns=["lof"])


def test_exons_of_non_coding_transcripts():
    declared = "CSQ . Format: Allele|Consequence|SYMBOL"
    inside = "CSQ=A|intron_variant|SIRT4,A|non_coding_transcript_exon_variant|RNU4-2"
    beside = "CSQ=A|intron_variant&non_coding_transcript_variant|XIST,A|upstream_gene_variant|RNU4-2"
    assert [read(info, declared)[0].non_coding_exon_of for info in (inside, beside)] == [("RNU4-2",), ()]
    assert reader_of(declared).rows_of_interest(block_of(inside, beside)).tolist() == [True, False]
    annovar = "Func.refGene=ncRNA_exonic;Gene.refGene=RMRP"
    assert read(annovar, *declared_by(annovar))[0].non_coding_exon_of == ("RMRP",)


def test_a_field_that_no_record_fills_is_pointed_out():
    reader = reader_of("gnomAD_AF", "CLNSIG", "CSQ . Format: Allele|REVEL|CADD_PHRED")
    reader.rows_of_interest(block_of("CLNSIG=.;XCLNSIG=Benign;CSQ=A||", "gnomAD_AF=0.1;CSQ=A||,A|.|3"))
    (warning,) = reader.warnings()
    assert "declares CLNSIG, CSQ/REVEL, but no record fills them" in warning and "chr1" in warning
    assert reader.fields_used == {"frequency": ["gnomAD_AF"], "CADD": ["CSQ/CADD_PHRED"]}


@pytest.mark.parametrize("declared", ["AF", "gnomAD_AF"])
def test_no_frequencies_at_all(declared):
    reader = reader_of(declared)
    reader.rows_of_interest(block_of("AF=0.5"))
    assert not reader.has_frequencies and "no population frequencies" in reader.warnings()[-1]
