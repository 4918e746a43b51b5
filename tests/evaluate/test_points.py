"""`evaluate` on the bands of ACMG points."""

import numpy as np
import pytest

from vcf_esm import Scorer
from vcf_esm.acmg.points import Bands
from vcf_esm.alignments.second_stage import shipped_stage
from vcf_esm.evaluate import Question, Settings, evaluate
from vcf_esm.evaluate.bands import bands_of_points
from vcf_esm.evaluate.output import as_records
from vcf_esm.evaluate.statistics import Sample
from vcf_esm.evaluate.text import as_text


def bands(counts):
    """From the pathogenic and benign variants that have each number of points."""
    rows = [(points, label) for points, (p, b) in counts.items() for label in [1] * p + [0] * b]
    points, truth = np.array(rows, float).T
    sample = Sample(truth, np.array([""] * len(rows)), False, Settings())
    return {band.points: band for band in bands_of_points(sample, points)}


def test_ratios_intervals_and_verdicts():
    found = bands({4: (10, 0), 2: (200, 10), 1: (50, 100), 0: (36, 190), -1: (4, 500), -3: (0, 100)})
    assert found[2][1:4] == (200, 10, pytest.approx((200 / 300) / (10 / 900)))
    # Katz's interval for a ratio of shares.
    error = np.sqrt(1 / 50 - 1 / 300 + 1 / 100 - 1 / 900)
    assert (found[1].low, found[1].high) == pytest.approx(
        1.5 * np.exp(np.array([-1.96, 1.96]) * error), rel=0.05
    )
    assert (found[4].likelihood_ratio, found[4].high) == (None, None)
    assert found[-3].likelihood_ratio == found[-3].low == 0 < found[-3].high
    verdicts = {points: band.verdict for points, band in found.items()}
    assert verdicts == {4: "open", 2: "met", 1: "short", 0: None, -1: "met", -3: "open"}


def points_of(tmp_path, text, scorer=None, **question):
    (tmp_path / "table.tsv").write_text(text.replace(" ", "\t"))
    found = evaluate(tmp_path / "table.tsv", None, Question(**question), scorer=scorer)
    keys = "subset", "points", "pathogenic", "benign"
    return found, [tuple(map(row.get, keys)) for row in as_records(found)["points"]]


def test_a_tables_points_are_counted_apart_for_training_genes(tmp_path):
    rows = "NEW 1 .9 3\nNEW 0 .1 -2\nNEW 0 .2 -2\nTP53 1 .9 1\nTP53 0 .9 1\nNEW VUS .5 0"
    found, counts = points_of(tmp_path, f"gene label ESM_PATH ESM_POINTS\n{rows}")
    assert counts == [
        ("unseen in training", 3, 1, 0),
        ("unseen in training", -2, 0, 2),
        ("seen in training", 1, 1, 1),
    ]
    assert "+3           1       0  inf (no interval)" in as_text(found)


def test_points_follow_from_the_scores_and_the_bands_that_apply(tmp_path):
    _, counts = points_of(tmp_path, "label LLR\n1 -15\n0 -2", Scorer("esm1b"))
    assert counts == [("all", 3, 1, 0), ("all", -2, 0, 1)]
    assert points_of(tmp_path, "label LLR PATH\n1 -15 .9\n0 -2 .1", scores=["LLR"])[1] == []
    paths = np.linspace(0, 1, 21)
    rows = [f"NEW {int(path > 0.5)} {path} {aligned}" for aligned in (0, 1) for path in paths]
    found, _ = points_of(tmp_path, "\n".join(["gene label PATH aligned", *rows]))
    heads = Scorer().heads["PATH"], shipped_stage()
    expected = [Bands.of_head(head.settings["cutoffs"]).points(path) for head in heads for path in paths]
    assert [variant.points for variant in found.variants.kept] == expected


def test_with_alignments_the_second_stages_genes_are_seen_too(tmp_path):
    gene = min(shipped_stage().training_proteins.genes - Scorer().heads["PATH"].training_proteins.genes)
    for aligned, subset in enumerate(("unseen in training", "seen in training")):
        _, counts = points_of(tmp_path, f"gene label PATH aligned\n{gene} 1 .9 {aligned}\n{gene} 0 .1 0")
        assert {row[0] for row in counts} == {subset}


def test_a_vcfs_points_annotated_here_or_first(world):
    world.store("MAKQLWEDFGHIR", -13, "esm1b")
    labels = ("Pathogenic", "Benign", "Pathogenic")
    lines = [
        world.line(world.change(at, 1, "A"), info=f"CLNSIG={label}")
        for at, label in zip((4, 19, 22), labels, strict=True)
    ]
    vcf = world.vcf(lines, header=['##INFO=<ID=CLNSIG,Number=.,Type=String,Description="">'])
    here = evaluate(vcf, reference=world.reference, scorer=world.scorer("esm1b"))
    world.annotate(vcf, scorer=world.scorer("esm1b"))
    for found in (here, evaluate(world.output)):
        assert [band[:4] for band in found.results[0].bands] == [(2, 2, 1, 1)]
