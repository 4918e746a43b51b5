"""Fitting the network that reads alignments. It needs no pass of the model, so it learns from every label."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from vcf_esm.alignments.intolerance import AlignmentNetwork
from vcf_esm.method.matrix import COLUMN
from vcf_esm.training.aligned_variants import AlignedProteins, Missense
from vcf_esm.training.selection import FOLDS, fold_of

_WIDTH, _EPOCHS, _BATCH = 96, 12, 512
_LEARNING_RATE, _DECAY = 4e-3, 1.5
# Users' files have other species than ours, so most copies of an alignment lose a share of them.
_DROPPED = ((0, 0), (0, 0.3), (0.2, 0.45), (0.3, 0.7))


def fit_network(variants: Sequence[Missense], proteins: AlignedProteins) -> AlignmentNetwork:
    copies = [_inputs(variants, proteins, dropped, seed) for seed, dropped in enumerate(_DROPPED)]
    sites, changes = (torch.tensor(np.stack(part)) for part in zip(*copies, strict=True))
    centre, spread = sites[0].mean(0), sites[0].std(0).clamp(min=1e-2)
    sites = (sites - centre) / spread
    labels = torch.tensor([variant.value for variant in variants], dtype=torch.float32)
    alike = Counter((variant.gene, variant.value) for variant in variants)
    # Without weights, the fit would be left to a few genes.
    weights = torch.tensor([alike[variant.gene, variant.value] ** -0.3 for variant in variants])
    folds = torch.tensor([fold_of(variant.gene) for variant in variants])
    torch.manual_seed(0)
    members = []
    for fold in range(FOLDS):
        rows = torch.where(folds != fold)[0]
        hidden, output = _fit_member(sites[:, rows], changes[:, rows], labels[rows], weights[rows])
        scaled = hidden.weight / spread
        members.append((scaled, hidden.bias - scaled @ centre, output.weight, output.bias))
    return AlignmentNetwork(*(torch.stack(part).detach().numpy() for part in zip(*members, strict=True)))


def _inputs(
    variants: Sequence[Missense], proteins: AlignedProteins, dropped: tuple[float, float], seed: int
) -> tuple[np.ndarray, np.ndarray]:
    order, sites, changes = [], [], []
    for rows, inputs in proteins.inputs(variants, dropped, seed):
        order += rows
        sites.append(inputs.sites)
        changes.append(inputs.changes[:, range(len(rows)), [COLUMN[variants[row].alt] for row in rows]].T)
    return np.vstack(sites)[np.argsort(order)], np.vstack(changes)[np.argsort(order)]


def _fit_member(
    sites: Tensor, changes: Tensor, labels: Tensor, weights: Tensor
) -> tuple[nn.Linear, nn.Linear]:
    hidden, output = nn.Linear(sites.shape[2], _WIDTH), nn.Linear(_WIDTH, changes.shape[2])
    output.weight.data *= 0.1
    network = nn.Sequential(nn.Dropout(0.05), hidden, nn.ReLU(), nn.Dropout(0.2), output)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=_DECAY, fused=True)
    batches = [rows for _ in range(_EPOCHS) for rows in torch.randperm(len(labels)).split(_BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, len(batches) + 1)
    for rows in batches:
        copies = torch.randint(len(sites), (len(rows),))
        log_odds = (network(sites[copies, rows]) * changes[copies, rows]).sum(1)
        loss = nn.functional.binary_cross_entropy_with_logits(log_odds, labels[rows], weights[rows])
        optimizer.zero_grad()
        (loss / weights.mean()).backward()
        optimizer.step()
        schedule.step()
    return hidden, output
