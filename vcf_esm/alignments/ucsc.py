"""Reading UCSC's `exonAA` files: for each coding exon, the human record and then one for each species.

A record is headed `>NAME_ASSEMBLY_EXON_EXONS LENGTH IN_FRAME OUT_FRAME PLACE`. A codon that an intron
splits is given once, so the exons join into the protein. `Z` is a stop. Letter case means nothing.
"""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from xopen import xopen

from vcf_esm.alignments.conservation import CODES, Alignment
from vcf_esm.alignments.mammals import SPECIES, row_of
from vcf_esm.base.files import StrPath, reading
from vcf_esm.errors import MalformedInputError
from vcf_esm.method.matrix import MAX_PROTEIN_LENGTH

_HUMAN = (b"hg19", b"hg38")
_CHUNK = 2**20
# With fewer, as in the alignments of primates alone, the calibration does not hold.
_FEWEST_MAMMALS = 20
_PROTEINS_TO_FIND_THEM = 200
_WANTED = "Use the knownCanonical exonAA file of UCSC's multiz100way, for hg19 or hg38."


class _Exon(NamedTuple):
    transcript: bytes
    number: int
    of: int
    mitochondrial: bool
    human: bytes
    others: dict[bytes, bytes]
    """By assembly."""


class ExonAlignments:
    """One pass over a file. The attributes describe what has been read so far."""

    def __init__(self, path: StrPath) -> None:
        self.path = path
        self.assembly = ""
        self.mammals: set[int] = set()

    def __iter__(self) -> Iterator[Alignment]:
        for count, exons in enumerate(self._transcripts(), 1):
            if sum(len(exon.human) for exon in exons) > MAX_PROTEIN_LENGTH:
                raise self._refusal(f"has a protein of over {MAX_PROTEIN_LENGTH:,} residues")
            alignment = self._join(exons)
            if len(alignment.protein) > 50 and not alignment.protein.strip("ACGTN"):
                raise self._refusal("holds nucleotides, not amino acids")
            if count == _PROTEINS_TO_FIND_THEM:
                self._require_mammals()
            # UCSC translates mitochondrial genes with the nuclear code.
            if alignment.protein and not exons[0].mitochondrial:
                yield alignment
        self._require_mammals()

    def _join(self, exons: list[_Exon]) -> Alignment:
        human = b"".join(exon.human for exon in exons)
        table = bytearray(b"-" * (len(SPECIES) * len(human)))
        start = 0
        for exon in exons:
            for assembly, residues in exon.others.items():
                if (row := _row(assembly)) is not None:
                    self.mammals.add(row)
                    at = row * len(human) + start
                    table[at : at + len(residues)] = residues
            start += len(exon.human)
        # A stop that the protein reads through is selenocysteine.
        protein = human.decode("ascii", "replace").removesuffix("Z").replace("Z", "U").replace("\ufffd", "X")
        codes = np.frombuffer(table.translate(CODES), np.uint8).reshape(len(SPECIES), -1)
        return Alignment(protein, codes[:, : len(protein)])

    def _transcripts(self) -> Iterator[list[_Exon]]:
        exons: list[_Exon] = []
        widths = set()
        for exon in self._exons():
            if exons:
                widths.add(len(exons[-1].others))
                # A RefSeq transcript that lies at two places is given twice.
                if exon.transcript != exons[-1].transcript or exon.number <= exons[-1].number:
                    yield exons
                    exons = []
            exons.append(exon)
        if not exons:
            raise self._refusal("has no alignments")
        last = exons[-1]
        lacks_species = len(widths) == 1 and min(widths) >= len(SPECIES) and len(last.others) < min(widths)
        if last.number < last.of or lacks_species:
            end = f"exon {last.number} of {last.of} of {_text(last.transcript)}"
            raise MalformedInputError(f"{self.path} is truncated: it ends in {end}")
        yield exons

    def _exons(self) -> Iterator[_Exon]:
        exon = None
        for record in self._records():
            header, _, lines = record.partition(b"\n")
            residues = lines.translate(None, b" \t\r\n").upper()
            try:
                name, length, rest = header.split(None, 2)
                transcript, assembly, number, of = name.rsplit(b"_", 3)
                assembly = assembly.lower()
                if len(residues) != int(length):
                    raise MalformedInputError(
                        f"{self.path} is truncated or damaged: {_text(name)} has {len(residues)} "
                        f"residues, and its header says {int(length)}"
                    )
                if assembly in _HUMAN:
                    if exon:
                        yield exon
                    self.assembly = assembly.decode()
                    exon = _Exon(transcript, int(number), int(of), b" chrm:" in rest.lower(), residues, {})
                elif exon is None:
                    raise self._refusal(f"aligns the genes of {_text(assembly)}, not of hg19 or hg38")
                elif len(residues) == len(exon.human) and name.startswith(exon.transcript):
                    exon.others[assembly] = residues
                else:
                    raise MalformedInputError(f"{self.path} is damaged: {_text(name)} follows another exon")
            except ValueError:
                problem = "is truncated or damaged" if exon else "is not a file of exon alignments"
                raise self._refusal(f"{problem}: it has the header '>{_text(header)}'") from None
        if exon:
            yield exon

    def _records(self) -> Iterator[bytes]:
        with reading(self.path), xopen(self.path, "rb", threads=0) as stream:
            start = stream.read(_CHUNK).removeprefix(b"\xef\xbb\xbf").lstrip()
            if not start.startswith(b">"):
                raise self._refusal("is not a FASTA file" if start else "is empty")
            unfinished = b""
            for chunk in chain([start[1:]], iter(lambda: stream.read(_CHUNK), b"")):
                *whole, unfinished = (unfinished + chunk).split(b">")
                yield from whole
                if len(unfinished) > _CHUNK:
                    raise self._refusal("has a record that is too long for an exon")
            yield unfinished

    def _require_mammals(self) -> None:
        if len(self.mammals) < _FEWEST_MAMMALS:
            raise self._refusal(
                f"has {len(self.mammals)} of the {len(SPECIES)} mammals that vcf-esm knows, "
                f"and {_FEWEST_MAMMALS} are needed"
            )

    def _refusal(self, problem: str) -> MalformedInputError:
        return MalformedInputError(f"{self.path} {problem}. {_WANTED}")


@cache
def _row(assembly: bytes) -> int | None:
    return row_of(_text(assembly))


def _text(name: bytes) -> str:
    return name[:80].decode(errors="replace").strip()
