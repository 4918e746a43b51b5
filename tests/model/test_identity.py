"""Local copies of a named model."""

import argparse
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from builders import read_fields, run
from model_helpers import matrices
from safetensors.torch import load_file, save_file

from vcf_esm import Scorer
from vcf_esm.model.checkpoint import read_checkpoint
from vcf_esm.model.head_network import HeadNetwork
from vcf_esm.model.heads import PATH, TrainingProteins
from vcf_esm.model.hub import download
from vcf_esm.model.identity import NAMED_MODELS
from vcf_esm.model.keys import LLR
from vcf_esm.scoring.store import Row
from vcf_esm.training.fitting import save

PROTEIN = "MAKQLWEDFGHIR"


@pytest.fixture(scope="module")
def published():
    return download(Scorer("esm2-8m").model.identity)


@pytest.fixture
def copy(published, tmp_path):
    """Saves the published weights again, after a change to them or to their settings."""

    def make(change=lambda weights: weights, write=None, name="copy", **settings):
        folder = tmp_path / name
        folder.mkdir()
        config = json.loads((published / "config.json").read_text()) | settings
        (folder / "config.json").write_text(json.dumps(config))
        weights = change(load_file(published / "model.safetensors"))
        write(weights, folder) if write else save_file(weights, folder / "model.safetensors")
        return str(folder)

    return make


def as_transformers_5(weights):
    renamed = {}
    for name, tensor in weights.items():
        name = name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta")
        if "position_" not in name:
            renamed[re.sub(r"\d+(?=.*inv_freq)", "*", name)] = tensor
    return renamed


def in_shards(weights, folder):
    for number in (0, 1):
        save_file(
            dict(list(weights.items())[number::2]), folder / f"model-0000{number + 1}-of-00002.safetensors"
        )


FORMS = {
    "transformers 5": {"change": as_transformers_5, "rope_theta": 10000.0},
    "no frequencies": {"change": lambda weights: {k: w for k, w in weights.items() if "inv_freq" not in k}},
    "float16": {"change": lambda weights: {name: w.half() for name, w in weights.items()}},
    "shards": {"write": in_shards},
    "pickle": {"write": lambda weights, folder: torch.save(weights, folder / "pytorch_model.bin")},
}


def assert_is_the_named_model(path, tmp_path, protein):
    local, named = (Scorer(model, tmp_path / f"cache{n}") for n, model in enumerate([path, "esm2-8m"]))
    assert (local.model.name, local.model.identity) == ("esm2-8m", NAMED_MODELS["esm2-8m"])
    assert np.array_equal(matrices(local, [protein]), matrices(named, [protein]))


@pytest.mark.parametrize("form", FORMS)
def test_a_copy_in_any_form_is_the_named_model(copy, form, tmp_path, proteins):
    assert_is_the_named_model(copy(**FORMS[form]), tmp_path, proteins["TTR"])


def test_a_fair_esm_file_is_the_named_model(published, tmp_path):
    weights = {
        f"encoder.{'' if 'lm_head' in name else 'sentence_encoder.'}{name}": tensor
        for name, tensor in read_checkpoint(published).weights.items()
        if "position" not in name and "contact" not in name
    }
    weights["encoder.lm_head.weight"] = weights["encoder.sentence_encoder.embed_tokens.weight"]
    settings = argparse.Namespace(encoder_layers=6, encoder_attention_heads=20, token_dropout=True)
    torch.save({"cfg": {"model": settings}, "model": weights}, tmp_path / "esm2.pt")
    assert_is_the_named_model(str(tmp_path / "esm2.pt"), tmp_path, PROTEIN)


def nudged(name):
    def change(weights):
        tensor = weights.get(name, weights["esm.embeddings.word_embeddings.weight"]).clone()
        tensor.view(-1)[-1] += 1e-6
        return weights | {name: tensor}

    return {"change": change}


@pytest.mark.parametrize(
    "difference",
    [
        nudged("esm.encoder.layer.5.output.dense.weight"),
        nudged("esm.encoder.layer.0.LayerNorm.bias"),
        nudged("lm_head.bias"),
        nudged("lm_head.decoder.weight"),
        {"token_dropout": False},
        {"num_hidden_layers": 5},
        {"num_attention_heads": 10},
        FORMS["no frequencies"] | {"rope_theta": 20000},
        {"change": lambda weights: {name: w.bfloat16() for name, w in weights.items()}},
    ],
)
def test_a_changed_copy_never_passes_for_the_named_model(copy, difference):
    model = Scorer(copy(name="esm2-8m", **difference)).model
    assert model.identity.startswith("sha256:")
    assert model.name == "./esm2-8m"


def test_scores_and_heads_stored_under_a_copys_own_hash_stay_in_use(copy, world, tmp_path):
    path = copy()
    scorer = world.scorer(path)
    former = replace(scorer.model, identity=scorer.model.former_identity)
    head, seen = tmp_path / "head.safetensors", TrainingProteins(frozenset(), frozenset())
    save(head, PATH, former, HeadNetwork(378, 20, 8, 2), {"cutoffs": {}}, seen)
    cache = tmp_path / "old-cache"
    Scorer(path, cache).store.add(
        [Row.of(former.identity, PROTEIN, LLR, "fp32", np.full((13, 20), -9000, "i2"))]
    )
    assert PATH in Scorer(path, heads=[head]).heads

    output = tmp_path / "out.vcf"
    options = ["--gtf", world.reference.gtf, "--fasta", world.reference.fasta, "--cache", cache]
    run("annotate", world.vcf([world.change(5, 1, "T")]), "-o", output, "--model", path, *options, check=True)
    assert float(read_fields(output)[0]["ESM_LLR"]) == -9
    assert Scorer(path, cache).store.models() == {former.identity}
    assert former.identity in output.read_text()


def test_a_copy_is_known_without_torch_by_its_files_or_from_the_run_before(published, copy, tmp_path):
    changed_form = copy()
    Scorer(changed_form)
    shutil.copytree(published, tmp_path / "same-files")
    code = """import sys, vcf_esm
print([vcf_esm.Scorer(model).model.name for model in sys.argv[1:]], "torch" in sys.modules)"""
    printed = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "same-files", changed_form], text=True
    )
    assert printed == "['esm2-8m', 'esm2-8m'] False\n"


def test_a_scorer_of_another_model_keeps_the_options(tmp_path):
    scorer = Scorer(cache=tmp_path, cached_only=True, precision="int8")
    other = scorer.with_model(NAMED_MODELS["esm2-8m"])
    assert (other.model.name, other.cached_only, other.precision) == ("esm2-8m", True, "int8")
    assert other.folders.paths == scorer.folders.paths
    assert scorer.with_model(NAMED_MODELS["esm2-650m"]) is scorer
