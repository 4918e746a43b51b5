"""The inputs that are drawn from an alignment, and the matching of proteins to alignments."""

import random

import numpy as np
import pytest
from exon_files import random_protein

from vcf_esm.alignments.conservation import Alignment, _gains, describe, encode
from vcf_esm.alignments.mammals import SPECIES
from vcf_esm.alignments.shared_stretches import locate, match, seeds
from vcf_esm.method.matrix import AMINO_ACIDS

GENE = random_protein(1, 300)


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({}, {}),
        ({"mm": "V", "rn": "V"}, {"V": 1}),
        ({"mm": "V", "rn": "-", "jacJac": "-"}, {"V": 1}),
        ({"mm": "V", "bosTau": "V", "monDom": "T"}, {"V": 2, "T": 1}),
        (dict.fromkeys(SPECIES, "S"), {"S": 1}),
        (dict.fromkeys(SPECIES, "S") | {"panTro": "A", "felCat": "A"}, {"S": 1, "A": 1}),
        (dict.fromkeys(SPECIES, "-"), {}),
    ],
)
def test_changes_are_counted_on_the_tree(others, expected):
    column = encode("".join(others.get(species, "A") for species in SPECIES))[:, None]
    (gains,) = _gains(encode("A"), column)
    assert {residue: count for residue, count in zip(AMINO_ACIDS, gains, strict=True) if count} == expected


def test_a_protein_is_described_the_same_in_any_batch():
    chance = np.random.default_rng(0)
    first, second, third = (
        Alignment(
            random_protein(length, length), chance.integers(21, size=(len(SPECIES), length), dtype="u1")
        )
        for length in (40, 7, 60)
    )
    alone, among = describe([second]), describe([first, second, third], np.arange(40, 47))
    assert among.sites == pytest.approx(alone.sites, abs=1e-4)
    assert among.changes == pytest.approx(alone.changes, abs=1e-4)


def places(protein, *sources):
    def holders(wanted):
        return [number for seed in wanted for number, source in enumerate(sources) if seed in seeds(source)]

    stretches = match(protein, holders, sources.__getitem__)
    return [locate(stretches, index) for index in range(len(protein))]


def mutated(protein, indexes):
    return "".join(("W" if old != "W" else "A") if i in indexes else old for i, old in enumerate(protein))


def test_an_isoform_that_skips_an_exon_and_gains_another():
    found = places(GENE[:100] + GENE[150:220] + "WWHHWWHHWWHHWW" + GENE[220:], GENE)
    expected = [*range(100), *range(150, 220), *[None] * 14, *range(220, 300)]
    assert [place and place[1] for place in found] == expected


def test_only_the_residue_that_differs_between_assemblies_is_left_out():
    assert places(mutated(GENE, {80, 200}), GENE) == [None if i in (80, 200) else (0, i) for i in range(300)]


def test_a_paralogue_or_a_shared_domain_lends_nothing():
    paralogue = mutated(GENE, random.Random(0).sample(range(300), 15))
    assert not any(places(GENE, paralogue))
    assert not any(places(GENE, random_protein(2, 130) + GENE[100:140] + random_protein(3, 130)))
    assert {source for source, _ in places(GENE[50:], paralogue, mutated(GENE, {170}), GENE)} == {2}


def test_two_isoforms_together_cover_a_third():
    found = places(GENE, GENE[:200], GENE[:50] + GENE[180:])
    assert (found[100], found[250]) == ((0, 100), (1, 120))


def test_each_copy_of_a_repeat_finds_its_own():
    protein = GENE[:60] + GENE[100:130] * 3 + GENE[200:]
    assert places(protein[20:], protein) == [(0, index) for index in range(20, len(protein))]
