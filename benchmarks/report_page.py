"""Take the manual's picture of the report, and time a long page. The model never runs.

    python benchmarks/report_page.py            # both
    python benchmarks/report_page.py picture    # writes docs/report.png
    python benchmarks/report_page.py speed [--rows 12000] [--cohort 100] [--cache DIR]

The cache needs an index and scores. Needs Chromium on the PATH, and the playwright package.
"""

import argparse
import gc
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from vcf_esm import Reference, Scorer, write_report
from vcf_esm.base.folders import CacheFolders
from vcf_esm.prioritize.request import Request
from vcf_esm.prioritize.run import analyse
from vcf_esm.report.json_output import write_json
from vcf_esm.report.page import render_page
from vcf_esm.report.table import write_table

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
SHIPPED_CACHE = ROOT / "annotations_cache"
PICTURE = ROOT / "docs/report.png"
# Runs an action, and waits until the browser has painted its result.
TIMED = """async (action) => {
  const started = performance.now();
  await action();
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - started;
}"""
TYPE = (
    "const box = document.querySelector('#search'); box.value = '{}'; box.dispatchEvent(new Event('input'))"
)
ACTIONS = {
    "the first search": TYPE.format("p.arg"),
    "another search": TYPE.format("stop gained"),
    "clear the search": TYPE.format(""),
    "sort by gene": "document.querySelector('#all th.gene button').click()",
    "the next page": "document.querySelector('#all .pager button').click()",
    "open a row": "document.querySelector('#all .row').click(); await part('drawings')",
}


def take_picture(page: Page, folder: Path) -> None:
    """Photograph the example trio's shortlist, with the diagnosis open."""
    write_report(
        EXAMPLES / "example.vcf",
        folder / "example.html",
        scorer=Scorer(cache=[folder / "cache", SHIPPED_CACHE], cached_only=True),
        ped=EXAMPLES / "trio.ped",
        hpo=EXAMPLES / "trio.hpo",
    )
    page.goto((folder / "example.html").as_uri())
    page.locator(".candidate").first.locator(".row").last.click()
    page.wait_for_selector(".panel")
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
    last = page.locator(".candidate").nth(2).bounding_box()
    clip = {"x": 0, "y": 0, "width": page.viewport_size["width"], "height": last["y"] + last["height"]}
    page.screenshot(path=PICTURE, full_page=True, clip=clip)
    print(f"Wrote {PICTURE.relative_to(ROOT)}, {PICTURE.stat().st_size / 1000:.0f} KB.")


def write_random_vcf(path: Path, cache: Path, rows: int, cohort: int) -> None:
    """Write missense and stop SNVs and frameshifts all over the reference's genes, in a trio or a cohort."""
    rng = random.Random(0)
    index = Reference().open(CacheFolders(cache))
    changes = []
    for gene in index.genes():
        transcript, number = gene.transcripts[0], index.contig_numbers[gene.contig]
        # Second bases of codons: their substitutions all change the protein, and share no codon.
        for base in range(transcript.cds_start + 4, transcript.cds_end - 3, 3):
            position = transcript.genomic_position(base)
            ref = index.fetch(number, position, position + 1)
            alts = [*"ACGT".replace(ref, ""), *([ref + "A"] if rng.random() < 0.15 else [])]
            changes += [(index.about.names[gene.contig], position + 1, ref, alt) for alt in alts]
    samples = [f"S{number}" for number in range(cohort)] or ["child", "mother", "father"]
    lines = ["##fileformat=VCFv4.2"]
    if not cohort:
        lines.append("##PEDIGREE=<ID=child,Father=father,Mother=mother>")
    lines.append(
        "\t".join(["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *samples])
    )
    for contig, position, ref, alt in sorted(rng.sample(changes, rows)):
        carriers = rng.sample(samples, 2) if cohort else ["child", rng.choice(samples)]
        calls = "\t".join("0/1:20,22:42" if name in carriers else "0/0:40,0:40" for name in samples)
        lines.append(f"{contig}\t{position}\t.\t{ref}\t{alt}\t.\tPASS\t.\tGT:AD:DP\t{calls}")
    path.write_text("\n".join([*lines, ""]))


@contextmanager
def cpu_time(step: str) -> Iterator[None]:
    started = time.process_time()
    yield
    print(f"{step:>20}: {time.process_time() - started:5.2f} s of CPU")


def measure_speed(page: Page, folder: Path, cache: Path, rows: int, cohort: int) -> None:
    """Time each writer, and then what a reader does in the browser."""
    vcf, html = folder / "many.vcf", folder / "many.html"
    write_random_vcf(vcf, cache, rows, cohort)
    scorer = Scorer(cache=[folder / "cache", cache], cached_only=True)
    # As in the command, which keeps all that it reads to the end.
    gc.disable()
    analysis = analyse(Request([vcf], {"hpo": EXAMPLES / "trio.hpo"}), Reference(), scorer)
    report = analysis.report()
    with cpu_time("write the page"), html.open("w", encoding="utf-8") as file:
        file.writelines(render_page(report, analysis.annotation.scored_with))
    with cpu_time("write the TSV"):
        write_table(report, folder / "many.tsv")
    with cpu_time("write the JSON"):
        write_json(report, folder / "many.json")
    print(
        f"{len(report.rows):,} rows, {len(report.shortlists)} shortlists, {html.stat().st_size / 1e6:.1f} MB"
    )

    started = time.perf_counter()
    page.goto(html.as_uri())
    page.wait_for_selector(".row", timeout=0)
    print(f"{'load':>20}: {1000 * (time.perf_counter() - started):5.0f} ms")
    for name, action in ACTIONS.items():
        print(f"{name:>20}: {page.evaluate(f'({TIMED})(async () => {{ {action} }})'):5.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("only", nargs="?", choices=["picture", "speed"])
    parser.add_argument("--rows", type=int, default=12_000)
    parser.add_argument("--cohort", type=int, default=0, help="unrelated samples, in place of the trio")
    parser.add_argument("--cache", type=Path, default=SHIPPED_CACHE)
    options = parser.parse_args()
    only = options.only
    chromium = shutil.which("chromium") or sys.exit("chromium is not on the PATH")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        viewport = {"width": 1280, "height": 900}
        if only != "speed":
            take_picture(browser.new_page(viewport=viewport), Path(folder))
        if only != "picture":
            measure_speed(
                browser.new_page(viewport=viewport), Path(folder), options.cache, options.rows, options.cohort
            )


if __name__ == "__main__":
    main()
