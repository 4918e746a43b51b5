"""Time cached annotation beside `bcftools csq -l`, and at the size of a whole genome.

python benchmarks/cached_annotation.py GTF FASTA.gz WORK_FOLDER [--jobs genome exome export cohort]

GTF and FASTA hold chromosome 18 of GRCh38. The folder takes 6 GB; what is in it is used again.
With `--before FOLDER`, the vcf_esm in that folder takes turns with this one.
"""

import argparse
import gzip
import os
import subprocess
import sys
import time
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


def measure(name: str, command: list[object], repeats: int = 3, cores: int = 1) -> None:
    """Print the fastest run's time, and the most memory that any took."""
    seconds, megabytes = zip(*(timed(command, cores) for _ in range(repeats)), strict=True)
    print(f"| {name} | {min(seconds):.2f} s | {max(megabytes):,.0f} MB |", flush=True)


def side_by_side(jobs: dict[str, tuple[list[object], int]], repeats: int) -> None:
    """Time commands, each on its number of cores, and give each time as a share of the first's.

    They take turns, so that a busy spell of the machine slows all.
    """
    runs = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, (command, cores) in jobs.items():
            runs[name].append(timed(command, cores))
    first_seconds, _ = min(next(iter(runs.values())))
    for name, own in runs.items():
        seconds, megabytes = zip(*own, strict=True)
        share = min(seconds) / first_seconds
        print(f"| {name} | {min(seconds):.2f} s | {max(megabytes):,.0f} MB | {share:.2f} |", flush=True)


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
    chromosome.write_vcf(work / "whole_genome.vcf", COPIES, 5_000_000, 25_000)
    chromosome.write_vcf(work / "cohort.vcf", COPIES, 60_000, 25_000, samples=1000)
    copies = Reference(work / "copies.gtf.gz", work / "copies.fa")
    store_random_scores(Reference(gtf, fasta), scorer, [work / "genome.vcf"])
    for model in (MODEL, DEFAULT_MODEL):
        store_random_scores(
            copies, Scorer(model, work / "cache"), [work / "exome.vcf", work / "whole_genome.vcf"]
        )


class Jobs:
    """Each method times one group of jobs."""

    def __init__(self, gtf: Path, fasta: Path, work: Path, before: Path | None, repeats: int) -> None:
        self._work, self._before, self._repeats = work, before, repeats
        self._chr18 = ["--cache", work / "cache", "--gtf", gtf, "--fasta", fasta]
        self._copies = [
            "--cache",
            work / "cache",
            "--gtf",
            work / "copies.gtf.gz",
            "--fasta",
            work / "copies.fa",
        ]

    def genome(self) -> None:
        work = self._work
        csq = ["bcftools", "csq", "-l", "-f", work / "chr18.fa", "-g", work / "genes.gff3"]
        for form, ending, flag in (("text", "vcf", "-Ov"), ("BGZF", "vcf.gz", "-Oz")):
            files = [work / f"genome.{ending}", "-o", work / f"out.{ending}"]
            peer = {f"bcftools csq -l, {form}": ([*csq, flag, *files], 1)}
            ours = self._versions(
                f"4 million records, {form}", ["annotate", *self._chr18, "--model", MODEL, *files]
            )
            side_by_side(peer | ours, self._repeats)

    def exome(self) -> None:
        annotate = ["annotate", *self._copies]
        measure("One record", [*PROGRAM, *annotate, self._work / "one.vcf"], repeats=5)
        for name, model in (("Exome, one matrix", MODEL), ("Exome, three matrices", DEFAULT_MODEL)):
            arguments = [*annotate, "--model", model, self._work / "exome.vcf"]
            side_by_side(self._versions(name, arguments), self._repeats)

    def export(self) -> None:
        output = self._work / "out.vcf.gz"
        arguments = ["export", *self._chr18, "--cached-only", "--regions", EXPORTED, "-o", output]
        side_by_side(self._versions("Export", arguments), self._repeats)
        snvs = int(subprocess.check_output(["bcftools", "index", "-n", output]))
        print(f"| ({snvs:,} SNVs) |")

    def cohort(self) -> None:
        annotate = ["annotate", *self._copies, "--model", MODEL, "--cached-only"]
        side_by_side(self._versions("Ten times the exome", [*annotate, self._work / "exome_x10.vcf"]), 1)
        files = [self._work / "cohort.vcf", "-o", self._work / "out.vcf.gz"]
        side_by_side(self._versions("The exome with 1,000 samples, to BGZF", [*annotate, *files]), 1)

    def _versions(self, name: str, arguments: list[object]) -> dict[str, tuple[list[object], int]]:
        jobs = {}
        if self._before:
            jobs[f"{name}, before"] = ["env", "-C", self._before, *PROGRAM, *arguments, "--threads", 1], 1
        jobs[name] = [*PROGRAM, *arguments, "--threads", 1], 1
        jobs[f"{name}, --threads 2"] = [*PROGRAM, *arguments, "--threads", 2], 2
        return jobs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("gtf", "fasta", "work"):
        parser.add_argument(name, type=lambda path: Path(path).absolute())
    groups = ["genome", "exome", "export", "cohort"]
    parser.add_argument("--jobs", nargs="+", choices=groups, default=groups)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--before", type=Path)
    options = parser.parse_args()
    if not (options.work / "prepared").exists():
        prepare(options.gtf, options.fasta, options.work)
        (options.work / "prepared").touch()
    jobs = Jobs(options.gtf, options.fasta, options.work, options.before, options.repeats)
    print("| Job | Time | Memory | Share of its group's first |\n|---|--:|--:|--:|")
    for group in options.jobs:
        getattr(jobs, group)()


if __name__ == "__main__":
    main()
