"""Files as a lab has them: raw or annotated, split by kind of variant or by person, and in cohorts."""

import json

import pytest
from builders import EXAMPLE_VCF, ROOT, run
from reports import Report, info

from vcf_esm import Scorer, annotate, write_report
from vcf_esm.errors import OutputError, UsageError
from vcf_esm.prioritize.results import Omission
from vcf_esm.report.terminal import summary

DE_NOVO, INHERITED = "51065549 new G A .", "31592974 inherited G A ."


def test_a_raw_vcf_gives_the_report_of_the_annotated_one(tmp_path, caches):
    raw, annotated = tmp_path / "raw.vcf", tmp_path / "annotated.vcf"
    raw.write_bytes(EXAMPLE_VCF.read_bytes())
    annotate(raw, annotated, scorer=Scorer(cache=caches, cached_only=True))
    first, second = Report(raw, caches), Report(annotated, caches)
    assert first.rows == second.rows
    assert first.found.omissions == second.found.omissions


def test_a_vcf_of_version_0_1_is_annotated_again_with_its_own_model(tmp_path):
    stored = ROOT / "tests/formats/1"
    (tmp_path / "old.vcf").write_bytes((stored / "annotated.vcf").read_bytes())
    made = Report(tmp_path / "old.vcf", scorer=Scorer(cache=[tmp_path / "cache", stored]))
    rows = {row["HGVSp"]: row for row in made.rows}
    assert (rows["p.Gln4Ter"]["STOP"], rows["p.Gln4Ter"]["PVS1"]) == ("-5.151", "strong")
    assert "annotated again" in made.found.notes[0]


def test_a_cnv_file_and_a_file_of_small_variants_make_a_pair(write_vcf, caches, trio_ped):
    small = write_vcf(["23536736 missense A G . 1 0 1"], name="small.vcf")
    cnv = write_vcf(["23554728 deletion G <DEL> END=23555014 0/1 0/0 0/1"], "child mother father", "cnv.vcf")
    made = Report([small, cnv], caches, ped=trio_ped)
    assert sorted(made.columns("id", "inheritance", "origin")) == [
        ("deletion", "compound_het", "father"),
        ("missense", "compound_het", "mother"),
    ]


def test_a_site_that_a_parents_own_vcf_lacks_is_only_a_possible_de_novo(write_vcf, caches, trio_ped):
    files = [
        write_vcf([f"{DE_NOVO} 1", f"{INHERITED} 1"], "child", "child.vcf"),
        write_vcf(["31592973 padded CG CA . 1"], "father", "father.vcf"),
        write_vcf(["31519858 own G A . 1"], "mother", "mother.vcf"),
    ]
    rows = {row["id"]: row for row in Report(files, caches, ped=trio_ped).rows}
    assert set(rows) == {"new", "inherited", "own"}
    assert "de_novo" not in rows["new"]["inheritance"]
    assert "possible de novo" in rows["new"]["cautions"]
    assert rows["inherited"]["samples"] == "child; father"
    assert "de novo" not in rows["inherited"]["cautions"]


def test_one_files_frequency_counts_for_all(write_vcf, caches, trio_ped):
    child = write_vcf([f"{INHERITED} 1"], "child", "child.vcf")
    father = write_vcf(["31592974 . G A gnomAD_AF=0.3 1"], "father", "father.vcf")
    assert Report([child, father], caches, ped=trio_ped).rows == []


def test_a_field_that_is_asked_for_need_be_in_one_file_only(write_vcf, caches):
    small = write_vcf([f"{DE_NOVO[:-1]}NOTE=seen 1"], "child", header=[info("NOTE", "1", "String")])
    cnv = write_vcf(["47868842 cnv A <DEL> END=47869836 0/1"], "child", "cnv.vcf")
    assert dict(Report([small, cnv], caches, columns=["NOTE"]).columns("id", "NOTE")) == {
        "new": "seen",
        "cnv": "",
    }


def test_deletions_of_one_exon_from_both_parents_are_two_alleles(trio):
    records = ["23554700 a N <DEL> END=23555014 0/1 0/1 0/0", "23554728 b N <DEL> END=23555050 0/1 0/0 0/1"]
    assert trio(records).columns("inheritance") == ["compound_het"] * 2


@pytest.mark.parametrize(
    ("fathers", "inheritance"),
    [
        ("23554700 longer N <DEL> END=23556700", ""),
        ("23556200 apart N <DEL> END=23556700", "de_novo"),
        ("23554700 gain N <DUP> END=23556700", "de_novo"),
    ],
)
def test_a_deletion_is_no_firm_de_novo_if_a_parent_has_one_that_overlaps(trio, fathers, inheritance):
    made = trio(["23554700 own N <DEL> END=23555014 0/1 0/0 0/0", f"{fathers} 0/0 0/1 0/0"])
    (row,) = (row for row in made.rows if row["id"] == "own")
    assert row["inheritance"] == inheritance
    assert ("similar CNV in a relative" in row["cautions"]) == (inheritance == "")


def test_a_repeated_record_is_one_allele(trio):
    made = trio(["23536736 first A G . 1 0 1", "23536736 again A G . 1 0 1"])
    assert made.columns("id", "inheritance") == [("first", "")]
    assert made.found.omissions == {Omission.REPEATED: 1}


def test_nobody_outside_the_pedigree_is_named_or_changes_the_result(write_vcf, caches, trio_ped, tmp_path):
    alone = Report(write_vcf([f"{DE_NOVO} 1 0 0"]), caches, ped=trio_ped).rows
    records = [f"{DE_NOVO} 1 0 0 2", "51065550 . C T . 0 0 0 1", f"{INHERITED} 0 0 0 1"]
    files = [
        write_vcf(records, "child father mother stranger1"),
        write_vcf([f"{DE_NOVO} 1"], "stranger2", "stranger2.vcf"),
    ]
    outputs = [tmp_path / name for name in ("out.html", "out.tsv", "out.json")]
    options = ["--ped", trio_ped, "--cache", caches[0], "--cache", caches[1], "--cached-only"]
    done = run("report", *files, "-o", outputs[0], "--json", outputs[2], *options, text=True)
    assert done.returncode == 0
    for text in (done.stderr, *(path.read_text() for path in outputs)):
        assert "stranger" not in text
    assert json.loads(outputs[2].read_text())["shortlists"][0]["proband"] == "child"
    assert Report(files, caches, ped=trio_ped).rows == alone


def test_in_a_cohort_each_sample_has_a_shortlist_and_a_shared_allele_ranks_lower(write_vcf, caches):
    samples = [f"s{number}" for number in range(20)]
    records = [f"51048839 shared C T . {'1 ' * 15}{'0 ' * 5}", f"{INHERITED} 1 {'0 ' * 19}"]
    made = Report(write_vcf(records, " ".join(samples)), caches)
    assert [shortlist.proband for shortlist in made.found.shortlists] == samples
    assert (made.genes(0), made.genes(1), made.genes(19)) == (["TTR", "SMAD4"], ["SMAD4"], [])
    assert "recurrent" in dict(made.columns("id", "cautions"))["shared"]


def test_inputs_that_cannot_go_together_are_refused(write_vcf, caches, tmp_path):
    family = write_vcf([f"{DE_NOVO} 1 0 0"])
    (tmp_path / "sites.vcf").write_text(
        "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    )
    (tmp_path / "list.txt").write_text("TTR:p.Val50Met\n")
    for model in ("esm2-650m", "esm2-8m"):
        annotate(family, tmp_path / f"{model}.vcf", scorer=Scorer(model, caches, cached_only=True))
    faults = {
        "has no sample": [family, tmp_path / "sites.vcf"],
        "is not a VCF": [family, tmp_path / "list.txt"],
        "different models": [tmp_path / "esm2-650m.vcf", tmp_path / "esm2-8m.vcf"],
    }
    for message, inputs in faults.items():
        with pytest.raises(UsageError, match=message):
            Report(inputs, caches)


@pytest.mark.parametrize(("block", "is_firm"), [("0/0:40:99", True), ("0/0:3:6", False), ("./.:0:0", False)])
def test_a_parents_reference_block_is_a_call(write_vcf, caches, trio_ped, block, is_firm):
    files = [write_vcf(["51065549 new G A,<NON_REF> . 0/1:20,20,0:99"], "child", "child.vcf")]
    for name, call in (("father", "0/0:40:99"), ("mother", block)):
        blocks = [
            f"51065500 . N <NON_REF> END=51065600 {call}",
            "51065601 . N <NON_REF> END=51065700 0/0:0:0",
        ]
        files.append(write_vcf(blocks, name, f"{name}.vcf"))
        files[-1].write_text(files[-1].read_text().replace("GT:AD:GQ", "GT:MIN_DP:GQ"))
    (row,) = Report(files, caches, ped=trio_ped).rows
    assert (row["inheritance"] == "de_novo", "possible de novo" in row["cautions"]) == (is_firm, not is_firm)
    assert row["relatives"].startswith("father not carried")


def test_a_reference_block_that_ends_before_the_site_is_no_call(write_vcf, caches, trio_ped):
    child = write_vcf([f"{DE_NOVO} 1"], "child", "child.vcf")
    father = write_vcf(["51065500 . N <NON_REF> END=51065548 0"], "father", "father.vcf")
    assert Report([child, father], caches, ped=trio_ped).columns("relatives") == ["father no record"]


@pytest.mark.parametrize("allele", ["31593101 intronic T C", "31592974 coding G A"])
def test_one_files_clinvar_counts_for_all(write_vcf, caches, trio_ped, allele):
    child = write_vcf([f"{allele} CLNSIG=Pathogenic 1"], "child", "child.vcf")
    mother = write_vcf([f"{allele} gnomAD_AF=0.02 1"], "mother", "mother.vcf")
    for limit in (0.01, 0.05):
        made = Report([mother, child], caches, ped=trio_ped, max_frequency=limit)
        assert made.columns("clinvar", "origin") == [("Pathogenic", "mother")]


def test_another_probands_file_does_not_hide_a_joint_change(write_vcf, caches):
    first, second = "31595208 . T A .", "31595209 . C A ."
    one = write_vcf([f"{first} 1"], "one", "one.vcf")
    both = write_vcf([f"{first} 0|1:20,20:99", f"{second} 0|1:20,20:99"], "both", "both.vcf")
    (alone,) = Report(both, caches).found.shortlists
    _, together = Report([one, both], caches).found.shortlists
    assert [variant.candidate.is_joint for variant in together.variants] == [True]
    assert together.variants[0].candidate.title == alone.variants[0].candidate.title


def test_a_rerun_replaces_our_own_table_but_not_a_reviewers(write_vcf, caches, tmp_path):
    vcf, table = write_vcf([f"{DE_NOVO} 1 0 0"]), tmp_path / "out.tsv"
    scorer = Scorer(cache=caches, cached_only=True)
    write_report(vcf, tmp_path / "out.html", scorer=scorer, columns=["END"])
    write_report(vcf, tmp_path / "out.html", scorer=scorer)
    assert "END" not in table.read_text()
    table.write_text(table.read_text().replace("\n", "\tverdict\n"))
    with pytest.raises(UsageError, match="would be overwritten"):
        write_report(vcf, tmp_path / "out.html", scorer=scorer)


def test_the_terminal_does_not_call_a_pair_dominant(write_vcf, caches):
    made = Report(write_vcf(["31087668 a C T . 1", "31089590 b T C . 1"], "child"), caches, genes="DSC2")
    (variant, _) = made.found.shortlists[0].variants
    assert variant.paired_with
    assert "(possible compound het, " in summary(made.found)


def test_a_cnv_callers_normal_segment_is_no_reference_block(write_vcf, caches, trio_ped):
    child = write_vcf([f"{DE_NOVO} 1"], "child", "child.vcf")
    parents = write_vcf(["51000000 . N . END=52000000 0/0:2:99 0/0:2:99"], "father mother", "cnv.vcf")
    parents.write_text(parents.read_text().replace("GT:AD:GQ", "GT:CN:GQ"))
    assert Report([child, parents], caches, ped=trio_ped).columns("inheritance") == [""]


def test_a_deletion_that_one_caller_spells_out_and_another_does_not_is_one_allele(write_vcf, caches):
    spelt = write_vcf(["60372073 spelt CCAGCATATCAGCCAC C . 1"], "child", "small.vcf")
    symbolic = write_vcf(["60372073 symbolic C <DEL> END=60372088 1"], "child", "sv.vcf")
    made = Report([spelt, symbolic], caches)
    assert made.columns("id", "partners") == [("spelt", "")]
    assert made.found.omissions == {Omission.REPEATED: 1}


def test_an_option_that_cannot_work_is_refused_before_the_records_are_read(write_vcf, caches, tmp_path):
    vcf = write_vcf([f"{DE_NOVO} 1 too few columns"], "a b c d e f")
    with pytest.raises(OutputError, match="no such folder"):
        Report(vcf, caches, json=tmp_path / "missing" / "out.json")
    with pytest.raises(UsageError, match="--hpo takes one file, or terms"):
        Report(vcf, caches, hpo=[str(ROOT / "examples/trio.hpo"), "HP:0001250"])


@pytest.mark.parametrize(
    ("family", "parents", "is_noted"), [("F", "0 0", True), ("F", "a b", False), ("0", "0 0", False)]
)
def test_siblings_with_no_parents_are_pointed_out(write_vcf, caches, tmp_path, family, parents, is_noted):
    ped = tmp_path / "siblings.ped"
    ped.write_text(f"{family} one {parents} 1 2\n{family} two {parents} 2 2\n")
    made = Report(write_vcf([f"{DE_NOVO} 1 0"], "one two"), caches, ped=ped)
    assert any("give them the same parents" in note for note in made.found.notes) == is_noted
