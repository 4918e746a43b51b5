"""Fixtures that open a report's page in headless Chromium."""

import shutil

import pytest
from builders import EXAMPLE_VCF, SHIPPED_CACHE
from reports import Report, info

from vcf_esm.commands.imports import import_clinvar

PREDICTORS = {
    "NPC1_P1007A": "gnomAD_AF=0.0001;REVEL=0.12;am_pathogenicity=0.91;CADD_PHRED=27.7;LAB_COUNT=4",
    "MC4R_V103I": "gnomAD_AF=0.02;REVEL=0.05",
}
CLINVAR = [
    "##fileformat=VCFv4.1",
    "##reference=GRCh38",
    *(info(key, ".", "String") for key in ("CLNSIG", "CLNREVSTAT", "CLNSIGCONF")),
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO",
    *(
        f"18\t{position}\t{number}\t{ref}\t{alt}\t.\t.\tCLNSIG={significance};CLNREVSTAT={review}"
        for number, (position, ref, alt, significance, review) in enumerate(
            [
                (31592902, "G", "A", "Benign", "criteria_provided,_single_submitter"),
                (31592974, "G", "A", "Pathogenic", "criteria_provided,_multiple_submitters,_no_conflicts"),
                (31592974, "G", "C", "Pathogenic", "reviewed_by_expert_panel"),
                (31592983, "T", "A", "Benign", "criteria_provided,_single_submitter"),
                (51048839, "C", "T", "Pathogenic", "criteria_provided,_single_submitter"),
                (
                    60372043,
                    "C",
                    "T",
                    "Conflicting_classifications_of_pathogenicity;CLNSIGCONF=Uncertain_significance(2)|Benign(7)",
                    "criteria_provided,_conflicting_classifications",
                ),
            ],
            1001,
        )
    ),
]


@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser):
    """Opens a `Report`. The test fails if the page logs an error or asks for anything but itself."""
    page, faults = browser.new_page(offline=True, viewport={"width": 1280, "height": 800}), []
    page.set_default_timeout(15_000)
    page.on("pageerror", faults.append)
    page.on("console", faults.append)
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))

    def open_report(report):
        page.goto(report.page.as_uri())
        page.wait_for_selector("#all h2")
        return page

    yield open_report
    page.close()
    assert faults == []


@pytest.fixture(scope="session")
def trio_report(tmp_path_factory):
    """The example trio with its phenotype, some other tools' fields, and a few alleles in ClinVar."""
    folder = tmp_path_factory.mktemp("trio")
    lines = []
    for line in EXAMPLE_VCF.read_text().splitlines():
        cells = line.split("\t")
        if line.startswith("#CHROM"):
            lines += map(info, ["gnomAD_AF", "REVEL", "am_pathogenicity", "CADD_PHRED", "LAB_COUNT"])
        elif len(cells) > 1:
            cells[6] = "LowQual" if cells[2] == "TTR_G26S" else cells[6]
            cells[7] = PREDICTORS.get(cells[2], cells[7])
        lines.append("\t".join(cells))
        if line.startswith("chr18\t31592902"):
            lines.insert(-1, "chr18\t31592895\t.\tG\tA\t.\tPASS\t.\tGT\t0/1\t0/0\t0/1")
    (folder / "trio.vcf").write_text("\n".join([*lines, ""]))
    (folder / "clinvar.vcf").write_text("\n".join([*CLINVAR, ""]))
    caches = [folder / "cache", SHIPPED_CACHE]
    import_clinvar(folder / "clinvar.vcf", caches)
    return Report(
        folder / "trio.vcf",
        caches,
        ped=EXAMPLE_VCF.with_name("trio.ped"),
        hpo=EXAMPLE_VCF.with_name("trio.hpo"),
        columns=["LAB_COUNT"],
        json=folder / "report.json",
        command="vcf-esm report trio.vcf",
    )


@pytest.fixture
def trio(show, trio_report):
    return show(trio_report)


@pytest.fixture(scope="session")
def list_report(tmp_path_factory):
    """A lab's table of names, with a row that cannot be read."""
    folder = tmp_path_factory.mktemp("list")
    rows = [
        "LIMS,gene,cDNA,Comment",
        "L1,MC4R,c.307G>A,seen often",
        "L2,SMAD4,c.403C>T,=1+1",
        "L3,TTR,c.9999G>A,typed by hand",
        "L4,NPC1,c.3019C>G,",
        "L5,TTR,c.76G>A,",
        "L6,TTR,c.200+5G>A,",
    ]
    (folder / "variants.csv").write_text("\n".join([*rows, ""]))
    return Report(folder / "variants.csv", [folder / "cache", SHIPPED_CACHE], json=folder / "report.json")
