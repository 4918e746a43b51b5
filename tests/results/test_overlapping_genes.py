"""Which gene the fields describe where several overlap, and what no filter may miss."""

from dataclasses import replace

import pytest
from builders import read_fields, run

from vcf_esm import Reference, Scorer, annotate

DRAWING = "gccacc ATG GCT AAA CAA CTG | TGG GAA GAT TTT | GGC CAT ATC CGT TAA ggctagcc"
REAL, SHORT = "MAKQLWEDFGHIR", "MAKQLGHIR"


def beside(gene, /, **other):
    """GENE, and a second gene that shares its first and last exons and scores worse."""
    world = gene(DRAWING, lambda model: [model, model.without_exon(1, id="T2", **other)], tags=("CCDS",))
    world.store(REAL, -2)
    world.store(SHORT, -9)
    return world


@pytest.mark.parametrize(
    "other",
    [
        {"gene": "GENE-NEXT", "tags": ("CCDS", "readthrough_transcript")},
        {"gene": "PIECE", "tags": ("cds_start_NF",)},
        {"gene": "AC012345.1", "tags": ()},
    ],
    ids=["read-through", "fragment", "uncurated"],
)
def test_a_minor_gene_is_in_the_entries_alone(gene, other):
    world = beside(gene, **other)
    fields = world.one(world.change(5, 1, "T"))
    assert [fields[f"ESM_{key}"] for key in ("GENE", "LLR", "LLR_MIN")] == ["GENE", "-2.000", "-2.000"]
    assert ["minor_gene" in entry["Flags"] for entry in fields["ESM"]] == [False, True]
    assert world.one(world.change(5, 1, "T"), transcripts=["T2"])["ESM_GENE"] == other["gene"]
    assert world.one(world.change(5, 1, "T"), genes=[other["gene"]])["ESM_LLR"] == "-9.000"


@pytest.mark.parametrize(("symbol", "is_minor"), [("PLAIN1", True), ("SMAD4", False)])
def test_a_curated_read_through_with_a_plain_name_gives_way_to_mane(gene, symbol, is_minor):
    def both(model):
        return [replace(model, id="ENST00000237014"), model.without_exon(1, id="T2", gene=symbol)]

    world = gene(DRAWING, both, tags=("CCDS",))
    world.store(REAL, -2)
    world.store(SHORT, -9)
    assert world.one(world.change(5, 1, "T"))["ESM_GENE"] == ("GENE" if is_minor else symbol)


def renamed(world, names):
    text = world.reference.gtf.read_text()
    for old, new in names.items():
        text = text.replace(f'"{old}"', f'"{new}"')
    world.reference.gtf.write_text(text)
    return world


def test_a_gene_that_is_annotated_twice_counts_once(gene):
    world = renamed(beside(gene, gene="TWIN"), {"TWIN": "GENE"})
    fields = world.one(world.change(5, 1, "T"))
    assert ["minor_gene" in entry["Flags"] for entry in fields["ESM"]] == [False, True]


def test_a_read_through_gains_nothing_by_a_real_genes_name_and_another_ones_mane_id(gene):
    """As in Ensembl 75, where TRPV1's MANE transcript belongs to a second gene called SHPK."""

    def three(model):
        real, read_through = replace(model, id="T3", gene="SHPK"), model.without_exon(1, id="T2", gene="TWIN")
        return [model, read_through, real]

    names = {"ID_SHPK": "ENSG00000197417", "TWIN": "SHPK", "T2": "ENST00000572705"}
    world = renamed(gene(DRAWING, three, tags=("CCDS",)), names)
    entries = world.one(world.change(5, 1, "T"))["ESM"]
    assert [entry["Gene"] for entry in entries if "minor_gene" in entry["Flags"]] == ["ID_TWIN"]


def test_a_listed_transcript_outranks_a_worse_score_and_hides_nothing(gene):
    world = beside(gene, gene="OTHER")
    assert world.one(world.change(5, 1, "T"))["ESM_GENE"] == "OTHER"
    fields = world.one(world.change(5, 1, "T"), transcripts=["T1"])
    assert [fields[f"ESM_{key}"] for key in ("GENE", "LLR", "LLR_MIN")] == ["GENE", "-2.000", "-9.000"]


def test_a_second_gene_is_not_hidden_if_its_reporting_transcript_is_not_counted(gene):
    world = beside(gene, gene="SMAD4", biotype="nonsense_mediated_decay")
    fields = world.one(world.change(5, 1, "T"), transcripts=["T1"])
    assert [fields[f"ESM_{key}"] for key in ("GENE", "LLR", "LLR_MIN")] == ["GENE", "-2.000", "-9.000"]


def test_a_change_in_another_frame_is_not_hidden_by_a_synonymous_one(gene):
    def two_frames(model):
        return [model, replace(model, id="T2", gene="OTHER", cds=(model.cds[0] + 4, model.cds[0] + 13))]

    world = gene("gcc ATG CAT GCT CTG AAC CGT TAA ggc", two_frames)
    fields = world.one(world.change(9, 1, "C"), transcripts=["T1"])
    assert (fields["ESM_GENE"], fields["ESM_STATUS"]) == ("GENE", "other_isoform")


def test_an_allele_is_synonymous_only_on_the_transcript_beside_it(gene):
    world = gene(DRAWING, lambda model: [model, model.without_exon(1, id="T2", tags=("MANE_Select",))])
    shared, skipped = (world.one(world.change(base, 1, new)) for base, new in [(6, "C"), (21, "G")])
    assert (shared["ESM_STATUS"], shared["ESM_TRANSCRIPT"]) == ("synonymous", "T2")
    assert (skipped["ESM_STATUS"], skipped["ESM_TRANSCRIPT"]) == ("other_isoform", "T2")


@pytest.mark.parametrize("neighbour", ["AAA", "ZZZ"])
def test_a_neighbours_minor_isoform_does_not_take_a_synonymous_allele(gene, neighbour):
    def genes(model):
        reporting = model.without_exon(
            1, id=f"{neighbour}2", gene=neighbour, tags=("Ensembl_canonical", "CCDS")
        )
        return [model, replace(model, id=f"{neighbour}3", gene=neighbour), reporting]

    world = gene(DRAWING, genes, tags=("CCDS",))
    fields = world.one(world.change(21, 1, "G"))
    assert (fields["ESM_GENE"], fields["ESM_STATUS"]) == ("GENE", "synonymous")


def test_a_second_genes_isoform_that_was_left_unscored_keeps_its_row(gene):
    def two_genes(model):
        other = replace(model, id="T2", gene="OTHER")
        return [model, other, other.without_exon(1, id="T3", tags=("MANE_Select",))]

    world = gene(DRAWING, two_genes, tags=("CCDS",))
    world.one(world.change(17, 1, "T"), isoforms="reporting")
    outputs = "-o", world.folder / "page.html", "--tsv", world.folder / "rows.tsv"
    run("report", world.output, *outputs, "--cache", world.cache, check=True)
    rows = (world.folder / "rows.tsv").read_text().splitlines()[1:]
    assert sorted(row.split("\t")[2] for row in rows) == ["GENE", "OTHER"]


def test_a_read_through_does_not_displace_myo5b(data, tmp_path):
    folder = data / "genomic/grch38-chr18"
    reference = Reference(folder / "gencode.gtf.gz", folder / "genome.fa.gz")
    vcf = tmp_path / "in.vcf"
    columns = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"
    vcf.write_text(f"##fileformat=VCFv4.2\n{columns}\nchr18\t49836732\t.\tA\tT\t.\t.\t.\n")
    annotate(vcf, tmp_path / "out.vcf", reference, Scorer(cached_only=True))
    fields = read_fields(tmp_path / "out.vcf")[0]
    assert (fields["ESM_GENE"], fields["ESM"][0]["p"]) == ("MYO5B", "p.Cys1764Ter")
