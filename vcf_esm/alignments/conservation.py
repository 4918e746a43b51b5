"""What an alignment to mammals says of each substitution, as the inputs of a small network."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vcf_esm.alignments.mammals import CLADES, GROUPS, ROW, SPECIES, Tree
from vcf_esm.method.matrix import AMINO_ACIDS, MAX_PROTEIN_LENGTH

Codes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Sets = NDArray[np.uint32]

GAP = len(AMINO_ACIDS)
# For `bytes.translate`: a gap, a stop and an unknown residue are all missing data.
CODES = bytes(AMINO_ACIDS.index(chr(byte)) if chr(byte) in AMINO_ACIDS else GAP for byte in range(256))
FEWEST_SPECIES = 3

# A bit for each amino acid. Missing data may be any.
_SETS = np.array([1 << code for code in range(GAP)] + [2**GAP - 1], np.uint32)
_ROOTED_AT_US: Tree = reduce(lambda farther, clade: (clade, farther), CLADES[::-1])
_SIZES = np.array([[group.stop - group.start] for group in GROUPS], np.float32)
_ONE_HOT = np.eye(GAP + 1, GAP, dtype=np.float32)
_RADII = (2, 7, 25)
_NEIGHBOURS = (-4, -3, -2, -1, 1, 2, 3, 4)

# In the order of AMINO_ACIDS: hydropathy (Kyte and Doolittle 1982), volume (Zamyatnin 1972) and
# the cost of being in a helix (Pace and Scholtz 1998).
_SCALES = """
1.8 2.5 -3.5 -3.5 2.8 -.4 -3.2 4.5 -3.9 3.8 1.9 -3.5 -1.6 -3.5 -4.5 -.8 -.7 4.2 -.9 -1.3
89 109 111 138 190 60 153 167 169 167 163 114 113 144 173 89 116 140 228 194
0 .68 .69 .4 .54 1 .61 .41 .26 .21 .24 .65 3.16 .39 .21 .5 .66 .61 .49 .53
"""
_MEASURED = np.array(
    [
        *np.array(_SCALES.split(), float).reshape(-1, GAP),
        [(residue in "KR") - (residue in "DE") for residue in AMINO_ACIDS],
        *([residue in kind for residue in AMINO_ACIDS] for kind in ("DEKR", "FWYH", "ITV", "G", "C")),
    ]
)
_PROPERTIES = ((_MEASURED.T - _MEASURED.mean(1)) / _MEASURED.std(1)).astype(np.float32)
_IMPORTANCE = np.array([1, 1.2, 0.5, 0.6, 0.4, 0.4, 0.3, 0.3, 0.3], np.float32)
_DISTANCE = np.linalg.norm((_PROPERTIES[:, None] - _PROPERTIES) * _IMPORTANCE, axis=2) / 3
_RANGED = _PROPERTIES[:, [0, 1, 3]].T
_KINSHIP = np.linspace(1, 0.4, len(GROUPS), dtype=np.float32)


class Alignment(NamedTuple):
    protein: str
    residues: Codes
    """A row for each of SPECIES, and a column for each residue of the human protein."""

    @property
    def covered(self) -> NDArray[np.bool_]:
        species = (self.residues != GAP).sum(0, dtype=np.uint8)
        covered: NDArray[np.bool_] = (species >= FEWEST_SPECIES) & (encode(self.protein) != GAP)
        return covered


class Inputs(NamedTuple):
    sites: Floats
    """By site and input."""
    changes: Floats
    """By input, site and new residue."""


def encode(protein: str) -> Codes:
    return np.frombuffer(protein.encode().translate(CODES), np.uint8)


def describe(alignments: list[Alignment], chosen: NDArray[np.intp] | slice = slice(None)) -> Inputs:
    """The inputs at the chosen sites of the proteins, laid end to end."""
    human = encode("".join(alignment.protein for alignment in alignments))
    residues = np.hstack([alignment.residues for alignment in alignments])
    lengths = np.array([len(alignment.protein) for alignment in alignments])
    gains = _gains(human, residues)
    aligned = _by_group(residues != GAP)
    differing = _by_group(residues != human) - (_SIZES - aligned)
    depth, changes = aligned.sum(0) / len(SPECIES), gains.sum(1)
    # Summed over a stretch and divided by the depth there, each gives a rate.
    tracks = np.stack([depth, changes / 4, depth * (changes == 0), differing[:3].sum(0) / 2])
    around = _surroundings(tracks, human, lengths, chosen)

    human, residues, gains = human[chosen], residues[:, chosen], gains[chosen]
    aligned, differing, depth, changes = (part[..., chosen] for part in (aligned, differing, depth, changes))
    wild_type = _ONE_HOT[human]
    counts = [_counts(residues[group]) for group in GROUPS]
    total = sum(counts, wild_type)
    shares = total / np.maximum(total.sum(1, keepdims=True), 1)
    seen = np.minimum(total, 1)
    nearest = np.max([np.minimum(count, 1) * near for count, near in zip(counts, _KINSHIP, strict=True)], 0)
    support = np.sqrt(gains + wild_type * 2)
    support /= np.maximum(support.sum(1, keepdims=True), 1)
    from_wild_type = wild_type @ _DISTANCE
    highest, lowest = (
        np.stack([sign * (seen * (sign * scale + 9)).max(1) - sign * 9 for scale in _RANGED])
        for sign in (1, -1)
    )

    sites = [
        [depth, np.log1p(changes / (depth + 0.05)), changes == 0, np.log1p(seen.sum(1))],
        [(shares * wild_type).sum(1), (seen * from_wild_type).max(1), (support * from_wild_type).sum(1)],
        [(nearest * (1 - wild_type)).max(1), np.log1p((np.minimum(total - 1, 1) * seen).sum(1))],
        aligned / _SIZES,
        np.sqrt(differing / np.maximum(aligned, 1)),
        highest - lowest,
        around,
        wild_type.T,
        (wild_type @ _PROPERTIES).T,
        (support @ _PROPERTIES).T,
    ]
    by_change = [
        np.float32(1),
        *_PROPERTIES.T,
        seen,
        nearest,
        np.sqrt(shares),
        np.log1p(gains),
        np.minimum(total, 3) / 3,
        from_wild_type,
        support @ _DISTANCE,
        np.log(seen @ np.exp(-4 * _DISTANCE) + 1e-3) / 4,
        np.sqrt(gains @ np.exp(-3 * _DISTANCE)),
        *(np.maximum(scale - high[:, None], 0) for scale, high in zip(_RANGED, highest, strict=True)),
        *(np.maximum(low[:, None] - scale, 0) for scale, low in zip(_RANGED, lowest, strict=True)),
    ]
    return Inputs(
        np.vstack(sites, dtype=np.float32).T, np.stack(np.broadcast_arrays(*by_change), dtype=np.float32)
    )


def _by_group(marks: NDArray[np.bool_]) -> Floats:
    return np.array([marks[group].sum(0, dtype=np.uint8) for group in GROUPS], np.float32)


def _counts(residues: Codes) -> Floats:
    """By site and amino acid."""
    sites = residues.shape[1]
    cells = residues + np.arange(sites) * (GAP + 1)
    return (
        np.bincount(cells.ravel(), minlength=sites * (GAP + 1)).reshape(sites, -1)[:, :GAP].astype(np.float32)
    )


def _gains(human: Codes, residues: Codes) -> Floats:
    """By site and amino acid, how often the site changed to it on the way from us: Fitch's parsimony."""
    gains = np.zeros((len(human), GAP), np.float32)
    waiting = [(_options(_ROOTED_AT_US, _SETS[residues]), _SETS[human])]
    while waiting:
        (options, branches), state = waiting.pop()
        if len(changed := np.flatnonzero(options & state == 0)):
            state, choices = state.copy(), options[changed]
            state[changed] = choices & -choices
            gains[changed, np.bitwise_count(state[changed] - 1)] += 1
        waiting += ((branch, state) for branch in branches)
    return gains


class _Node(NamedTuple):
    options: Sets
    """For each site, the residues that need the fewest changes below."""
    branches: tuple["_Node", ...] = ()


def _options(tree: Tree, leaves: Sets) -> _Node:
    if isinstance(tree, str):
        return _Node(leaves[ROW[tree]])
    left, right = (_options(branch, leaves) for branch in tree)
    both = left.options & right.options
    return _Node(both | (left.options | right.options) * (both == 0), (left, right))


def _surroundings(
    tracks: Floats, human: Codes, lengths: NDArray[np.int_], chosen: NDArray[np.intp] | slice
) -> Floats:
    """The rates and the sequence around each site and over its protein, never reaching into the next."""
    places = np.arange(len(human))[chosen]
    ends = np.repeat(lengths.cumsum(), lengths)[chosen]
    starts = ends - np.repeat(lengths, lengths)[chosen]
    makeup = (_ONE_HOT @ _PROPERTIES[:, [0, 1, 2, 4, 7, 8]])[human].T
    running = np.pad(np.vstack([tracks, makeup]).cumsum(1, dtype=float), ((0, 0), (1, 0)))
    found = []
    for radius in (*_RADII, MAX_PROTEIN_LENGTH):
        low, high = np.maximum(places - radius, starts), np.minimum(places + radius + 1, ends)
        sums = running[:, high] - running[:, low]
        depth, rates = sums[0], sums[1 : len(tracks)]
        found += [depth / (high - low), *np.sqrt(np.abs(rates) / (depth + 0.1))]
        if radius in _RADII[1:]:
            found += list(sums[len(tracks) :] / (high - low))
    rate = np.log1p(4 * tracks[1] / (tracks[0] + 0.05))
    beside = {step: rate[np.clip(places + step, starts, ends - 1)] for step in _NEIGHBOURS}
    found += [beside[step] + beside[-step] for step in _NEIGHBOURS if step > 0]
    return np.array(found, np.float32)
