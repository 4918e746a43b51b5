"""The manual's commands run, its links lead somewhere, and the package installs."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from builders import EXAMPLE_VCF, ROOT, SHIPPED_CACHE, run
from manual import blocks, run_examples

from scripts import generate_docs

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("[ae]*/README.md")])


# The README's routes follow `setup`, so they are run with its tests.
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "(?:sh|python)") and page != ROOT / "README.md"],
    ids=lambda page: page.name,
)
def test_the_commands_run(page, tmp_path, program):
    program("bcftools")
    shutil.copytree(SHIPPED_CACHE, os.environ["VCF_ESM_CACHE"])
    run_examples(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize("name", generate_docs.PAGES)
def test_the_generated_pages_are_current(name):
    assert (generate_docs.DOCS / name).read_text() == generate_docs.PAGES[name]()


def test_a_wheel_does_the_same_job_outside_the_checkout(tmp_path):
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", site, ROOT], check=True
    )
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "check": True}
    where = subprocess.run(
        [sys.executable, "-c", "import vcf_esm; print(vcf_esm.__file__)"], capture_output=True, **outside
    )
    assert where.stdout.startswith(bytes(site))
    job = ["annotate", EXAMPLE_VCF, "--cache", SHIPPED_CACHE, "--cached-only"]
    annotated = run(*job, **outside).stdout
    assert annotated == run(*job).stdout
    run("report", "-", "-o", "report.html", "--cache", SHIPPED_CACHE, input=annotated, **outside)
    assert "Val50Met" in (tmp_path / "report.tsv").read_text()
