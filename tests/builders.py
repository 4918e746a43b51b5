"""Small genomes, annotations and VCFs from a few arguments, and a reader for what comes out."""

import re
import subprocess
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from vcf_esm import Reference, Scorer, annotate
from vcf_esm.method.matrix import COLUMN
from vcf_esm.model.keys import LLR
from vcf_esm.scoring.plan import Plan
from vcf_esm.scoring.store import Row

ROOT = Path(__file__).parent.parent
EXAMPLE_VCF = ROOT / "examples/example.vcf"
EXAMPLE_GTF = ROOT / "examples/reference/gencode.gtf.gz"
EXAMPLE_FASTA = ROOT / "examples/reference/genome.fa.gz"
SHIPPED_CACHE = ROOT / "annotations_cache"
FLANK = "CTCAGTCATCGTCTAGCATCTGACTCGATC"
INTRON = "gtaagtcactcactctctaacttctttcag"
CODON = dict(
    zip(
        "ACDEFGHIKLMNPQRSTVWY*",
        re.findall("...", "GCTTGCGATGAATTTGGCCATATCAAACTGATGAACCCGCAACGTTCTACCGTGTGGTACTAA"),
        strict=True,
    )
)


def reverse_complement(bases):
    return bases.translate(str.maketrans("ACGTacgt", "TGCAtgca"))[::-1]


def codons(residues):
    return "".join(CODON[residue] for residue in residues)


def plan_of(proteins, indels=()):
    plan = Plan.of_proteins(proteins)
    plan.add(indels)
    return plan


def run(*arguments, **options):
    """The program, as its own process."""
    command = [sys.executable, "-m", "vcf_esm", *map(str, arguments)]
    return subprocess.run(command, **{"capture_output": True, "timeout": 600} | options)


@dataclass
class Model:
    """A transcript, in the coordinates of the strand that it is read on."""

    exons: list
    cds: tuple
    id: str = "T1"
    gene: str = "GENE"
    tags: tuple = ()
    biotype: str = "protein_coding"
    phase: int = 0
    selenocysteines: tuple = ()

    def without_exon(self, number, **changes):
        return replace(self, exons=self.exons[:number] + self.exons[number + 1 :], **changes)

    def coding_positions(self):
        return [p for start, end in self.exons for p in range(start, end) if self.cds[0] <= p < self.cds[1]]


def drawn(drawing, **options):
    """`gcc ATG GCT | AAA [gtaa..ag] TAA cc`: capitals are coding, and `|` and brackets are introns."""
    sequence, exons, coding = FLANK, [], []
    for part in re.split(r"(\[.*?\])", drawing.replace(" ", "").replace("|", f"[{INTRON}]")):
        if not part.startswith("["):
            exons.append((len(sequence), len(sequence) + len(part)))
            coding += [len(sequence) + place for place, base in enumerate(part) if base.isupper()]
        sequence += part.strip("[]").upper()
    return sequence + FLANK, Model(exons, (coding[0], coding[-1] + 1), **options)


@dataclass
class World:
    """One chromosome with its transcripts, on either strand. Tests speak of the strand that is read."""

    folder: Path
    strand: str
    sequence: str
    models: list
    contigs: tuple = ("chr1",)
    reference: Reference = field(init=False)

    def __post_init__(self):
        self.folder.mkdir(exist_ok=True)
        self.chromosome = self.sequence if self.strand == "+" else reverse_complement(self.sequence)
        (self.folder / "genome.fa").write_text(
            "".join(f">{name}\n{self.chromosome}\n" for name in self.contigs)
        )
        rows = [row for name in self.contigs for model in self.models for row in self._rows(name, model)]
        (self.folder / "genes.gtf").write_text("".join(rows))
        self.reference = Reference(self.folder / "genes.gtf", self.folder / "genome.fa")
        self.cache = self.folder / "cache"
        self.options = [
            "--gtf",
            self.reference.gtf,
            "--fasta",
            self.reference.fasta,
            "--cache",
            self.cache,
            "--model",
            "esm2-8m",
        ]

    def _span(self, start, end):
        return (start, end) if self.strand == "+" else (len(self.sequence) - end, len(self.sequence) - start)

    def _rows(self, contig, model):
        attributes = (
            f'gene_id "ID_{model.gene}"; transcript_id "{model.id}"; gene_name "{model.gene}"; '
            f'transcript_biotype "{model.biotype}"; protein_id "P{model.id}";'
        ) + "".join(f' tag "{tag}";' for tag in model.tags)
        features = [("exon", start, end, ".") for start, end in model.exons]
        features += [("Selenocysteine", start, start + 3, ".") for start in model.selenocysteines]
        phase = model.phase
        for start, end in model.exons:
            start, end = max(start, model.cds[0]), min(end, model.cds[1])
            if start < end:
                features.append(("CDS", start, end, phase))
                phase = (phase - (end - start)) % 3
        for feature, start, end, phase in features:
            low, high = self._span(start, end)
            yield f"{contig}\ttest\t{feature}\t{low + 1}\t{high}\t.\t{self.strand}\t{phase}\t{attributes}\n"

    def at(self, number, model=0):
        """The position of base `c.number`."""
        return self.models[model].coding_positions()[number - 1]

    def edit(self, start, length, bases):
        """POS, REF and ALT of putting `bases` in the place of `length` bases."""
        low, high = self._span(start, start + length)
        bases = bases if self.strand == "+" else reverse_complement(bases)
        anchor = 0 if length and bases else 1
        return (
            low - anchor + 1,
            self.chromosome[low - anchor : high],
            self.chromosome[low - anchor : low] + bases,
        )

    def change(self, number, length, bases):
        """The same from `c.number` on. An insertion goes before that base."""
        return self.edit(self.at(number), length, bases)

    def structural(self, start, end, alt, info=None):
        """The line of a symbolic allele over these bases."""
        low, high = self._span(start, end)
        return self.line((low, self.chromosome[low - 1], alt), info=info or f"END={high}")

    def line(self, variant, *rest, contig=None, info="."):
        position, ref, alt = variant
        return "\t".join([contig or self.contigs[0], str(position), ".", ref, alt, ".", ".", info, *rest])

    def vcf(self, records, samples=(), header=(), name="in.vcf"):
        columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"] + (
            ["FORMAT", *samples] if samples else []
        )
        lines = [record if isinstance(record, str) else self.line(record) for record in records]
        path = self.folder / name
        path.write_text("\n".join(["##fileformat=VCFv4.2", *header, "\t".join(columns), *lines, ""]))
        return path

    def scorer(self, model="esm2-8m", **options):
        return Scorer(model, self.cache, **{"cached_only": True} | options)

    def store(self, protein, score, model="esm2-8m", precision="fp32"):
        """Put a matrix in the cache that gives every substitution the same score."""
        matrix = np.full((len(protein), 20), np.rint(score * 1000), np.int16)
        matrix[range(len(protein)), [COLUMN[residue] for residue in protein]] = 0
        scorer = self.scorer(model)
        scorer.store.add([Row.of(scorer.model.identity, protein, LLR, precision, matrix)])

    def annotate(self, records, samples=(), header=(), scorer=None, **options):
        self.output = self.folder / "out.vcf"
        vcf = records if isinstance(records, Path) else self.vcf(records, samples, header)
        self.summary = annotate(vcf, self.output, self.reference, scorer or self.scorer(), **options)
        return read_fields(self.output)

    def one(self, variant, **options):
        """The fields of one record, together with the subfields of its first entry."""
        (fields,) = self.annotate([variant], **options)
        return fields | (fields["ESM"][0] if "ESM" in fields else {})


def read_fields(path):
    """Each record's INFO, with lists of entries as dictionaries and HGVS without its accession."""
    formats, records = {}, []
    for line in Path(path).read_text(errors="replace").splitlines():
        if found := re.match(r'##INFO=<ID=(\w+),.*Format: (.*)"', line):
            formats[found[1]] = found[2].split("|")
        elif not line.startswith("#"):
            fields = dict(pair.partition("=")[::2] for pair in line.split("\t")[7].split(";") if pair != ".")
            for key in formats.keys() & fields.keys():
                fields[key] = [
                    dict(zip(formats[key], text.split("|"), strict=True)) for text in fields[key].split(",")
                ]
                for entry in fields[key]:
                    entry["c"], entry["p"] = (
                        entry.get(name, "").partition(":")[2] for name in ("HGVSc", "HGVSp")
                    )
            records.append(fields)
    return records


def body(data):
    return [line for line in data.splitlines() if line.strip() and not line.startswith(b"#")]


def without_our_fields(line):
    cells = line.split(b"\t")
    cells[7] = b";".join(pair for pair in cells[7].split(b";") if not pair.startswith(b"ESM")) or b"."
    return b"\t".join(cells)
