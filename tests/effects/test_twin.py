"""The fast code against a slow twin that edits the chromosome, splices and translates."""

import random
import re

import pytest
from builders import World, drawn
from random_genes import random_world

from benchmarks.inferred_by_hand import translated
from vcf_esm.effects.codons import THREE_LETTERS

ONE_LETTER = {name: letter for letter, name in THREE_LETTERS.items()}


def random_edit(rng, world):
    model = world.models[0]
    edges = [edge for span in [*model.exons, model.cds] for edge in span]
    start = (
        rng.choice(model.coding_positions()) if rng.random() < 0.6 else rng.choice(edges) + rng.randint(-6, 4)
    )
    length, added = rng.choice(
        [
            (1, 1),
            (1, 1),
            (2, 2),
            (5, 5),
            (1, 0),
            (2, 0),
            (3, 0),
            (6, 0),
            (0, 1),
            (0, 3),
            (0, 6),
            (4, 1),
            (2, 8),
            (3, 2),
        ]
    )
    duplicate = world.sequence[start : start + added]
    bases = duplicate if not length and rng.random() < 0.5 else "".join(rng.choices("ACGT", k=added))
    return start, length, bases


def spellings(sequence, start, length, bases):
    """Every placement that gives the same chromosome, found by trying them all."""
    mutant = sequence[:start] + bases + sequence[start + length :]
    if length and bases:
        return [(start, length, bases)]
    candidates = [(at, length, mutant[at : at + len(bases)]) for at in range(5, len(sequence) - 12)]
    return [(at, n, new) for at, n, new in candidates if sequence[:at] + new + sequence[at + n :] == mutant]


def slow_twin(world, start, length, bases):
    """For an edit within an exon, between the start and stop codons: both proteins, and the NMD distance."""
    model, growth = world.models[0], len(bases) - length
    mutant = world.sequence[:start] + bases + world.sequence[start + length :]
    moved = [
        (low + growth * (low > start), high + growth * (high >= start + length)) for low, high in model.exons
    ]

    def from_start_codon(sequence, exons):
        return [sequence[max(low, model.cds[0]) : high] for low, high in exons if high > model.cds[0]]

    pieces = from_start_codon(mutant, moved)
    protein = translated("".join(pieces))
    coding_exons = sum(high > model.cds[0] and low < model.cds[1] for low, high in model.exons)
    distance = len("".join(pieces[: coding_exons - 1])) - 3 * len(protein) if coding_exons > 1 else ""
    return translated("".join(from_start_codon(world.sequence, model.exons))), protein, str(distance)


def apply_hgvs(protein, description):
    """The mutant that a `p.` description stands for; of a frameshift, its start and its length."""
    text = re.sub("[A-Z][a-z]{2}", lambda found: ONE_LETTER[found[0]], description)
    first_name, first, last_name, last, rest = re.fullmatch(r"p\.(\D)(\d+)(?:_(\D)(\d+))?(.*)", text).groups()
    start, end = int(first) - 1, int(last or first)
    assert (protein[start], protein[end - 1]) == (first_name, last_name or first_name)
    if shifted := re.fullmatch(r"(.?)fs(?:\*(.*))?", rest):
        return protein[:start] + shifted[1], start + int(shifted[2]) if (shifted[2] or "").isdigit() else None
    if rest.startswith("ins"):
        start, end = start + 1, start + 1
    new = {"%3D": protein[start:end], "dup": protein[start:end] * 2}.get(rest, re.sub("del|ins", "", rest))
    mutant = protein[:start] + new + protein[end:]
    return mutant[: mutant.index("*") + 1], mutant.index("*") + 1


@pytest.mark.parametrize("seed", range(25))
def test_random_variants_in_every_spelling(tmp_path, strand, seed):
    rng = random.Random(seed)
    world = random_world(rng, tmp_path, strand)
    model, sequence = world.models[0], world.sequence
    edits = [
        edit
        for edit in (random_edit(rng, world) for _ in range(150))
        if sequence[edit[0] : edit[0] + edit[1]] != edit[2]
    ]
    placements = [spellings(sequence, *edit) for edit in edits]
    written = [
        [
            world.edit(at - pad, n + 2 * pad, sequence[at - pad : at] + new + sequence[at + n : at + n + pad])
            for at, n, new in each
            for pad in (0, 2)
        ]
        for each in placements
    ]
    records = iter(world.annotate([variant for each in written for variant in each]))
    inner = set(model.coding_positions()[3:-3])
    compared = 0
    for edit, each, variants in zip(edits, placements, written, strict=True):
        answers = [[entry | {"Allele": ""} for entry in next(records).get("ESM", [])] for _ in variants]
        assert all(answer == answers[0] for answer in answers), edit
        if all(inner.issuperset(range(at - 1, at + n + 1)) for at, n, _ in each) and not answers[0][0][
            "Flags"
        ].count("ambiguous"):
            compared += 1
            check(answers[0][0], len(edit[2]) - edit[1], *slow_twin(world, *edit))
    assert compared > 40


@pytest.mark.parametrize("unit", ["AG", "CAG", "TCAG"])
@pytest.mark.parametrize("is_broken", [False, True])
def test_an_indel_far_into_an_intron_counts_if_it_can_slide_to_the_exon(tmp_path, strand, unit, is_broken):
    repeat = (unit * 30).lower()
    far = f"gtaagtcacc{repeat}{'c' * is_broken}{unit.lower() * 2}"
    sequence, model = drawn(f"gcc ATG GCT AAA [{far}] {unit * 3} GGC TAA cc")
    world = World(tmp_path, strand, sequence, [model])
    in_exon, in_intron = (model.exons[1][0], model.exons[0][1] + 10)
    for length, bases in ((len(unit), ""), (0, unit)):
        near, distant = (world.one(world.edit(at, length, bases)).get("ESM") for at in (in_exon, in_intron))
        assert near
        assert (distant is None) if is_broken else (distant[0]["c"] == near[0]["c"])


def check(entry, growth, wild_type, mutant, distance):
    terms = set(entry["Consequence"].split("&")) - {"splice_region_variant"}
    is_truncated = len(mutant) < len(wild_type) + growth // 3 and not mutant.startswith(wild_type[:-1])
    if growth % 3:
        assert "frameshift_variant" in terms
    elif mutant == wild_type:
        assert entry["Status"] == "synonymous"
    elif is_truncated:
        assert terms == {"stop_gained"}
    else:
        assert terms <= (
            {"inframe_insertion", "inframe_deletion", "protein_altering_variant"}
            if growth
            else {"missense_variant"}
        )
    if "stop_lost" in terms:
        assert mutant.startswith(wild_type[:-1]) and mutant != wild_type
        return
    start, length = apply_hgvs(wild_type, entry["p"])
    assert mutant.startswith(start)
    assert length == (len(mutant) if mutant.endswith("*") else None)
    has_new_stop = (growth % 3 or is_truncated) and mutant.endswith("*") and mutant != wild_type
    assert entry["NMD_distance"] == (distance if has_new_stop else "")
    assert entry["NMD"] == (("trigger" if int(distance or 0) > 50 else "escape") if has_new_stop else "")
