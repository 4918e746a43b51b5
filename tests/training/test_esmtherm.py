"""ESMtherm: its forward pass against fair-esm, its recipe, and `score --esmtherm`."""

import json
import random

import pandas as pd
import pytest
import slow_esm
import torch
from safetensors.torch import load_file
from typer.testing import CliRunner

from vcf_esm import Scorer
from vcf_esm.cli.main import app
from vcf_esm.errors import ModelError
from vcf_esm.model.hub import download
from vcf_esm.model.network import ALPHABET
from vcf_esm.training import esmtherm
from vcf_esm.training.selection import fold_of

PROTEINS = {f"D{number}": "".join(random.Random(number).choices("EKLSTV", k=10)) for number in range(15)}


def invoke(*arguments):
    assert CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).exit_code == 0


def train(folder, *options):
    invoke(
        *[
            "train",
            "esmtherm",
            folder / "ddg.csv",
            "--proteins",
            folder / "proteins.fa",
            "--model",
            "esm2-8m",
        ],
        *["--clusters", folder / "clusters.csv", *options],
    )


def scored(folder, checkpoint, *mutants):
    (folder / "in.csv").write_text("id,mutant\n" + "".join(f"target,{mutant}\n" for mutant in mutants))
    (folder / "target.fa").write_text(">target\nMKTAYIAK\n")
    invoke(
        *["score", folder / "in.csv", "--proteins", folder / "target.fa"],
        *["--esmtherm", checkpoint, "-o", folder / "out.csv"],
    )
    return pd.read_csv(folder / "out.csv").DDG


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a checkpoint that was taught that proline destabilises and tryptophan does not."""
    folder = tmp_path_factory.mktemp("esmtherm")
    (folder / "proteins.fa").write_text("".join(f">{name}\n{text}\n" for name, text in PROTEINS.items()))
    (folder / "clusters.csv").write_text("id,cluster\n" + "".join(f"{name},C{name}\n" for name in PROTEINS))
    rows = [
        f"{name},{ref}{place}{alt},{ddg}\n"
        for name, text in PROTEINS.items()
        for place, ref in enumerate(text, 1)
        for alt, ddg in (("P", -1), ("W", 0))
    ]
    (folder / "ddg.csv").write_text("id,mutant,ddg\n" + "".join(rows))
    train(folder, "--steps", 20, "-o", folder / "checkpoint", "--held-out", folder / "held_out.csv")
    return folder


def test_it_learns_for_clusters_that_it_has_not_seen(folder):
    held_out = pd.read_csv(folder / "held_out.csv")
    assert set(held_out.id) == {name for name in PROTEINS if fold_of(f"C{name}") == esmtherm.TEST_FOLD}
    assert held_out.DDG.corr(held_out.ddg) > 0.8


def test_all_weights_are_tuned_and_saved_in_the_layout_of_transformers(folder):
    config = json.loads((folder / "checkpoint/config.json").read_text())
    assert (config["architectures"], len(config["id2label"])) == (["EsmForSequenceClassification"], 1)
    tuned = load_file(folder / "checkpoint/model.safetensors")
    base = load_file(download(Scorer("esm2-8m").model.identity) / "model.safetensors")
    assert tuned.keys() - base.keys() == {
        f"classifier.{layer}.{part}" for layer in ("dense", "out_proj") for part in ("weight", "bias")
    }
    unchanged = {name for name in tuned.keys() & base.keys() if torch.equal(tuned[name], base[name])}
    assert all(name.endswith("inv_freq") for name in unchanged)


def test_the_score_is_mutant_minus_wild_type_from_the_start_token(folder, tmp_path):
    network = esmtherm.untrained(Scorer("esm2-8m").model, torch.device("cpu"))
    network.weights["classifier.out_proj.weight"] *= 100
    network.save(tmp_path / "checkpoint")
    reference, weights = slow_esm.fair_esm("esm2-8m"), network.weights

    def stability(sequence):
        tokens = ALPHABET.get_batch_converter()([("", sequence)])[2]
        with torch.no_grad():
            start = reference(tokens, repr_layers=[6])["representations"][6][0, 0]
        hidden = (weights["classifier.dense.weight"] @ start + weights["classifier.dense.bias"]).tanh()
        return (weights["classifier.out_proj.weight"] @ hidden).item()

    mutants = {"K2P": "MPTAYIAK", "T3del": "MKAYIAK", "insG2": "MGKTAYIAK", "K2P:A4W": "MPTWYIAK"}
    found = scored(tmp_path, tmp_path / "checkpoint", *mutants, "K2*", "insGG2")
    expected = [stability(mutant) - stability("MKTAYIAK") for mutant in mutants.values()]
    assert list(found[:4]) == pytest.approx(expected, abs=0.002)
    assert min(map(abs, expected)) > 0.02
    assert found[4:].isna().all()


def test_training_stops_when_validation_gains_nothing(folder, tmp_path, caplog):
    with caplog.at_level("INFO", "vcf_esm"):
        train(folder, "--steps", 50, "--check-every", 1, "--learning-rate", 0, "-o", tmp_path / "checkpoint")
    assert "Step 5:" in caplog.text
    assert "Step 6:" not in caplog.text
    assert "Kept the weights of step 1 " in caplog.text


def test_a_language_model_is_no_esmtherm_checkpoint(tmp_path):
    with pytest.raises(ModelError, match="EsmForSequenceClassification with one output"):
        scored(tmp_path, "esm2-8m", "K2P")
