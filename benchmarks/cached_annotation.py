"""Time cached annotation beside `bcftools csq -l`, and at the size of a whole genome.

python benchmarks/cached_annotation.py GTF FASTA.gz WORK_FOLDER

GTF and FASTA hold chromosome 18 of GRCh38. The folder takes 6 GB; what is in it is used again.
"""

import argparse
import gzip
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from synthetic import Chromosome, write_gff3, write_repeated_reference

from vcf_esm import Reference, Scorer
from vcf_esm.method import stability
from vcf_esm.model.identity import DEFAULT_MODEL
from vcf_esm.model.keys import LLR, PLL, MatrixKind
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.scoring.matrices import stored_kind
from vcf_esm.scoring.plan import ProteinWindow
from vcf_esm.scoring.store import Row
from vcf_esm.vcf.reader import open_vcf

MODEL = "esm2-8m"
COPIES = [f"copy{number}" for number in range(40)]
EXPORTED = "chr18:1-6000000"
PROGRAM = [sys.executable, "-m", "vcf_esm", "-q"]


def timed(command: list[object], cores: int = 1) -> tuple[float, float]:
    """The seconds and megabytes of a whole process."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    pinned = ["taskset", "-c", allowed, "time", "-f", "%M", *map(str, command)]
    started = time.perf_counter()
    result = subprocess.run(pinned, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return time.perf_counter() - started, int(result.stderr.split()[-1]) / 1000


def print_row(name: str, runs: Sequence[tuple[float, float]]) -> float:
    """The fastest run, and the most memory that any took."""
    seconds, megabytes = zip(*runs, strict=True)
    print(f"| {name} | {min(seconds):.2f} s | {max(megabytes):,.0f} MB |", flush=True)
    return min(seconds)


def measure(name: str, command: list[object], repeats: int = 3, cores: int = 1) -> None:
    print_row(name, [timed(command, cores) for _ in range(repeats)])


def compare(form: str, peer: list[object], ours: list[object]) -> None:
    """They take turns, so that a busy spell of the machine slows both."""
    theirs, own = zip(*((timed(peer), timed(ours)) for _ in range(5)), strict=True)
    seconds = print_row(f"bcftools csq -l, {form}", theirs)
    print(f"| share of its time | {print_row(f'vcf-esm, {form}', own) / seconds:.2f} | |")


def store_random_scores(reference: Reference, scorer: Scorer, vcfs: list[Path]) -> None:
    """As many bytes as the model and its heads would store, with no hours of model time."""
    annotator, rng = Annotator(reference, scorer, None, {}), np.random.default_rng(0)
    plan = annotator.plan_panel()
    for vcf in vcfs:
        with open_vcf(vcf) as reader:
            annotator.plan(reader, plan)

    def row(sequence: str, kind: MatrixKind, name: MatrixKind) -> Row:
        shape = (1, 1) if kind == PLL else (len(sequence), 20 if kind == LLR else stability.COLUMNS)
        return Row.of(scorer.model.identity, sequence, name, "bf16", rng.integers(-9000, 0, shape, np.int16))

    windows = {need.sequence for need in plan if isinstance(need, ProteinWindow)}
    scorer.store.add(
        row(one, kind, stored_kind(kind, one)) for one in windows for kind in scorer.protein_kinds
    )
    scorer.store.add(row(one, kind, kind) for one in set().union(*plan.indels) for kind in scorer.pair_kinds)


def prepare(gtf: Path, fasta: Path, work: Path) -> None:
    scorer = Scorer(MODEL, work / "cache")
    index = Reference(gtf, fasta).open(scorer.folders)
    chromosome = Chromosome(fasta, index)
    write_gff3(index, work / "genes.gff3")
    (work / "chr18.fa").write_bytes(gzip.decompress(fasta.read_bytes()))
    chromosome.write_vcf(work / "genome.vcf", [index.about.names["18"]], 4_000_000, 40_000)
    subprocess.run(["bgzip", "--keep", "--force", work / "genome.vcf"], check=True)
    write_repeated_reference(gtf, fasta, COPIES, work / "copies.gtf.gz", work / "copies.fa")
    chromosome.write_vcf(work / "one.vcf", COPIES[:1], 1, 0)
    chromosome.write_vcf(work / "exome.vcf", COPIES, 60_000, 25_000)
    chromosome.write_vcf(work / "exome_x10.vcf", COPIES, 600_000, 250_000)
    chromosome.write_vcf(work / "cohort.vcf", COPIES, 60_000, 25_000, samples=1000)
    copies = Reference(work / "copies.gtf.gz", work / "copies.fa")
    store_random_scores(Reference(gtf, fasta), scorer, [work / "genome.vcf"])
    for model in (MODEL, DEFAULT_MODEL):
        store_random_scores(copies, Scorer(model, work / "cache"), [work / "exome.vcf"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("gtf", "fasta", "work"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    gtf, fasta, work = arguments.gtf, arguments.fasta, arguments.work
    if not (work / "prepared").exists():
        prepare(gtf, fasta, work)
        (work / "prepared").touch()
    annotate = [*PROGRAM, "annotate", "--cache", work / "cache", "--model", MODEL]
    ours = [*annotate, "--gtf", gtf, "--fasta", fasta]
    peer = ["bcftools", "csq", "-l", "-f", work / "chr18.fa", "-g", work / "genes.gff3"]
    print("| Job | Time | Memory |\n|---|--:|--:|")
    for form, ending, flag in (("text", "vcf", "-Ov"), ("bgzipped", "vcf.gz", "-Oz")):
        files = [work / f"genome.{ending}", "-o", work / f"out.{ending}"]
        compare(form, [*peer, flag, *files], [*ours, *files])
    measure("vcf-esm, bgzipped, --threads 2 on two cores", [*ours, *files, "--threads", 2], cores=2)

    copies = ["--gtf", work / "copies.gtf.gz", "--fasta", work / "copies.fa"]
    measure("One record", [*annotate, *copies, work / "one.vcf"], repeats=10)
    measure("Exome: 60,000 records, 25,000 coding", [*annotate, *copies, work / "exome.vcf"])
    with_heads = [*PROGRAM, "annotate", "--cache", work / "cache"]
    measure("Exome, with the default model's three matrices", [*with_heads, *copies, work / "exome.vcf"])
    subprocess.run([*with_heads, *copies, work / "exome.vcf", "-o", work / "out.vcf"], check=True)
    report = [*PROGRAM, "report", work / "out.vcf", "--cache", work / "cache", "-o", work / "out.html"]
    measure("Its report", report, repeats=1)
    measure("Ten times the records", [*annotate, *copies, work / "exome_x10.vcf", "--cached-only"], repeats=1)
    measure("Exome with 1,000 samples", [*annotate, *copies, work / "cohort.vcf"], repeats=1)
    compressing = [*annotate, *copies, work / "cohort.vcf", "-o", work / "out.vcf.gz", "--threads"]
    for cores in (1, 2):
        measure(f"The same to BGZF, --threads {cores}", [*compressing, cores], repeats=1, cores=cores)
    export = [*PROGRAM, "export", "--cache", work / "cache", "--gtf", gtf, "--fasta", fasta, "--cached-only"]
    for cores in (1, 2):
        command = [*export, "--regions", EXPORTED, "-o", work / "out.vcf.gz", "--threads", cores]
        measure(f"Export, --threads {cores}", command, repeats=1, cores=cores)
    print(
        subprocess.check_output(["bcftools", "index", "-n", work / "out.vcf.gz"], text=True).strip(), "SNVs"
    )


if __name__ == "__main__":
    main()
