"""Check inferred products on real transcripts against leaving exons out and translating by hand.

python benchmarks/inferred_by_hand.py GTF FASTA [--transcripts N]
"""

import argparse
import gzip
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product, takewhile
from pathlib import Path
from typing import NamedTuple

import pysam

from vcf_esm import Reference, Rules, Scorer, annotations

CODE = dict(
    zip(
        map("".join, product("ACGT", repeat=3)),
        "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF",
        strict=True,
    )
)
COMPLEMENT = str.maketrans("ACGT", "TGCA")


class Product(NamedTuple):
    lost: float
    nmd: str = ""
    distance: int | None = None
    """To the transcript's last junction."""


def translated(mrna: str) -> str:
    residues = "".join(CODE.get(codon, "X") for codon in re.findall("...", mrna))
    return residues[: residues.find("*") + 1] if "*" in residues else residues


def shared(first: str, second: str) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, first, second)))


def by_hand(bases: dict[int, str] | str, exons: list[range], coding: list[int]) -> Product:
    """The product of these exons. `coding` lists the wild type's coding positions, with its stop codon."""
    positions = [position for exon in exons for position in exon]
    mrna = "".join(bases[position] for position in positions)
    wild_type = "M" + translated("".join(bases[position] for position in coding[3:]))[:-1]
    starts = (
        at for at, position in enumerate(positions) if position == coding[0] and mrna[at : at + 3] == "ATG"
    )
    if (start := next(starts, None)) is None:
        later = (
            n for n, residue in enumerate(wild_type) if n and residue == "M" and coding[3 * n] in positions
        )
        return Product(next(later, len(wild_type)) / len(wild_type))
    mutant = translated(mrna[start:])
    same, stop_end = shared(wild_type, mutant), start + 3 * len(mutant)
    if mutant.endswith("*") and (positions[stop_end - 1] == coding[-1] or mutant[:-1] == wild_type):
        same_end = shared(wild_type[same:][::-1], mutant[same:-1][::-1])
        return Product((len(wild_type) - same - same_end) / len(wild_type))
    lost = 1 - same / len(wild_type)
    if not mutant.endswith("*"):
        return Product(lost, "" if lost and set(coding[-3:]) <= set(positions) else "trigger")
    distance = len(mrna) - len(exons[-1]) - stop_end
    return Product(lost, "trigger" if distance > 50 else "escape", distance)


def without_acceptor(bases: dict[int, str] | str, exons: list[range], number: int) -> list[range]:
    """The exons that are spliced once one loses its acceptor: it is skipped, unless it opens with another."""
    exon = exons[number]
    opening = "".join(bases[position] for position in exon[:3])
    rest = [exon[3:]] if len(exon) > 3 and opening in ("AAG", "CAG", "TAG") else []
    return [*exons[:number], *rest, *exons[number + 1 :]]


def complete_transcripts(gtf: Path) -> dict[str, dict[str, list[list[str]]]]:
    rows: dict[str, dict[str, list[list[str]]]] = defaultdict(lambda: defaultdict(list))
    with gzip.open(gtf, "rt") as lines:
        for line in lines:
            if name := re.search('transcript_id "(.*?)"', line):
                cells = line.split("\t")
                rows[name[1]][cells[2]].append(cells)
    return {name: own for name, own in rows.items() if own["start_codon"] and own["stop_codon"]}


def cases(rows: dict[str, list[list[str]]], genome: pysam.FastaFile) -> Iterator[tuple[str, str, Product]]:
    """The kind, the record and the product of each splice-site SNV, exon deletion and lost start."""
    contig, strand = rows["exon"][0][0], rows["exon"][0][6]
    step = 1 if strand == "+" else -1

    def spans(*features: str) -> list[range]:
        bounds = sorted((int(row[3]), int(row[4]) + 1) for feature in features for row in rows[feature])
        return [range(*each)[::step] for each in bounds[::step]]

    def record(position: int, alt: str = "", info: str = ".") -> str:
        ref = genome.fetch(contig, position - 1, position).upper()
        alt = "" if alt == ref else alt
        return f"{contig}\t{position}\t.\t{ref}\t{alt or ('A' if ref != 'A' else 'C')}\t.\t.\t{info}\n"

    exons, coding, bases = spans("exon"), [p for span in spans("CDS", "stop_codon") for p in span], {}
    for exon in exons:
        letters = genome.fetch(contig, min(exon) - 1, max(exon)).upper()
        bases |= dict(zip(sorted(exon), letters if step > 0 else letters.translate(COMPLEMENT), strict=True))
    spelt = "".join(bases[position] for position in coding)
    if not spelt.startswith("ATG") or len(translated(spelt)) * 3 != len(spelt):
        return
    yield "lost start", record(coding[1]), by_hand(bases | {coding[1]: "C"}, exons, coding)
    for number, exon in enumerate(exons[1:-1], 1):
        skipped = by_hand(bases, exons[:number] + exons[number + 1 :], coding)
        shortened = by_hand(bases, without_acceptor(bases, exons, number), coding)
        yield "splice site", record(exon[0] - step), shortened
        yield "splice site", record(exon[-1] + 2 * step, "G" if step > 0 else "C"), skipped
        second = exon[-1] + 2 * step
        site = "".join(genome.fetch(contig, at - 1, at) for at in (second - step, second)).upper()
        if site == ("GC" if step > 0 else "CG"):
            yield "GC to GT", record(second, "T" if step > 0 else "A"), Product(0)
        last = min(number + number % 3, len(exons) - 2)
        ends = exon[0], exons[last][-1]
        deleted = by_hand(bases, exons[:number] + exons[last + 1 :], coding)
        yield "deletion", record(min(ends) - 6, "<DEL>", f"END={max(ends) + 5}"), deleted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gtf", type=Path)
    parser.add_argument("fasta", type=Path)
    parser.add_argument("--transcripts", type=int, default=300, help="how many to draw")
    arguments = parser.parse_args()
    transcripts, genome = complete_transcripts(arguments.gtf), pysam.FastaFile(str(arguments.fasta))
    names = random.Random(0).sample(sorted(transcripts), min(arguments.transcripts, len(transcripts)))
    expected = [(name, *case) for name in names for case in cases(transcripts[name], genome)]
    with tempfile.TemporaryDirectory() as folder:
        vcf = Path(folder, "variants.vcf")
        header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
        vcf.write_text(header + "".join(line for _, _, line, _ in expected))
        reference, scorer = (
            Reference(arguments.gtf, arguments.fasta),
            Scorer("esm2-8m", folder, cached_only=True),
        )
        found = defaultdict(list)
        for allele in annotations(vcf, reference, scorer, rules=Rules("transcript")):
            for each in allele.isoforms:
                if each.lost is not None:
                    key = each.transcript, str(allele.position), allele.alt
                    found[key].append(Product(each.lost, each.nmd, each.nmd_distance))
    total, agreeing = Counter[str](), Counter[str]()
    for name, kind, line, product_ in expected:
        ours = found[name, *line.split("\t")[1:5:3]]
        agrees = any(abs(each.lost - product_.lost) < 0.001 and each[1:] == product_[1:] for each in ours)
        total[kind] += 1
        agreeing[kind] += agrees
        if not agrees:
            print("differs:", name, *line.split(), product_, ours)
    for kind, count in total.items():
        print(f"{kind}: {agreeing[kind]:,} of {count:,} ({agreeing[kind] / count:.2%})")


if __name__ == "__main__":
    main()
