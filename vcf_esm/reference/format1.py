"""Reading an index of format 1, which is left as it is. Its genes are ranked and surveyed anew."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from isal import isal_zlib

from vcf_esm.base.database import Database
from vcf_esm.base.files import staged
from vcf_esm.base.folders import CacheFolders
from vcf_esm.base.progress import log
from vcf_esm.effects.terms import Flag
from vcf_esm.effects.transcript import REPORTING_RULES, Gene, Transcript
from vcf_esm.errors import CacheError
from vcf_esm.reference.layout import (
    BLOCK_SIZE,
    FORMAT,
    IndexMetadata,
    Key,
    Rows,
    packed_json,
    sealed,
    unsealed,
)
from vcf_esm.reference.ranking import TIER, Ranker, by_locus, is_curated_refseq
from vcf_esm.reference.survey import Survey

_RULES = ("MANE_Select", "Ensembl_canonical", "appris_principal", "CCDS", "complete_protein_coding")
_TIERS = [*(TIER[rule] for rule in _RULES), len(REPORTING_RULES)]
# Fewer genes are surveyed in a fraction of a second.
_KEEP_SURVEY_ABOVE = 500


class Format1Rows(Rows):
    def __init__(self, database: Database, folders: CacheFolders | None) -> None:
        super().__init__(database)
        self._stored_names: list[list[str]] = self._stored_json("parts", "names")
        self._about = IndexMetadata(**self._stored_json("parts", "about"))
        self._has_refseq = any(is_curated_refseq(name) for names in self._stored_names for name in names[2:])
        self._surveyed_genes: list[Gene] = []
        if len(self._stored_names) <= _KEEP_SURVEY_ABOVE:
            self._parts = self._survey(keep_genes=True)
        else:
            self._parts = self._kept_survey(folders) if folders else self._survey()
        self._places: list[list[int]] = self._json("parts", "places")

    def gene(self, number: int) -> Gene:
        if self._surveyed_genes:
            return self._surveyed_genes[number]
        stored_as, copy = self._places[number]
        return list(self._copies(stored_as))[copy]

    def block(self, locus: int) -> bytes | None:
        # Nothing in a row says where it belongs, but one whose key is damaged is out of order.
        after, before = (
            self._database.query(f"SELECT locus FROM blocks WHERE locus {clause} LIMIT 2", (locus,))
            for clause in (">= ?", "<= ? ORDER BY locus DESC")
        )
        if after != sorted(set(after)) or before != sorted(set(before), reverse=True):
            raise ValueError("its blocks are out of order")
        row = self._row("blocks", locus)
        return None if row is None else isal_zlib.decompress(row).ljust(BLOCK_SIZE, b"N")

    def _find(self, table: str, key: Key) -> bytes | None:
        return self._parts.get(str(key))

    def _stored_json(self, table: str, key: Key) -> Any:
        return json.loads(isal_zlib.decompress(self._row(table, key) or b""))

    @cached_property
    def _ranker(self) -> Ranker:
        return Ranker({gene_id: symbol for gene_id, symbol, *_ in self._stored_names})

    def _copies(self, number: int) -> Iterator[Gene]:
        stored_as, gene_id, symbol, contig, rows = self._stored_json("genes", number)
        if stored_as != number:
            raise ValueError(f"gene {number} is out of place")
        transcripts = [self._current(Transcript(*row)) for row in rows]
        in_ccds = {transcript.id for transcript in transcripts if transcript.tier == TIER["CCDS"]}
        for copy in by_locus(Gene(gene_id, symbol, contig, transcripts)):
            yield self._ranker.rank(copy, in_ccds)

    def _current(self, old: Transcript) -> Transcript:
        return replace(
            old,
            tier=_TIERS[old.tier],
            is_primary=is_curated_refseq(old.id) if self._has_refseq else old.is_counted,
            also_reports=Flag.MANE_PLUS_CLINICAL in old.flags,
        )

    def _survey(self, keep_genes: bool = False) -> dict[str, bytes]:
        survey, places = Survey(self._about.lengths), []
        for number in range(len(self._stored_names)):
            for copy, gene in enumerate(self._copies(number)):
                survey.add(gene)
                places.append((number, copy))
                self._surveyed_genes += [gene] * keep_genes
        return survey.parts(self._about) | {"places": packed_json(places)}

    def _kept_survey(self, folders: CacheFolders) -> dict[str, bytes]:
        contents = [self._row("parts", name) for name in ("about", "names", "coding exons")]
        name = f"surveys/{hashlib.sha256(repr(contents).encode()).hexdigest()[:16]}.sqlite"
        for path in folders.find(name):
            with suppress(CacheError, ValueError, TypeError):
                rows = Database(path, FORMAT).query("SELECT name, data FROM parts")
                return {key: unsealed(key, row) for key, row in rows}
        log.info(f"Reading the genes of {self._database.path}, an index from an earlier release.")
        parts = self._survey()
        if not folders.is_read_only:
            _keep(parts, folders.writable / name)
        return parts


def _keep(parts: dict[str, bytes], path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    with staged(path) as temporary:
        database = Database(temporary, FORMAT, create=True)
        with database.transaction():
            database.insert("INSERT INTO parts VALUES (?, ?)", (sealed(*part) for part in parts.items()))
        database.close()
