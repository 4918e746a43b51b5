"""Holds records back until their neighbours are known: the SNVs of a codon, and a gene's frameshifts."""

import os
import tempfile
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, NamedTuple, Self

from vcf_esm.pipeline.entry import Batch, GeneEntries, MappedRecord, records_of
from vcf_esm.pipeline.frame_restoring import Indel, join_frameshifts, shifts_frame
from vcf_esm.pipeline.mnv import Snv, join_codon

# A codon can be split by an intron of a million bases, and the records in between must wait.
_BATCHES_WAITING_IN_MEMORY = 8


@dataclass(eq=False)
class _OpenGene:
    """One that the input is passing through, with the frameshifts met so far."""

    contig: str
    start: int
    end: int
    indels: list[Indel] = field(default_factory=list)


class _Parked(NamedTuple):
    offset: int
    length: int


class _Waiting(NamedTuple):
    pieces: list[bytes | memoryview | MappedRecord | _Parked]
    snvs: list[Snv]
    genes: set[_OpenGene]


class HaplotypeWatch:
    """Holds a batch back until the input has passed its SNVs' codons and its frameshifts' genes."""

    def __init__(self, samples: list[str]) -> None:
        self._samples = samples
        self._open: list[Snv] = []
        self._genes: dict[str, _OpenGene] = {}
        self._waiting: deque[_Waiting] = deque()
        self._parking: IO[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._parking:
            self._parking.close()

    def release(self, batch: Batch, reached: tuple[str, int] | None) -> Iterator[Batch]:
        """The batches that are complete now that the input has `reached` a contig and POS, or its end."""
        if not self._samples:
            yield batch
            return
        genes: set[_OpenGene] = set()
        snvs: list[Snv] = []
        for mapped in records_of(batch):
            self._meet(mapped, snvs, genes)
        self._keep_open(*(reached or ("", 0)))
        must_park = len(self._waiting) >= _BATCHES_WAITING_IN_MEMORY
        self._waiting.append(_Waiting([*map(self._park, batch)] if must_park else [*batch], snvs, genes))
        while self._waiting and self._is_complete(self._waiting[0]):
            pieces, snvs, _ = self._waiting.popleft()
            for snv in snvs:
                if snv.neighbours:
                    join_codon(snv)
            yield [self._fetch(piece) if isinstance(piece, _Parked) else piece for piece in pieces]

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

    def _park(self, piece: bytes | memoryview | MappedRecord) -> MappedRecord | _Parked:
        if isinstance(piece, MappedRecord):
            return piece
        self._parking = self._parking or tempfile.TemporaryFile()  # noqa: SIM115
        return _Parked(self._parking.seek(0, os.SEEK_END), self._parking.write(piece))

    def _fetch(self, parked: _Parked) -> bytes:
        assert self._parking
        self._parking.seek(parked.offset)
        return self._parking.read(parked.length)


def _coding_end(gene: GeneEntries) -> int:
    return max(end for isoform in gene.model.isoforms for _, end in isoform.transcript.coding_intervals())
