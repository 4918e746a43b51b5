"""ESMtherm's recipe: fine-tune every weight of an ESM-2, and stop when validation no longer improves.

The paper fits absolute folding energies. Tables of variants give changes only, so the loss here is on
mutant minus wild type, and the output for one sequence alone has no meaning.
"""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from vcf_esm.base.files import WEIGHTS, StrPath, refuse_overwriting, refuse_overwriting_unnamed
from vcf_esm.base.progress import log
from vcf_esm.errors import MalformedInputError, ModelError
from vcf_esm.method.indel import IndelPair
from vcf_esm.model.device import choose_device, has_bf16
from vcf_esm.model.esmtherm import EsmTherm
from vcf_esm.model.identity import Model
from vcf_esm.model.loading import load_checkpoint
from vcf_esm.training.labels import Labelled
from vcf_esm.training.selection import FOLDS, fold_of

TEST_FOLD, VALIDATION_FOLD = FOLDS - 1, FOLDS - 2
# The mutants of a domain share one pass over its wild type.
_DOMAINS_PER_STEP = 4
_MUTANTS_PER_DOMAIN = 8
_VALIDATION_VARIANTS = 1000
_PATIENCE = 4
_WARM_UP_SHARE = 0.05


class _Measured(NamedTuple):
    row: int
    pair: IndelPair
    ddg: float


def check_checkpoint_folder(folder: Path, inputs: list[object]) -> None:
    """Only an earlier ESMtherm checkpoint may be replaced."""
    config, remedy = folder / "config.json", "Give -o another folder."
    for path in (config, folder / "model.safetensors"):
        refuse_overwriting(path, inputs, replaces=WEIGHTS)
        refuse_overwriting_unnamed(
            path, lambda _: config.is_file() and b'"0": "stability"' in config.read_bytes(), remedy
        )


def train_esmtherm(
    labelled: Labelled,
    model: Model,
    output: Path,
    *,
    steps: int,
    check_every: int,
    learning_rate: float,
    device: str = "auto",
    held_out: StrPath | None = None,
) -> None:
    """Keep in `output` the checkpoint with the lowest error on the validation clusters."""
    splits: dict[int, list[_Measured]] = defaultdict(list)
    for example in labelled.examples:
        if pair := example.change.stability_pair():
            splits[fold_of(example.group)].append(_Measured(example.row, pair, example.value))
    test, validation = splits.pop(TEST_FOLD, []), splits.pop(VALIDATION_FOLD, [])
    if not (splits and validation):
        raise MalformedInputError(
            f"{labelled.table.path} has too few clusters to set some aside for validation"
        )
    chance = random.Random(0)
    validation = chance.sample(validation, min(len(validation), _VALIDATION_VARIANTS))
    domains = defaultdict(list)
    for fold in sorted(splits):
        for measured in splits[fold]:
            domains[measured.pair.wild_type].append(measured)
    by_domain = list(domains.values())
    sizes = list(map(len, by_domain))

    network = untrained(model, choose_device(device))
    learned = [weight.requires_grad_() for name, weight in network.weights.items() if "inv_freq" not in name]
    optimizer = torch.optim.AdamW(learned, learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps)
    )
    best, best_step = math.inf, 0
    for step in range(1, steps + 1):
        drawn = chance.choices(by_domain, sizes, k=_DOMAINS_PER_STEP)
        _loss(
            network, [one for many in drawn for one in chance.choices(many, k=_MUTANTS_PER_DOMAIN)]
        ).backward()
        torch.nn.utils.clip_grad_norm_(learned, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        if step % check_every and step < steps:
            continue
        predicted = np.array(network.changes([one.pair for one in validation]))
        error = float(np.mean((predicted - [one.ddg for one in validation]) ** 2))
        log.info(f"Step {step:,}: RMSE {math.sqrt(error):.3f} kcal/mol on the validation clusters.")
        if error < best:
            best, best_step = error, step
            network.save(output)
        elif step - best_step >= _PATIENCE * check_every:
            break
    log.info(f"Kept the weights of step {best_step:,} in {output}.")
    if held_out:
        kept = EsmTherm(load_checkpoint(replace(model, path=output)), network.device)
        changes = kept.changes([one.pair for one in test])
        cells = {one.row: ("test", round(change, 3)) for one, change in zip(test, changes, strict=True)}
        labelled.write(held_out, ["split", "DDG"], cells)


def untrained(model: Model, device: torch.device) -> EsmTherm:
    checkpoint = load_checkpoint(model)
    if not checkpoint.rotary:
        raise ModelError(f"ESMtherm starts from an ESM-2, which {model.name} is not")
    width = checkpoint.weights["embed_tokens.weight"].shape[1]
    torch.manual_seed(0)
    classifier = torch.nn.ModuleDict(
        {"dense": torch.nn.Linear(width, width), "out_proj": torch.nn.Linear(width, 1)}
    )
    weights = classifier.state_dict(prefix="classifier.") | checkpoint.weights
    return EsmTherm(replace(checkpoint, weights=weights), device)


def _loss(network: EsmTherm, batch: Sequence[_Measured]) -> torch.Tensor:
    sequences = list(dict.fromkeys(sequence for one in batch for sequence in one.pair))
    with torch.autocast(network.device.type, torch.bfloat16, has_bf16(network.device)):
        stability = dict(zip(sequences, network(sequences), strict=True))
    predicted = torch.stack([stability[one.pair.mutant] - stability[one.pair.wild_type] for one in batch])
    return functional.mse_loss(predicted, predicted.new_tensor([one.ddg for one in batch]))
