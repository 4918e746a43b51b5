"""SNVs that are annotated together, in arrays, get the bytes that they would get one by one."""

import gzip
import random
from dataclasses import replace

import numpy as np
import pytest
from builders import CODON, FLANK, Model, World, codons
from exon_files import records, relatives

from vcf_esm import Reference, Rules, Scorer, Sensitivity, annotate, export
from vcf_esm.commands.alignments import import_alignments
from vcf_esm.method.matrix import AMINO_ACIDS
from vcf_esm.method.tiling import windows
from vcf_esm.pipeline.snvs.batch import PlacedSnvs
from vcf_esm.pipeline.snvs.fields import SnvAnnotator
from vcf_esm.scoring.matrices import stored_kind
from vcf_esm.scoring.store import Row


def random_gene(rng, folder, strand, residues, contig="chr1"):
    """A gene with skipped exons, a fragment, a decaying isoform and a twin, and a second gene within it."""
    protein = "M" + "".join(rng.choices(AMINO_ACIDS, k=residues - 1))
    cds = codons(protein.replace("R", "K") if contig == "chrM" else protein) + CODON["*"]
    mrna = "GCCACC" + cds + "".join(rng.choices("ACGT", k=90))
    cuts = sorted(rng.sample(range(12, len(cds) - 6, 4), 5))
    sequence, exons = FLANK, []
    for start, end in zip([0, *cuts], [*cuts, len(mrna)], strict=True):
        if exons:
            sequence += rng.choice(["GT", "GC"]) + "".join(rng.choices("ACGT", k=14)) + "AG"
        exons.append((len(sequence), len(sequence) + end - start))
        sequence += mrna[start:end]
    positions = [position for start, end in exons for position in range(start, end)]
    whole = Model(exons, (positions[6], positions[5 + len(cds)] + 1))
    # Cutting whole codons off an exon keeps the frame.
    longest = max(range(1, 5), key=lambda exon: exons[exon][1] - exons[exon][0])
    shortened = [*exons[:longest], (exons[longest][0] + 3, exons[longest][1]), *exons[longest + 1 :]]
    models = [
        whole,
        replace(whole, id="TWIN"),
        replace(whole, id="SHORT", exons=shortened, tags=rng.choice([(), ("Ensembl_canonical",)])),
        replace(whole, id="DECAYS", biotype="nonsense_mediated_decay"),
        replace(whole, id="HEAD", exons=exons[:3], cds=(whole.cds[0], exons[2][1]), tags=("cds_end_NF",)),
        Model(exons[3:], (exons[3][0], whole.cds[1]), "TAIL", tags=("cds_start_NF",), phase=-cuts[2] % 3),
        Model(exons[:1], (whole.cds[0], exons[0][1]), "INNER", "OTHER;GENE", tags=("cds_end_NF",)),
    ]
    return World(folder, strand, sequence + FLANK, models, (contig,))


def store_random_scores(reference, scorer, share_missing):
    rng = np.random.default_rng(0)
    proteins = {one.protein for gene in reference.open(scorer.folders).genes() for one in gene.transcripts}
    rows = []
    for window in sorted({window for protein in proteins for window in windows(protein)}):
        for kind in scorer.protein_kinds:
            if rng.random() >= share_missing:
                matrix = rng.integers(-12_000, 6000, (len(window), 23), np.int16)
                rows.append(Row.of(scorer.model.identity, window, stored_kind(kind, window), "fp32", matrix))
    scorer.store.add(rows)


def every_snv(world):
    return [
        (position, ref, alt)
        for position, ref in enumerate(world.chromosome, 1)
        for alt in "ACGT".replace(ref, "")
    ]


@pytest.fixture
def compare(monkeypatch, tmp_path):
    """Runs a command with and without the arrays, and returns the text and how many SNVs they wrote."""

    def run(command):
        written, fields = [], SnvAnnotator.fields

        def counting(*arguments, **options):
            found = fields(*arguments, **options)
            written.extend(found.texts)
            return found

        with monkeypatch.context() as patch:
            patch.setattr(SnvAnnotator, "fields", counting)
            together = command(tmp_path / "together.vcf")
        with monkeypatch.context() as patch:
            patch.setattr(PlacedSnvs, "_find_simple", lambda placed: np.zeros(placed.count, bool))
            one_by_one = command(tmp_path / "one_by_one.vcf")
        text = (tmp_path / "together.vcf").read_bytes()
        assert text.splitlines() == (tmp_path / "one_by_one.vcf").read_bytes().splitlines()
        if not isinstance(together, int):
            together.seconds = one_by_one.seconds
        assert together == one_by_one
        return text.decode(), len(written)

    return run


@pytest.mark.parametrize(
    ("seed", "model", "share_missing", "options", "expected"),
    [
        (0, "esm2-650m", 0, {}, ["bp4_withheld", "points_disagree", "ESM_ISV=1", "non_coding", "trigger"]),
        (1, "esm2-650m", 0.6, {}, ["not_cached"]),
        (2, "esm2-8m", 0.3, {"transcripts": ["HEAD", "SHORT"]}, ["listed", "other_isoform"]),
        (3, "esm1b", 0, {"isoforms": "reporting"}, ["not_requested", "ESM_POINTS"]),
        (
            4,
            "esm2-8m",
            0,
            {"regions": "chr1:100-200", "rules": Rules("transcript", Sensitivity(0, -1, 2))},
            [],
        ),
    ],
)
def test_every_snv_of_a_random_gene(tmp_path, strand, compare, seed, model, share_missing, options, expected):
    world = random_gene(random.Random(seed), tmp_path / "world", strand, 70)
    store_random_scores(world.reference, world.scorer(model), share_missing)
    vcf = world.vcf(every_snv(world))
    text, written = compare(lambda out: annotate(vcf, out, world.reference, world.scorer(model), **options))
    assert written > 200 and all(word in text.partition("#CHROM")[2] for word in expected)
    compare(lambda out: export(out, world.reference, world.scorer(model), **options))


def test_mitochondrial_genes_have_their_own_code_and_no_points(tmp_path, strand, compare):
    world = random_gene(random.Random(5), tmp_path / "world", strand, 70, "chrM")
    store_random_scores(world.reference, world.scorer("esm2-650m"), 0)
    text, written = compare(lambda out: export(out, world.reference, world.scorer("esm2-650m")))
    assert written > 200 and "ESM_PATH=" in text and "ESM_POINTS=" not in text


@pytest.mark.parametrize(("residues", "share_missing"), [(1022, 0), (1700, 0.15)])
def test_long_proteins_are_stitched_alike(tmp_path, compare, residues, share_missing):
    world = random_gene(random.Random(6), tmp_path / "world", "-", residues)
    store_random_scores(world.reference, world.scorer("esm2-650m"), share_missing)
    vcf = world.vcf(every_snv(world)[::7])
    _, written = compare(lambda out: annotate(vcf, out, world.reference, world.scorer("esm2-650m")))
    assert written > 500


def test_the_second_stage(tmp_path, compare):
    world = random_gene(random.Random(7), tmp_path / "world", "+", 120)
    scorer = world.scorer("esm2-650m")
    store_random_scores(world.reference, scorer, 0.1)
    gene = next(gene for gene in world.reference.open(scorer.folders).genes() if gene.symbol == "GENE")
    protein = gene.transcripts[0].protein
    others = {name: row[:90].ljust(len(row), "-") for name, row in relatives(protein, range(10, 60)).items()}
    mammals = tmp_path / "mammals.fa.gz"
    mammals.write_bytes(gzip.compress(records("T", protein, others, (30, 50)).encode()))
    import_alignments(mammals, world.cache)
    text, written = compare(lambda out: export(out, world.reference, world.scorer("esm2-650m")))
    assert written > 200 and "|aligned" in text


@pytest.mark.parametrize(("seed", "options"), [(8, {}), (9, {"regions": "chr1:300-700"}), (10, {})])
def test_snvs_among_other_alleles_of_two_samples(tmp_path, strand, compare, seed, options):
    rng = random.Random(seed)
    calls = ["0|1:20,20", "1|0:20,20", "1/1:0,40", "0/1:20,20", "0/0:40,0", "1/1:0,1"]
    world = random_gene(rng, tmp_path / "world", strand, 300)
    scorer = world.scorer("esm2-650m")
    store_random_scores(world.reference, scorer, 0.2)
    lines = []
    for position, ref, alt in every_snv(world)[30:-30]:
        before, after = world.chromosome[position - 2], world.chromosome[position]
        spellings = [
            *[(position, ref, alt)] * 8,
            (position, ref.lower(), alt.lower()),
            (position - 1, before + ref + after, before + alt + after),
            (position, ref, f"{alt},{ref}A"),
            (position, ref + after, ref),
            (position, ref, "N"),
        ]
        if rng.random() < 0.12:
            info = rng.choice([".", "DP=3;", "ESM_LLR=1;DP=3"])
            lines.append(world.line(rng.choice(spellings), "GT:AD", *rng.choices(calls, k=2), info=info))
    position_of_wrong_ref, right_ref, wrong_ref = world.change(
        400, 1, "ACGT".replace(world.sequence[world.at(400)], "")[0]
    )
    lines.append(world.line((position_of_wrong_ref, wrong_ref, right_ref), "GT", "1|1", "1|1"))
    vcf = world.vcf(sorted(lines, key=lambda line: int(line.split("\t")[1])), ["A", "B"])
    text, written = compare(lambda out: annotate(vcf, out, world.reference, scorer, **options))
    assert written > 30 and "ESM_JOINT=" in text


@pytest.mark.parametrize(
    ("folder", "gtf", "vcf"),
    [
        ("grch37-brca1", "ensembl75.gtf.gz", "clinvar.vcf.gz"),
        ("grch38-chr18", "ensembl107.gtf.gz", "vkgl.vcf.gz"),
    ],
)
def test_real_vcfs(data, tmp_path, compare, folder, gtf, vcf):
    folder = data / "genomic" / folder
    reference = Reference(folder / gtf, folder / "genome.fa.gz")
    store_random_scores(reference, Scorer(cache=tmp_path / "cache"), 0.1)
    scorer = Scorer(cache=tmp_path / "cache", cached_only=True)
    _, written = compare(lambda out: annotate(folder / vcf, out, reference, scorer))
    assert written > 20
