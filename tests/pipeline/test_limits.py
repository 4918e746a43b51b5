"""The options that limit the model's work, and the order of that work."""

import json
import logging
import random
import re
import time

import numpy as np
import pytest
from builders import World, codons, drawn, run

from vcf_esm import Scorer, annotations, export, precompute
from vcf_esm.base import progress
from vcf_esm.errors import UsageError
from vcf_esm.method.matrix import AMINO_ACIDS
from vcf_esm.model.engine import Engine
from vcf_esm.scoring.plan import Plan

FREQUENCY = [
    '##INFO=<ID=gnomAD_AF,Number=A,Type=Float,Description="">',
    '##INFO=<ID=CLNSIG,Number=.,Type=String,Description="">',
]


def protein(length, seed):
    return "MA" + "".join(random.Random(seed).choices(AMINO_ACIDS, k=length - 2))


@pytest.fixture
def genes(tmp_path):
    """Genes of 40, 41, ... residues in a row. Each has a second isoform that lacks its middle exon."""
    sequence, models = "", []
    for number in range(4):
        bases = codons(protein(40 + number, number) + "*")
        drawing, model = drawn(f"gcc {bases[:30]} | {bases[30:90]} | {bases[90:]} ggc")
        shift = len(sequence)
        model.exons = [(start + shift, end + shift) for start, end in model.exons]
        model.cds, model.gene, model.id = (
            (model.cds[0] + shift, model.cds[1] + shift),
            f"G{number}",
            f"T{number}",
        )
        models += [model, model.without_exon(1, id=f"short{number}")]
        sequence += drawing
    return World(tmp_path / "genes", "+", sequence, models)


def missense(world, gene, *rest, info="."):
    return world.line(world.edit(world.at(5, 2 * gene), 1, "T"), *rest, info=info)


@pytest.fixture
def passes(monkeypatch):
    """The length of each sequence that the model runs on, one to a batch."""
    lengths, real = [], Engine.run

    def one_by_one(engine, sequences):
        for sequence in sequences:
            lengths.append(len(sequence))
            yield from real(engine, [sequence])

    monkeypatch.setattr(Engine, "run", one_by_one)
    monkeypatch.setattr(Engine, "_check_kernels", lambda *_: None)
    return lengths


def live(world, records, *rest, **options):
    return world.annotate(records, *rest, scorer=world.scorer(cached_only=False), **options)


def statuses(records):
    return [fields["ESM_STATUS"] for fields in records]


def test_common_alleles_are_skipped_unless_pathogenic_or_cached(genes):
    infos = ["gnomAD_AF=0.3", "gnomAD_AF=0.3;CLNSIG=Pathogenic", "gnomAD_AF=0.01", "."]
    records = [missense(genes, gene, info=info) for gene, info in enumerate(infos)]
    assert statuses(live(genes, records, (), FREQUENCY, max_frequency=0.01)) == [
        "not_cached",
        *["scored"] * 3,
    ]
    live(genes, records, (), FREQUENCY)
    assert statuses(live(genes, records, (), FREQUENCY, max_frequency=0.01)) == ["scored"] * 4


def test_a_limit_that_cannot_work_is_refused(genes):
    for options, message in [
        ({"max_frequency": 0.01}, "no known population frequency"),
        ({"max_frequency": 5}, "from 0 to 1"),
        ({"samples": ["nobody"]}, "no sample"),
        ({"time_limit": "20"}, "such as 20m"),
        ({"isoforms": "some"}, "all, primary or reporting"),
    ]:
        with pytest.raises(UsageError, match=message):
            next(annotations(genes.vcf([missense(genes, 0)]), genes.reference, genes.scorer(), **options))
    with pytest.raises(TypeError, match="max_freqency"):
        live(genes, [missense(genes, 0)], max_freqency=0.01)


def test_the_model_runs_for_what_the_samples_carry(genes):
    records = [missense(genes, 0, "GT", "0/1", "0/0"), missense(genes, 1, "GT", "./.", "1/1")]
    vcf = genes.vcf(records, ["child", "father"])
    found = annotations(vcf, genes.reference, genes.scorer(cached_only=False), samples=["child"])
    assert [result.status for result in found] == ["scored", "not_cached"]


def test_other_isoforms_are_not_requested(genes, passes):
    (fields,) = live(genes, [missense(genes, 0)], isoforms="reporting")
    assert passes == [40]
    assert [entry["Status"] for entry in fields["ESM"]] == ["scored", "not_requested"]
    assert fields["ESM_STATUS"] == "scored" and "ESM_LLR_SD" not in fields


def test_work_runs_in_order_of_worth(genes, passes):
    stop = genes.line(genes.edit(genes.at(4, 2), 3, "TAA"))
    live(genes, [missense(genes, 0, info="gnomAD_AF=0.3"), stop, missense(genes, 2)], (), FREQUENCY)
    # The short isoform's stop is too near its last junction for decay.
    assert passes == [42, 21, 22, 41, 40, 20]


def test_a_time_limit_leaves_a_whole_output_and_the_next_run_goes_on(genes, passes, monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 60.0 * len(passes))
    records = [missense(genes, gene) for gene in range(3)]
    assert statuses(live(genes, records, time_limit="2m")) == ["partial", "partial", "not_cached"]
    assert "--time-limit was reached" in genes.summary.warnings[-1]
    precompute(genes.reference, genes.scorer(cached_only=False), time_limit=0, stats=genes.folder / "s.json")
    assert "--time-limit was reached" in json.loads((genes.folder / "s.json").read_text())["warnings"][-1]
    assert statuses(live(genes, records)) == ["scored"] * 3
    assert len(passes) == 6


@pytest.mark.parametrize("command", [["annotate", "-o", "never.vcf"], ["precompute", "--vcf"]])
def test_a_dry_run_plans_and_stops(genes, command):
    vcf = genes.vcf([missense(genes, 0), missense(genes, 1, info="gnomAD_AF=0.3")], header=FREQUENCY)
    limits = ["--dry-run", "--max-frequency", "0.01", "--stats", "stats.json"]
    result = run(*command, vcf, *genes.options, *limits, cwd=genes.folder, check=True)
    assert re.search(rb"60 residues for esm2-8m, which take about \d+ s", result.stderr)
    stats = json.loads((genes.folder / "stats.json").read_text())
    assert (stats["residues_planned"], stats["residues_computed"]) == (60, 0)
    assert not (genes.folder / "never.vcf").exists() and not (genes.cache / "scores.sqlite").exists()


def test_long_work_is_announced_with_what_would_shorten_it(genes, monkeypatch, caplog):
    monkeypatch.setattr("vcf_esm.model.speed.residues_per_second", lambda *_: 0.1)
    records = [missense(genes, 0), missense(genes, 1, info="gnomAD_AF=0.3")]
    vcf = genes.vcf(records, header=FREQUENCY)
    with caplog.at_level(logging.INFO, "vcf_esm"):
        precompute(genes.reference, genes.scorer(cached_only=False), vcfs=[vcf], dry_run=True)
    assert "122 residues for esm2-8m, which take about 20 minutes" in caplog.text
    assert "With --max-frequency 0.01: 60 residues, about 10 minutes" in caplog.text
    assert "--isoforms reporting: 40 residues, about 7 minutes" in caplog.text


def test_a_log_gets_progress_and_time_left(genes, monkeypatch, caplog):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 1e-9)
    with caplog.at_level(logging.INFO, "vcf_esm"):
        live(genes, [missense(genes, 0)])
    assert re.search(r"Scoring: 60 of 60 residues \(100%\), .* left", caplog.text)


def test_the_models_time_is_not_the_pace_of_reading(monkeypatch, caplog):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0.5)
    with caplog.at_level(logging.INFO, "vcf_esm"), progress.progress_bar("Annotating", 2, "bytes") as reading:
        with progress.progress_bar("Scoring", 1, "residues") as scoring:
            time.sleep(0.6)
            scoring.update()
        reading.update()
    assert "Scoring" in caplog.text and "Annotating" not in caplog.text


def test_a_pipe_has_no_total(genes):
    result = run("annotate", "-", *genes.options, input=genes.vcf([missense(genes, 0)]).read_bytes())
    assert b"total of the model's work is unknown" in result.stderr and b"ESM_STATUS=scored" in result.stdout


def test_only_the_needed_windows_run_and_give_the_whole_proteins_scores(gene, tmp_path, passes):
    long = protein(2100, 0)
    world = gene(f"gcc {codons(long + '*')} ggc")
    near_start, middle = world.change(5, 1, "T"), world.change(3 * 1050 + 1, 3, codons("W"))
    scorer = world.scorer(cached_only=False, precision="fp32")
    (first,) = world.annotate([near_start], scorer=scorer)
    assert passes == [1022]
    assert statuses(world.annotate([near_start, middle])) == ["scored", "not_cached"]
    precompute(world.reference, scorer)
    assert passes == [1022] * 4
    whole = Scorer("esm2-8m", tmp_path / "whole", precision="fp32")
    whole.compute(Plan.of_proteins([long]))
    assert np.array_equal(whole.matrix(long), scorer.matrix(long))
    assert float(first["ESM_LLR"]) == whole.matrix(long)[1, AMINO_ACIDS.index("V")] / 1000


def test_the_header_names_the_least_exact_precision_that_the_run_accepts(genes):
    for number, precision in enumerate(["fp32", "bf16", "int8"]):
        genes.store(protein(40 + number, number), -5, precision=precision)

    def recorded(chosen, **options):
        found = genes.annotate([missense(genes, gene) for gene in chosen], scorer=genes.scorer(**options))
        return re.search("precision=(.*)", genes.output.read_text())[1], ["ESM_LLR" in one for one in found]

    assert recorded([1]) == ("bf16 or more exact", [True])
    assert recorded([0, 1, 2], precision="int8") == ("int8 or more exact", [True, True, True])
    assert recorded([0, 1, 2]) == ("bf16 or more exact", [True, True, False])
    assert "give --precision int8" in genes.summary.warnings[-1]
    assert recorded([0, 1], precision="fp32") == ("fp32", [True, False])
    assert "give --precision bf16" in genes.summary.warnings[-1]


def test_a_cached_only_run_that_scores_nothing_warns(genes):
    records = [missense(genes, 0), missense(genes, 1)]
    genes.annotate(records)
    assert "Nothing was scored" in genes.summary.warnings[0]
    genes.store(protein(40, 0), -5)
    genes.annotate(records)
    assert not genes.summary.warnings


@pytest.mark.parametrize("limit", [{"samples": ["S"]}, {"max_frequency": 0}, {"frequency_fields": ["AF"]}])
def test_a_run_without_a_vcf_refuses_limits_on_alleles(genes, limit):
    with pytest.raises(UsageError, match="choose among the alleles of a VCF"):
        export(genes.folder / "all.vcf", genes.reference, genes.scorer(), **limit)
    with pytest.raises(UsageError, match="choose among the alleles of a VCF"):
        precompute(genes.reference, genes.scorer(cached_only=False), **limit)


def test_int8_scores_matrices_and_no_indel(genes):
    deletion = genes.line(genes.edit(genes.at(40, 2), 3, ""))
    records = [missense(genes, 0), deletion]
    found = genes.annotate(records, scorer=genes.scorer(cached_only=False, precision="int8", device="cpu"))
    assert statuses(found) == ["scored", "scored"]
    assert statuses(genes.annotate(records)) == ["not_cached", "scored"]
