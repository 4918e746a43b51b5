"""The forward pass and the scores, against fair-esm."""

import argparse
import json
import os
import pickle
import random
import re
import shutil
import socket
import sys
from pathlib import Path

import esm
import numpy as np
import pytest
import slow_esm
import torch
from builders import FLANK, Model, World, codons, plan_of, run
from huggingface_hub.constants import HF_HUB_CACHE
from model_helpers import DEVICES, matrices, needs_cuda

from vcf_esm import Scorer
from vcf_esm.errors import ModelError
from vcf_esm.method.indel import indel_pair
from vcf_esm.method.tiling import window_starts
from vcf_esm.model.engine import Engine
from vcf_esm.model.hub import download
from vcf_esm.model.kernels.cpu import has_onednn
from vcf_esm.model.network import Network


def test_windows_are_the_papers():
    assert (len(window_starts(1479)), len(window_starts(3703))) == (2, 7)
    assert all(window_starts(length) == slow_esm.window_starts(length) for length in range(1, 6000))


@pytest.mark.parametrize("device", DEVICES)
def test_llr_in_float32_is_fair_esms(proteins, device):
    sequences = [proteins["TTR"], "MAUGKXLW", "M", proteins["NPC1"], proteins["NPC1"] + proteins["FECH"]]
    found = matrices(Scorer("esm2-8m", precision="fp32", device=device), sequences)
    for sequence, matrix in zip(sequences, found, strict=True):
        assert np.abs(matrix - slow_esm.llr(slow_esm.fair_esm("esm2-8m"), sequence)).max() < 0.003


@pytest.mark.skipif(
    sys.platform != "linux" or not has_onednn(torch.float32), reason="needs Linux and kernels that repack"
)
def test_the_file_of_weights_leaves_memory_once_loaded(tmp_path):
    copy = shutil.copytree(download(Scorer("esm2-8m").model.identity), tmp_path / "copy")
    engine = Engine(Scorer(str(copy)).model, "cpu", "fp32")
    assert "MAK" in next(engine.run(["MAK"]))
    assert str(copy) not in Path("/proc/self/maps").read_text()


@pytest.mark.parametrize(
    ("device", "short", "tolerance"),
    [("cpu", "bf16", 0.03), pytest.param("cuda", "fp16", 0.01, marks=needs_cuda)],
)
def test_16_bits_stay_near_float32(proteins, device, short, tolerance, tmp_path, monkeypatch):
    # Emulated where the processor lacks it: slow, but with the same rounding.
    monkeypatch.setattr("vcf_esm.model.kernels.cpu.has_bf16", lambda: True)
    sequences = [proteins["TTR"], proteins["MC4R"], proteins["DSC2"]]
    rough, exact = (
        np.concatenate(
            matrices(Scorer("esm2-8m", tmp_path / precision, precision=precision, device=device), sequences)
        )
        for precision in (short, "fp32")
    )
    assert 0 < np.abs(rough - exact).mean() < tolerance


def test_every_score_of_a_long_protein_reaches_the_vcf(proteins, tmp_path):
    protein = proteins["NPC1"]
    span = (len(FLANK), len(FLANK) + 3 * len(protein) + 3)
    world = World(tmp_path, "-", FLANK + codons(protein + "*") + FLANK, [Model([span], span)])
    changes = [(600, 1, "W"), (1200, 1, "*"), (30, 2, ""), (620, 0, "WW"), (1270, 1, "")]
    variants = [world.change(3 * index + 1, 3 * length, codons(added)) for index, length, added in changes]
    missense, stop, *indels = world.annotate(
        variants, scorer=world.scorer(cached_only=False, precision="fp32")
    )
    model = slow_esm.fair_esm("esm2-8m")
    matrix = slow_esm.llr(model, protein)
    assert float(missense["ESM_LLR"]) == pytest.approx(
        matrix[600, slow_esm.AMINO_ACIDS.index("W")], abs=0.003
    )
    assert float(stop["ESM_STOP"]) == pytest.approx(matrix[1200:].min(), abs=0.003)
    for (index, length, added), fields in zip(changes[2:], indels, strict=True):
        expected = slow_esm.pllr(model, protein, protein[:index] + added + protein[index + length :])
        assert float(fields["ESM"][0]["PLLR"]) == pytest.approx(expected, abs=0.01)


def test_no_sequence_is_run_twice(proteins):
    long = proteins["NPC1"]
    short = proteins["TTR"]
    scorer = Scorer("esm2-8m")
    indels = {indel_pair(short, short[:n] + short[n + 1 :]) for n in (20, 40)}
    scorer.compute(plan_of({long, long[:-1] + "A", short}, indels))
    assert scorer.residues_computed == 3 * 1022 + len(short) + 2 * (len(short) - 1)


def test_smaller_batches_follow_running_out_of_memory(proteins, monkeypatch, tmp_path):
    sequences = [proteins["TTR"][:length] for length in range(60, 70)]
    expected = matrices(Scorer("esm2-8m", tmp_path, precision="fp32"), sequences)
    real = Network.__call__

    def cramped(network, batch, *rest):
        if sum(map(len, batch)) > 200:
            raise torch.OutOfMemoryError
        return real(network, batch, *rest)

    monkeypatch.setattr(Network, "__call__", cramped)
    found = matrices(Scorer("esm2-8m", precision="fp32"), sequences)
    assert np.abs(np.concatenate(found) - np.concatenate(expected)).max() < 0.002
    with pytest.raises(ModelError, match="too little free memory"):
        matrices(Scorer("esm2-8m"), [proteins["MC4R"]])


@pytest.fixture(scope="module")
def small_esm1b():
    torch.manual_seed(0)
    arguments = argparse.Namespace(
        arch="roberta_large", layers=2, embed_dim=32, ffn_embed_dim=64, attention_heads=4, max_positions=1024,
        token_dropout=True, emb_layer_norm_before=True,
    )  # fmt: skip
    model = esm.ProteinBertModel(arguments, slow_esm.ALPHABET).eval()
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model, arguments


def save_as_fair_esm(model, arguments, path):
    weights = {
        f"encoder.{'' if 'lm_head' in name else 'sentence_encoder.'}{name}": w
        for name, w in model.state_dict().items()
    }
    settings = {
        ("encoder_" if "layers" in name or "_dim" in name or "heads" in name else "") + name: value
        for name, value in vars(arguments).items()
    }
    torch.save({"args": argparse.Namespace(**settings), "model": weights}, path)


def save_as_hub(model, arguments, folder):
    names = {
        "^embed_tokens": "esm.embeddings.word_embeddings",
        "^embed_positions": "esm.embeddings.position_embeddings",
        "^emb_layer_norm_before": "esm.embeddings.layer_norm",
        "^emb_layer_norm_after": "esm.encoder.emb_layer_norm_after",
        "^layers": "esm.encoder.layer",
        "self_attn.q_proj": "attention.self.query",
        "self_attn.k_proj": "attention.self.key",
        "self_attn.v_proj": "attention.self.value",
        "self_attn.out_proj": "attention.output.dense",
        "self_attn_layer_norm": "attention.LayerNorm",
        "final_layer_norm": "LayerNorm",
        "fc1": "intermediate.dense",
        "fc2": "output.dense",
        "lm_head.weight": "lm_head.decoder.weight",
    }
    weights = model.state_dict()
    for old, new in names.items():
        weights = {re.sub(old, new, name): tensor for name, tensor in weights.items()}
    folder.mkdir()
    torch.save(weights, folder / "pytorch_model.bin")
    config = {
        "model_type": "esm",
        "num_hidden_layers": arguments.layers,
        "num_attention_heads": arguments.attention_heads,
        "position_embedding_type": "absolute",
        "token_dropout": True,
    }
    (folder / "config.json").write_text(json.dumps(config))


@pytest.mark.parametrize(("name", "save"), [("esm1b.pt", save_as_fair_esm), ("esm1b", save_as_hub)])
def test_the_esm1b_architecture_in_both_layouts(small_esm1b, tmp_path, name, save):
    save(*small_esm1b, tmp_path / name)
    sequences = [
        "".join(random.Random(length).choices(slow_esm.AMINO_ACIDS, k=length)) for length in (30, 1100)
    ]
    found = matrices(Scorer(str(tmp_path / name), precision="fp32"), sequences)
    for sequence, matrix in zip(sequences, found, strict=True):
        assert np.abs(matrix - slow_esm.llr(small_esm1b[0], sequence)).max() < 0.003


def test_the_esm1b_architecture_in_int8(small_esm1b, tmp_path):
    save_as_hub(*small_esm1b, tmp_path / "esm1b")
    sequence = "".join(random.Random(0).choices(slow_esm.AMINO_ACIDS, k=100))
    (found,) = matrices(Scorer(str(tmp_path / "esm1b"), precision="int8"), [sequence])
    expected = slow_esm.llr(small_esm1b[0], sequence)
    assert np.abs(found - expected).mean() < 0.05 * expected.std()


def test_a_local_model_is_known_by_its_weights_and_not_by_its_name(small_esm1b, tmp_path):
    model, arguments = small_esm1b
    save_as_fair_esm(model, arguments, tmp_path / "model.pt")
    matrices(Scorer(str(tmp_path / "model.pt")), ["MAKQ"])
    shutil.copy(tmp_path / "model.pt", tmp_path / "copy.pt")
    assert Scorer(str(tmp_path / "copy.pt")).matrix("MAKQ") is not None
    save_as_fair_esm(esm.ProteinBertModel(arguments, slow_esm.ALPHABET), arguments, tmp_path / "model.pt")
    assert Scorer(str(tmp_path / "model.pt")).matrix("MAKQ") is None


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Hostile:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "model.pt").write_bytes(pickle.dumps(Hostile(), protocol=2))
    with pytest.raises(ModelError, match="not a file of plain weights"):
        matrices(Scorer(str(tmp_path / "model.pt")), ["MAKQ"])
    assert not (tmp_path / "ran").exists()


def test_a_failed_download_of_weights(world):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(world.folder / "hub")}
    result = run("-q", "annotate", world.vcf([world.change(7, 3, "")]), *world.options, env=offline)
    assert (result.returncode, result.stdout) == (1, b"")
    assert re.fullmatch(
        rb"error: cannot download config.json of facebook/esm2_t6_8M_UR50D .*\n", result.stderr
    )


def test_a_run_with_its_weights_at_hand_calls_no_server(world):
    matrices(Scorer("esm2-8m"), ["MAKQ"])
    with socket.create_server(("127.0.0.1", 0)) as hub:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
            "HF_HOME": str(world.folder / "home"),
            "HF_HUB_CACHE": HF_HUB_CACHE,
            "NO_PROXY": "127.0.0.1",
        }
        result = run("annotate", world.vcf([world.change(7, 3, "")]), *world.options, env=environment)
        assert b"ESM_INDEL=" in result.stdout
        hub.setblocking(False)
        with pytest.raises(BlockingIOError):
            hub.accept()
