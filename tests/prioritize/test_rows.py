"""What `report` lists, ranks and leaves out, read from its table and from the page's data."""

import gzip
import re
import subprocess

import pytest
from builders import EXAMPLE_VCF, SHIPPED_CACHE, run
from reports import Report, info, reported

from vcf_esm import Scorer, annotate, write_report
from vcf_esm.acmg.pvs1 import Strength
from vcf_esm.errors import MalformedInputError, UsageError
from vcf_esm.prioritize.results import Omission
from vcf_esm.results.fields import declarations
from vcf_esm.scoring.table import SCORES, UNTRAINED

PROTEIN = "MAKQLWEDFGHIR"
DRAWING = "gccacc ATG GCT AAA CAA CTG | TGG GAA GAT TTT | GGC CAT ATC CGT TAA ggctagcc"
DECLARED = [
    "##contig=<ID=chr1>",
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="">',
    '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="">',
]


VEP = info("CSQ", ".", "String", "Format: Allele|Consequence|SYMBOL|Gene")


@pytest.fixture
def example(tmp_path):
    """The annotated example, and its caches."""
    caches = [tmp_path / "cache", SHIPPED_CACHE]
    annotate(EXAMPLE_VCF, tmp_path / "example.vcf", scorer=Scorer(cache=caches, cached_only=True))
    return tmp_path / "example.vcf", caches


def test_every_allele_of_the_example_is_listed_or_accounted_for(example):
    made = Report(*example)
    records = [line.split("\t") for line in EXAMPLE_VCF.read_text().splitlines() if line[0] != "#"]
    alleles = {(cells[1], alt) for cells in records for alt in cells[4].split(",")}
    listed = set(made.columns("pos", "alt"))
    assert listed <= alleles
    omitted = sum(made.found.omissions.values())
    assert len(listed) + omitted == len(alleles)
    assert {"missense", "indel", "stop", "other_isoform"} <= set(made.columns("list"))
    assert [note[:35] for note in made.found.notes] == ["There are no population frequencies"]


def test_the_table_has_the_numbers_of_the_vcf(example):
    rows = {row["HGVSp"]: row for row in Report(*example).rows}
    line = next(line for line in example[0].read_text().splitlines() if "\t31592974\t" in line)
    row = rows["p.Val50Met"]
    for name in ("LLR", "LLR_MIN", "LLR_MAX"):
        assert f"ESM_{name}={row[name]};" in line
    assert (row["gene"], row["HGVSc"], row["transcript"]) == ("TTR", "c.148G>A", "ENST00000237014.8")
    assert (row["samples"], row["zygosity"]) == ("child; mother", "het; het")
    assert rows["p.Tyr35Ter"]["protein_lost"] == f"{(332 - 34) / 332:.3f}"
    assert (row["refseq"], rows["p.Met1?"]["list"]) == ("NM_000371.4", "stop")


def test_the_table_has_the_heads_numbers_of_each_alt(example):
    rows = {(row["pos"], row["alt"]): row for row in Report(*example).rows if row["id"]}
    compared = set()
    for cells in (line.split("\t") for line in example[0].read_text().splitlines() if line[0] != "#"):
        for name, values in re.findall(r"ESM_(PATH|INDEL_PATH|POINTS|DDG)=([^;]*)", cells[7]):
            for alt, value in zip(cells[4].split(","), values.split(","), strict=True):
                row = rows[cells[1], alt]
                is_withheld = name == "POINTS" and "replaced" in row["cautions"]
                assert row[name] == ("" if is_withheld or value == "." else value)
                compared.add(name)
    assert compared == {"PATH", "INDEL_PATH", "POINTS", "DDG"}


def test_lists_are_ranked_by_their_own_scores(example):
    rows = sorted(Report(*example).rows, key=lambda row: int(row["rank"]))
    missense = [row for row in rows if row["list"] == "missense" and "replaced" not in row["cautions"]]
    has_path = all(row["PATH"] for row in missense)
    scores = [-float(row["PATH"]) if has_path else float(row["LLR"]) for row in missense]
    assert scores == sorted(scores)
    stops = [row for row in rows if row["list"] == "stop"]
    strengths = [list(Strength).index(row["PVS1"]) for row in stops if row["PVS1"]]
    assert strengths == sorted(strengths)
    assert len(set(strengths)) > 1


@pytest.mark.parametrize(("second_path", "order"), [("0.900", ["0.900", "0.200"]), ("", ["0.200", ""])])
def test_pathogenicity_ranks_only_if_every_candidate_has_it(world, second_path, order):
    world.annotate([world.change(5, 1, "A"), world.change(8, 1, "G")])
    *header, columns, first, second = world.output.read_text().splitlines()
    header = [line for line in header if not line.startswith("##INFO")] + declarations(
        [*UNTRAINED, SCORES["PATH"]]
    )
    second = second.replace("-5.000", "-4.000").replace("|scored||", f"|scored||{second_path}|")
    lines = [*header, columns, first.replace("|scored||", "|scored||0.200|"), second]
    world.output.write_text("\n".join([*lines, ""]))
    assert Report(world.output, world.cache).columns("PATH") == order


@pytest.mark.parametrize("ending", ["vcf.gz", "bcf"])
def test_compressed_input_gives_the_same_report(example, ending):
    vcf, caches = example
    other = vcf.with_name(f"other.{ending}")
    annotate(EXAMPLE_VCF, other, scorer=Scorer(cache=caches, cached_only=True))
    first, second = Report(vcf, caches), Report(other, caches)
    assert second.rows == first.rows


def test_genotypes_and_reads_are_those_of_the_alt(world):
    position, ref, _ = world.change(5, 1, "A")
    calls = ["GT:AD", "1/2:1,10,20", "2|2:0,0,30", "0/0:9,0,0", "./.:.", "1:0,7,0", "./1:3,4,0"]
    made = reported(world, [world.line((position, ref, "A,T"), *calls)], "abcdef")
    assert made.columns("alt", "samples", "zygosity", "depth", "alt_reads") == [
        ("A", "a; e; f", "het; hemi; half call", "31; 7; 7", "10; 7; 4"),
        ("T", "a; b", "het; hom", "31; 30", "20; 30"),
    ]
    only_b = Report(world.output, world.cache, samples=["b"])
    assert only_b.columns("alt", "samples") == [("T", "b")]
    assert only_b.found.omissions == {Omission.NOT_CARRIED: 1}
    assert Report(world.output, world.cache, samples=["d"]).found.omissions == {Omission.NOT_CALLED: 2}
    with pytest.raises(UsageError, match="no sample 'z'; it has a, b"):
        Report(world.output, world.cache, samples=["z"])


def test_a_caller_without_genotypes_loses_nothing(world):
    made = reported(world, [world.line(world.change(5, 1, "A"), "DP", "40")], ["tumour"])
    assert made.columns("zygosity", "depth") == [("het or hom", "40")]


def test_a_failed_filter_is_shown_and_kept_and_an_id_keeps_its_dot(world):
    position, ref, alt = world.change(5, 1, "A")
    line = f"chr1\t{position}\t.5x\t{ref}\t{alt}\t.\tLowQual\t."
    assert reported(world, [line]).columns("filter", "id") == [("LowQual", ".5x")]


@pytest.mark.parametrize("has_reference", [True, False])
def test_a_panel_says_what_it_left_out(example, tmp_path, has_reference):
    vcf, caches = example
    (tmp_path / "panel.csv").write_text("Gene symbol;Disease\nmc4r;obesity\nMC4X;typo\n")
    made = Report(vcf, caches if has_reference else caches[0], genes=tmp_path / "panel.csv")
    assert set(made.columns("gene")) == {"MC4R"}
    assert made.found.omissions[Omission.OUTSIDE_PANEL] > 10
    assert "MC4X" in made.found.notes[-1]


def test_genes_that_annotate_was_not_asked_for_stay_out_unless_named(tmp_path):
    caches, vcf = [tmp_path / "cache", SHIPPED_CACHE], tmp_path / "ttr.vcf"
    annotate(EXAMPLE_VCF, vcf, scorer=Scorer(cache=caches, cached_only=True), genes="TTR")
    made = Report(vcf, caches)
    assert set(made.columns("gene")) == {"TTR"}
    assert made.found.omissions[Omission.NOT_ANNOTATED] > 10
    assert set(Report(vcf, caches, genes="SMAD4").columns("list", "status")) == {
        ("unscored", "not_requested")
    }


def test_frequency_filters_and_ranks_but_spares_clinvar_and_the_unknown(world):
    values = ["gnomAD_AF=0.2", "gnomAD_AF=0.2;CLNSIG=Pathogenic,_risk_factor", "AF=0.5", "gnomAD_AF=1e-05"]
    records = [world.line(world.change(5 + 3 * n, 1, "G"), info=text) for n, text in enumerate(values)]
    header = [info("AF"), info("gnomAD_AF"), info("CLNSIG", ".", "String")]
    made = reported(world, records, header=header, max_frequency=1)
    assert made.columns("population_frequency", "clinvar") == [
        ("0.2", "Pathogenic, risk factor"),
        ("", ""),
        ("1e-05", ""),
        ("0.2", ""),
    ]
    rare = Report(world.output, world.cache, max_frequency=0.01)
    assert rare.rows == made.rows[:3]
    assert rare.found.omissions == {Omission.COMMON: 1}
    assert "1 variant with a population frequency above 0.01" in rare.html


def test_a_callers_af_is_a_frequency_only_if_named(world):
    world.annotate([world.line(world.change(5, 1, "A"), info="AF=0.5")], header=[info("AF")])
    with pytest.raises(UsageError, match="no known population frequency"):
        Report(world.output, world.cache, max_frequency=0.01)
    assert Report(world.output, world.cache, max_frequency=0.01, frequency_fields=["AF"]).rows == []
    with pytest.raises(UsageError, match="declares no FREQ; it has AF"):
        Report(world.output, world.cache, frequency_fields=["FREQ"])


def test_csq_gives_each_alt_its_own_frequency_and_clinvar_status(world):
    position, ref, _ = world.change(5, 1, "A")
    header = [info("CSQ", ".", "String", "Format: Allele|Feature|AF|gnomADe_AF|MAX_AF|CLIN_SIG")]
    csq = "CSQ=T|T1|0.1|0.3|0.9|benign,A|T1||0.0001|0.9|uncertain_significance&likely_pathogenic"
    made = reported(world, [world.line((position, ref, "A,T"), info=csq)], header=header, max_frequency=1)
    assert made.columns("alt", "population_frequency", "frequency_field", "clinvar") == [
        ("A", "0.0001", "CSQ/gnomADe_AF", "uncertain significance, likely pathogenic"),
        ("T", "0.3", "CSQ/gnomADe_AF", "benign"),
    ]


def test_a_frequency_of_the_site_filters_no_alt(world):
    position, ref, _ = world.change(5, 1, "A")
    record = world.line((position, ref, "A,T"), info="AF_EXAC=0.4")
    made = reported(world, [record], header=[info("AF_EXAC", "1")], max_frequency=0.01)
    assert made.columns("population_frequency", "cautions") == [("", "frequency unclear")] * 2


def test_variants_that_change_no_protein_are_listed_if_something_speaks_for_them(world):
    header = [info("CLNSIG", ".", "String"), info("CSQ", ".", "String", "Format: Allele|Consequence|SYMBOL")]
    records = [
        world.line(world.change(6, 1, "C"), info="CLNSIG=Conflicting_classifications_of_pathogenicity"),
        world.line(world.change(9, 1, "G"), info="CLNSIG=Likely_pathogenic"),
        world.change(15, 1, "A"),
        world.line(world.edit(world.at(15) + 9, 1, "A"), info="CSQ=A|splice_donor_variant|GENE"),
        world.edit(world.at(15) + 12, 1, "G"),
    ]
    made = reported(world, records, header=header)
    assert sorted(made.columns("list", "HGVSp", "consequence")) == [
        ("unscored", "", "intron_variant"),
        ("unscored", "p.Leu5=", "synonymous_variant&splice_region_variant"),
        ("unscored", "p.Lys3=", "synonymous_variant"),
    ]
    assert made.found.omissions == {Omission.NO_PROTEIN_CHANGE: 1, Omission.NON_CODING_RECORD: 1}


@pytest.mark.parametrize("align", [False, True])
def test_a_split_record_keeps_each_alts_own_entries(gene, program, align):
    world = gene("gccacc ATG GCT AAA CAC ACA CAC TGG GAA | GAT TTT GGC CAT ATC CGT TAA ggctagcctaag")
    world.store("MAKHTHWEDFGHIR", -5)
    start = min(world.change(number, 1, "A")[0] for number in (10, 18)) - 1
    ref = world.chromosome[start - 1 : start + 4]
    others = [base for base in "ACGT" if base != ref[0]]
    alts = [ref[:3], ref[0], ref + ref[3:], ref + ref[1:], *(base + ref[1:] for base in others)]
    whole = reported(world, [(start, ref, ",".join(alts))], header=DECLARED)
    split = world.folder / "split.vcf"
    fasta = ["-f", world.reference.fasta] if align else []
    subprocess.run([program("bcftools"), "norm", "-m-", *fasta, "-o", split, world.output], check=True)
    made = Report(split, world.cache)
    names = ("list", "HGVSc", "HGVSp", "LLR", "STOP", "protein_lost", "cautions")
    assert len(whole.rows) >= 6
    assert sorted(made.columns(*names)) == sorted(whole.columns(*names))


def test_an_alt_whose_entries_are_gone_keeps_its_fields(world):
    position, ref, _ = world.change(5, 1, "A")
    world.annotate([(position, ref, "A,T")])
    world.output.write_text(re.sub(r",T\|2\|.*", "", world.output.read_text()))
    assert Report(world.output, world.cache).columns("alt", "HGVSp", "LLR", "cautions") == [
        ("A", "p.Ala2Asp", "-5.000", ""),
        ("T", "", "-5.000", "isoforms unknown"),
    ]


def test_a_stop_that_two_snvs_make_together_is_among_the_stops(world):
    def pair(first, second):
        return [
            world.line(world.change(13, 1, "T"), "GT", first),
            world.line(world.change(14, 1, "A"), "GT", second),
        ]

    made = reported(world, pair("0|1", "0|1"), ["child"])
    rows = {row["HGVSp"]: row for row in made.rows}
    assert made.columns("HGVSp").count("p.Leu5Ter") == 1
    assert (rows["p.Leu5Ter"]["list"], rows["p.Leu5Ter"]["protein_lost"]) == ("stop", f"{9 / 13:.3f}")
    assert "replaced by joint change" in rows["p.Leu5Gln"]["cautions"]

    rows = {row["HGVSp"]: row for row in reported(world, pair("0/1", "1/1"), ["child"]).rows}
    assert rows["p.Leu5Ter"]["zygosity"] == "het"
    assert "same codon" in rows["p.Leu5Gln"]["cautions"]

    rows = {row["HGVSp"]: row for row in reported(world, pair("0/1", "0/1"), ["child"]).rows}
    assert set(rows) == {"p.Leu5=", "p.Leu5Gln"}
    assert all("same codon" in row["cautions"] for row in rows.values())


def test_a_homozygous_snv_keeps_its_own_change_beside_a_heterozygous_partner(gene):
    """AGT and TCT are both serine, so the joint change is not listed, and the other haplotype has TGT."""
    world = gene(DRAWING.replace("GCT", "AGT"))
    world.store("MSKQLWEDFGHIR", -13, "esm1b")
    calls = sorted([(world.change(4, 1, "T"), "1/1"), (world.change(5, 1, "C"), "0/1")])
    world.annotate([world.line(snv, "GT", call) for snv, call in calls], "a", scorer=world.scorer("esm1b"))
    assert Report(world.output, world.cache).columns("HGVSp", "evidence", "cautions") == [
        ("p.Ser2Cys", "PP3 +2", "same codon"),
        ("p.Ser2Thr", "", "replaced by joint change"),
    ]


def test_without_its_partners_record_a_joint_change_is_only_a_caution(world):
    calls = [(world.change(13, 1, "T"), "0/1"), (world.change(14, 1, "A"), "1/1")]
    world.annotate([world.line(snv, "GT", call) for snv, call in calls], ["child"])
    lines = world.output.read_text().splitlines(keepends=True)
    world.output.write_text("".join(line for line in lines if not line.endswith("0/1\n")))
    made = Report(world.output, world.cache)
    assert made.columns("HGVSp", "zygosity") == [("p.Leu5Gln", "hom")]
    assert "same codon" in made.rows[0]["cautions"]
    assert "it would be p.Leu5Ter" in made.html


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("CSQ=A|splice_donor_variant|NEXT|ID_NEXT,A|splice_donor_variant|GENE|ID_GENE", "NEXT"),
        ("CLNSIG=Pathogenic;CSQ=A|upstream_gene_variant|NEXT|ID_NEXT,A|intron_variant|GENE|ID_GENE", "GENE"),
        ("CLNSIG=Pathogenic;GENEINFO=NEXT:1|GENE:2", "GENE"),
    ],
)
def test_a_panel_keeps_an_intronic_candidate_for_any_of_its_genes(world, text, shown):
    record = world.line(world.edit(world.at(15) + 9, 1, "A"), info=text)
    made = reported(world, [record], header=[info("CLNSIG", ".", "String"), VEP], genes="GENE")
    assert made.columns("gene") == [shown]
    if "CSQ" in text:
        assert Report(world.output, world.cache, genes="ID_GENE").columns("gene") == [shown]


def test_a_splice_site_is_not_hidden_by_a_coding_change(world):
    record = world.line(world.change(5, 1, "A"), info="CSQ=A|splice_donor_variant|NEXT|ID_NEXT")
    made = reported(world, [record], header=[VEP])
    assert made.columns("list", "cautions") == [("missense", "splice site")]
    assert "splice donor of NEXT" in made.html
    assert Report(world.output, world.cache, genes="NEXT").columns("HGVSp") == ["p.Ala2Asp"]


def test_a_splice_site_ranks_first_among_the_unscored(world):
    donor = world.line(world.edit(world.at(15) + 9, 1, "A"), info="CSQ=A|splice_donor_variant|GENE|ID_GENE")
    made = reported(world, [world.change(4, 3, ""), donor], header=[VEP])
    assert made.columns("HGVSc", "cautions") == [("c.15+9C>A", "splice site"), ("c.4_6del", "")]


def test_an_allele_that_changes_no_protein_is_named_on_the_reporting_transcript(gene):
    world = gene(DRAWING, lambda model: [model.without_exon(1, id="T0", tags=("MANE_Select",)), model])
    record = world.line(world.edit(world.at(21, 1), 1, "G"), info="CLNSIG=Pathogenic")
    made = reported(world, [record], header=[info("CLNSIG", ".", "String")])
    assert made.columns("transcript", "HGVSc", "HGVSp") == [("T0", "c.15+36A>G", "")]
    assert "p.Glu7=" in made.html


def test_another_isoforms_score_never_stands_in(gene):
    world = gene(DRAWING, lambda model: [model.without_exon(1, id="T0", tags=("MANE_Select",)), model])
    world.store(PROTEIN, -20, "esm1b")
    world.annotate([world.edit(world.at(22, 1), 1, "C")], scorer=world.scorer("esm1b"))
    made = Report(world.output, world.cache)
    assert made.columns("list", "transcript", "LLR", "POINTS", "evidence") == [
        ("other_isoform", "T1", "-20.000", "", "")
    ]


def test_an_overlapping_gene_has_a_row_of_its_own(gene):
    world = gene(DRAWING, lambda model: [model, model.without_exon(1, id="T2", gene="OTHER")])
    world.store(PROTEIN, -9)
    world.store("MAKQLGHIR", -2)
    made = reported(world, [world.change(5, 1, "A")])
    assert made.columns("gene", "LLR", "cautions") == [
        ("GENE", "-9.000", ""),
        ("OTHER", "-2.000", "overlapping gene"),
    ]
    assert Report(world.output, world.cache, genes="OTHER").columns("gene") == ["OTHER"]


@pytest.mark.parametrize(("llr", "evidence"), [(-13, "PP3 +2"), (-8, "neither"), (-4, "BP4 -1")])
def test_points_become_evidence(world, llr, evidence):
    world.store(PROTEIN, llr, "esm1b")
    world.annotate([world.change(5, 1, "A")], scorer=world.scorer("esm1b"))
    assert Report(world.output, world.cache).columns("evidence", "PATH", "DDG") == [(evidence, "", "")]


def test_without_reference_or_cache_the_candidates_are_still_listed(example, tmp_path):
    full, bare = Report(*example), Report(example[0], tmp_path / "empty")
    assert sorted(bare.columns("HGVSc", "LLR", "NMD")) == sorted(full.columns("HGVSc", "LLR", "NMD"))
    assert "The cache has no index of gencode.gtf.gz" in bare.html


def test_formulas_and_control_codes_stay_text_in_the_table(world):
    position, ref, alt = world.change(5, 1, "A")
    line = f'chr1\t{position}\t=1+1\t{ref}\t{alt}\t.\t@SUM(A1)\tCLNSIG=+"x%09y%0Az\x1b[2J\tGT\t0/1'
    world.annotate([line], ["-cmd"], [info("CLNSIG", ".", "String")])
    world.output.write_bytes(world.output.read_bytes().replace(b"-cmd", b"-cmd\xff"))
    assert Report(world.output, world.cache).columns("id", "filter", "clinvar", "samples") == [
        ("'=1+1", "'@SUM(A1)", "'+\"x y\ufffdz\ufffd[2J", "'-cmd\ufffd")
    ]


def test_the_program_writes_page_and_table_and_never_imports_torch(example, tmp_path, monkeypatch):
    vcf, _ = example
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    page = tmp_path / "out.html"
    done = run("report", "-", "-o", page, "--cache", SHIPPED_CACHE, "-s", "child", input=vcf.read_bytes())
    assert done.returncode == 0
    assert b"that no shown sample carries" in done.stderr
    assert not re.search(rb"\| +(torch|matplotlib|pandas)$", done.stderr, re.MULTILINE)
    assert "p.Val50Met" in page.with_suffix(".tsv").read_text()


def test_bad_input_leaves_no_output(example, tmp_path):
    vcf, caches = example
    text = vcf.read_bytes()
    faults = {
        "truncated": gzip.compress(text)[:-300],
        r"line \d+ .*do not fit": text.replace(b"|scored|", b"|", 1),
        "ESM_GENE has 1 values for 2 ALTs": text.replace(b"ESM_GENE=TTR,TTR", b"ESM_GENE=TTR"),
    }
    for message, content in faults.items():
        vcf.write_bytes(content)
        with pytest.raises((UsageError, MalformedInputError), match=message):
            Report(vcf, caches)
    assert not list(tmp_path.glob("*report*"))


def test_no_input_is_overwritten(example, tmp_path):
    vcf, _ = example
    panel = tmp_path / "panel.tsv"
    panel.write_text("TTR\n")
    done = run("report", vcf, "-o", tmp_path / "panel.html", "--genes", panel)
    assert (done.returncode, panel.read_text()) == (2, "TTR\n")
    for page, table in [(vcf, None), (tmp_path / "a.html", vcf), (tmp_path / "a.html", tmp_path / "a.html")]:
        with pytest.raises(UsageError):
            write_report(vcf, page, tsv=table or False)
