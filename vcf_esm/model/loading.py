"""Loading the checkpoint that a model stands for, after downloading it if need be."""

import json
from dataclasses import replace

from vcf_esm.errors import ModelError
from vcf_esm.model.checkpoint import Checkpoint, read_checkpoint
from vcf_esm.model.hub import download, hub_file
from vcf_esm.model.identity import Model
from vcf_esm.model.named import NAMED, Shape


def load_checkpoint(model: Model) -> Checkpoint:
    checkpoint = read_checkpoint(model.path or download(model.identity))
    if model.former_identity and checkpoint.rotary:
        # A copy may have lost the published frequencies, which are the exact ones rounded to float16.
        others = {name: own for name, own in checkpoint.weights.items() if not name.endswith("inv_freq")}
        return replace(checkpoint, weights=others | {"inv_freq": checkpoint.frequencies.half()})
    return checkpoint


def shape_of(model: Model) -> Shape:
    """Find a model's size without downloading its weights."""
    if model.name in NAMED:
        return NAMED[model.name].shape
    if model.path:
        return load_checkpoint(model).shape
    repository, _, revision = model.identity.partition("@")
    config = json.loads(hub_file(repository, revision, "config.json").read_bytes())
    try:
        return Shape(config["num_hidden_layers"], config["hidden_size"], config["num_attention_heads"])
    except KeyError as error:
        raise ModelError(f"{model.name} is not an ESM-2 or ESM1b language model ({error!r})") from error
