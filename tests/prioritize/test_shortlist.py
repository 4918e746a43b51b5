"""What puts a gene on top: the phenotype, known diseases, the evidence and the calls."""

import dataclasses

import pytest
from builders import EXAMPLE_VCF, ROOT
from reports import Report

import vcf_esm
from vcf_esm.prioritize.results import Part
from vcf_esm.report.terminal import summary

NIEMANN_PICK = "HP:0000511,HP:0001744,HP:0006579"
MYHRE = "HP:0000365,HP:0004322,HP:0001072,HP:0001387"
NPC1_PAIR = ["23536736 I1061T A G . 1 0 1", "23538564 P1007A G C . 1 1 0"]
SMAD4_DE_NOVO = "51065549 R361H G A . 1 0 0"


@pytest.mark.parametrize(
    ("terms", "gene", "disease"), [(NIEMANN_PICK, "NPC1", "Niemann"), (MYHRE, "SMAD4", "Myhre")]
)
def test_the_phenotype_decides_between_two_good_candidates(trio, terms, gene, disease):
    made = trio([*NPC1_PAIR, SMAD4_DE_NOVO], hpo=terms)
    assert (made.rows[0]["gene"], made.rows[0]["shortlist_rank"]) == (gene, "1")
    assert disease in made.rows[0]["disease"]
    best = made.found.shortlists[0].variants[0]
    assert [match.term.id for match in best.matches] == terms.split(",")


def test_without_a_phenotype_the_disease_is_named_as_one_of_several(trio):
    assert "known diseases)" in summary(trio([SMAD4_DE_NOVO]).found)
    assert "known diseases)" not in summary(trio([SMAD4_DE_NOVO], hpo=MYHRE).found)


def test_a_known_disease_gene_leads_a_new_one_which_stays_listed(trio):
    made = trio([SMAD4_DE_NOVO, "80138807 new T C . 1 0 0"])
    assert made.columns("gene", "shortlist_rank") == [("SMAD4", "1"), ("ADNP2", "2")]
    assert made.rows[1]["disease"] == ""


def test_one_allele_of_a_recessive_gene_makes_a_carrier(write_vcf, caches):
    made = Report(write_vcf(["23536736 . A G . 1", "51065549 . G A . 1"], "child"), caches)
    rows = {row["gene"]: (row["inheritance"], row["cautions"]) for row in made.rows}
    assert rows == {"NPC1": ("", "carrier"), "SMAD4": ("dominant", "")}
    assert made.genes() == ["SMAD4", "NPC1"]


def test_a_panels_mode_goes_before_hpos(write_vcf, caches, tmp_path):
    (tmp_path / "panel.tsv").write_text(
        "Gene Symbol\tModel_Of_Inheritance\nNPC1\tMONOALLELIC\nSMAD4\tBIALLELIC\n"
    )
    vcf = write_vcf(["23536736 . A G . 1", "51065549 . G A . 1"], "child")
    made = Report(vcf, caches, genes=tmp_path / "panel.tsv")
    assert made.genes() == ["NPC1", "SMAD4"]
    assert dict(made.columns("gene", "inheritance")) == {"NPC1": "dominant", "SMAD4": ""}


@pytest.mark.parametrize(
    ("worse", "part"),
    [
        ("51065549 . G A gnomAD_AF=0.003 1 0 0", Part.FREQUENCY),
        ("51065549 . G A CLNSIG=Benign 1 0 0", Part.CLINVAR),
        ("51065549 . G A . 0/1:37,3:12 0 0", Part.CALL_QUALITY),
        ("51065549 . G A . 1 1 0", Part.SEGREGATION),
    ],
)
def test_each_doubt_lowers_its_own_part_and_rules_nothing_out(trio, worse, part):
    (sound,), (doubtful,) = (trio([each]).found.shortlists[0].variants for each in (SMAD4_DE_NOVO, worse))
    assert doubtful.parts[part] < sound.parts.get(part, 0)
    assert doubtful.score < sound.score
    assert doubtful.score == pytest.approx(sum(doubtful.parts.values()), abs=0.05)


def test_a_common_allele_is_no_second_hit(trio):
    made = trio([NPC1_PAIR[0], "23560468 H215R T C gnomAD_AF=0.3 1 1 0"], max_frequency=1)
    assert made.columns("id", "inheritance", "partners") == [("I1061T", "", ""), ("H215R", "", "")]


def test_an_in_frame_indel_counts_by_its_pathogenicity(trio):
    indels = [
        "31598651 . TGTC T . 1 0 0",
        "57571403 . G GACA . 1 0 0",
        "60372073 . CCAGCATATCAGCCAC C . 1 0 0",
    ]
    variants = trio(indels).found.shortlists[0].variants
    by_path = sorted(variants, key=lambda variant: variant.candidate.change.scores["INDEL_PATH"])
    effects = [variant.parts[Part.EFFECT] for variant in by_path]
    assert len(set(effects)) == 3
    assert effects == sorted(effects)


def test_the_api_gives_frozen_shortlists_that_match_the_table(caches, tmp_path):
    options = {"ped": ROOT / "examples/trio.ped", "hpo": ROOT / "examples/trio.hpo"}
    scorer = vcf_esm.Scorer(cache=caches, cached_only=True)
    (shortlist,) = vcf_esm.shortlist(EXAMPLE_VCF, scorer=scorer, **options)
    assert (shortlist.proband, shortlist.genes[0].gene) == ("child", "NPC1")
    with pytest.raises(dataclasses.FrozenInstanceError):
        shortlist.genes[0].rank = 2

    (tmp_path / "in.vcf").write_bytes(EXAMPLE_VCF.read_bytes())
    table = Report(tmp_path / "in.vcf", caches, **options).columns("shortlist_rank", "gene", "score")
    ranked = [
        (str(gene.rank), gene.gene, f"{each.score:.2f}") for gene in shortlist.genes for each in gene.variants
    ]
    assert table[: len(ranked)] == ranked


def test_a_list_is_ranked_by_its_evidence_and_keeps_every_row(tmp_path, caches):
    rows = ["id,gene,cdna", "a,MC4R,c.307G>A", "b,SMAD4,c.403C>T", "c,SMAD4,c.1082G>A", "d,TTR,c.9999G>A"]
    (tmp_path / "list.csv").write_text("\n".join(rows))
    assert Report(tmp_path / "list.csv", caches).columns("input_id", "shortlist_rank", "evidence") == [
        ("b", "1", "consider PVS1"),
        ("c", "2", "PP3 +1"),
        ("a", "3", "BP4 -3"),
        ("d", "", ""),
    ]
