"""Random genes that are rich in repeats, for the tests against slow twins."""

import re

from builders import FLANK, Model, World

from benchmarks.inferred_by_hand import CODE


def repetitive(rng, length):
    bases = ""
    while len(bases) < length:
        bases += "".join(rng.choices("ACGT", k=rng.randint(1, 4))) * rng.choice([1, 1, 1, 2, 4])
    return bases[:length]


def random_world(rng, folder, strand, fewest_introns=0):
    body = re.findall("...", repetitive(rng, 3 * rng.randint(20, 90)))
    cds = "ATG" + "".join(codon for codon in body if CODE[codon] != "*") + rng.choice(["TAA", "TAG", "TGA"])
    before = repetitive(rng, rng.randint(3, 20))
    mrna = before + cds + repetitive(rng, rng.randint(3, 120))
    cuts = sorted(rng.sample(range(2, len(mrna) - 2, 2), rng.randint(fewest_introns, 5)))
    sequence, exons = FLANK, []
    for start, end in zip([0, *cuts], [*cuts, len(mrna)], strict=True):
        if exons:
            sequence += "GT" + repetitive(rng, rng.randint(20, 40)) + "AG"
        exons.append((len(sequence), len(sequence) + end - start))
        sequence += mrna[start:end]
    positions = [position for start, end in exons for position in range(start, end)]
    coding = positions[len(before)], positions[len(before) + len(cds) - 1] + 1
    return World(folder, strand, sequence + FLANK, [Model(exons, coding)])
