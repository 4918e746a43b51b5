"""Times `report` on a raw trio beside `annotate`, from a warm cache, with each one's peak memory.

The trio is made from a VCF of one sample: each of its alleles is given to a parent at random. If it has no
frequencies, 4% of its sites are made rare, and the others common.

    report_speed.py SAMPLE.vcf FOLDER [options of both commands, such as --cache FOLDER --cached-only]
"""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

TERMS = "HP:0001156,HP:0001363,HP:0011304,HP:0010055"
FREQUENCY = '##INFO=<ID=gnomAD_AF,Number=A,Type=Float,Description="Invented">'
CALLS = ("0/0:40,0:40:99", "0/1:20,20:40:99", "1/1:0,40:40:99")


def write_trio(source, folder):
    choose = random.Random(0)
    with source.open() as lines, (folder / "trio.vcf").open("w") as out:
        for line in lines:
            cells = line.rstrip("\n").split("\t")
            if line.startswith("#CHROM"):
                cells[8:] = ["FORMAT", "child", "father", "mother"]
                print(FREQUENCY, file=out)
            elif not line.startswith("#"):
                copies = [2, 1, 1] if cells[9:] and cells[9][:3] == "1/1" else [1, *choose.sample([0, 1], 2)]
                if "gnomAD_AF=" not in cells[7]:
                    cells[7] += f";gnomAD_AF={0.0001 if choose.random() < 0.04 else 0.3}"
                cells[8:] = ["GT:AD:DP:GQ", *(CALLS[count] for count in copies)]
            if not line.startswith("##INFO=<ID=gnomAD_AF,"):
                out.write("\t".join(cells) + "\n")
    (folder / "trio.ped").write_text("F child father mother 1 2\nF father 0 0 1 1\nF mother 0 0 2 1\n")


def measure(*arguments):
    started = time.monotonic()
    process = subprocess.Popen(
        [sys.executable, "-m", "vcf_esm", *map(str, arguments)], stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments[0]} failed")
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    source, folder, *options = sys.argv[1:]
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_trio(Path(source), folder)
    trio = folder / "trio.vcf"
    commands = {
        "annotate": ["annotate", trio, "-o", folder / "annotated.vcf"],
        "report": [
            "report",
            trio,
            "-o",
            folder / "report.html",
            "--ped",
            folder / "trio.ped",
            "--hpo",
            TERMS,
        ],
    }
    runs = {name: [] for name in commands}
    for _ in range(3):
        for name, arguments in commands.items():
            runs[name].append(measure(*arguments, *options))
    for name, measured in runs.items():
        seconds, processor_seconds, megabytes = min(measured)
        print(f"{name}: {seconds:.1f} s, {processor_seconds:.1f} s of processor time, {megabytes:,.0f} MB")
    with (folder / "report.tsv").open() as table:
        print(f"The report has {sum(1 for _ in table) - 1:,} rows.")


if __name__ == "__main__":
    main()
