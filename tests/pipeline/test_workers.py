"""`annotate --threads` gives the bytes, counts, warnings and errors of one process."""

import random

import pytest
from builders import World, codons, drawn

from vcf_esm import annotate
from vcf_esm.errors import MalformedInputError, WrongAssemblyError
from vcf_esm.method.matrix import AMINO_ACIDS
from vcf_esm.pipeline import workers
from vcf_esm.pipeline.annotator import Annotator

PROTEIN = "M" + "".join(random.Random(0).choices(AMINO_ACIDS, k=59))
CONTIGS = tuple(f"chr{number}" for number in range(1, 21))
FREQUENCY = ['##INFO=<ID=gnomAD_AF,Number=A,Type=Float,Description="">']


@pytest.fixture
def genome(tmp_path):
    """One gene on each of many contigs, with a codon that an intron splits."""
    cds = codons(PROTEIN + "*")
    sequence, model = drawn(f"gccacc {cds[:61]} | {cds[61:]} ggctagcc")
    return World(tmp_path / "world", "+", sequence, [model], CONTIGS)


def snv(world, number):
    return world.change(number, 1, "ACGT".replace(world.sequence[world.at(number)], "")[0])


def lines_of(world, contig, info="."):
    """Two indels that restore the frame, two SNVs of the split codon, and two that stand alone."""
    indels = [world.change(10, 1, ""), world.change(14, 0, "C")]
    variants = [*indels, *(snv(world, number) for number in (40, 61, 62, 100))]
    return [world.line(variant, "GT", "1|1", contig=contig, info=info) for variant in variants]


def outcome(world, vcf, threads, scorer=None, **options):
    output = world.folder / f"{threads}.vcf"
    summary = annotate(vcf, output, world.reference, scorer or world.scorer(), threads=threads, **options)
    summary.seconds = 0
    return output.read_text(), summary


def test_neighbours_counts_and_warnings(genome, small_stretches, monkeypatch):
    genome.store(PROTEIN, -5, precision="int8")
    lines = [line for contig in CONTIGS for line in lines_of(genome, contig)]
    unreadable = genome.line((genome.at(120) + 1, "D", "I"), "GT", "0/1", contig=CONTIGS[-1])
    unknown = genome.line((5, "A", "C"), "GT", "0/1", contig="decoy", info="ESM_LLR=1")
    vcf = genome.vcf([*lines, unreadable, unknown], ["S"])
    text, summary = expected = outcome(genome, vcf, 1)
    assert text.count("ESM_JOINT=") == 4 * len(CONTIGS) and len(summary.warnings) == 4

    small_stretches()
    assert outcome(genome, vcf, 1) == expected
    # With room for every stretch, the workers get them all.
    monkeypatch.setattr(workers, "_PARTS_PER_WORKER", 100)
    monkeypatch.setattr("vcf_esm.pipeline.rewriter.LineRewriter.__call__", None)
    assert outcome(genome, vcf, 3) == expected


def test_the_first_error_is_the_same(genome, small_stretches, monkeypatch):
    small_stretches()
    monkeypatch.setattr("vcf_esm.pipeline.assembly._ENOUGH_CHECKED", 40)
    right = [line for contig in CONTIGS[:10] for line in lines_of(genome, contig)]
    position, ref, alt = snv(genome, 40)
    wrong = [genome.line((position, alt, ref), "GT", "0/1", contig=contig) for contig in CONTIGS[10:]]
    for lines, error in [
        ([*right, *wrong, "cut"], WrongAssemblyError),
        ([*right, "cut"], MalformedInputError),
    ]:
        messages = []
        for threads in (1, 2):
            with pytest.raises(error) as raised:
                outcome(genome, genome.vcf(lines, ["S"]), threads)
            messages.append(str(raised.value))
        assert messages[0] == messages[1]
    assert not list(genome.folder.glob("[12].vcf"))


def test_workers_see_what_the_model_adds_to_an_empty_cache(genome, small_stretches, monkeypatch):
    small_stretches()
    monkeypatch.setattr(workers, "_PARTS_AHEAD", 0)
    vcf = genome.vcf([line for contig in CONTIGS for line in lines_of(genome, contig)], ["S"])
    live, summary = outcome(genome, vcf, 2, genome.scorer(cached_only=False))
    assert summary.residues_computed and "not_cached" not in live.partition("#CHROM")[2]
    assert live == outcome(genome, vcf, 1)[0]


def test_a_file_is_read_once_if_the_limits_leave_nothing_to_compute(genome, monkeypatch):
    monkeypatch.setattr(Annotator, "plan", None)
    vcf = genome.vcf(lines_of(genome, "chr1", "gnomAD_AF=0.3"), ["S"], FREQUENCY)
    _, summary = outcome(genome, vcf, 1, genome.scorer(cached_only=False), max_frequency=0.01)
    assert summary.alleles_by_status["not_cached"] and not summary.residues_planned
