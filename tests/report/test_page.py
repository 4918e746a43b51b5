"""What the page shows, in headless Chromium."""

import hashlib
import itertools
import random
import re

import pytest
from builders import EXAMPLE_VCF, SHIPPED_CACHE
from reports import Report, info, reported

from vcf_esm import Scorer
from vcf_esm.report import terminal

TRIO = ["kid", "dad", "mum"]
PED = "F kid dad mum 1 2\nF dad 0 0 1 1\nF mum 0 0 2 1\n"
# Lists what is wrong with the tables' layout: a cell away from its heading, a cut or broken word.
LAYOUT_FAULTS = """() => {
  const faults = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
  for (const cell of document.querySelectorAll(".row > td, .list > thead tr:last-child th")) {
    const box = cell.getBoundingClientRect();
    const heading = cell.closest("table").tHead.lastChild.cells[cell.cellIndex].getBoundingClientRect();
    if (box.left !== heading.left || box.top !== cell.parentNode.cells[0].getBoundingClientRect().top) {
      faults.push(`loose: ${cell.textContent}`);
    }
    for (const each of [cell, ...cell.querySelectorAll("*")]) {
      if (each.clientWidth && each.scrollWidth > each.clientWidth) faults.push(`cut: ${each.textContent}`);
      const { overflowWrap, wordBreak } = getComputedStyle(each);
      if (overflowWrap !== "normal" || wordBreak !== "normal") faults.push(`breaks: ${each.textContent}`);
    }
  }
  return faults.join("; ");
}"""


def row_of(page, text):
    return page.locator("#all .row", has_text=text)


def opened(page, text):
    row_of(page, text).locator(".opener").click()
    page.wait_for_selector("#all .panel")
    return page.locator("#all .panel")


def titles(page, section="#all"):
    return page.locator(f"{section} .row .title").all_text_contents()


def with_ped(world, text=PED):
    (world.folder / "family.ped").write_text(text)
    return world.folder / "family.ped"


def test_the_page_opens_with_the_diagnosis(trio):
    assert trio.title() == "Variants of child · vcf-esm"
    first = trio.locator("#shortlist .candidate").first
    assert first.bounding_box()["y"] < 400
    assert re.search(r"NPC1.*Niemann.*recessive.*5 of 5 terms", first.text_content(), re.IGNORECASE)
    assert first.locator(".chip.model").all_text_contents() == ["compound het"] * 2
    maternal = first.locator(".row", has_text="p.Ile1061Thr")
    assert maternal.locator(".copies").all_text_contents() == ["het", "absent", "het"]
    assert "from mother" in maternal.inner_text()
    assert trio.locator("#new-genes .symbol").all_text_contents() == ["ADNP2"]
    assert trio.locator(".alarm").count() == 0
    assert "not checked" in trio.inner_text("#case")


def test_an_open_row_has_the_disease_and_the_evidence_before_the_drawings(trio, trio_report):
    panel = opened(trio, "p.Arg361His")
    headings = [text.split()[0] for text in panel.locator("h3").all_text_contents()]
    assert headings == ["SMAD4", "Evidence", "Why", "Calls", "Isoforms", "The", "Exons"]
    variant = next(v for v in trio_report.found.shortlists[0].variants if v.candidate.title == "p.Arg361His")
    verdicts = {"exact": "matches", "related": "related", "none": "no match"}
    for match, shown in zip(variant.matches, panel.locator(".matches li").all_text_contents(), strict=True):
        assert shown.startswith(f"{match.term.name} {verdicts[match.kind]}")
    points = panel.locator(".parts td:first-child").all_text_contents()
    assert [float(text.replace("\N{MINUS SIGN}", "-")) for text in points] == pytest.approx(
        list(variant.parts.values()), abs=0.06
    )


def test_an_open_row_says_why_a_mode_does_not_fit(trio):
    modes = opened(trio, "p.Val50Met").locator(".modes tr", has_text="dominant")
    assert re.search("does not fit.*mother.*unaffected", modes.text_content())


def test_clinvar_gives_stars_counts_known_residues_and_the_truncating_share(trio):
    assert "★★Pathogenic" in row_of(trio, "p.Val50Met").text_content()
    assert "2 uncertain significance, 7 benign" in row_of(trio, "p.Val103Ile").text_content()
    assert "1 of the gene's 1 pathogenic truncate" in row_of(trio, "p.Gln534Ter").text_content()
    assert re.search(r"PM5.*c\.148G>C p\.Val50Leu", opened(trio, "p.Val50Met").text_content())


def test_other_predictors_are_shown_and_a_disagreement_stands_out(trio):
    row = row_of(trio, "p.Pro1007Ala")
    assert re.search("LAB_COUNT 4.*REVEL 0.12AlphaMissense 0.91CADD 27.7", row.text_content())
    assert row.locator(".disagrees").all_text_contents() == ["REVEL disagrees", "REVEL 0.12"]
    assert row_of(trio, "p.Val103Ile").locator(".disagrees").count() == 0


def test_links_name_the_variant_and_the_summary_is_copied(trio):
    panel = opened(trio, "p.Val50Met")
    assert panel.locator(".actions a").evaluate_all("all => all.map((a) => decodeURIComponent(a.href))") == [
        "https://gnomad.broadinstitute.org/variant/18-31592974-G-A?dataset=gnomad_r4",
        "https://www.ncbi.nlm.nih.gov/clinvar/variation/1002/",
        "https://omim.org/search?index=entry&search=TTR",
        "http://localhost:60151/goto?locus=chr18:31592949-31592999",
    ]
    trio.context.grant_permissions(["clipboard-read", "clipboard-write"])
    trio.click("text=Copy summary")
    trio.wait_for_selector("text=Copied")
    lines = trio.evaluate("navigator.clipboard.readText()").splitlines()
    assert lines[:2] == ["NM_000371.4(TTR):c.148G>A p.(Val50Met)", "GRCh38: chr18-31592974-G-A"]
    assert "Genotypes: proband het (26/45), father absent (0/54), mother het (29/61)" in lines


def test_the_audit_trail(trio, trio_report):
    audit, provenance = trio.inner_text("#audit"), trio_report.found.provenance
    checksums = [
        hashlib.sha256(trio_report.page.with_name(name).read_bytes()).hexdigest()
        for name in ("trio.vcf", "clinvar.vcf")
    ]
    facts = [provenance.date, "vcf-esm report trio.vcf", "gencode.gtf.gz", "esm2-650m", *checksums]
    assert [fact for fact in facts if fact not in audit] == []
    assert re.search(r"Human Phenotype Ontology \(version \d{4}-\d\d-\d\d\)", audit)


def test_every_row_opens(trio):
    trio.evaluate("document.querySelectorAll('.row').forEach((row) => row.click())")
    trio.wait_for_function("() => !document.querySelector('.details > td:empty')")
    assert trio.locator(".panel .isoforms").count() == trio.locator(".row").count()
    assert not re.search(r"\b(undefined|NaN|null|false|object)\b", trio.inner_text("main"))


def test_a_joint_change_names_its_alleles_and_not_itself(trio):
    panel = opened(trio, "p.Ser97Asn")
    text = panel.locator("li", has_text="joint change").text_content()
    assert "31595209:C>A" in text
    assert "Ser97Asn" not in text + panel.locator(".block", has_text="Calls and").text_content()


def test_what_has_no_score_says_so(show, tmp_path):
    (tmp_path / "in.vcf").write_text(EXAMPLE_VCF.read_text())
    report = Report(
        tmp_path / "in.vcf", scorer=Scorer("esm2-8m", [tmp_path / "c", SHIPPED_CACHE], cached_only=True)
    )
    page = show(report)
    assert page.locator("#all .row:has(.unscored)").count() == len(report.rows)
    assert "PVS1" in row_of(page, "c.775+1G>A").inner_text()
    for text in (page.inner_text("header"), terminal.summary(report.found)):
        assert "No variant in this report has a score" in text
        assert "--top-genes all" in text
    page.fill("#search", "unscored")
    assert len(titles(page)) == len(report.rows)


def test_a_carrier_is_called_that(show, tmp_path):
    lines = EXAMPLE_VCF.read_text().splitlines(keepends=True)
    (tmp_path / "in.vcf").write_text("".join(line for line in lines if line[0] == "#" or "I1061T" in line))
    page = show(Report(tmp_path / "in.vcf", [tmp_path / "cache", SHIPPED_CACHE]))
    assert page.locator("#shortlist td.inheritance .chip").all_text_contents() == ["carrier"]


def test_a_mans_x_variant_is_hemizygous_and_relatives_have_a_role_and_status(show, world):
    record = world.line(
        (31_000_000, "A", "G"), "GT", "1/1", "0/0", "0/1", contig="chrX", info="CLNSIG=Pathogenic"
    )
    page = show(reported(world, [record], TRIO, [info("CLNSIG", ".", "String")], ped=with_ped(world)))
    assert page.locator("#all .copies").all_text_contents() == ["hemi", "absent", "het"]
    headings = [text.split() for text in page.locator("#all th.member").all_inner_texts()]
    assert headings == [
        ["kid", "proband", "affected"],
        ["dad", "father", "unaffected"],
        ["mum", "mother", "unaffected"],
    ]


def test_a_failed_check_is_the_first_thing_on_the_page(show, world):
    rng, records = random.Random(1), [world.line(world.change(5, 1, "A"), "GT", "0/1", "0/0", "0/0")]
    for position in range(1000, 4000):
        kid, stranger = rng.choices(["0/0", "0/1", "1/1"], k=2)
        records.append(world.line((position, "A", "G"), "GT", kid, stranger, "0/1"))
    report = reported(world, records, TRIO, ped=with_ped(world))
    page = show(report)
    assert "dad does not fit as the father of kid" in page.inner_text(".alarm")
    assert page.locator(".alarm").bounding_box()["y"] < 80
    assert terminal.warnings(report.found)[0].startswith("dad does not fit")
    assert page.locator("#all .chip.model:not(.open)", has_text="de novo").count() == 0


def test_each_sample_of_a_cohort_has_a_shortlist(show, world):
    names = [f"LAB_2026_EXOME_RUN0042_{number:02}" for number in range(14)]
    records = [
        world.line(world.change(at, 1, "G"), "GT", *("0/1" if name == carrier else "0/0" for name in names))
        for at, carrier in ((5, names[0]), (8, names[13]))
    ]
    page = show(reported(world, records, names))
    assert titles(page, "#shortlist") == ["p.Ala2Gly"]
    page.select_option("#proband", label=names[13])
    page.wait_for_selector(f"text=Shortlist for {names[13]}")
    assert titles(page, "#shortlist") == ["p.Lys3Arg"]
    assert [name[-2:] for name in page.locator("#all .who").all_text_contents()] == ["13", "00"]
    assert f"rank for {names[13]}" in page.inner_text("#all .lead")


def test_a_large_family_fits_and_only_the_probands_weak_call_is_a_caution(show, world):
    calls = ["1/1:0,40", "0/1:20,20", "0/1:20,20", "1/1:0,3", "0/0:40,0"]
    record = world.line(world.change(5, 1, "A"), "GT:AD", *calls)
    ped = with_ped(world, PED + "F sis dad mum 2 0\nF bro dad mum 1 1\n")
    page = show(reported(world, [record], [*TRIO, "sis", "bro"], ped=ped))
    assert page.locator("#all .call").all_text_contents()[-2:] == [
        "hom sister, status unknown",
        "absent brother, unaffected",
    ]
    assert "low depth" not in page.locator("#all .chip").all_text_contents()
    page.set_viewport_size({"width": 768, "height": 800})
    page.evaluate("new Promise(requestAnimationFrame)")
    assert page.evaluate(LAYOUT_FAULTS) == ""


def test_a_list_shows_both_directions_and_the_labs_own_columns(show, list_report):
    page = show(list_report)
    assert titles(page, "#pathogenic") == ["p.Arg135Ter", "p.Pro1007Ala"]
    assert set(titles(page, "#benign")) == {"p.Val103Ile", "p.Gly26Ser"}
    assert page.locator("#pathogenic th.own-input").all_text_contents() == ["LIMS", "Comment"]
    assert page.locator("#pathogenic .row").first.locator("td.own-input").all_inner_texts() == ["L2", "=1+1"]
    assert "neither way" in row_of(page, "c.200+5G>A").inner_text()
    assert re.search(r"one of \d+ known diseases", page.locator("#pathogenic .row").first.inner_text())
    page.click("#case button")
    assert re.search(r"c\.9999G>A.*no answer.*L3", page.text_content("#all .row"))


@pytest.mark.parametrize("report", ["trio_report", "list_report"])
def test_no_width_or_sort_spoils_the_layout(show, request, report):
    page = show(request.getfixturevalue(report))
    for width in (768, 1024, 1180, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate("new Promise(requestAnimationFrame)")
        page.click("#all th.gene button")
        assert page.evaluate(LAYOUT_FAULTS) == "", width


@pytest.mark.parametrize("width", [768, 1280])
def test_headings_stay_in_view_and_hide_no_focus(trio, width):
    trio.set_viewport_size({"width": width, "height": 600})
    trio.evaluate("new Promise(requestAnimationFrame)")
    trio.locator("#all .opener").last.focus()
    for _ in range(12):
        trio.keyboard.press("Shift+Tab")
        head = trio.locator("#all thead").bounding_box()
        assert 0 < head["y"] < head["y"] + head["height"] <= trio.locator(":focus").bounding_box()["y"]


def test_the_page_and_the_printout_state_the_order(trio):
    trio.click("#all th button:text-is('LLR')")
    scores = [
        float(text[4:].replace("\N{MINUS SIGN}", "-"))
        for text in trio.locator("#all .pair", has_text="LLR").all_text_contents()
    ]
    assert scores == sorted(scores)
    assert trio.inner_text("#all .lead") == "Sorted by LLR, ascending."
    trio.keyboard.press("Enter")
    trio.evaluate("dispatchEvent(new Event('beforeprint'))")
    trio.emulate_media(media="print")
    # Chromium repeats a table's head on every page, but not the buttons in it.
    assert trio.locator("#all thead button:visible").count() == 0
    assert re.match(
        r"Variants of child · Sorted by LLR, descending\.\s+#\s+Gene", trio.inner_text("#all thead")
    )


def test_a_long_report_is_paged_and_every_row_keeps_its_isoforms(show, gene, monkeypatch):
    monkeypatch.setattr("vcf_esm.report.page._MOST_ROWS_UNCOMPRESSED", 100)
    monkeypatch.setattr("vcf_esm.report.drawings.MOST_DRAWN", 3)
    world = gene(f"gccacc ATG {'GCT' * 100} | GAA TAA ggctagcc")
    world.store(f"M{'A' * 100}E", -5)
    records = sorted(world.change(at, 1, base) for at, base in itertools.product(range(5, 300, 3), "AGT"))
    report = reported(world, records)
    page = show(report)
    assert "p.Ala2Asp" not in report.html
    seen = titles(page)
    assert len(seen) == 100
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(titles(page)) == 297
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    for _ in range(2):
        page.click("#all .pager button:last-child")
        seen += titles(page)
    assert sorted(seen) == sorted(report.columns("HGVSp"))
    assert page.inner_text("#all .pager").startswith("Rows 201 to 297 of 297")
    text = opened(page, seen[-1]).text_content()
    assert re.search(r"Isoforms \(1\).*Only the 3 leading rows are drawn", text)


def test_a_report_with_no_row_says_so(show, world):
    page = show(reported(world, [world.edit(world.at(15) + 12, 1, "G")]))
    assert "There is none" in page.inner_text("#shortlist")
    assert "1 record outside the reference's coding sequence" in page.inner_text("#audit")


def test_markup_in_a_vcf_stays_text(show, world):
    markup = "</script><b>bold</b><!--{{7*7}}"
    position, ref, alt = world.change(5, 1, "A")
    line = f"chr1\t{position}\t{markup}\t{ref}\t{alt}\t.\t{markup}\tNOTE={markup}\tGT\t0/1\t0/1"
    world.annotate([line], [markup, "__proto__"], [info("NOTE", "1", "String")])
    world.output.write_text(world.output.read_text().replace("precision=", f"precision={markup}"))
    page = show(Report(world.output, world.cache, columns=["NOTE"]))
    opened(page, "p.Ala2Asp")
    for place in ("h1", "#proband", ".row .input", ".details", "footer"):
        assert markup in page.text_content(place)
    assert page.locator("b:text-is('bold')").count() == 0
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
