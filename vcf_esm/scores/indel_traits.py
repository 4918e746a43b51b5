"""What the indel head's last step sees of an indel, from its matrices for wild type and mutant."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vcf_esm.scores.indel import IndelPair, difference
from vcf_esm.scores.matrix import SCALE, Matrix

# A matrix's columns: the residue's own log-probability, then log-odds of harm from changing it.
OWN, SUBSTITUTED, DELETED, INSERTED_AFTER = range(4)


def describe_indel(pair: IndelPair, wild_type: Matrix, mutant: Matrix) -> list[float]:
    index, removed, added = difference(*pair)
    site = wild_type[max(0, index - (not removed)) : index + max(1, len(removed))] / SCALE
    pllr = (int(mutant[:, OWN].sum()) - int(wild_type[:, OWN].sum())) / SCALE
    return [float(np.log1p(abs(pllr))), *site.mean(0), float(np.log1p(len(removed) + len(added)))]


def log_odds(traits: Sequence[float], settings: Mapping[str, Any]) -> float:
    return float(np.dot(traits, settings["coefficients"]) + settings["intercept"])
