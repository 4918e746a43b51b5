"""`explain`, and the ways that people type a variant."""

import io
import os
import re

import pytest
from builders import EXAMPLE_VCF, SHIPPED_CACHE, read_fields, run
from rich.console import Console

from vcf_esm import Reference, Scorer, annotate
from vcf_esm.commands.explain import explain
from vcf_esm.errors import UsageError
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.reference.resolver import Resolver

DRAWING = "gccacc ATG GCT AAA CAA C | TG TGG GAA GAT TTT | GGC CAT ATC CGT TAA ggctagcctaag"


@pytest.fixture
def scorer(tmp_path):
    return Scorer(cache=[tmp_path / "cache", SHIPPED_CACHE], cached_only=True)


def explained(variant, scorer, reference=None, width=200):
    console = Console(file=io.StringIO(), width=width)
    console.print(explain(variant, reference, scorer))
    return console.file.getvalue()


def test_the_usual_spellings_give_one_variant(scorer):
    mapper = Annotator(Reference(), scorer, None, {}).mapper
    spellings = [
        "chr18-31592974-G-A", "18:31592974:G:A", "chr18:31592974 G>A", "chr18:31,592,974G>A",
        "18_31592974_g/a",
        "chr18\t31592974\tG\tA", "NC_000018.10:g.31592974G>A", " chr18\u201331592974\u2013G\u2013A ",
        "TTR:p.Val50Met", "TTR:V50M", "ttr v50m", "TTR p.(Val50Met)", "TTR: p.V50M", "TTR:c.148G>A",
        "TTR c.148 G>A", "ENST00000237014.8:c.148G>A", "ENST00000237014.8(TTR):c.148G>A (p.Val50Met)",
        "ENST00000610404:p.Val18Met", "ENSG00000118271:V50M",
    ]  # fmt: skip
    found = {typed: Resolver(mapper.index).resolve(typed).variant for typed in spellings}
    assert found == dict.fromkeys(spellings, ("chr18", 31592974, "G", "A"))


@pytest.mark.parametrize(
    ("typed", "dna", "protein"),
    [
        ("A2V", "c.5C>T", "p.Ala2Val"),
        ("A2W", "c.4_6delinsTGG", "p.Ala2Trp"),
        ("Q4X", "c.10C>T", "p.Gln4Ter"),
        ("p.Leu5Pro", "c.14T>C", "p.Leu5Pro"),
        ("p.Glu7del", "c.21_23del", "p.Glu7del"),
        ("p.Glu7_Asp8dup", "c.19_24dup", "p.Glu7_Asp8dup"),
        ("c.5delC", "c.5del", "p.Ala2ValfsTer"),
        ("c.5dup", "c.5dup", "p.Lys3Ter"),
        ("c.6_7insGGG", "c.6_7insGGG", "p.Ala2_Lys3insGly"),
        ("c.4_5delinsTT", "c.4_5delinsTT", "p.Ala2Phe"),
    ],
)
def test_a_change_in_a_gene_is_found_on_either_strand(gene, typed, dna, protein):
    world = gene(DRAWING)
    text = explained(f"GENE:{typed}", world.scorer(), world.reference)
    assert text.startswith(f"GENE {protein}")
    assert f"T1:{dna} " in text


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("TTR:V30M", "has C at position 30, not V. Older names"),
        ("TTR:V500M", "has 147 residues"),
        ("TTR:c.148C>A", "has G there, not C"),
        ("TTR:p.Val50fs", "many DNA changes"),
        ("TTR:V50M:V142I", "exon junction|one change"),
        ("TTRR:V50M", "did you mean TTR"),
        ("ENST00000237014(FECH):V50M", "belongs to TTR"),
        ("chr18-31592974-C-T", "GRCh38 has G at chr18:31592974, not C"),
        ("chr18-31592974-G-G", "are the same"),
        ("chr18-1000000-T-C", "outside coding sequence"),
        ("chr18-99999999999-T-C", "no position"),
        ("chr7-117559590-A-G", "no contig"),
        ("chr18:31592974 G", "put the variant in quotes"),
        ("rs28933979", "not a variant like"),
        ("", "not a variant like"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(scorer, typed, message):
    with pytest.raises(UsageError, match=message):
        explain(typed, scorer=scorer)


def test_the_scores_are_those_of_annotate(scorer, tmp_path):
    annotate(EXAMPLE_VCF, tmp_path / "out.vcf", scorer=scorer)
    records = [line.split("\t") for line in EXAMPLE_VCF.read_text().splitlines() if line[0] != "#"]
    compared = set()
    for cells, fields in zip(records, read_fields(tmp_path / "out.vcf"), strict=True):
        if "ESM" in fields and cells[4].isalpha():
            text = explained("-".join([*cells[:2], *cells[3:5]]), scorer)
            assert all(entry["Feature"] in text for entry in fields["ESM"])
            for key in fields.keys() & {"ESM_LLR", "ESM_INDEL", "ESM_STOP", "ESM_PATH", "ESM_DDG"}:
                assert fields[key] in text
                compared.add(key)
    assert compared >= {"ESM_LLR", "ESM_INDEL", "ESM_STOP"}


def test_other_routes_to_a_protein_change_and_the_limits_of_a_score_are_named(scorer):
    assert "also comes from chr18-31592974-G-" in explained("TTR:V50L", scorer)
    assert "means little where the mRNA decays" in explained("SMAD4:R135*", scorer)
    assert "The start codon is lost" in explained("TTR:c.2T>C", scorer)


@pytest.mark.parametrize(
    ("variant", "change"),
    [("FECH:E183K", "p.Glu111Lys"), ("NPC1:P1007A", "p.Pro700Ala")],
)
def test_an_isoforms_change_stays_whole_in_80_columns(scorer, variant, change):
    assert change in explained(variant, scorer, width=80)


def test_markup_in_a_name_stays_text(gene):
    world = gene(DRAWING, gene="[bold]A[/x]")
    position, ref, alt = world.change(5, 1, "T")
    assert explained(f"1-{position}-{ref}-{alt}", world.scorer(), world.reference).startswith(
        "[bold]A[/x] p."
    )


def test_the_program_takes_several_words_and_any_encoding():
    options = ["--cache", SHIPPED_CACHE, "--cached-only"]
    done = run("explain", "TTR", "V50M", *options, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stdout.split()[:2]) == (0, [b"TTR", b"p.Val50Met"])


def test_an_inferred_product_is_sketched_and_said_to_be_an_assumption(scorer):
    splice = explained("SMAD4:c.424+1G>A", scorer, width=400)
    for words in (
        "NM_005359.6:c.424+1G>A",
        "assumed to be skipped",
        "p.(Val84IlefsTer5)",
        "PVS1 very strong",
    ):
        assert words in splice
    assert "knows nothing of the mechanism" in splice
    assert re.search(r"Exons +={9}x{7}[.|]{44} *\n +\^ new stop", splice)
    assert re.search(r"Exons +[.|]{13}[=|]{47} *\n +\^ next Met", explained("TTR:c.2T>C", scorer))


@pytest.mark.parametrize(
    ("change", "strength"), [("c.250-?_424+?dup", "PVS1 strong"), ("c.250-10_424+10dup", "PVS1 very strong")]
)
def test_only_known_breakpoints_prove_a_copy_to_be_in_tandem(scorer, change, strength):
    text = explained(f"SMAD4:{change}", scorer)
    assert strength in text and "exon 3/12 duplicated" in text
    assert ("c.250-10" in text) == ("?" not in change)


def test_a_deletion_that_takes_a_genes_start_is_very_strong(scorer):
    assert "PVS1 very strong" in explained("TTR:c.-200_69+?del", scorer)


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("chr18-57571588-A-G", "FECH c.315-48T>C  intron"),
        ("TTR:c.200+40del", "TTR c.200+40del  intron"),
        ("TTR:c.*10del", "TTR c.*1"),
    ],
)
def test_a_variant_outside_coding_sequence_is_named_on_the_reporting_transcript(scorer, typed, title):
    text = explained(typed, scorer)
    assert text.startswith(title) and "may still alter splicing" in text


def test_what_the_cache_knows_is_shown(scorer, example_knowledge):
    known = Scorer(cache=[example_knowledge, SHIPPED_CACHE], cached_only=True)
    text = explained("TTR:c.148G>A", known)
    assert re.search(r"Frequency +0.0001 in survey", text)
    assert re.search(r"ClinVar +Pathogenic \(3 stars, variation 11", text)
    assert "PM5 moderate. ClinVar has another change of this residue, as pathogenic: c.148G>C" in text
    other = explained("TTR:c.148G>T", known)
    assert "PS1 strong" in other and "not in survey" in other and "not in ClinVar" in other
    assert "1 of ClinVar's 3 pathogenic variants in TTR are truncating" in explained("TTR:c.148del", known)
    assert "Frequency" not in explained("TTR:c.148G>A", scorer)
