"""`evaluate` on tables and VCFs."""

import json

import numpy as np
import pytest
from builders import run

from vcf_esm import Scorer
from vcf_esm.commands.score import score
from vcf_esm.errors import MalformedInputError, UsageError
from vcf_esm.evaluate import Question, Settings, Signed, evaluate
from vcf_esm.evaluate.labels import read_label
from vcf_esm.evaluate.output import FILES, as_records
from vcf_esm.evaluate.text import as_text
from vcf_esm.knowledge.clinvar import read_stars
from vcf_esm.model.heads import PATH, TrainingProteins, write_head
from vcf_esm.model.keys import sequence_hash
from vcf_esm.scoring.store import Row

PROTEIN = "MAKQLWEDFGHIR"
# Three of the four pairs are in order.
SCORED = "gene label LLR\nA 1 -9\nA 1 -4\nA 0 -5\nA 0 -1"


@pytest.fixture
def table(tmp_path):
    def write(text, name="table.tsv"):
        (tmp_path / name).write_text(text.replace(" ", "\t").replace("~", "") + "\n")
        return tmp_path / name

    return write


def measure(path, output=None, scorer=None, reference=None, proteins=None, insist=False, **question):
    return evaluate(
        path,
        output,
        Question(**question),
        reference,
        scorer or Scorer("esm2-8m"),
        proteins=proteins,
        settings=Settings(resamples=100),
        insist_on_model=insist,
    )


def figures(evaluation, metric="roc_auc"):
    return {
        (row["kind"], row["score"], row["subset"]): row["value"]
        for row in as_records(evaluation)["metrics"]
        if row["metric"] == metric
    }


@pytest.mark.parametrize(
    ("meaning", "spellings"),
    [
        ("pathogenic", "1;1.0;P; lp ;P/LP;Likely pathogenic;Pathogenic/Likely_pathogenic;Class 5"),
        ("pathogenic", "Pathogenic|risk_factor;Pathogenic/Likely_pathogenic/Pathogenic,_low_penetrance"),
        ("benign", "0;0,0;B;B/LB;likely-benign;Benign/Likely_benign;class 1;Benign,_other"),
        ("VUS", "VUS;VUS-high;Uncertain_significance;Variant of unknown significance"),
        ("conflicting labels", "Conflicting_classifications_of_pathogenicity;Benign|Pathogenic;LP/VUS"),
        ("label is not a class of pathogenicity", "drug_response;not_provided;Likely_risk_allele"),
        ("no label", ";.;N/A"),
        ("label not understood", "not pathogenic;Pathogenic?;Pathogenic, somatic;/"),
    ],
)
def test_labels(meaning, spellings):
    assert {read_label(text).partition(":")[0] for text in spellings.split(";")} == {meaning}


def test_stars():
    statuses = {
        "no_assertion_criteria_provided": 0,
        "criteria_provided,_conflicting_classifications": 1,
        "criteria provided, single submitter": 1,
        "criteria_provided,_multiple_submitters,_no_conflicts": 2,
        "reviewed_by_expert_panel": 3,
        "practice_guideline": 4,
        "2.0": 2,
        ".": None,
    }
    assert {status: read_stars(status) for status in statuses} == statuses


def test_kinds_of_change_are_never_on_one_scale(table):
    found = measure(
        table(
            "protein_id mutant label LLR PLLR StopLLR\n"
            "X A2V 1 -9\nX A2G 0 -1\n"
            "X A2V:K3R 1 -2 -1\nX A2G:K3R 0 -20 -9\n"
            "X K3del 1 ~ 8\nX Q4del 1 ~ -7\nX insA5 0 ~ -2\n"
            "X Q4* 1 ~ ~ -10\nX R13* 0 ~ ~ -10"
        )
    )
    assert figures(found) == {
        ("missense", "ESM_LLR", "all"): 1,
        ("several substitutions", "ESM_LLR", "all"): 0,
        ("several substitutions", "ESM_INDEL", "all"): 0,
        ("in-frame indel", "ESM_INDEL", "all"): 1,
        ("stop-gain", "ESM_STOP", "all"): 0.5,
    }


def test_every_row_is_used_or_left_out_for_a_reason(table):
    rows = "1 -9 2\n0 -1 1\nVUS -3 1\n1 NA 1\n~ -2 1\nbenin -2 1\n0 -20 0\nLB/LP -1 1"
    found = measure(table(f"label LLR stars\n{rows}"))
    assert len(found.variants.kept) == 3
    assert found.variants.left_out == {
        "no score": 1,
        "no label": 1,
        "label not understood: 'benin'": 1,
        "review status below --min-stars 1": 1,
        "conflicting labels": 1,
    }
    assert "8 variants: 3 scored (1 pathogenic, 1 benign, 1 VUS), 5 left out" in as_text(found)
    assert [*figures(measure(table(f"label LLR stars\n{rows}"), min_stars=0)).values()] == [0.5]


def test_a_table_from_a_spreadsheet(tmp_path):
    text = "Validation 2024\r\n\r\nGene;Clinical significance;llr\r\n"
    text += "A;Pathogenic;-9,5\r\na;Likely pathogenic;-4,1\r\nA.;LB;-4,2\r\nA;Benign;-1\r\n;;\r\n"
    (tmp_path / "lab.csv").write_bytes(text.encode("utf-16"))
    (gene,) = as_records(measure(tmp_path / "lab.csv"))["genes"]
    assert (gene["gene"], gene["variants"], gene["value"]) == ("A", 4, 0.75)


def test_a_comparison_uses_the_rows_with_both_scores_in_the_stated_direction(table):
    path = table("label LLR SIFT\n1 -9 0.01\n1 -4 0.02\n0 -5 0.5\n0 -1 NA")
    right, wrong = (measure(path, compare=[Signed.parse(f"sift:{end}")]) for end in ("low", "high"))
    (row,) = as_records(right)["comparisons"]
    assert (row["variants"], row["value"], row["other_value"], row["difference"]) == (3, 0.5, 1, -0.5)
    assert right.warnings == []
    assert wrong.warnings == ["sift (high is damaging) does worse than chance. Check its direction."]
    with pytest.raises(UsageError, match="which end of 'SIFT' is damaging"):
        Signed.parse("SIFT")


def test_assays_are_never_pooled(table):
    rows = [
        f"{name} {offset + n} {n - 20 - offset}" for name, offset in (("a", 0), ("b", 100)) for n in range(10)
    ]
    found = measure(table("\n".join(["assay_id score LLR", *rows])), assay=Signed("score", False))
    assert figures(found, "spearman") == {}
    assert [*figures(found, "mean_gene_spearman").values()] == [pytest.approx(1)]


def test_a_measured_ddg_is_not_taken_for_the_prediction(table):
    rows = [f"A2V {n} {-n}" for n in range(10)]
    found = measure(table("\n".join(["mutant ddg DDG", *rows])), assay=Signed("ddg", False))
    assert [*figures(found, "spearman").values()] == [pytest.approx(-1)]
    for header in ("mutant ddg other", "mutant DDG other"):
        with pytest.raises(UsageError, match="none of the score columns"):
            measure(table("\n".join([header, *rows])), assay=Signed("ddg", False))


@pytest.mark.parametrize(
    ("text", "question", "error", "message"),
    [
        ("label LLR\n1 -1\n5 -9", {}, MalformedInputError, "line 3: the label '5' is neither"),
        ("label LLR\n1 low", {}, MalformedInputError, "line 2: 'low' in column 'LLR'"),
        ("verdict LLR\n1 -1", {}, MalformedInputError, "name another with --label"),
        ("label class LLR\n1 0 -1", {}, UsageError, "choose one with --label"),
        ("label mutant\n1 A2V", {}, UsageError, "give --proteins"),
        ("label LLR\nother -1", {}, MalformedInputError, "no variant with label and a score"),
        (SCORED, {"min_stars": 2}, UsageError, "--min-stars needs a column"),
        (SCORED, {"gene": "family"}, MalformedInputError, "no column named 'family'"),
        (SCORED, {"scores": ["REVEL"]}, UsageError, "--scores has no 'REVEL'"),
    ],
)
def test_bad_tables(table, text, question, error, message):
    with pytest.raises(error, match=message):
        measure(table(text), **question)


def test_scoring_here_equals_scoring_first(table, tmp_path):
    (proteins := tmp_path / "proteins.fa").write_text(f">X\n{PROTEIN}\n")
    path = table("protein_id mutant label\nX A2W 1\nX K3R 0\nX L5P 1\nX K3del 1\nX insA5 0\nX Q4* 1")
    score(path, proteins, tmp_path / "scored.tsv", Scorer("esm2-8m"))
    here, first = measure(path, proteins=proteins), measure(tmp_path / "scored.tsv")
    assert len(here.variants.kept) == 6
    assert [(v.kind, v.scores) for v in here.variants.kept] == [
        (v.kind, v.scores) for v in first.variants.kept
    ]


def head_that_saw(path, genes=(), proteins=()):
    seen = TrainingProteins(frozenset(map(sequence_hash, proteins)), frozenset(genes))
    write_head(path, PATH, Scorer("esm2-8m").model, {}, {}, {"cutoffs": {}}, seen)
    return path


def test_a_head_is_measured_apart_on_what_it_was_trained_on(table, tmp_path):
    path = table(
        "gene label LLR PATH\nOLD 1 -1 .9\nOLD 0 -2 .1\nNEW 1 -9 .2\nNEW 0 -1 .8\n~ 1 -1 .9\n~ 0 -1 .9"
    )
    scorer = Scorer("esm2-8m", heads=[head_that_saw(tmp_path / "head", genes=["OLD"])])
    found = measure(path, scorer=scorer, scores=["PATH", "LLR"])
    assert {subset: auc for (_, name, subset), auc in figures(found).items() if name == "ESM_PATH"} == {
        "seen in training": 1,
        "unseen in training": 0,
        "perhaps seen in training": 0.5,
    }
    unseen = next(row for row in as_records(found)["comparisons"] if row["subset"] == "unseen in training")
    assert (unseen["other"], unseen["other_value"]) == ("ESM_LLR", 1)
    assert "its head is not at hand" in as_text(measure(path))


def declared(*fields):
    return [f'##INFO=<ID={key},Number={number},Type=String,Description="">' for key, number in fields]


@pytest.fixture
def clinvar(world):
    llr = np.repeat(-1000 * np.arange(len(PROTEIN), dtype=np.int16)[:, None], 20, axis=1)
    scorer = Scorer("esm2-8m", world.folder / "graded")
    scorer.store.add([Row.of(scorer.model.identity, PROTEIN, scorer.protein_kinds[0], "fp32", llr)])
    world.cache = world.folder / "graded"
    reviewed = "CLNREVSTAT=criteria_provided,_single_submitter"
    records = [
        (world.change(4, 1, "A"), f"CLNSIG=Benign;{reviewed};REVEL=0.1,.,0.95"),
        (world.change(6, 1, "C"), f"CLNSIG=Benign;{reviewed}"),
        (world.change(7, 1, "G"), f"CLNSIG=Likely_pathogenic;{reviewed};REVEL=0.9"),
        (world.change(10, 1, "T"), f"CLNSIG=Pathogenic;{reviewed}"),
        (world.change(19, 1, "A"), f"CLNSIG=Benign/Likely_benign;{reviewed};REVEL=0.2"),
        (world.change(20, 1, ""), f"CLNSIG=Pathogenic;{reviewed}"),
        (world.change(22, 1, "A"), f"CLNSIG=Pathogenic;{reviewed};REVEL=0.8"),
        (world.change(31, 1, "A"), "CLNSIG=Benign;CLNREVSTAT=no_assertion_criteria_provided"),
        (world.change(34, 1, "G,C"), f"CLNSIG=Pathogenic;{reviewed}"),
        (world.change(37, 1, "G"), "CLNSIGINCL=1:Pathogenic"),
    ]
    header = declared(("CLNSIG", "."), ("CLNREVSTAT", "."), ("REVEL", "."))
    return world.vcf([world.line(variant, info=info) for variant, info in records], header=header)


def test_clinvar_annotated_here_or_first(world, clinvar):
    question = {"compare": [Signed("REVEL", True)]}
    here = measure(clinvar, scorer=world.scorer(), reference=world.reference, **question)
    assert figures(here) == {
        ("missense", "ESM_LLR", "all"): 0.75,
        ("stop-gain", "ESM_STOP", "all"): None,
        ("frameshift", "ESM_STOP", "all"): None,
    }
    assert here.variants.left_out == {
        "no score: synonymous": 1,
        "review status below --min-stars 1": 1,
        "CLNSIG does not say which ALT it describes": 2,
        "no label": 1,
    }
    assert as_records(here)["comparisons"][0]["other_value"] == 0.5
    assert here.warnings == ["REVEL has several values for 1 variants; the most damaging is used."]
    world.annotate(clinvar)
    first = measure(world.output, scorer=Scorer(), **question)
    assert as_records(first) | {"input": ""} == as_records(here) | {"input": ""}


def test_a_model_that_is_asked_for_replaces_the_files_scores(world, clinvar):
    world.annotate(clinvar)
    world.store(PROTEIN, -5, "esm2-35m")
    found = measure(world.output, scorer=world.scorer("esm2-35m"), insist=True)
    assert (found.variants.model, figures(found)["missense", "ESM_LLR", "all"]) == ("esm2-35m", 0.5)


def test_each_alt_has_its_own_label_and_score(world):
    record = world.line(world.change(10, 1, "T,G,A"), info="CLASS=LP,.,LB;CADD=0,40,.,12")
    vcf = world.vcf([record], header=declared(("CLASS", "A"), ("CADD", "R")))
    found = measure(vcf, None, world.scorer(), world.reference, label="CLASS", compare=[Signed("CADD", True)])
    assert [(v.kind, v.truth, v.others) for v in found.variants.kept] == [
        ("stop-gain", "pathogenic", {"CADD": 40}),
        ("missense", "benign", {"CADD": 12}),
    ]
    with pytest.raises(UsageError, match="declares no INFO field CLNSIG"):
        measure(vcf)


def test_a_training_protein_is_found_under_another_gene_name(world, clinvar, tmp_path):
    scorer = world.scorer(heads=[head_that_saw(tmp_path / "head", ["FORMER_NAME"], [PROTEIN])])
    matrix = np.zeros((len(PROTEIN), 20), np.int16)
    scorer.store.add([Row.of(scorer.model.identity, PROTEIN, scorer.heads[PATH].kind, "fp32", matrix)])
    found = measure(clinvar, scorer=scorer, reference=world.reference)
    assert [subset for _, name, subset in figures(found) if name == "ESM_PATH"] == ["seen in training"]


def test_the_command_reads_a_pipe_and_writes_every_file(tmp_path):
    text = SCORED.replace("A ", "=$\\frac{$ ").replace(" ", "\t")
    done = run("evaluate", "-", "-o", tmp_path / "out", input=text.encode())
    assert done.returncode == 0, done.stderr
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == sorted(FILES)
    assert done.stdout == (tmp_path / "out/summary.txt").read_bytes()
    assert json.loads((tmp_path / "out/results.json").read_text())["metrics"][0]["value"] == 0.75
    assert "\t'=$\\frac{$\t" in (tmp_path / "out/genes.tsv").read_text()
    assert (tmp_path / "out/plots.png").read_bytes().startswith(b"\x89PNG")


def test_a_fault_in_a_pipe_names_the_pipe():
    done = run("evaluate", "-", input=b"label,LLR\n1,low\n")
    assert (done.returncode, done.stderr[:30]) == (1, b"error: standard input, line 2:")


def test_results_never_replace_the_input(table, tmp_path):
    path = table(SCORED, "variants.tsv")
    before = path.read_bytes()
    for output in (tmp_path, path):
        with pytest.raises(UsageError):
            measure(path, output)
    assert path.read_bytes() == before


@pytest.mark.parametrize("cells", [("1,250", "830"), ("1.250", "830"), ("1,250", "2.5"), ("1.250", "2,5")])
def test_a_mark_that_may_separate_thousands_is_not_guessed(table, cells):
    path = table("label LLR reads\n1 -9 {}\n0 -1 {}".format(*cells))
    with pytest.raises(MalformedInputError, match=r"line 2: '1.250' in column 'reads' may be 1250 or 1\.25"):
        measure(path, compare=[Signed("reads", True)])


def test_three_decimals_are_read_where_the_column_shows_what_they_are(table):
    path = table("label LLR a b\n1 -9.512 1,250 1.250\n0 -1 0,5 2.125\n0 -2 3 NA")
    found = measure(path, compare=[Signed("a", True), Signed("b", True)])
    assert found.variants.kept[0].others == {"a": 1.25, "b": 1.25}


def test_a_gene_id_does_not_pass_for_an_unseen_symbol(table, tmp_path):
    scorer = Scorer("esm2-8m", heads=[head_that_saw(tmp_path / "head", genes=["OLD"])])

    def subsets(titles, cells):
        found = measure(table(f"{titles} label PATH\n{cells} 1 .9\n{cells} 0 .1"), scorer=scorer)
        return [subset for _, _, subset in figures(found)]

    assert subsets("Gene SYMBOL", "ENSG00000118271 OLD") == ["seen in training"]
    for name in ("ENSG00000118271.12", "7276", "HGNC:12405"):
        assert subsets("Gene", name) == ["perhaps seen in training"]


def test_a_protein_named_after_a_training_gene_is_seen(table, tmp_path):
    (proteins := tmp_path / "proteins.fa").write_text(f">OLD\n{PROTEIN}\n")
    scorer = Scorer("esm2-8m", cached_only=True, heads=[head_that_saw(tmp_path / "head", genes=["OLD"])])
    matrix = np.zeros((len(PROTEIN), 20), np.int16)
    scorer.store.add([Row.of(scorer.model.identity, PROTEIN, scorer.heads[PATH].kind, "fp32", matrix)])
    found = measure(table("protein_id mutant label\nOLD A2W 1\nOLD K3R 0"), scorer=scorer, proteins=proteins)
    assert [subset for _, _, subset in figures(found)] == ["seen in training"]


def test_several_substitutions_in_a_vcf_are_not_indels(world):
    changes = [world.change(4, 6, "TGGTGG"), world.change(7, 3, "")]
    vcf = world.vcf(
        [world.line(one, info="CLNSIG=Benign") for one in changes], header=declared(("CLNSIG", "."))
    )
    found = measure(vcf, scorer=world.scorer(cached_only=False), reference=world.reference)
    assert [variant.kind for variant in found.variants.kept] == ["several substitutions", "in-frame indel"]


def test_the_kind_of_a_span_is_that_of_the_change_that_is_scored(table):
    found = measure(table("id start ref_aa alt_aa label PLLR\nX 2 NA QW 1 -1\nX 2 Lys Ala 0 -2"))
    assert [variant.kind for variant in found.variants.kept] == ["several substitutions", "missense"]


def test_rows_of_no_assay_are_reported(table):
    rows = [f"{'a' if n < 10 else '~'} {n} {n}" for n in range(14)]
    found = measure(table("\n".join(["assay_id score LLR", *rows])), assay=Signed("score", False))
    assert found.warnings == ["4 variants name no assay, so they are in no figure per assay."]


def test_a_measurement_that_score_renamed_is_not_replaced_by_the_prediction(table):
    path = table("\n".join(["mutant input_DDG LLR DDG", *(f"A2V {-n} {n} {n}" for n in range(10))]))
    with pytest.raises(UsageError, match="name input_DDG"):
        measure(path, assay=Signed("DDG", False))
    assert set(figures(measure(path, assay=Signed("input_DDG", False)), "spearman")) == {
        ("missense", "ESM_LLR", "all"),
        ("missense", "ESM_DDG", "perhaps seen in training"),
    }
