"""Annotations and genomes as labs have them."""

import gzip
import http.server
import os
import random
import re
import threading
from dataclasses import replace
from functools import partial

import pysam
import pytest
from builders import EXAMPLE_FASTA, EXAMPLE_GTF, EXAMPLE_VCF, SHIPPED_CACHE, read_fields, run

from vcf_esm import Reference, Scorer, annotate
from vcf_esm.base.folders import CacheFolders
from vcf_esm.errors import MalformedInputError, UsageError, WrongAssemblyError
from vcf_esm.pipeline.variant_table import read_proteins

GENE = "gccacc ATG GCT AAA CAA CTG | TGG GAA GAT TTT | GGC CAT ATC CGT TAA ggctagcc"


def transcripts_of(gtf, fasta):
    return {t.id: t for gene in Reference(gtf, fasta).open(CacheFolders()).genes() for t in gene.transcripts}


def wrapped(text, ending):
    name, sequence = text.split()
    return (ending.join([name, *re.findall(".{1,60}", sequence), ""])).encode()


FASTA_FORMS = {
    "soft-masked": lambda text: text.lower().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "crlf": lambda text: wrapped(text, "\r\n"),
    "trailing spaces": lambda text: wrapped(text, " \n"),
    "bom": lambda text: b"\xef\xbb\xbf" + text.encode(),
    "no chr prefix": lambda text: text.replace(">chr1", ">1 dna:chromosome").encode(),
    "RefSeq names": lambda text: text.replace(">chr1", ">NC_000001.11").encode(),
}


@pytest.mark.parametrize("form", [*FASTA_FORMS, "bgzip"])
def test_every_form_of_fasta_gives_the_same_transcripts_and_nothing_is_written_beside_it(gene, form):
    world = gene(GENE)
    expected = transcripts_of(world.reference.gtf, world.reference.fasta)
    other = world.folder / "other.fa"
    if form == "bgzip":
        pysam.tabix_compress(str(world.reference.fasta), str(other))
    else:
        other.write_bytes(FASTA_FORMS[form](world.reference.fasta.read_text()))
    before = set(world.folder.iterdir())
    assert transcripts_of(world.reference.gtf, other) == expected
    assert expected["T1"].protein == "MAKQLWEDFGHIR" and set(world.folder.iterdir()) == before


def test_the_order_of_rows_does_not_matter(tmp_path):
    rows = gzip.decompress(EXAMPLE_GTF.read_bytes()).splitlines()
    random.Random(0).shuffle(rows)
    (tmp_path / "shuffled.gtf").write_bytes(b"\r\n".join(rows))
    shipped = Reference().open(CacheFolders(SHIPPED_CACHE)).genes()
    shuffled = transcripts_of(tmp_path / "shuffled.gtf", EXAMPLE_FASTA)
    # Format 1 does not say which transcripts are primary.
    assert {name: replace(t, is_primary=False) for name, t in shuffled.items()} == {
        t.id: replace(t, is_primary=False) for g in shipped for t in g.transcripts
    }


def as_refseq(world, note=""):
    rows = [row.split("\t") for row in world.reference.gtf.read_text().splitlines()]
    span = f"{min(int(row[3]) for row in rows)}\t{max(int(row[4]) for row in rows)}\t.\t{world.strand}\t."
    lines = [
        "##gff-version 3",
        f"NC_000001.11\tRefSeq\tgene\t{span}\tID=gene-A;Dbxref=GeneID:7,HGNC:HGNC:1;Name=ALPHA",
        f"NC_000001.11\tRefSeq\tmRNA\t{span}\tID=rna-1;Parent=gene-A;tag=MANE Select;transcript_id=NM_1.2",
    ]
    for row in rows:
        own = f"ID=cds-1;protein_id=NP_1.3;{note}" if row[2] == "CDS" else ""
        lines.append("\t".join(["NC_000001.11", *row[1:8], f"{own}Parent=rna-1"]))
    world.reference.gtf.write_text("\n".join(lines))


def test_refseq_gff3(gene):
    world = gene(GENE)
    as_refseq(world)
    found = world.one(world.change(5, 1, "T"), transcripts="NM_1.1")
    assert (found["SYMBOL"], found["Gene"], found["MANE_SELECT"]) == ("ALPHA", "7", "YES")
    assert (found["HGVSc"], found["HGVSp"]) == ("NM_1.2:c.5C>T", "NP_1.3:p.Ala2Val")


@pytest.mark.parametrize(("difference", "p"), [("1 substitution", "p.Ala2Val"), ("1 frameshift", "")])
def test_a_refseq_protein_that_differs_from_the_genome(gene, difference, p):
    world = gene(GENE)
    as_refseq(
        world,
        f"Note=The RefSeq protein has {difference} compared to this genomic sequence;"
        "exception=annotated by transcript or proteomic data;",
    )
    found = world.one(world.change(5, 1, "T"))
    assert (found["p"], found["Flags"], found["Status"]) == (
        p,
        "differs_from_genome",
        "not_cached" if p else "unmappable",
    )


def test_the_index_is_keyed_by_content_and_chosen_if_it_is_the_only_one(gene):
    world, other = gene(GENE), gene(GENE.replace("TTT", "TAT"))
    folders = CacheFolders()
    with pytest.raises(UsageError, match="no transcript index yet"):
        Reference().open(folders)
    path = world.reference.open(folders).path
    moved = world.reference.gtf.rename(world.folder / "moved.gtf")
    assert (
        Reference(moved, world.reference.fasta).open(folders).path == Reference().open(folders).path == path
    )
    assert other.reference.open(folders).path != path
    with pytest.raises(UsageError, match=f"several references(.|\n)*--index {path}"):
        Reference().open(folders)


def test_an_annotation_on_another_assembly_than_its_genome(tmp_path):
    rows = [
        row.split("\t")
        for row in gzip.decompress(EXAMPLE_GTF.read_bytes()).decode().splitlines()
        if row[0] != "#"
    ]
    moved = ["\t".join([*row[:3], str(int(row[3]) + 100), str(int(row[4]) + 100), *row[5:]]) for row in rows]
    (tmp_path / "moved.gtf").write_text("\n".join(moved))
    with pytest.raises(WrongAssemblyError, match=r"GRCh38.* hold stop codons"):
        transcripts_of(tmp_path / "moved.gtf", EXAMPLE_FASTA)


@pytest.fixture
def ensembl(tmp_path):
    """A server on this machine that is laid out like Ensembl's."""
    release = tmp_path / "server/pub/release-111"
    gtf = release / "gtf/homo_sapiens/Homo_sapiens.GRCh38.111.chr_patch_hapl_scaff.gtf.gz"
    fasta = release / "fasta/homo_sapiens/dna/Homo_sapiens.GRCh38.dna.primary_assembly.fa.gz"
    on_patch = b'HG1_PATCH\tx\tCDS\t1\t3\t.\t+\t0\tgene_id "G"; transcript_id "T";\n'
    for served, original, extra in ((gtf, EXAMPLE_GTF, on_patch), (fasta, EXAMPLE_FASTA, b"")):
        served.parent.mkdir(parents=True)
        served.write_bytes(original.read_bytes() + gzip.compress(extra))
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "server")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def annotate_with(number):
            options = [
                "--ensembl",
                number,
                "--ensembl-server",
                f"http://127.0.0.1:{server.server_port}",
                "--cached-only",
            ]
            environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "home"), "no_proxy": "127.0.0.1"}
            return run("annotate", EXAMPLE_VCF, *options, env=environment)

        yield annotate_with, gtf
        server.shutdown()


def test_an_ensembl_release_is_downloaded_once(ensembl, tmp_path):
    annotate_with, gtf = ensembl
    first = annotate_with(111)
    assert b"ENSP00000237014.4:p.Val50Met" in first.stdout
    assert b"reference=Ensembl 111 on " in first.stdout and b"PATCH" not in first.stderr
    assert not (tmp_path / "default-cache/downloads").exists()
    assert not (tmp_path / "home").exists()
    gtf.unlink()
    second = annotate_with(111)
    assert second.stdout == first.stdout and b"Getting" not in second.stderr


def test_a_failed_download_names_the_release_and_the_server(ensembl):
    result = ensembl[0](110)
    assert (result.returncode, result.stdout) == (1, b"")
    assert result.stderr.splitlines()[-1].startswith(
        b"error: cannot download Ensembl release 110 from http://127.0.0.1"
    )
    assert b"Traceback" not in result.stderr


@pytest.fixture(scope="module")
def panel_genome(data, tmp_path_factory):
    """Unpacked once, because it is padded to the length of whole chromosomes."""
    plain = tmp_path_factory.mktemp("panel") / "genome.fa"
    with gzip.open(data / "genomic/grch38-panel/genome.fa.gz") as packed, plain.open("wb") as stream:
        stream.writelines(iter(lambda: packed.read(2**24), b""))
    yield plain
    plain.unlink()


def test_translations_equal_the_published_peptides(data, panel_genome):
    folder = data / "genomic"
    release_87 = transcripts_of(folder / "grch38-ensembl87/ensembl87.gtf.gz", panel_genome).values()
    published = read_proteins(folder / "grch38-ensembl87/ensembl87.pep.fa.gz")
    assert {t.protein_accession: t.protein for t in release_87} == published
    release_107 = transcripts_of(folder / "grch38-panel/ensembl107.gtf.gz", panel_genome)
    special = read_proteins(folder / "grch38-panel/ensembl115_special.pep.fa.gz")
    by_protein = {t.protein_accession.partition(".")[0]: t for t in release_107.values()} | release_107
    assert {name: by_protein[name.partition(".")[0]].protein for name in special} == special


def test_gff3_files_give_the_proteins_of_the_gtf(data, panel_genome):
    folder = data / "genomic/grch38-panel"
    gtf = transcripts_of(folder / "ensembl107.gtf.gz", panel_genome)
    ensembl = transcripts_of(folder / "ensembl_chr21.gff3.gz", panel_genome)
    same = [
        name
        for name in ensembl.keys() & gtf.keys()
        if ensembl[name].coding_intervals() == gtf[name].coding_intervals()
    ]
    assert len(same) > 600 and all(ensembl[name].protein == gtf[name].protein for name in same)
    known = {transcript.protein for transcript in gtf.values()}
    assert (
        transcripts_of(folder / "refseq_chr21_24-27Mb.gff3.gz", panel_genome)["NM_000484.3"].protein in known
    )
    mitochondrial = transcripts_of(folder / "refseq_MT.gff3.gz", panel_genome).values()
    assert len(mitochondrial) == 13 and all(t.protein in known and t.is_counted for t in mitochondrial)


def test_ensembl_75_on_grch37_agrees_with_clinvar(data, tmp_path):
    folder = data / "genomic/grch37-brca1"
    reference = Reference(folder / "ensembl75.gtf.gz", folder / "genome.fa.gz")
    annotate(folder / "clinvar.vcf.gz", tmp_path / "out.vcf", reference, Scorer(cached_only=True))
    records = [fields for fields in read_fields(tmp_path / "out.vcf") if "ESM" in fields]
    assert {entry["BIOTYPE"] for fields in records for entry in fields["ESM"]} >= {
        "protein_coding",
        "nonsense_mediated_decay",
    }
    for theirs, ours in (("missense_variant", "missense_variant"), ("nonsense", "stop_gained")):
        called = [
            fields for fields in records if theirs in fields.get("MC", "") and "single_nuc" in fields["CLNVC"]
        ]
        agreeing = [
            any(re.search(f"{ours}|start_lost", entry["Consequence"]) for entry in fields["ESM"])
            for fields in called
        ]
        assert len(agreeing) > 20 and all(agreeing)


def test_an_annotation_without_genes_is_refused(gene):
    world = gene(GENE, lambda model: [model, model.without_exon(1, id="T2")])
    text = world.reference.gtf.read_text()
    world.reference.gtf.write_text(
        re.sub(r'gene_id.*transcript_id ("\w+").*', r"gene_id \1; transcript_id \1;", text)
    )
    with pytest.raises(MalformedInputError, match="does not group its transcripts"):
        world.annotate([])
