"""Importing ClinVar's VCF."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vcf_esm.base.folders import CacheFolders
from vcf_esm.base.text import printable
from vcf_esm.errors import MalformedInputError
from vcf_esm.knowledge.clinvar import read_clinvar
from vcf_esm.knowledge.clinvar_store import BENIGN, OTHER, PATHOGENIC, ClinVarStore
from vcf_esm.knowledge.importing import Import
from vcf_esm.knowledge.sites import Sites
from vcf_esm.knowledge.store_writer import Alleles
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.layout import Loci
from vcf_esm.vcf.reader import VcfReader

_KEYS = ("CLNSIG", "CLNREVSTAT", "CLNSIGCONF")


class ClinVarImport(Import):
    STORE = ClinVarStore
    KIND = "ClinVar"

    def __init__(
        self, vcf: VcfReader, folders: CacheFolders, indexes: Sequence[TranscriptIndex], assembly: str | None
    ) -> None:
        super().__init__(vcf, folders, indexes, assembly)
        if "CLNSIG" not in self.keys:
            raise MalformedInputError(f"{self.file_name} is not ClinVar's VCF: it has no CLNSIG")
        if "CLNALLE" in self.keys:
            raise MalformedInputError(
                f"{self.file_name} has the layout that ClinVar gave up in 2017. Import a newer release"
            )
        self._numbers: dict[tuple[str, ...], int] = {}
        self._sides: list[int] = []
        self._supports_pathogenic: list[bool] = []
        self._pathogenic_loci: list[Loci] = []

    def choose(self, sites: Sites, starts: Loci) -> tuple[NDArray[np.bool_], NDArray[Any]]:
        texts = [sites.texts(key) for key in _KEYS]
        joined = pc.binary_join_element_wise(*texts, pa.scalar(";", pa.large_string())).cast(
            pa.large_binary()
        )
        distinct = joined.dictionary_encode()
        numbers = np.array([self._number_of(text) for text in distinct.dictionary.to_pylist()])
        ids = sites.column("ID")
        ids = pc.if_else(pc.match_substring_regex(ids, r"^\d{1,9}$"), ids, "0")

        values = np.zeros(len(sites.block), ClinVarStore.VALUES)
        values["variation_id"] = ids.cast(pa.uint32()).to_numpy()
        values["classification"] = numbers[distinct.indices.to_numpy()]
        values["side"] = np.array(self._sides)[values["classification"]]
        # ClinVar gives each allele a record. With several ALTs, one classification could be any of theirs.
        is_classified = (pc.binary_length(texts[0]).to_numpy() > 0) & (sites.alt_counts == 1)
        return is_classified[sites.records], values[sites.records]

    def see_stored(self, alleles: Alleles) -> None:
        supports_pathogenic = np.array(self._supports_pathogenic)[alleles.values["classification"]]
        self._pathogenic_loci.append(alleles.loci[supports_pathogenic])

    def finish(self) -> dict[str, Any]:
        if not self.writer.count:
            raise MalformedInputError(f"{self.file_name} declares CLNSIG, but no record has it")
        self.writer.add_part("classifications", json.dumps(list(self._numbers)).encode())
        self.writer.add_loci("pathogenic loci", np.unique(np.concatenate(self._pathogenic_loci)))
        return {}

    def _number_of(self, text: bytes) -> int:
        """Classifications are numbered as they are first met."""
        fields = tuple(printable(text).split(";"))
        if fields not in self._numbers:
            self._numbers[fields] = len(self._numbers)
            clinvar = read_clinvar(*fields)
            side = OTHER
            if clinvar and clinvar.is_pathogenic:
                side = PATHOGENIC
            elif clinvar and clinvar.is_benign:
                side = BENIGN
            self._sides.append(side)
            self._supports_pathogenic.append(bool(clinvar and clinvar.supports_pathogenic))
        return self._numbers[fields]
