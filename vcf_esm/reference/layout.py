"""How the transcript index lies in its file.

`parts` has a few named rows, `genes` a row for each gene, and `blocks` the genome in and around genes.
"""

import json
from collections.abc import Sequence
from dataclasses import fields
from itertools import starmap
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from vcf_esm.base.database import Database, Format
from vcf_esm.effects.transcript import Gene, Standing, Transcript

FORMAT = Format(
    name="transcript index",
    application_id=0x45534D49,
    version=2,
    tables=(
        "CREATE TABLE parts (name TEXT PRIMARY KEY, data BLOB NOT NULL)",
        "CREATE TABLE genes (number INTEGER PRIMARY KEY, data BLOB NOT NULL)",
        "CREATE TABLE blocks (locus INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    ),
    remedy="Delete it; the next run with reference options builds it again.",
)
BLOCK_SIZE = 4096
CONTIG_SHIFT = 32
"""A locus is a contig's number, shifted by this many bits, plus a position."""
Loci = NDArray[np.int64]
Key = str | int

_KEY_COLUMNS = {"parts": "name", "genes": "number", "blocks": "locus"}
_by_position = attrgetter(*(field.name for field in fields(Transcript)))
_SHIFTS = np.array([0, 2, 4, 6], np.uint8)
_FOUR_BASES = np.frombuffer(b"ACGT", np.uint8)[np.arange(256)[:, None] >> _SHIFTS & 3].view(np.uint32).ravel()
_BASE_NUMBERS = bytes.maketrans(b"ACGTN", bytes([0, 1, 2, 3, 0]))


class IndexMetadata(NamedTuple):
    annotation: str
    genome: str
    assembly: str | None
    lengths: dict[str, int]
    """Every contig of the genome. Its number is its place here, from 1."""
    names: dict[str, str]
    """What the FASTA calls each contig."""
    notes: list[str]
    """What a user of this reference should be told on every run."""
    coding_contigs: Sequence[str] = ()
    reporting_rules: Sequence[str] = ()
    transcripts: int = 0


def sealed(key: Key, data: bytes) -> tuple[Key, bytes]:
    """A row. Its checksum covers the key too, so that it cannot pass for another row."""
    return key, _checksum(key, data) + data


def unsealed(key: Key, row: bytes) -> bytes:
    if row[:4] != _checksum(key, data := row[4:]):
        raise ValueError("a row fails its checksum")
    return data


def _checksum(key: Key, data: bytes) -> bytes:
    return isal_zlib.crc32(data, isal_zlib.crc32(str(key).encode())).to_bytes(4)


def packed_json(value: object) -> bytes:
    return isal_zlib.compress(json.dumps(value, separators=(",", ":"), default=_by_position).encode())


def packed_loci(rows: list[Any]) -> bytes:
    return isal_zlib.compress(np.array(sorted(rows), "<i8").T.tobytes())


def packed_blocks(bases: bytes) -> list[bytes]:
    """Two bits a base and then, if a block holds any N, a bit for each base that says whether it is one."""
    bases += b"N" * (-len(bases) % BLOCK_SIZE)
    fours = np.frombuffer(bases.translate(_BASE_NUMBERS), "<u4")
    packed = (fours | fours >> 6 | fours >> 12 | fours >> 18).astype(np.uint8).reshape(-1, BLOCK_SIZE // 4)
    unknown = np.frombuffer(bases, np.uint8).reshape(-1, BLOCK_SIZE) == ord("N")
    return [
        block.tobytes() + (np.packbits(mask).tobytes() if has_any else b"")
        for block, mask, has_any in zip(packed, unknown, unknown.any(axis=1).tolist(), strict=True)
    ]


class Rows:
    """Reads the rows of an index. Damage raises ValueError, TypeError or an error of decompression."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def about(self) -> IndexMetadata:
        return IndexMetadata(**self._json("parts", "about"))

    def names(self) -> list[list[str]]:
        names: list[list[str]] = self._json("parts", "names")
        return names

    def coding_exons(self) -> Loci:
        """Three rows: first loci, loci past the ends, and the numbers of the genes."""
        return self._loci("coding exons", 3)

    def exons_and_splice_sites(self) -> Loci:
        """The same, with the splice sites that touch no coding exon of their gene."""
        return self._loci("exons and splice sites", 3)

    def stored_spans(self) -> Loci:
        """Two rows: where the stretches of stored sequence start, in order, and where they end."""
        return self._loci("stored spans", 2)

    def gene(self, number: int) -> Gene:
        gene_id, symbol, contig, transcripts, standing = self._json("genes", number)
        return Gene(gene_id, symbol, contig, list(starmap(Transcript, transcripts)), Standing(standing))

    def block(self, locus: int) -> bytes | None:
        if (data := self._find("blocks", locus)) is None:
            return None
        packed = np.frombuffer(data, np.uint8)
        bases = _FOUR_BASES.take(packed[: BLOCK_SIZE // 4]).view(np.uint8)
        if len(packed) > BLOCK_SIZE // 4:
            bases[np.unpackbits(packed[BLOCK_SIZE // 4 :]).view(bool)] = ord("N")
        return bytes(bases)

    def _loci(self, name: str, rows: int) -> Loci:
        return np.frombuffer(self._inflated("parts", name), "<i8").reshape(rows, -1)

    def _json(self, table: str, key: Key) -> Any:
        return json.loads(self._inflated(table, key))

    def _inflated(self, table: str, key: Key) -> bytes:
        if (data := self._find(table, key)) is None:
            raise ValueError(f"'{key}' is missing from its {table}")
        return isal_zlib.decompress(data)

    def _find(self, table: str, key: Key) -> bytes | None:
        row = self._row(table, key)
        return None if row is None else unsealed(key, row)

    def _row(self, table: str, key: Key) -> bytes | None:
        rows = self._database.query(f"SELECT data FROM {table} WHERE {_KEY_COLUMNS[table]} = ?", (key,))
        return rows[0][0] if rows else None
