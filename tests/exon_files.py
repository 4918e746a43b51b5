"""Made-up alignments, written as UCSC's mafGene writes them."""

import random

from vcf_esm.alignments.mammals import SPECIES
from vcf_esm.method.matrix import AMINO_ACIDS


def random_protein(seed, length=120):
    return "M" + "".join(random.Random(seed).choices(AMINO_ACIDS, k=length - 1))


def relatives(protein, free=(), version=4):
    """By assembly. At the `free` indexes every species has a residue of its own choosing."""
    chance = random.Random(0)
    return {
        f"{species}{version}": "".join(
            chance.choice(AMINO_ACIDS) if index in free else residue for index, residue in enumerate(protein)
        )
        for species in SPECIES
    }


def records(name, protein, others, cuts=(), human="hg38", contig="chr7", blanks=True):
    """`cuts` are the indexes at which exons start."""
    edges, text = [0, *cuts, len(protein) + 1], ""
    for number in range(1, len(edges)):
        for assembly, sequence in {human: protein, **others}.items():
            residues = (sequence + "Z")[edges[number - 1] : edges[number]]
            place = f"{contig}:{100 * number}-{100 * number + 50}+" if residues.strip("-") else ""
            if place or blanks:
                text += (
                    f">{name}_{assembly}_{number}_{len(edges) - 1} {len(residues)} 0 2 {place}\n{residues}\n"
                )
        text += "\n"
    return text + "\n"
