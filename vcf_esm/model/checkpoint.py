"""Reading ESM-2 and ESM1b weights, in the Hugging Face or fair-esm layout, without running pickles."""

import argparse
import hashlib
import json
import pickle
import re
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from vcf_esm.errors import ModelError
from vcf_esm.model.hub import weight_files
from vcf_esm.model.named import Shape

_HUB_TO_FAIR_ESM = (
    (r"^esm\.", ""),
    (r"\.gamma$", ".weight"),
    (r"\.beta$", ".bias"),
    (r"^embeddings\.word_embeddings", "embed_tokens"),
    (r"^embeddings\.position_embeddings", "embed_positions"),
    (r"^embeddings\.layer_norm", "emb_layer_norm_before"),
    (r"^encoder\.emb_layer_norm_after", "emb_layer_norm_after"),
    (r"^encoder\.layer\.", "layers."),
    (r"attention\.self\.([qkv])(?:uery|ey|alue)", r"self_attn.\1_proj"),
    (r"attention\.self\.rotary_embeddings", "self_attn.rot_emb"),
    (r"attention\.output\.dense", "self_attn.out_proj"),
    (r"attention\.LayerNorm", "self_attn_layer_norm"),
    (r"intermediate\.dense", "fc1"),
    (r"output\.dense", "fc2"),
    (r"LayerNorm", "final_layer_norm"),
    (r"^lm_head\.decoder\.weight", "lm_head.weight"),
)
_ROTARY_BASE = 10000
_VOCABULARY = 33


@dataclass(frozen=True)
class Checkpoint:
    weights: dict[str, torch.Tensor]
    """Under fair-esm's names."""
    layers: int
    attention_heads: int
    rotary: bool
    """True for ESM-2; ESM1b has learned positions."""
    token_dropout: bool
    rotary_base: float = _ROTARY_BASE

    @property
    def shape(self) -> Shape:
        return Shape(self.layers, self.weights["embed_tokens.weight"].shape[1], self.attention_heads)

    @property
    def frequencies(self) -> torch.Tensor:
        """Of the rotary angles. Published ones are rounded, so they are computed only if none are stored."""
        for name, stored in self.weights.items():
            if name.endswith("inv_freq"):
                return stored.float()
        width = self.shape.width // self.attention_heads
        return torch.pow(self.rotary_base, -torch.arange(0, width, 2) / width)

    def fingerprint(self) -> str:
        """A hash of all that the scores depend on, which is the same in every layout of the same weights."""
        used = {name: self.weights[name] for name in weight_sizes(self.shape)}
        used["lm_head.weight"] = self.weights.get("lm_head.weight", used["embed_tokens.weight"])
        used |= {name: own for name, own in self.weights.items() if name.startswith("emb_layer_norm_before")}
        used["positions"] = self.frequencies.half() if self.rotary else self.weights["embed_positions.weight"]
        digest = hashlib.sha256(json.dumps([*self.shape, self.rotary, bool(self.token_dropout)]).encode())
        for name in sorted(used):
            digest.update(name.encode())
            digest.update(used[name].detach().float().contiguous().numpy().data)
        return digest.hexdigest()


def weight_sizes(shape: Shape) -> dict[str, tuple[int, ...]]:
    """The weights that ESM-2 and ESM1b both have."""
    width = shape.width
    norm, square = (width,), (width, width)
    layer = {f"self_attn.{name}_proj": square for name in ("q", "k", "v", "out")} | {
        "self_attn_layer_norm": norm,
        "final_layer_norm": norm,
        "fc1": (4 * width, width),
        "fc2": (width, 4 * width),
    }
    parts = {
        f"layers.{number}.{name}": size for number in range(shape.layers) for name, size in layer.items()
    }
    parts |= {"emb_layer_norm_after": norm, "lm_head.dense": square, "lm_head.layer_norm": norm}
    return (
        {"embed_tokens.weight": (_VOCABULARY, width), "lm_head.bias": (_VOCABULARY,)}
        | {f"{name}.weight": size for name, size in parts.items()}
        | {f"{name}.bias": size[:1] for name, size in parts.items()}
    )


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        checkpoint = _from_folder(path) if path.is_dir() else _from_fair_esm_file(path)
        if checkpoint.shape.width % checkpoint.attention_heads:
            raise ValueError("its width is no multiple of its attention heads")
        return checkpoint
    except pickle.UnpicklingError as error:
        raise ModelError(f"{path} is not a file of plain weights, so it is not loaded") from error
    except (
        KeyError,
        AttributeError,
        TypeError,
        ValueError,
        RuntimeError,
        EOFError,
        ZeroDivisionError,
        IndexError,
        SafetensorError,
    ) as error:
        raise ModelError(f"{path} is not a readable ESM-2 or ESM1b checkpoint ({error!r})") from error


def _from_folder(folder: Path) -> Checkpoint:
    config = json.loads((folder / "config.json").read_bytes())
    if (
        config["model_type"] != "esm"
        or config.get("layer_norm_eps", 1e-5) != 1e-5
        or config.get("is_decoder")
    ):
        raise ValueError("its config.json describes another architecture")
    weights = {}
    for path in weight_files(folder):
        stored = (
            load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
        )
        for name, tensor in stored.items():
            for pattern, replacement in _HUB_TO_FAIR_ESM:
                name = re.sub(pattern, replacement, name)
            weights[name] = tensor
    return Checkpoint(
        weights,
        layers=config["num_hidden_layers"],
        attention_heads=config["num_attention_heads"],
        rotary=config["position_embedding_type"] == "rotary",
        token_dropout=config["token_dropout"],
        rotary_base=config.get("rope_theta", _ROTARY_BASE),
    )


def _from_fair_esm_file(path: Path) -> Checkpoint:
    with torch.serialization.safe_globals([argparse.Namespace]):
        stored = torch.load(path, "cpu", weights_only=True)
    weights = {
        re.sub(r"^encoder\.(sentence_encoder\.)?", "", name): tensor
        for name, tensor in stored["model"].items()
    }
    rotary = "embed_positions.weight" not in weights
    arguments = stored["cfg"]["model"] if rotary else stored["args"]
    settings = {name.removeprefix("encoder_"): value for name, value in vars(arguments).items()}
    if not rotary:
        if settings["arch"] != "roberta_large":
            raise ValueError(f"architecture {settings['arch']}")
        # fair-esm ties the output layer to the embeddings, whichever the file holds.
        weights["embed_tokens.weight"] = weights.get("lm_head.weight", weights["embed_tokens.weight"])
    return Checkpoint(
        weights,
        layers=settings["layers"],
        attention_heads=settings["attention_heads"],
        rotary=rotary,
        token_dropout=settings.get("token_dropout", False),
    )
