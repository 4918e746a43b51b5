"""Time `score` on 10,000 cached names, as a lab writes them.

python benchmarks/name_tables.py WORK_FOLDER [--knowledge CACHE]

The folder is one that cached_annotation.py has prepared, with chromosome 18 and 40 copies of it.
knowledge_stores.py makes a cache with frequencies and ClinVar.
"""

import argparse
import random
from pathlib import Path

from cached_annotation import PROGRAM, measure

from vcf_esm.effects.codons import THREE_LETTERS
from vcf_esm.effects.transcript import Transcript
from vcf_esm.reference.index import TranscriptIndex

ROWS = 10_000


def random_name(transcript: Transcript, chance: random.Random) -> tuple[str, str]:
    """Choose an SNV of the coding sequence, and give its c. and p. names."""
    position = chance.randrange(3, 3 * len(transcript.protein))
    residue, place = divmod(position, 3)
    codon = transcript.mrna[transcript.cds_start + 3 * residue :][:3]
    alt = chance.choice([base for base in "ACGT" if base != codon[place]])
    mutant = transcript.code[codon[:place] + alt + codon[place + 1 :]]
    protein = f"p.({THREE_LETTERS[transcript.protein[residue]]}{residue + 1}{THREE_LETTERS[mutant]})"
    return f"c.{position + 1}{codon[place]}>{alt}", protein


def write_names(index: TranscriptIndex, genes: int, path: Path) -> None:
    """Write names on the reporting transcripts of this many genes, in no order."""
    chance = random.Random(0)
    numbers = chance.sample(range(len(index.names())), genes)
    reporting = [index.gene(number).transcripts[0] for number in numbers]
    usable = [transcript for transcript in reporting if transcript.is_counted and transcript.mappable]
    lines = ["ID,Transcript,cDNA,Protein"]
    for number, transcript in enumerate(chance.choices(usable, k=ROWS)):
        lines.append(",".join([f"V{number}", transcript.accession, *random_name(transcript, chance)]))
    path.write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "--knowledge", type=Path, help="a cache with frequencies and ClinVar of chromosome 18"
    )
    arguments = parser.parse_args()
    work = arguments.work
    one, copies = sorted((work / "cache/indexes").glob("*.sqlite"), key=lambda path: path.stat().st_size)
    print("| Job | Time | Memory |\n|---|--:|--:|")
    for index, genes, size in ((one, 250, "chromosome 18"), (copies, 3000, "its 40 copies")):
        write_names(TranscriptIndex(index), genes, work / "names.csv")
        options = ["--cache", work / "cache", "--index", index, "--cached-only"]
        if arguments.knowledge and index == one:
            options += ["--cache", arguments.knowledge]
        command = [*PROGRAM, "score", work / "names.csv", "-o", work / "names.tsv", *options]
        measure(f"{ROWS:,} names in {genes:,} genes of {size}", command)


if __name__ == "__main__":
    main()
