"""The model runs only for the leading genes."""

import json

import pytest
from reports import Report

from vcf_esm import Scorer, annotate
from vcf_esm.errors import UsageError

RECORDS = [
    "31592974 TTR G A . 1 0 0",
    "31598651 TTR_indel TGTC T . 1 0 0",
    "31595208 mnv1 T A . 0|1 0|1 0/0",
    "31595209 mnv2 C A . 0|1 0|1 0/0",
    "60372043 MC4R C T gnomAD_AF=0.008 1 1 0",
    "57566498 only_father C T . 0 1 0",
]
IN_TTR = {"p.Val50Met", "p.Val142del", "p.Ser97Asn", "p.Ser97Thr", "p.Ser97Tyr"}


@pytest.fixture
def scored(tmp_path, caches, trio_ped):
    """Reports with the smallest model, and gives the changes that have a score, and the run's summary."""

    def report(vcf, **options):
        stats = tmp_path / "stats.json"
        made = Report(vcf, scorer=Scorer("esm2-8m", caches), ped=trio_ped, stats=stats, **options)
        changes = {row["HGVSp"] for row in made.rows if row["LLR"] or row["INDEL"]}
        return made, changes, json.loads(stats.read_text())

    return report


def test_the_leading_genes_are_scored_once_and_the_others_say_that_they_are_not(write_vcf, scored):
    vcf = write_vcf(RECORDS)
    made, changes, stats = scored(vcf, top_genes=1)
    assert changes == IN_TTR
    assert stats["residues_planned"] == stats["residues_computed"] == 147 + 146
    assert dict(made.columns("id", "status"))["MC4R"] == "not_cached"
    again, _, stats = scored(vcf, top_genes=1)
    assert stats["residues_planned"] == 0
    assert again.rows == made.rows

    _, changes, stats = scored(vcf)
    assert "p.Val103Ile" in changes
    assert "p.Glu183Lys" not in changes
    assert stats["residues_planned"] == 332


def test_an_annotated_vcf_runs_the_model_only_if_asked_and_gets_annotates_scores(
    write_vcf, scored, caches, tmp_path
):
    vcf, bare, full = write_vcf(RECORDS[:1]), tmp_path / "bare.vcf", tmp_path / "full.vcf"
    annotate(vcf, bare, scorer=Scorer("esm2-8m", caches, cached_only=True))
    assert scored(bare)[1] == scored(vcf, top_genes=0)[1] == set()
    made, changes, _ = scored(bare, top_genes="all", all_isoforms=True)
    assert changes == {"p.Val50Met"}
    annotate(vcf, full, scorer=Scorer("esm2-8m", caches))
    columns = ("LLR", "LLR_MIN", "LLR_MAX", "isoform_sensitive", "score")
    assert made.columns(*columns) == scored(full)[0].columns(*columns)


def test_by_default_a_gene_that_would_pass_the_limit_of_residues_is_skipped(write_vcf, scored, monkeypatch):
    monkeypatch.setattr("vcf_esm.prioritize.request.DEFAULT_RESIDUES", 500)
    vcf = write_vcf(["23536736 NPC1 A G . 2 1 1", *RECORDS])
    for planned in (147 + 146, 0):
        made, changes, stats = scored(vcf)
        assert set(made.genes()) == {"NPC1", "TTR", "MC4R"}
        assert (stats["residues_planned"], changes) == (planned, IN_TTR)


def test_a_bad_count_is_refused(write_vcf, scored):
    with pytest.raises(UsageError, match="--top-genes -1"):
        scored(write_vcf(RECORDS), top_genes=-1)
