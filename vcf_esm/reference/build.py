"""Building the transcript index from an annotation and a genome."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from vcf_esm.base.database import Database
from vcf_esm.base.files import staged
from vcf_esm.base.progress import log, progress_bar
from vcf_esm.base.text import counted
from vcf_esm.effects.terms import Flag
from vcf_esm.effects.transcript import Gene
from vcf_esm.errors import WrongAssemblyError
from vcf_esm.reference.annotation import AnnotatedTranscript, read_annotation
from vcf_esm.reference.contigs import CHROMOSOMES, MITOCHONDRION, MITOCHONDRION_LENGTH, assembly_of
from vcf_esm.reference.genome import Genome, open_genome
from vcf_esm.reference.layout import (
    BLOCK_SIZE,
    CONTIG_SHIFT,
    FORMAT,
    IndexMetadata,
    Key,
    packed_blocks,
    packed_json,
    sealed,
)
from vcf_esm.reference.ranking import Ranker, by_locus
from vcf_esm.reference.splicing import splice
from vcf_esm.reference.survey import Survey

# On the wrong genome nearly every translation has several stops; on the right one hardly any does.
_MOST_BROKEN_TRANSLATIONS = 0.2
_FEWEST_BROKEN_TRANSLATIONS = 3
_PRIMARY_TAGS = ("gencode_primary", "basic", "NM")
_BASES_AT_ONCE = 256 * BLOCK_SIZE


def build_index(annotation: Path, fasta: Path, target: Path, name: str = "") -> None:
    """`name` is what to call the annotation, if not by its file."""
    log.info(f"Indexing {annotation.name} and {fasta.name}. Later runs use the stored index.")
    sources = read_annotation(annotation)
    with open_genome(fasta, target.parent) as genome, staged(target) as temporary:
        genes, notes = _usable_genes(sources, genome, annotation, fasta)
        database = Database(temporary, FORMAT, create=True)
        database.query("PRAGMA journal_mode = OFF")
        with database.transaction():
            writer = _Writer(database, genome, sources)
            with progress_bar("Translating", len(genes), "genes") as bar:
                for transcripts in genes:
                    writer.add_gene(transcripts)
                    bar.update()
            count = sum(map(len, genes))
            if writer.broken >= max(_FEWEST_BROKEN_TRANSLATIONS, _MOST_BROKEN_TRANSLATIONS * count):
                raise _mismatch(
                    annotation, fasta, genome, f"{writer.broken} of {count} transcripts hold stop codons"
                )
            assembly = assembly_of(genome.lengths)
            writer.finish(
                IndexMetadata(
                    name or annotation.name, fasta.name, assembly, genome.lengths, genome.names, notes
                )
            )
        database.close()
    log.info(f"Indexed {counted(count, 'coding transcript')} of {counted(len(genes), 'gene')}.")


def _mismatch(annotation: Path, fasta: Path, genome: Genome, evidence: str) -> WrongAssemblyError:
    return WrongAssemblyError(
        f"{annotation} and {fasta} ({assembly_of(genome.lengths) or 'an unknown assembly'}) do not describe "
        f"the same assembly, or the FASTA is cut short: {evidence}"
    )


def _usable_genes(
    sources: list[AnnotatedTranscript], genome: Genome, annotation: Path, fasta: Path
) -> tuple[list[list[AnnotatedTranscript]], list[str]]:
    """The transcripts that the genome holds, by gene and in genomic order, and notes on the rest."""
    lengths = dict(genome.lengths)
    notes = []
    annotated = {source.contig for source in sources}
    # A human annotation also covers patches and haplotypes, which a primary assembly is meant to lack.
    expected = annotated & {*CHROMOSOMES, MITOCHONDRION} if assembly_of(lengths) else annotated
    if absent := sorted(expected - lengths.keys(), key=lambda name: (len(name), name)):
        listed = ", ".join(absent[:5]) + (", ..." if absent[5:] else "")
        log.warning(f"{fasta.name} lacks {len(absent)} annotated contigs, whose genes are left out: {listed}")
    if (
        MITOCHONDRION in annotated
        and lengths.get(MITOCHONDRION, MITOCHONDRION_LENGTH) == MITOCHONDRION_LENGTH + 2
    ):
        del lengths[MITOCHONDRION]
        notes.append(
            f"Mitochondrial genes are not scored: {fasta.name} has hg19's chrM, not the sequence (rCRS) "
            "that annotations describe."
        )
    genes = defaultdict(list)
    for source in sorted(sources, key=lambda source: (source.contig, source.extent, source.id)):
        if source.contig in lengths:
            if source.extent[1] > lengths[source.contig]:
                raise _mismatch(
                    annotation, fasta, genome, f"{source.id} runs past the end of {source.contig}"
                )
            genes[source.contig, source.gene_id].append(source)
    if not genes:
        raise _mismatch(annotation, fasta, genome, "the FASTA has none of the contigs that hold genes")
    return list(genes.values()), notes


class _Writer:
    def __init__(self, database: Database, genome: Genome, sources: list[AnnotatedTranscript]) -> None:
        self._database = database
        self._genome = genome
        self._survey = Survey(genome.lengths)
        self._ranker = Ranker({source.gene_id: source.symbol for source in sources})
        tags = set().union(*{source.tags for source in sources})
        self._primary_tag = next((tag for tag in _PRIMARY_TAGS if tag in tags), "complete_protein_coding")
        self.broken = 0

    def add_gene(self, sources: list[AnnotatedTranscript]) -> None:
        first = sources[0]
        start, end = first.extent[0], max(source.extent[1] for source in sources)
        bases = self._genome.fetch(first.contig, start, end)
        transcripts = [
            splice(source, lambda low, high: bases[low - start : high - start], self._primary_tag)
            for source in sources
        ]
        in_ccds, read_through = (
            {source.id for source in sources if tag in source.tags}
            for tag in ("CCDS", "readthrough_transcript")
        )
        for copy in by_locus(Gene(first.gene_id, first.symbol, first.contig, transcripts)):
            gene = self._ranker.rank(copy, in_ccds, read_through)
            row = sealed(self._survey.add(gene), packed_json(gene))
            self._database.query("INSERT INTO genes VALUES (?, ?)", row)
        self.broken += sum(Flag.INTERNAL_STOP in transcript.flags for transcript in transcripts)

    def finish(self, about: IndexMetadata) -> None:
        self._database.insert("INSERT INTO blocks VALUES (?, ?)", self._blocks())
        parts = self._survey.parts(about).items()
        self._database.insert("INSERT INTO parts VALUES (?, ?)", (sealed(*part) for part in parts))

    def _blocks(self) -> Iterator[tuple[Key, bytes]]:
        spans, contigs = self._survey.stored_spans, list(self._genome.lengths)
        with progress_bar("Storing sequence", sum(end - start for start, end in spans), "bases") as bar:
            for start, end in spans:
                for locus in range(start, end, _BASES_AT_ONCE):
                    number, at = divmod(locus, 2**CONTIG_SHIFT)
                    bases = self._genome.fetch(contigs[number - 1], at, at + min(end - locus, _BASES_AT_ONCE))
                    for place, block in enumerate(packed_blocks(bases.encode())):
                        yield sealed(locus + place * BLOCK_SIZE, block)
                    bar.update(len(bases))
