"""The networks of the heads: from the model's view of one residue to a number for each change of it."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vcf_esm.errors import ModelError
from vcf_esm.method.matrix import AMINO_ACIDS
from vcf_esm.method.tiling import WINDOW
from vcf_esm.model.heads import DDG, INDEL_PATH, PATH, Head
from vcf_esm.model.network import RESIDUE_TOKENS, Pass, to_device

_RESIDUES = len(AMINO_ACIDS)
# How far to each side the model's certainty is averaged: from the residue alone to the whole window.
_REACHES = (0, 1, 4, 16, 64, WINDOW)
_PROFILE = 2 * _RESIDUES + 3 * len(_REACHES)
_TYPICAL_LLR = 5
# A thousand states beside a short profile would swamp it early in training.
_STATE_GAIN = 0.1


class Sites(NamedTuple):
    """What the heads see of each residue."""

    inputs: Tensor
    """The last layer's state, then a profile: log-probabilities, the residue, and certainty around it."""
    llr: Tensor
    wild_type: Tensor
    """One-hot; all zeros for an odd residue."""
    own: Tensor
    length: Tensor
    """Of the sequence that the model saw."""

    def take(self, rows: Tensor) -> "Sites":
        return Sites(*(part[rows] for part in self))


def describe(result: Pass) -> Sites:
    """One site for each token of a pass. No site depends on the other sequences of the batch."""
    device, count = result.tokens.device, len(result.tokens)
    bounds = np.stack([np.arange(count), np.arange(count) + 1])
    for rows in result.residues:
        bounds[:, rows] = [[rows.start], [rows.stop]]
    start, end = to_device(bounds, device)
    columns = to_device(RESIDUE_TOKENS, device)

    own = result.log_probabilities.gather(1, result.tokens[:, None])
    standard = result.log_probabilities[:, columns]
    wild_type = (result.tokens[:, None] == columns).float()
    entropy = -(standard.exp() * standard).sum(1, keepdim=True)
    certainty = torch.cat([own, entropy, standard.mean(1, keepdim=True)], 1)
    # A GPU sums in parallel only along the last dimension.
    totals = functional.pad(certainty.double().T.cumsum(1), (1, 0)).T
    place = torch.arange(count, device=device)
    around = []
    for reach in _REACHES:
        low, high = torch.maximum(place - reach, start), torch.minimum(place + reach + 1, end)
        around.append(((totals[high] - totals[low]) / (high - low)[:, None]).float())
    llr = result.llr()
    return Sites(
        torch.cat([result.hidden, standard, wild_type, *around], 1), llr, wild_type, own, end - start
    )


class Member(nn.Module):
    """One network of an ensemble. Its first 20 choices are the substitutions."""

    def __init__(self, inputs: int, choices: int, width: int) -> None:
        super().__init__()
        narrow = width // 2
        self.states = nn.Linear(inputs - _PROFILE, width, bias=False)
        self.profile = nn.Linear(_PROFILE, width)
        self.each_choice = nn.Linear(width, choices)
        self.site = nn.Linear(width, narrow)
        self.choice = nn.Parameter(torch.randn(choices, narrow) / 2)
        self.likelihood = nn.Linear(2, narrow + 1)
        self.output = nn.Linear(narrow, 1)
        self.exchange = nn.Parameter(torch.zeros(_RESIDUES, choices))
        nn.init.zeros_(self.each_choice.weight)

    def forward(self, sites: Sites) -> Tensor:
        """From sites with standardised inputs."""
        states, profile = sites.inputs[:, :-_PROFILE], sites.inputs[:, -_PROFILE:]
        site = functional.gelu(self.states(states) * _STATE_GAIN + self.profile(profile))
        site = functional.dropout(site, 0.2, self.training)
        likelihood = torch.stack([sites.llr / _TYPICAL_LLR, profile[:, :_RESIDUES]], -1)
        likelihood = self.likelihood(functional.pad(likelihood, (0, 0, 0, len(self.choice) - _RESIDUES)))
        change = functional.gelu(self.site(site)[:, None] + self.choice + likelihood[..., 1:])
        total: Tensor = self.each_choice(site) + self.output(change)[..., 0] + likelihood[..., 0]
        return total + sites.wild_type @ self.exchange


class HeadNetwork(nn.Module):
    """The mean of an ensemble, rescaled. As it stands, it gives PATH's log-odds."""

    centre: Tensor
    spread: Tensor
    scale: Tensor
    offset: Tensor

    def __init__(self, inputs: int, choices: int, width: int, members: int) -> None:
        super().__init__()
        self.arguments = {"inputs": inputs, "choices": choices, "width": width, "members": members}
        self.members = nn.ModuleList(Member(inputs, choices, width) for _ in range(members))
        self.register_buffer("centre", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("offset", torch.zeros(()))

    def standardised(self, sites: Sites) -> Sites:
        return sites._replace(inputs=(sites.inputs - self.centre) / self.spread)

    def ensemble(self, standardised: Sites) -> Tensor:
        return torch.stack([member(standardised) for member in self.members]).mean(0)

    def forward(self, sites: Sites) -> Tensor:
        """The rows of the matrix that the cache keeps."""
        return self.ensemble(self.standardised(sites)) * self.scale + self.offset


class IndelNetwork(HeadNetwork):
    """Its columns are those of `method.indel_traits`."""

    def forward(self, sites: Sites) -> Tensor:
        harm = super().forward(sites)
        return torch.cat([sites.own, harm[:, :_RESIDUES].mean(1, keepdim=True), harm[:, _RESIDUES:]], 1)


class StabilityNetwork(HeadNetwork):
    """Half the ensemble, half a ridge regression; beyond the training domains' size, partly the LLR.

    `scale` and `offset` turn an LLR into kcal/mol. Its share grows from nothing at `longest_domain`
    residues to `llr_share` at twice that.
    """

    llr_share: Tensor
    longest_domain: Tensor

    def __init__(self, inputs: int, choices: int, width: int, members: int) -> None:
        super().__init__(inputs, choices, width, members)
        self.ridge = nn.Linear(inputs, choices)
        self.register_buffer("llr_share", torch.zeros(()))
        self.register_buffer("longest_domain", torch.ones(()))

    def forward(self, sites: Sites) -> Tensor:
        standardised = self.standardised(sites)
        learned = (self.ensemble(standardised) + self.ridge(standardised.inputs)) / 2
        share = self.llr_share * (sites.length[:, None] / self.longest_domain - 1).clamp(0, 1)
        substitutions = learned[:, :_RESIDUES].lerp(sites.llr * self.scale + self.offset, share)
        return torch.cat([substitutions * (1 - sites.wild_type), learned[:, _RESIDUES:]], 1)


NETWORKS = {PATH: HeadNetwork, INDEL_PATH: IndelNetwork, DDG: StabilityNetwork}


def load_network(head: Head) -> HeadNetwork:
    try:
        network = NETWORKS[head.field](**head.network)
        network.load_state_dict({name: torch.from_numpy(array) for name, array in head.weights().items()})
    except (KeyError, TypeError, RuntimeError) as error:
        raise ModelError(f"the head {head.path} does not fit this vcf-esm ({error!r})") from error
    return network.eval().requires_grad_(False)
