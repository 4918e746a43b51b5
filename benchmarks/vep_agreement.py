"""Compare consequences and HGVS with those that Ensembl VEP wrote into the CSQ field of a VCF.

python benchmarks/vep_agreement.py VEP.vcf.gz GTF FASTA [--show N]
"""

import argparse
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from vcf_esm import Reference, Scorer, annotate
from vcf_esm.effects.transcript import Transcript
from vcf_esm.vcf.reader import open_vcf
from vcf_esm.vcf.record import Record

# An entry's class is the first of these that its terms name.
CLASSES = {
    "splice": {"splice_acceptor_variant", "splice_donor_variant", "transcript_ablation"},
    "start lost": {"start_lost"},
    "frameshift": {"frameshift_variant"},
    "stop gained": {"stop_gained"},
    "stop lost": {"stop_lost"},
    "in-frame": {"inframe_insertion", "inframe_deletion", "protein_altering_variant"},
    "missense": {"missense_variant"},
    "unchanged": {"synonymous_variant", "stop_retained_variant", "start_retained_variant"},
    "unknown": {"coding_sequence_variant", "incomplete_terminal_codon_variant"},
}
MEASURES = ("class", "HGVSc", "HGVSp")


class Pair(NamedTuple):
    variant: str
    ours: dict[str, str]
    vep: dict[str, str]


def value(entry: dict[str, str], measure: str) -> str:
    if measure != "class":
        return entry.get(measure, "").partition(":")[2].replace("%3D", "=")
    terms = set(entry.get("Consequence", "").split("&"))
    return next((name for name, members in CLASSES.items() if terms & members), "not coding")


def pairs(annotated: Path, coding: Container[str]) -> Iterator[Pair]:
    """Each allele and transcript for which we write an entry, or VEP finds a coding base or a splice site."""
    with open_vcf(annotated) as reader:
        formats = {key: reader.header.subfields(key) or [] for key in ("ESM", "CSQ")}
        for block in reader.blocks():
            for record in map(Record, map(block.line, range(len(block)))):
                found: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
                for key, names in formats.items():
                    for text in filter(None, (record.value(key) or "").split(",")):
                        entry = dict(zip(names, text.split("|"), strict=True))
                        found[entry["Feature"].partition(".")[0]][key] = entry
                for name, both in found.items():
                    vep = both.get("CSQ", {})
                    in_cds = vep.get("CDS_position") or "coding_sequence" in vep.get("Consequence", "")
                    if "ESM" in both or in_cds or (name in coding and value(vep, "class") != "not coding"):
                        variant = f"{record.contig}:{record.position}:{record.ref}>{record.alts[0]}"
                        yield Pair(variant, both.get("ESM", {}), vep)


def deliberate_difference(pair: Pair, measure: str, transcript: Transcript | None) -> str | None:
    """The reason, if this is one of the differences that docs/method.md lists."""
    ours, theirs = value(pair.ours, "class"), value(pair.vep, "class")
    flags = pair.ours.get("Flags", "").split("&")
    new_stop = re.fullmatch(r"p\.\D+(\d+)\D+(?:fs|ext)Ter(\d+|\?)", value(pair.ours, "HGVSp"))
    if "ambiguous_placement" in flags:
        return "an indel in a repeat over the edge of an exon or of the CDS"
    if theirs == "splice" and not pair.ours and len(set(map(len, pair.variant.split(":")[2].split(">")))) > 1:
        return "an indel in a repeat that leaves the splice site whole"
    if theirs == "start lost" and "cds_start_NF" in flags:
        return "the first codon of a fragment is no start codon"
    if pair.ours.get("Status") == "unknown_codon":
        return "the incomplete codon at a fragment's end"
    if ours == "stop gained" and re.search("del|ins|dup", value(pair.ours, "HGVSc")):
        return "an in-frame indel that makes a stop"
    if (
        theirs == "splice"
        and "delins" in value(pair.vep, "HGVSc")
        and not re.search("[+-]", value(pair.vep, "HGVSc"))
    ):
        return "a delins that ends with its exon"
    if measure == "HGVSp" and new_stop and transcript and transcript.mitochondrial:
        return "a mitochondrial frameshift"
    on_minus_strand = transcript is not None and not transcript.forward
    if (
        measure == "HGVSp"
        and new_stop
        and on_minus_strand
        and (new_stop[2] == "?" or int(new_stop[1]) + int(new_stop[2]) > len(transcript.protein))
    ):
        return "a new stop in the 3' UTR on the minus strand"
    return None


def compare(vcf: Path, gtf: Path, fasta: Path) -> tuple[int, dict[tuple[str, str | None], list[Pair]]]:
    """The number of coding entries, and those that differ, by measure and by deliberate class."""
    differing = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        annotated = Path(folder, "annotated.vcf")
        scorer = Scorer("esm2-8m", folder, cached_only=True)
        annotate(vcf, annotated, Reference(gtf, fasta), scorer)
        transcripts = {t.id: t for gene in Reference().open(scorer.folders).genes() for t in gene.transcripts}
        entries = list(pairs(annotated, {name.partition(".")[0] for name in transcripts}))
    for pair in entries:
        for measure in MEASURES:
            if value(pair.ours, measure) != value(pair.vep, measure):
                reason = deliberate_difference(pair, measure, transcripts.get(pair.ours.get("Feature", "")))
                differing[measure, reason].append(pair)
    return len(entries), differing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("vcf", "gtf", "fasta"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--show", type=int, default=0, help="examples of each kind of difference")
    arguments = parser.parse_args()
    total, differing = compare(arguments.vcf, arguments.gtf, arguments.fasta)
    print(f"{total:,} coding entries")
    for measure in MEASURES:
        counts = Counter({reason: len(found) for (own, reason), found in differing.items() if own == measure})
        others = counts[None]
        compared = total - counts.total() + others
        print(f"{measure}: {1 - counts.total() / total:.2%} agree; {1 - others / compared:.3%} apart from")
        for reason, count in counts.most_common():
            print(f"  {count:6,}  {reason or '(unexplained, not set aside)'}")
            for pair in list({pair.variant: pair for pair in differing[measure, reason]}.values())[
                : arguments.show
            ]:
                print(f"          {pair.variant[:50]} {pair.vep.get('Feature')} {pair.ours.get('Flags')}")
                for entry in (pair.ours, pair.vep):
                    print(
                        "            ",
                        entry.get("Consequence"),
                        value(entry, "HGVSc")[:50],
                        value(entry, "HGVSp")[:70],
                    )


if __name__ == "__main__":
    main()
