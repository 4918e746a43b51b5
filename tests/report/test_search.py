"""The page's search, in headless Chromium."""

import pytest

# Types each text, and lists the variants that are then shown.
FOUND = """(texts) => texts.map((text) => {
  const box = document.querySelector("#search");
  box.value = text;
  box.dispatchEvent(new Event("input"));
  return [...document.querySelectorAll("#all .row .variant > :first-child")].map((name) => name.textContent);
})"""


def found(page, *texts):
    return dict(zip(texts, page.evaluate(FOUND, texts), strict=True))


def test_names_are_found_as_people_write_them(trio):
    spellings = {
        "p.Val50Met": [
            "v50m", "V50", "TTR:p.Val50Met", "p.(Val50Met)", "c.148G>A", "TTR_V50M", "TTR V50M",
            "ENSG00000118271 V50M",
            "chr18:31592974 G>A", "chr18:g.31592974G>A", "18-31592974-G-A", "18 31592974 G A",
            "NC_000018.10:g.31592974G>A", "NC_000018.10:31592973:G:A", "NC_000018.10:31592973:1:A",
            "31592974", "chr18:31,592,974", "chr18:31592970-31592980",
            "NM_000371.4(TTR):c.148G>A (p.Val50Met)", "NM_000371.3:c.148G>A", "ENST00000237014.2:c.148G>A",
            "NP_000362.1:p.Val50Met", " c. 148 G > A ", "TTR : p. Val 50 Met", "'TTR:c.148G>A'",
        ],
        "c.70-1G>A": ["c.70-1G>A", "TTR:c.70-1G>A", "c.70\N{EN DASH}1G>A", "c.70 - 1 G>A"],
        "c.775+1G>A": ["DSC2 c.775+1G>A"],
        "p.Arg135Ter": ["p.Arg135*", "R135X", "r135*", "SMAD4 Arg135Ter"],
        "p.Asp415GlufsTer20": [
            "D415fs", "p.Asp415fs", "D415Efs*20", "c.1245_1248delCAGA", "c.1245_1248 del",
            "chr18-51067120-TAGAC-T", "chr18:g.51067124_51067127del", "NC_000018.10:51067120:AGAC:",
        ],
        "p.Val142Leu": ["chr18:31598655:G:C"],
        "p.Ala89_Val93del": ["MC4R:p.Ala89_Val93del", "A89_V93del"],
        "exon 4/11 deleted": [
            "c.327-?_520+?del", "SMAD2:c.(326+1_327-1)_(520+1_521-1)del", "chr18:47869000-47869100",
        ],
    }  # fmt: skip
    expected = {typed: [name] for name, typed_names in spellings.items() for typed in typed_names}
    wrong = ["V5M", "TTR V999M", "BRCA1", "17-31592974-G-A", "18-31592974-G-T", "D415Gfs", "c.14G>A", "["]
    expected |= {typed: [] for typed in wrong}
    assert found(trio, *expected) == expected


@pytest.mark.parametrize("report", ["trio_report", "list_report"])
def test_every_row_is_found_by_each_word_and_line_that_it_shows(show, request, report):
    page = show(request.getfixturevalue(report))
    names_by_text = {}
    for name, shown in page.locator("#all .row").evaluate_all(
        """rows => rows.map((row) => [
          row.querySelector(".variant > *").textContent,
          [...row.querySelectorAll("td > *, .chip")].map((each) => each.innerText).join("\\n"),
        ])"""
    ):
        for text in [*shown.split(), *shown.splitlines()]:
            names_by_text.setdefault(text, set()).add(name)
    assert len(names_by_text) > 50
    results = found(page, *names_by_text)
    assert {text: names for text, names in names_by_text.items() if not names <= set(results[text])} == {}


def test_a_word_finds_only_the_rows_that_show_it(trio):
    assert found(trio, "FILTER", "hom", "pathogenic TTR", "unscored") == {
        "FILTER": ["p.Gly26Ser"],
        "hom": ["p.His215Arg"],
        "pathogenic TTR": ["p.Val50Met", "c.70-1G>A", "p.Met1?"],
        "unscored": trio.evaluate(
            "[...document.querySelectorAll('#all .row:has(.unscored) .title')].map(e => e.textContent)"
        ),
    }


def test_a_match_on_another_isoform_says_so(trio):
    for typed in ("p.Val18Met", "ENST00000610404 V18M"):
        assert found(trio, typed) == {typed: ["p.Val50Met"]}
        assert "p.Val18Met, another isoform" in trio.inner_text("#all .matched")
    assert found(trio, "ENST00000610404 V50M", "V50M") == {"ENST00000610404 V50M": [], "V50M": ["p.Val50Met"]}
    assert trio.locator(".matched").count() == 0


def test_several_genes_are_all_shown_and_an_absent_one_is_named(trio):
    everything = trio.locator("#all .row").count()
    trio.fill("#search", "smad4, MC4R BRCA1 cftr")
    assert set(trio.locator(".symbol:visible").all_text_contents()) == {"SMAD4", "MC4R"}
    assert "No row has BRCA1, CFTR" in trio.inner_text("#all .lead")
    trio.click("text=Clear the search")
    assert trio.locator("#all .row").count() == everything
    trio.click("#shortlist .more")
    assert set(trio.locator(".symbol:visible").all_text_contents()) == {"NPC1"}


def test_a_key_leads_to_the_search_and_its_hits_come_into_view(trio):
    trio.locator("#all .opener").last.focus()
    place = trio.evaluate("scrollY")
    trio.keyboard.type("/  ")
    assert trio.evaluate("[document.activeElement.id, scrollY]") == ["search", place]
    trio.keyboard.type("V50M")
    box = trio.locator("#all .row").bounding_box()
    assert 46 < box["y"] < box["y"] + box["height"] < 800
