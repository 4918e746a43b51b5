"""Time the imports of frequencies and ClinVar, and an exome's look-ups, on synthetic files.

python benchmarks/knowledge_stores.py GTF FASTA.gz WORK_FOLDER

GTF and FASTA hold chromosome 18 of GRCh38. The files have the density of the real ones on that chromosome,
and sizes are scaled up from it. The folder takes 300 MB; the synthetic files in it are used again.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pysam

from vcf_esm import Reference
from vcf_esm.base.folders import CacheFolders
from vcf_esm.knowledge.external import ExternalReader
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.record import Record

# GATK's af-only-gnomad: about 270 million records from 15,500 genomes, and ClinVar's 4.2 million.
GNOMAD_RECORDS, CLINVAR_RECORDS = 270_000_000, 4_200_000
GENOME_LENGTH, GENES = 2_900_000_000, 19_500
INDEL_SHARE, MULTIALLELIC_SHARE = 0.13, 0.08
# The records of a published exome (Exomiser's Pfeiffer sample), and of a generously padded one.
EXOME_SIZES = (37_709, 100_000)
HEADER = """##fileformat=VCFv4.2
##contig=<ID=chr18,length=80373285>
##INFO=<ID=AC,Number=A,Type=Integer,Description="">
##INFO=<ID=AF,Number=A,Type=Float,Description="">
##INFO=<ID=CLNSIG,Number=.,Type=String,Description="">
##INFO=<ID=CLNREVSTAT,Number=.,Type=String,Description="">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO
"""
CLASSES = ["Uncertain_significance"] * 11 + ["Likely_benign"] * 6 + ["Benign", "Pathogenic", "Pathogenic"]
OTHER_BASES = {"A": "GGCT", "C": "TTAG", "G": "AACT", "T": "CCAG"}
random = np.random.default_rng(1)


def draw_alleles(genome: str, positions: np.ndarray) -> list[tuple[int, str, str]]:
    """POS, REF and ALT. Half of the indels are of one base."""
    kinds = random.random(len(positions)).tolist()
    lengths = random.zipf(1.8, len(positions)).clip(max=60).tolist()
    alleles = []
    for position, kind, length in zip(positions.tolist(), kinds, lengths, strict=True):
        base = genome[position]
        if kind < INDEL_SHARE / 2:
            alleles.append((position + 1, genome[position : position + 1 + length], base))
        elif kind < INDEL_SHARE:
            alleles.append((position + 1, base, genome[position : position + 1 + length]))
        else:
            alleles.append((position + 1, base, OTHER_BASES[base][int(kind * 4000) % 4]))
    return alleles


def write_frequencies(genome: str, path: Path) -> None:
    """Half of the alleles were seen once, and a quarter are commoner than 0.0001."""
    with pysam.BGZFile(str(path), "wb", index=None) as output:
        output.write(HEADER.encode())
        for start in range(0, len(genome) - 1_000_000, 1_000_000):
            positions = start + np.flatnonzero(random.random(1_000_000) < GNOMAD_RECORDS / GENOME_LENGTH)
            size = len(positions)
            totals = (31_000 - random.exponential(500, size)).astype(int)
            counts = np.minimum(random.zipf(1.65, size), totals)
            is_multiallelic = random.random(size) < MULTIALLELIC_SHARE
            columns = counts.tolist(), totals.tolist(), is_multiallelic.tolist(), random.random(size).tolist()
            lines = []
            for (position, ref, alt), count, total, has_more, quality in zip(
                draw_alleles(genome, positions), *columns, strict=True
            ):
                info = f"AC={count};AF={count / total:.3e}"
                if has_more:
                    alt += "," + OTHER_BASES[ref[0]][-1] + ref[1:]
                    info = f"AC={count},1;AF={count / total:.3e},{1 / total:.3e}"
                lines.append(f"chr18\t{position}\t.\t{ref}\t{alt}\t{quality * 900:.2f}\tPASS\t{info}\n")
            output.write("".join(lines).encode())


def write_clinvar(genome: str, coding: np.ndarray, count: int, path: Path) -> None:
    padding = "CLNDN=" + "x" * 330
    with pysam.BGZFile(str(path), "wb", index=None) as output:
        output.write(HEADER.encode())
        alleles = draw_alleles(genome, np.sort(random.choice(coding, count)))
        for number, (position, ref, alt) in enumerate(alleles, 1):
            info = f"{padding};CLNREVSTAT=criteria_provided,_single_submitter;CLNSIG={CLASSES[number % 20]}"
            output.write(f"chr18\t{position}\t{number}\t{ref}\t{alt}\t.\t.\t{info}\n".encode())


def time_import(command: str, file: Path, cache: Path, real_records: int) -> None:
    with pysam.BGZFile(str(file), "rb", index=None) as stream:
        records = sum(chunk.count(b"\n") for chunk in iter(lambda: stream.read(2**24), b""))
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    program = ["time", "-f", "%M", sys.executable, "-m", "vcf_esm", "-q", "cache", command]
    done = subprocess.run([*program, file, "--cache", cache], check=True, capture_output=True, text=True)
    after, seconds = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter() - started
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    size = max(cache.glob("knowledge/*.sqlite"), key=lambda path: path.stat().st_mtime).stat().st_size
    print(
        f"{command} into {cache.name}: {records:,} records in {seconds:.1f} s, {records / seconds:,.0f} a "
        f"second ({records / cpu:,.0f} by CPU time), {int(done.stderr.split()[-1]) / 1000:,.0f} MB resident; "
        f"{size / records * real_records / 1e6:,.0f} MB for the real file"
    )


def time_look_ups(knowledge: Knowledge, lines: list[bytes], count: int, per_pass: int) -> None:
    """Each pass is one chromosome's share of an exome, so that stored rows are read as often as in one."""
    records = []
    while len(records) < count:
        records += [Record(lines[row]) for row in np.sort(random.choice(len(lines), per_pass)).tolist()]
    reader = ExternalReader(Header([], "#CHROM"), knowledge=knowledge)
    started = time.process_time()
    found = sum(reader.read(record, 1).frequency is not None for record in records[:count])
    print(f"  {count:,} look-ups, {found:,} found: {time.process_time() - started:.2f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("gtf", "fasta", "folder"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    indexed, bare = arguments.folder / "with-reference", arguments.folder / "no-reference"
    index = Reference(arguments.gtf, arguments.fasta).open(CacheFolders(indexed))
    is_coding = np.zeros(80373285, bool)
    for start, end, _ in index.coding_exons():
        is_coding[start % 2**32 - 20 : end % 2**32 + 20] = True
    share_of_genes = len(index.names()) / GENES
    gnomad, clinvar = arguments.folder / "gnomad.vcf.gz", arguments.folder / "clinvar.vcf.gz"
    if not clinvar.exists():
        fasta = pysam.FastaFile(str(arguments.fasta))
        bases = np.frombuffer(fasta.fetch(fasta.references[0]).upper().encode(), np.uint8).copy()
        is_unknown = ~np.isin(bases, list(b"ACGT"))
        bases[is_unknown] = random.choice(np.frombuffer(b"ACGT", np.uint8), is_unknown.sum())
        genome = bases.tobytes().decode()
        write_frequencies(genome, gnomad)
        write_clinvar(genome, np.flatnonzero(is_coding), int(CLINVAR_RECORDS * share_of_genes), clinvar)
    with pysam.BGZFile(str(gnomad), "rb", index=None) as stream:
        lines = [line for line in stream if line[:1] != b"#" and is_coding[int(line.split(b"\t", 2)[1])]]
    for cache in (indexed, bare):
        shutil.rmtree(cache / "knowledge", ignore_errors=True)
        time_import("import-clinvar", clinvar, cache, CLINVAR_RECORDS)
        time_import("import-frequencies", gnomad, cache, GNOMAD_RECORDS)
        for count in EXOME_SIZES:
            time_look_ups(Knowledge(CacheFolders(cache), index), lines, count, int(count * share_of_genes))


if __name__ == "__main__":
    main()
