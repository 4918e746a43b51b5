"""The frequencies and ClinVar that a cache has for one assembly."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar

from vcf_esm.base.folders import CacheFolders
from vcf_esm.knowledge.allele_store import AlleleStore
from vcf_esm.knowledge.allele_store import Source as Source
from vcf_esm.knowledge.alleles import Change, placements, trimmed
from vcf_esm.knowledge.assemblies import RefCheck
from vcf_esm.knowledge.clinvar import ClinVar
from vcf_esm.knowledge.clinvar_store import ALL_CLINVAR_STORES, ClinVarStore
from vcf_esm.knowledge.frequencies import Frequency, combine
from vcf_esm.knowledge.frequency_store import ALL_FREQUENCY_STORES, FrequencyStore
from vcf_esm.knowledge.genes import GeneKnowledge
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.layout import CONTIG_SHIFT

_Store = TypeVar("_Store", bound=AlleleStore)
_Allele = TypeVar("_Allele", bound=tuple[str, int, str, str])
# A few alleles may all be new, but most of a person's are in any survey.
_ENOUGH_LOOK_UPS = 500
_canonical_name = lru_cache(4096)(canonical_name)


class Knowledge:
    """Opens the stores that fit a reference. A cache with none is fine.

    The index gives the assembly, and the sequence that finds an indel wherever in a repeat it was written.
    `assembly` is for when there is no index.
    """

    def __init__(
        self, folders: CacheFolders, index: TranscriptIndex | None = None, assembly: str | None = None
    ) -> None:
        self._index = index
        self._assembly = index.about.assembly or assembly if index else assembly
        self._unused: list[Source] = []
        self.frequency_stores = self._fitting(FrequencyStore, folders, ALL_FREQUENCY_STORES)
        clinvar_stores = self._fitting(ClinVarStore, folders, ALL_CLINVAR_STORES)
        self.clinvar_store = max(clinvar_stores, key=lambda store: store.source.version, default=None)
        self._look_ups = 0
        self._has_found_frequency = False
        self.genes = GeneKnowledge(self.clinvar_store)
        self.sources = [store.source for store in [*self.frequency_stores, self.clinvar_store] if store]

    def look_up(
        self, contig: str, position: int, ref: str, alt: str
    ) -> tuple[list[Frequency], ClinVar | None]:
        """What the stores have for an allele, given as a VCF would, in capitals."""
        if not alt.isalpha() or not 0 < position < 2**CONTIG_SHIFT:
            return [], None
        contig = _canonical_name(contig)
        if len(ref) == 1 == len(alt):
            spellings = [(position - 1, ref, alt)]
        else:
            spellings = self._spellings(contig, position, ref, alt)
        self._look_ups += 1
        frequencies = []
        for store in self.frequency_stores:
            found = store.look_up(contig, spellings)
            if found is not None:
                frequencies.append(found)
                self._has_found_frequency |= found.value is not None
        if self.clinvar_store is None:
            return frequencies, None
        return frequencies, self.clinvar_store.look_up(contig, spellings)

    def best_known(self, alleles: Sequence[_Allele]) -> _Allele:
        """Choose the allele that a name most likely means: a pathogenic one, else the commonest.

        If a pathogenic one were passed over, it would count as PS1 for what may be itself.
        """

        def standing(allele: _Allele) -> tuple[bool, float, bool]:
            frequencies, clinvar = self.look_up(*allele)
            is_pathogenic = clinvar is not None and clinvar.supports_pathogenic
            return is_pathogenic, combine(frequencies).frequency or 0, clinvar is not None

        return max(alleles, key=standing) if len(alleles) > 1 else alleles[0]

    def frequency_stores_on(self, contig: str) -> list[FrequencyStore]:
        """List the stores of frequencies that have any allele on a contig."""
        return [store for store in self.frequency_stores if _canonical_name(contig) in store.origins]

    def warnings(self) -> list[str]:
        """Point out data that the cache has only for another assembly, and frequencies that match nothing."""
        kinds = {source.kind for source in self.sources}
        unused = {source.kind: source for source in self._unused if source.kind not in kinds}
        found = [
            f"The cache's store of {kind} ({source.file}, {source.assembly or 'unknown assembly'}) "
            f"is not used, because it does not fit this reference ({self._assembly or 'unknown assembly'})."
            for kind, source in unused.items()
        ]
        if self.frequency_stores and self._look_ups >= _ENOUGH_LOOK_UPS and not self._has_found_frequency:
            found.append(
                f"None of the {self._look_ups:,} alleles that were looked up is in the cache's frequencies. "
                "They may cover other chromosomes, or be of another assembly."
            )
        return found

    def _spellings(self, contig: str, position: int, ref: str, alt: str) -> list[Change]:
        index = self._index
        number = index.contig_numbers.get(contig) if index else None

        def base_at(place: int) -> str:
            # The record's own REF serves where the index has no sequence.
            if 0 <= place - (position - 1) < len(ref):
                return ref[place - (position - 1)]
            if index is None or number is None:
                return "N"
            return index.fetch(number, place, place + 1)

        return placements(trimmed(position, ref, alt), base_at)

    def _fitting(self, kind: type[_Store], folders: CacheFolders, pattern: str) -> list[_Store]:
        # Of two files with one name, the earlier folder's counts.
        paths = {path.name: path for path in reversed(folders.find(pattern))}
        stores = [kind(paths[name]) for name in sorted(paths)]
        fitting = [store for store in stores if self._may_fit(store)]
        if len(_assemblies(fitting)) > 1:
            fitting = [store for store in fitting if store.source.assembly is None]
        self._unused += [store.source for store in stores if store not in fitting]
        return fitting

    def _may_fit(self, store: AlleleStore) -> bool:
        if self._assembly and store.source.assembly:
            return self._assembly == store.source.assembly
        return self._index is None or RefCheck(self._index).passes(store.about["bases"])


def _assemblies(stores: Sequence[AlleleStore]) -> set[str]:
    return {store.source.assembly for store in stores if store.source.assembly}
