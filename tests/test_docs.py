"""The manual's commands run, its links lead somewhere, and the package installs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import generated_docs
import pytest
from builders import EXAMPLE_VCF, ROOT, SHIPPED_CACHE, run

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("[ae]*/README.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "(?:sh|python)")], ids=lambda page: page.name
)
def test_the_commands_run(page, tmp_path, program):
    program("bcftools")
    for name in ("examples", "annotations_cache"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copytree(SHIPPED_CACHE, os.environ["VCF_ESM_CACHE"])
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for language, interpreter in (("sh", ["bash", "-euo", "pipefail"]), ("python", [sys.executable])):
        for block in blocks(page, language):
            result = subprocess.run(
                [*interpreter, "-c", block], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert result.returncode == 0, block + result.stderr
            assert "Running esm2-650m" not in result.stderr, block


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


@pytest.mark.parametrize("name", generated_docs.PAGES)
def test_the_generated_pages_are_current(name):
    assert (generated_docs.DOCS / name).read_text() == generated_docs.PAGES[name]()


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
