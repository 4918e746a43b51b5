"""The scoring method, written the obvious way on fair-esm in float32."""

import math
from functools import cache

import esm
import numpy as np
import torch

from vcf_esm.base.folders import CacheFolders
from vcf_esm.model.identity import identify
from vcf_esm.model.loading import load_checkpoint

ALPHABET = esm.Alphabet.from_architecture("ESM-1b")
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


@cache
def fair_esm(name):
    checkpoint = load_checkpoint(identify(name, CacheFolders()))
    embeddings = checkpoint.weights["embed_tokens.weight"]
    model = esm.ESM2(checkpoint.layers, embeddings.shape[1], checkpoint.attention_heads, ALPHABET)
    result = model.load_state_dict(checkpoint.weights | {"lm_head.weight": embeddings}, strict=False)
    assert not result.missing_keys
    return model.eval()


def log_probabilities(model, sequence):
    tokens = ALPHABET.get_batch_converter()([("", sequence)])[2].to(model.embed_tokens.weight.device)
    with torch.no_grad():
        return model(tokens)["logits"][0, 1:-1].log_softmax(-1).cpu().numpy()


def window_starts(length):
    starts, left, right = [], 0, length
    while right - left > 1022:
        starts += [left, right - 1022]
        left, right = left + 511, right - 511
    if starts and starts[-2] + 1022 - starts[-1] < 511:
        starts.append((length - 1022) // 2)
    return sorted(starts) or [0]


def llr(model, protein):
    total, weights = np.zeros((len(protein), 20)), np.zeros((len(protein), 1))
    for start in window_starts(len(protein)):
        window = protein[start : start + 1022]
        for i, (residue, row) in enumerate(zip(window, log_probabilities(model, window), strict=True), 1):
            weight = 1.0
            if i < 256 and start > 0:
                weight = 1 / (1 + math.exp(-(i - 128) / 16))
            if i >= 766 and start + 1022 < len(protein):
                weight = 1 / (1 + math.exp((i - 894) / 16))
            if residue in AMINO_ACIDS:
                scores = [row[ALPHABET.get_idx(alt)] - row[ALPHABET.get_idx(residue)] for alt in AMINO_ACIDS]
                total[start + i - 1] += weight * np.array(scores)
            weights[start + i - 1] += weight
    return total / weights


def pll(model, sequence):
    rows = zip(sequence, log_probabilities(model, sequence), strict=True)
    return sum(float(row[ALPHABET.get_idx(residue)]) for residue, row in rows)


def pllr(model, wild_type, mutant):
    change = 0
    while change < min(len(wild_type), len(mutant)) and wild_type[change] == mutant[change]:
        change += 1
    left = max(0, change - 511)
    while max(len(wild_type), len(mutant)) - left > 1022:
        wild_type, mutant = wild_type[:-1], mutant[:-1]
    while left > 0 and max(len(wild_type), len(mutant)) - left < 1022:
        left -= 1
    return pll(model, mutant[left:]) - pll(model, wild_type[left:])
