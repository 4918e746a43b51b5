"""ClinVar's classifications, as imported from its VCF."""

import json
import struct
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vcf_esm.base.database import Format
from vcf_esm.knowledge.allele_store import FOLDER, TABLES, AlleleStore, Window
from vcf_esm.knowledge.alleles import Change
from vcf_esm.knowledge.clinvar import ClinVar, read_clinvar
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.reference.layout import CONTIG_SHIFT, Loci
from vcf_esm.vcf.block import Block
from vcf_esm.vcf.header import decode

ALL_CLINVAR_STORES = f"{FOLDER}/clinvar-*.sqlite"
OTHER, PATHOGENIC, BENIGN = range(3)
"""An allele's side, which is stored so that a gene's can be chosen without reading each one's words."""
# How far from ClinVar's place for it a caller may have written an indel.
_INDEL_REACH = 100
_UNPACK = struct.Struct("<IIB").unpack


class ClinVarStore(AlleleStore):
    FORMAT = Format(
        name="ClinVar store",
        application_id=0x45534D56,
        version=1,
        tables=TABLES,
        remedy="Delete it, and run `vcf-esm setup` or `vcf-esm cache import-clinvar` again.",
    )
    VALUES = np.dtype([("variation_id", "<u4"), ("classification", "<u4"), ("side", "u1")])

    @staticmethod
    def precedence(values: NDArray[Any]) -> NDArray[Any]:
        is_not_pathogenic: NDArray[Any] = values["side"] != PATHOGENIC
        return is_not_pathogenic

    @cached_property
    def label(self) -> str:
        return f"ClinVar {self.source.version}".strip()

    def look_up(self, contig: str, spellings: Sequence[Change]) -> ClinVar | None:
        values = self.find(contig, spellings)
        return None if values is None else self._record(values)

    def alleles_in(
        self, contig: str, spans: Sequence[tuple[int, int]], side: int
    ) -> Iterator[tuple[Change, Window, int]]:
        """The alleles of one side that start in these spans, which must be in order and apart.

        Each comes with the window and row for `record_at`.
        """
        bounds = np.array(spans).ravel()
        for window in self.windows_over(contig, spans):
            rows = np.flatnonzero(window.all_values()[:, -1] == side)
            positions = window.offsets[rows].astype(np.int64) + window.start
            for row in rows[bounds.searchsorted(positions, "right") % 2 == 1].tolist():
                yield window.change(row), window, row

    def record_at(self, window: Window, row: int) -> ClinVar | None:
        return self._record(window.values(row))

    def may_be_pathogenic(self, block: Block) -> NDArray[np.bool_]:
        """Mark the rows that lie at a pathogenic allele or, unless they are SNVs, near one."""
        contigs, counts = block.contig_runs()
        origins = [self.origins.get(canonical_name(decode(contig)), 0) for contig in contigs]
        starts = np.repeat(origins, counts) + block.positions - 1
        reach = np.where((block.ref_lengths == 1) & (block.alt_lengths == 1), 0, _INDEL_REACH)
        following = self._pathogenic_loci[self._pathogenic_loci.searchsorted(starts - reach)]
        is_near: NDArray[np.bool_] = following < starts + block.ref_lengths + reach
        return is_near

    def pathogenic_positions(self) -> Iterator[tuple[str, int]]:
        """The contig and position of each allele that is pathogenic, or mostly so."""
        for locus in self._pathogenic_loci[:-1].tolist():
            number, position = divmod(locus, 2**CONTIG_SHIFT)
            yield self.about["contigs"][number - 1], position

    def _record(self, values: bytes) -> ClinVar | None:
        variation_id, classification, _ = _UNPACK(values)
        found = read_clinvar(*self._classifications[classification], self.label)
        return found and found._replace(variation_id=variation_id or None)

    @cached_property
    def _classifications(self) -> list[tuple[str, str, str]]:
        """Each distinct CLNSIG, CLNREVSTAT and CLNSIGCONF, as ClinVar wrote them."""
        classifications: list[tuple[str, str, str]] = json.loads(self.part("classifications"))
        return classifications

    @cached_property
    def _pathogenic_loci(self) -> Loci:
        """With one more past every contig, so that each search finds a following one."""
        return np.append(self.loci("pathogenic loci"), np.iinfo(np.int64).max)
