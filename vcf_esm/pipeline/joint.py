"""Holds records back until their neighbours are known: the SNVs of a codon, and a gene's frameshifts."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from vcf_esm.pipeline.entry import GeneEntries, MappedRecord
from vcf_esm.pipeline.frame_restoring import Indel, join_frameshifts, shifts_frame
from vcf_esm.pipeline.mnv import Snv, join_codon

# Bounds the entries that are in memory at once.
_RECORDS_PER_BATCH = 512


def with_joint_changes(records: Iterable[MappedRecord], samples: list[str]) -> Iterator[list[MappedRecord]]:
    """Give records back in batches, once the alleles that act together have been joined."""
    records = iter(records)
    watch = _HaplotypeWatch()
    while batch := list(islice(records, _RECORDS_PER_BATCH)):
        if samples:
            watch.add(batch)
            yield from watch.complete_batches()
        else:
            yield batch
    watch.close_all()
    yield from watch.complete_batches()


@dataclass(eq=False)
class _OpenGene:
    """One that the input is passing through, with the frameshifts met so far."""

    contig: str
    start: int
    end: int
    indels: list[Indel] = field(default_factory=list)


class _Waiting(NamedTuple):
    records: list[MappedRecord]
    snvs: list[Snv]
    genes: set[_OpenGene]


class _HaplotypeWatch:
    """Holds a batch back until the input has passed its SNVs' codons and its frameshifts' genes."""

    def __init__(self) -> None:
        self._open: list[Snv] = []
        self._genes: dict[str, _OpenGene] = {}
        self._waiting: deque[_Waiting] = deque()

    def add(self, batch: list[MappedRecord]) -> None:
        waiting = _Waiting(batch, [], set())
        for mapped in batch:
            self._meet(mapped, waiting.snvs, waiting.genes)
        self._waiting.append(waiting)

    def close_all(self) -> None:
        self._keep_open(contig="", position=0)

    def complete_batches(self) -> Iterator[list[MappedRecord]]:
        while self._waiting and self._is_complete(self._waiting[0]):
            records, snvs, _ = self._waiting.popleft()
            for snv in snvs:
                if snv.neighbours:
                    join_codon(snv)
            yield records

    def _is_complete(self, waiting: _Waiting) -> bool:
        return set(self._open).isdisjoint(waiting.snvs) and waiting.genes.isdisjoint(self._genes.values())

    def _meet(self, mapped: MappedRecord, snvs: list[Snv], genes: set[_OpenGene]) -> None:
        """Add a record's SNVs to `snvs`, and the genes of its frameshifts to `genes`."""
        record = mapped.record
        self._keep_open(record.contig, record.position)
        for allele in mapped.alleles:
            if allele.substitution:
                snv = Snv(record, allele, *allele.substitution)
                self._open_snv(snv)
                snvs.append(snv)
                continue
            for gene in allele.genes:
                if any(map(shifts_frame, gene.entries)):
                    genes.add(self._open_gene(Indel(record, allele, gene)))

    def _open_snv(self, snv: Snv) -> None:
        for other in self._open:
            if other.position != snv.position:
                other.neighbours.append(snv)
                snv.neighbours.append(other)
        self._open.append(snv)

    def _open_gene(self, indel: Indel) -> _OpenGene:
        name = indel.gene.model.gene.id
        if name not in self._genes:
            self._genes[name] = _OpenGene(indel.record.contig, indel.record.position, _coding_end(indel.gene))
        self._genes[name].indels.append(indel)
        return self._genes[name]

    def _keep_open(self, contig: str, position: int) -> None:
        """Close the codons and genes that the input has left, and join those genes' frameshifts."""
        self._open = [
            snv
            for snv in self._open
            if snv.record.position <= position <= snv.reach + 1 and snv.record.contig == contig
        ]
        for name, gene in list(self._genes.items()):
            if gene.contig != contig or not gene.start <= position <= gene.end:
                del self._genes[name]
                if len(gene.indels) > 1:
                    join_frameshifts(gene.indels)


def _coding_end(gene: GeneEntries) -> int:
    return max(end for isoform in gene.model.isoforms for _, end in isoform.transcript.coding_intervals())
