"""Whole families through `annotate` and `report`, on the example's reference."""

import subprocess
from pathlib import Path

import pytest
from builders import SHIPPED_CACHE, Model, World, drawn
from reports import Report, info, reported

from vcf_esm import Scorer, annotate

CASES = Path(__file__).parent.parent / "cases"
DRAWING = "gccacc ATG GCT AAA CAA CTG | TGG GAA GAT TTT | GGC CAT ATC CGT TAA ggctagcc"
PED = "F child father mother 1 2\nF father 0 0 1 1\nF mother 0 0 2 1\n"
HET, REF, HOM = "0/1:20,20:99", "0/0:40,0:99", "1/1:0,40:99"
# The calls of the child, the mother and the father.
TRIO = [
    ("chr18 23536736 missense A G . . gnomAD_AF=0.0002", HET, REF, HET),
    ("chr18 23540447 splice C T . . .", HET, HET, REF),
    ("chr18 31101971 start T C . . .", HOM, HET, HET),
    ("chr18 31592974 inherited G A . . CLNSIG=Pathogenic", HET, HET, REF),
    ("chr18 31700000 deep T C . . SpliceAI=C|B4GALT6|0.00|0.00|0.71|0.00|1|2|3|4", HET, REF, REF),
    ("chr18 51048839 fathers C T . . .", REF, REF, HET),
    ("chr18 51065549 artefact G A . . .", "0/1:37,3:12", REF, REF),
    ("chr18 51078306 novo A G . . .", HET, REF, REF),
    ("chr18 57571588 common A G . . gnomAD_AF=0.07", HET, REF, HET),
    ("chr18 60371000 deletion N <DEL> . . END=60373000", "0/1:.:99", "0/0:.:99", "0/1:.:99"),
    ("chr18 60372245 under G T . . .", HOM, HET, REF),
    ("chrM 73 haplogroup A G . . gnomAD_AF=0.7", HOM, HOM, REF),
    ("chrM 3243 trna A G . . .", "0/1:1100,900:99", "0/1:1800,200:99", REF),
]


def write_trio(folder, names=("child", "mother", "father")):
    header = [
        "##fileformat=VCFv4.2",
        info("gnomAD_AF"),
        info("CLNSIG", ".", "String"),
        info("END", "1", "Integer"),
    ]
    parts = "ALLELE|SYMBOL|DS_AG|DS_AL|DS_DG|DS_DL|DP_AG|DP_AL|DP_DG|DP_DL"
    header.append(info("SpliceAI", ".", "String", f"Format: {parts}"))
    columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *names]
    records = [[*site.split(), "GT:AD:GQ", *calls] for site, *calls in TRIO]
    (folder / "trio.vcf").write_text("\n".join([*header, *map("\t".join, [columns, *records]), ""]))
    return folder / "trio.vcf"


def annotated(vcf, folder):
    """The VCF and its caches. The PED file lies beside it."""
    caches = [folder / "cache", SHIPPED_CACHE]
    annotate(vcf, folder / "out.vcf", scorer=Scorer(cache=caches, cached_only=True))
    (folder / "trio.ped").write_text(PED)
    return folder / "out.vcf", caches


@pytest.fixture
def trio(tmp_path):
    made = annotated(write_trio(tmp_path), tmp_path)
    return lambda **filters: Report(*made, **{"ped": tmp_path / "trio.ped"} | filters)


def test_each_kind_of_change_has_its_model(trio):
    made = trio()
    found = made.columns("id", "inheritance")
    assert set(found) == {
        ("artefact", "de_novo"),
        ("inherited", ""),
        ("fathers", ""),
        ("missense", "compound_het"),
        ("splice", "compound_het"),
        ("start", "recessive"),
        ("deep", "de_novo"),
        ("novo", "de_novo"),
        ("deletion", "compound_het"),
        ("under", "compound_het"),
        ("trna", "mitochondrial"),
    }
    assert found.index(("novo", "de_novo")) < found.index(("artefact", "de_novo"))
    rows = {row["id"]: row for row in made.rows}
    assert "low allele balance; low quality" in rows["artefact"]["cautions"]
    assert (rows["under"]["cautions"], rows["under"]["partners"]) == (
        "opposite a deletion",
        "chr18-60371000-N-<DEL>",
    )
    assert (rows["trna"]["gene"], rows["trna"]["heteroplasmy"]) == ("MT-TL1", "0.450; 0.100")
    assert rows["splice"]["shortlist_rank"] == rows["missense"]["shortlist_rank"]
    assert (rows["splice"]["list"], rows["splice"]["origin"]) == ("stop", "mother")
    assert "assumed to be skipped" in rows["splice"]["assumptions"]
    assert "knows nothing of the mechanism" in rows["splice"]["assumptions"]
    assert "SpliceAI scores it 0.71" in rows["deep"]["reason"]


def test_one_sample_keeps_its_relatives_and_nobody_else(trio):
    child = trio(samples=["child"])
    assert set(child.columns("samples")) == {"child"}
    assert ("novo", "father not carried; mother not carried") in child.columns("id", "relatives")
    assert set(trio(samples=["mother"]).columns("inheritance")) == {""}
    alone = trio(samples=["child"], ped=None)
    assert '"mother"' not in alone.html
    assert ("novo", "dominant") in alone.columns("id", "inheritance")


def test_the_headers_pedigree_serves_like_a_ped_file(trio, tmp_path):
    expected, vcf = trio().rows, tmp_path / "out.vcf"
    vcf.write_text(
        vcf.read_text().replace("#CHROM", "##PEDIGREE=<ID=child,Father=father,Mother=mother>\n#CHROM")
    )
    assert trio(ped=None).rows == expected


def test_a_misspelt_parent_is_named(trio, tmp_path):
    (tmp_path / "trio.ped").write_text(PED.replace("father", "Father"))
    made = trio()
    assert "parents that the VCF lacks: Father" in " ".join(made.found.notes)
    assert "de_novo" not in "".join(made.columns("inheritance"))


def test_a_joint_change_is_one_hit_and_an_uncalled_parent_leaves_the_origin_open(tmp_path):
    made = annotated(CASES / "trio-edges/in.vcf", tmp_path)
    child = Report(*made, ped=tmp_path / "trio.ped", samples=["child"])
    rows = {row["HGVSp"]: row for row in child.rows}
    assert [row["HGVSp"] for row in child.rows if row["gene"] == "SMAD4" and row["shortlist_rank"]] == [
        "p.Arg135Trp"
    ]
    assert not any(child.columns("PVS1"))
    assert (rows["p.Ile1061Thr"]["inheritance"], rows["p.Ile1061Thr"]["cautions"]) == (
        "",
        "no call in mother; possible de novo; carrier",
    )
    assert rows["p.Ser97Asn"]["relatives"] == "father not carried; mother not carried"
    assert Report(*made, samples=["father"]).columns("HGVSp", "evidence") == [
        ("p.Arg135Ter", "consider PVS1")
    ]


@pytest.mark.parametrize("command", [["view", "-G"], ["reheader", "-s", "names.txt"]])
def test_joint_rows_survive_the_loss_of_sample_names(tmp_path, program, command):
    vcf, caches = annotated(CASES / "trio-edges/in.vcf", tmp_path)
    (tmp_path / "names.txt").write_text("a\nb\nc\n")
    subprocess.run([program("bcftools"), *command, "-o", "new.vcf", vcf], check=True, cwd=tmp_path)
    joint = [
        row
        for row in Report(tmp_path / "new.vcf", caches).rows
        if "joint change" in row["cautions"].split("; ")
    ]
    carrier = "" if "-G" in command else "a"
    assert {(row["HGVSp"], row["samples"]) for row in joint} == {
        ("p.Arg135Trp", carrier),
        ("p.Ser97Asn", carrier),
    }


def test_a_restored_frame_earns_no_pvs1_for_the_sample_that_has_it(tmp_path):
    *header, columns, first, second = (CASES / "frame-restored/in.vcf").read_text().splitlines()
    lines = [f"{columns}\tunphased\tsingle", f"{first}\t0/1:.\t0/1:.", f"{second}\t0/1:.\t0/0:."]
    (tmp_path / "in.vcf").write_text("\n".join([*header, *lines, ""]))
    made = annotated(tmp_path / "in.vcf", tmp_path)

    def frameshifts(sample):
        rows = Report(*made, samples=[sample]).rows
        return [(row["evidence"], row["PVS1"], row["cautions"]) for row in rows if "fs" in row["HGVSp"]]

    assert frameshifts("s") == [("", "", "frame restored")] * 2
    assert ["frame may be restored" in cautions for _, _, cautions in frameshifts("unphased")] == [True] * 2
    assert frameshifts("single") == [("consider PVS1", "very_strong", "")]


def test_snpeffs_word_lists_a_row_and_the_page_names_its_fields(tmp_path):
    text = (CASES / "splice-site-outside-csq/in.vcf").read_text()
    (tmp_path / "in.vcf").write_text(text + text.splitlines()[-1].replace("51048861", "51048961") + "\n")
    made = Report(*annotated(tmp_path / "in.vcf", tmp_path))
    assert made.columns("gene", "list", "HGVSc") == [
        ("SMAD4", "stop", "c.424+1G>A"),
        ("SMAD4", "unscored", "c.424+101G>A"),
    ]
    assert "ANN/Annotation_Impact" in made.html


def test_a_panels_mode_of_inheritance_counts(trio, tmp_path):
    rows = [
        "Gene Symbol\tModel_Of_Inheritance",
        "SMAD4\tBIALLELIC, autosomal or pseudoautosomal",
        "DSC2\t",
        "MT-TL1\t",
    ]
    (tmp_path / "panel.tsv").write_text("\n".join(rows))
    made = trio(genes=tmp_path / "panel.tsv", ped=None, samples=["child"])
    assert set(made.columns("id", "inheritance")) == {
        ("start", "recessive"),
        ("trna", "mitochondrial"),
        ("novo", ""),
        ("artefact", ""),
    }
    (tmp_path / "panel.tsv").write_text("\n".join([*rows[:2], "DSC2\tMONOALLELIC"]))
    assert ("start", "panel: monoallelic") in trio(genes=tmp_path / "panel.tsv").columns("id", "cautions")


def test_a_read_through_gets_no_row_of_its_own(gene):
    def models(model):
        return [model, model.without_exon(1, id="T2", gene="GENE-NEXT", tags=("readthrough_transcript",))]

    world = gene(DRAWING, models)
    assert reported(world, [world.change(10, 1, "T")]).columns("gene", "cautions") == [("GENE", "")]


def test_the_genes_under_one_cnv_share_a_place(tmp_path):
    vcf = write_trio(tmp_path)
    vcf.write_text(
        vcf.read_text().replace("chr18\t60371000", "chr18\t40000000").replace("60373000", "60000000")
    )
    rows = Report(*annotated(vcf, tmp_path), samples=["father"]).rows
    ranks = {row["gene"]: row["shortlist_rank"] for row in rows if row["id"] == "deletion"}
    assert ranks["SMAD2"] == ranks["FECH"]


def family_rows(folder, records, keys, ped=PED, header=()):
    """`records` have the calls of the child, the mother and the father. The child's rows, by ID."""
    columns = [
        "#CHROM",
        "POS",
        "ID",
        "REF",
        "ALT",
        "QUAL",
        "FILTER",
        "INFO",
        "FORMAT",
        "child",
        "mother",
        "father",
    ]
    lines = [[*record.split()[:8], keys, *record.split()[8:]] for record in records]
    text = "\n".join(["##fileformat=VCFv4.2", *header, *map("\t".join, [columns, *lines]), ""])
    (folder / "in.vcf").write_text(text)
    made = annotated(folder / "in.vcf", folder)
    (folder / "trio.ped").write_text(ped)
    return Report(*made, ped=folder / "trio.ped", samples=["child"]).rows


@pytest.mark.parametrize(
    ("alts", "keys", "calls", "expected"),
    [
        ("<DEL>,<DUP>", "GT:CN", "1:0 1:1 1:1", [("<DEL>", "hom", "recessive")]),
        ("<DEL>,<DUP>", "GT:CN", "2:3 0:2 0:2", [("<DUP>", "het", "de_novo")]),
        ("<DUP>", "GT:CN", "./.:3 ./.:2 0/0:2", [("<DUP>", "het", "de_novo")]),
        ("<DUP>", "GT:CN", "./1:3 ./.:3 0/0:2", [("<DUP>", "het", "")]),
        ("<DUP>", "GT:CN", "./.:1 ./.:3 0/0:2", []),
        ("<CNV>", "CN", "1 2 2", [("<CNV>", "het", "de_novo")]),
        ("<CNV>", "CN", "2 1 2", []),
        ("<CN0>,<CN2>", "GT:CN", "1/2:2 0/0:2 0/0:2", []),
        ("<DEL>", "GT:CN", "0/1:2 0/0:2 0/0:2", [("<DEL>", "het", "de_novo")]),
    ],
)
def test_copy_numbers_give_what_genotypes_leave_out(tmp_path, alts, keys, calls, expected):
    rows = family_rows(tmp_path, [f"chr18 60371000 . N {alts} . . END=60373000 {calls}"], keys)
    assert [(row["alt"], row["zygosity"], row["inheritance"]) for row in rows] == expected


def test_a_cnv_with_one_copy_is_a_deletion_opposite_an_snv(tmp_path):
    records = [
        "chr18 60371000 . N <CNV> . . END=60373000 .:1 .:2 .:1",
        "chr18 60372245 . G T . . . 1/1 0/1 0/0",
    ]
    assert {(row["inheritance"], row["cautions"]) for row in family_rows(tmp_path, records, "GT:CN")} == {
        ("compound_het", ""),
        ("compound_het", "opposite a deletion"),
    }


@pytest.mark.parametrize(
    ("alt", "calls", "sex", "expected"),
    [
        ("<DEL>", "1:0 1:1 0:1", 1, "x_linked"),
        ("<DEL>", "1 1 0", 1, "x_linked"),
        ("<DEL>", "1:1 0:2 0:1", 2, "de_novo"),
        ("<DUP>", "./.:2 ./.:3 ./.:1", 1, "x_linked"),
        ("<DUP>", "./.:2 ./.:2 ./.:1", 1, "de_novo; x_linked"),
        ("G", "./1 0/1 0/0", 1, "x_linked"),
    ],
)
def test_calls_on_x_are_read_by_each_persons_sex(tmp_path, alt, calls, sex, expected):
    record = f"chrX 31000000 . A {alt} . . END=31100000;CLNSIG=Pathogenic {calls}"
    ped = PED.replace("1 2", f"{sex} 2")
    (row,) = family_rows(tmp_path, [record], "GT:CN", ped, [info("CLNSIG", ".", "String")])
    assert (row["inheritance"], row["cautions"]) == (expected, "")


def test_a_pathogenic_intronic_variant_that_no_tool_gives_a_gene_pairs_with_its_genes_other_hit(tmp_path):
    records = [
        "chr18 23536736 . A G . . . 0/1 0/0 0/1",
        "chr18 23540400 . T C . . CLNSIG=Pathogenic 0/1 0/1 0/0",
    ]
    rows = family_rows(tmp_path, records, "GT", header=[info("CLNSIG", ".", "String")])
    assert [(row["gene"], row["inheritance"]) for row in rows] == [("NPC1", "compound_het")] * 2


def test_a_copy_number_on_x_is_left_open_where_the_sex_is_unknown(tmp_path):
    record = "chrX 31000000 . A <DUP> . . END=31100000;CLNSIG=Pathogenic ./.:2 ./.:2 ./.:1"
    ped = PED.replace("1 2", "0 2")
    (row,) = family_rows(tmp_path, [record], "GT:CN", ped, [info("CLNSIG", ".", "String")])
    assert (row["inheritance"], row["cautions"]) == ("", "copies unknown; possible de novo")


def test_a_panel_of_ids_finds_a_gene_that_a_long_cnv_only_names(tmp_path):
    sequence, model = drawn("cc ATG GCT | AAA CAA | GGC TAA cc")
    models = [
        Model(
            [(a + at, b + at) for a, b in model.exons],
            (model.cds[0] + at, model.cds[1] + at),
            f"T{n}",
            f"G{n}",
        )
        for n, at in enumerate(range(0, 20 * len(sequence), len(sequence)))
    ]
    world = World(tmp_path, "+", sequence * 20, models)
    deletion = world.structural(model.exons[1][0] - 9, len(world.sequence) - 9, "<DEL>")
    assert reported(world, [deletion], genes="ID_G15").columns("gene", "PVS1") == [("G15", "very_strong")]


def test_a_duplications_few_junction_reads_are_no_weak_call(tmp_path):
    record = "chr18 60371000 . N <DUP:TANDEM> . . END=60373000 0/1:60,12 0/0:40,0 0/0:40,0"
    (row,) = family_rows(tmp_path, [record], "GT:PR")
    assert (row["inheritance"], row["cautions"]) == ("de_novo", "")


def test_a_sibling_in_the_headers_pedigree_rules_nothing_out(tmp_path):
    lines = [f"##PEDIGREE=<ID={name},Mother=mother>" for name in ("child", "sibling")]
    columns = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT child mother sibling"
    table = [line.replace(" ", "\t") for line in (columns, "chr18 31101971 . T C . . . GT 1/1 0/1 0/1")]
    (tmp_path / "in.vcf").write_text("\n".join(["##fileformat=VCFv4.2", *lines, *table, ""]))
    made = Report(*annotated(tmp_path / "in.vcf", tmp_path), samples=["child"])
    assert made.columns("inheritance", "cautions") == [("recessive", "")]
