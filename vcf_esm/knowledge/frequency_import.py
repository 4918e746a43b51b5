"""Importing a sites VCF's frequencies."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vcf_esm.base.folders import CacheFolders
from vcf_esm.base.progress import log
from vcf_esm.base.text import counted
from vcf_esm.errors import MalformedInputError
from vcf_esm.knowledge.frequencies import Doubt, are_founder_groups
from vcf_esm.knowledge.frequency_store import (
    DOUBTS,
    MOST_HOMOZYGOTES,
    RAREST_KEPT_EVERYWHERE,
    FrequencyStore,
    encode_frequencies,
)
from vcf_esm.knowledge.importing import Import
from vcf_esm.knowledge.sites import Sites
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.reference.contigs import MITOCHONDRION
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.intervals import merge
from vcf_esm.reference.layout import CONTIG_SHIFT, Loci
from vcf_esm.vcf.reader import VcfReader

# The keys that gnomAD's releases, and bcftools, give each number. The first that a file declares is read.
_FREQUENCY = ("AF", "AF_joint", "AF_hom")
_ALLELE_COUNT = ("AC",)
_ALLELE_NUMBER = ("AN", "AN_joint")
_HIGHEST_GROUP = ("grpmax", "popmax", "grpmax_joint")
_HOMOZYGOTES = ("nhomalt", "nhomalt_joint", "N_HOMALT", "HOM", "AC_Hom", "AC_hom")
_BESIDE_EXONS = 50
# This covers the small RNA genes that cause disease, which the transcript index does not have.
_BESIDE_PATHOGENIC = 200
_CONTIG_LENGTH = 2**CONTIG_SHIFT - 1
Numbers = NDArray[np.float64]


class FrequencyImport(Import):
    STORE = FrequencyStore
    KIND = "frequencies"

    def __init__(
        self,
        vcf: VcfReader,
        folders: CacheFolders,
        indexes: Sequence[TranscriptIndex],
        assembly: str | None,
        fewest_alleles: int,
    ) -> None:
        """A frequency from under `fewest_alleles` is shown, but not trusted."""
        super().__init__(vcf, folders, indexes, assembly)
        self.fewest_alleles = fewest_alleles
        if not self._key(_FREQUENCY) and not (self._key(_ALLELE_COUNT) and self._key(_ALLELE_NUMBER)):
            raise MalformedInputError(
                f"{self.file_name} is not a file of frequencies: it has neither AF, nor AC and "
                "AN. For a cohort's genotypes, `bcftools +fill-tags -- -t AF,AN,AC_Hom` adds them."
            )
        self._unmatched = self._from_few_alleles = self._contigs_spanned = 0

    def choose(self, sites: Sites, starts: Loci) -> tuple[NDArray[np.bool_], NDArray[Any]]:
        overall, allele_numbers = self._overall(sites)
        frequencies = np.fmax(overall, self._highest_group(sites))
        has_frequency = ~np.isnan(frequencies)
        self._unmatched += int((~has_frequency).sum())
        is_from_few = allele_numbers < self.fewest_alleles
        self._from_few_alleles += int(is_from_few.sum())

        values = np.zeros(len(frequencies), FrequencyStore.VALUES)
        values["frequency"] = encode_frequencies(np.nan_to_num(frequencies))
        values["doubt"][is_from_few] = DOUBTS.index(Doubt.FEW_ALLELES)
        values["doubt"][_has_failed(sites)] = DOUBTS.index(Doubt.FAILED_SITE)
        values["homozygotes"] = np.nan_to_num(np.clip(self._homozygotes(sites), -1, MOST_HOMOZYGOTES) + 1)
        if not self.indexes:
            return has_frequency, values
        spans = self._whole_loci()
        first = spans.searchsorted(starts, "right")
        is_in_span = (first % 2 == 1) | (
            first != spans.searchsorted(starts + sites.block.ref_lengths, "right")
        )
        return has_frequency & (is_in_span[sites.records] | (frequencies > RAREST_KEPT_EVERYWHERE)), values

    def finish(self) -> dict[str, Any]:
        if self._unmatched >= self.records and not self.writer.count:
            raise MalformedInputError(f"{self.file_name} declares frequencies, but no record has one")
        if self._unmatched:
            log.info(f"{self.file_name} gives no frequency for {counted(self._unmatched, 'allele')}.")
        if 2 * self._from_few_alleles > self.records:
            log.warning(
                f"Most frequencies of {self.file_name} are from fewer than {self.fewest_alleles:,} alleles, "
                "so they will be shown but will remove no variant. To trust a smaller cohort, import it "
                "again with --min-alleles."
            )
        if self.indexes:
            self.writer.add_loci("whole spans", self._whole_loci())
        return {"is_whole": not self.indexes}

    def _key(self, keys: tuple[str, ...]) -> str | None:
        return next((key for key in keys if key in self.keys), None)

    def _numbers(self, sites: Sites, keys: tuple[str, ...], *, is_of_site: bool = False) -> Numbers:
        key = self._key(keys)
        if key is None:
            return np.full(len(sites.records), np.nan)
        return sites.numbers(key, has_ref=self.header.info_numbers.get(key) == "R", is_of_site=is_of_site)

    def _overall(self, sites: Sites) -> tuple[Numbers, Numbers]:
        """The frequency, and the number of alleles observed. Any two of AC, AN and AF give the third."""
        frequencies = self._numbers(sites, _FREQUENCY)
        observed = self._numbers(sites, _ALLELE_NUMBER, is_of_site=True)
        if not self._key(_FREQUENCY):
            frequencies = self._numbers(sites, _ALLELE_COUNT) / np.maximum(observed, 1)
        elif not self._key(_ALLELE_NUMBER):
            counts = self._numbers(sites, _ALLELE_COUNT)
            observed = np.rint(counts / np.where(frequencies > 0, frequencies, np.nan))
        if self.header.samples:
            observed[np.isnan(observed)] = 2 * len(self.header.samples)
        return _checked(sites, frequencies), observed

    def _highest_group(self, sites: Sites) -> Numbers:
        """The frequency in the group that has most of an allele, where that group can be trusted."""
        group = next((name for name in _HIGHEST_GROUP if self._key((f"AF_{name}",))), None)
        if group is None:
            return np.full(len(sites.records), np.nan)
        frequencies = _checked(sites, self._numbers(sites, (f"AF_{group}",)))
        is_doubtful = self._numbers(sites, (f"AN_{group}",), is_of_site=True) < self.fewest_alleles
        if self._key((group,)):
            names = sites.texts(group).dictionary_encode()
            lists = [text.split(",") for text in names.dictionary.to_pylist()]
            is_founder = np.array([any(map(are_founder_groups, each)) for each in lists])
            is_doubtful |= is_founder[names.indices.to_numpy()][sites.records]
        return np.where(is_doubtful, np.nan, frequencies)

    def _homozygotes(self, sites: Sites) -> Numbers:
        counts = self._numbers(sites, _HOMOZYGOTES)
        declaration = self.header.info_line(self._key(_HOMOZYGOTES) or "") or ""
        # bcftools counts the alleles of homozygotes, where ExAC counts the people under the same key.
        return counts / 2 if "Allele counts in homozygous" in declaration else counts

    def _whole_loci(self) -> Loci:
        """The starts and ends, in turn, of the stretches that are kept whole, on the contigs met so far."""
        contigs = self.writer.contigs
        if self._contigs_spanned != len(contigs):
            empty = np.zeros(0, np.int64)
            spans = [
                self._whole_spans.get(contig, empty) + self.writer.origin_of(contig) for contig in contigs
            ]
            self._spanned_loci, self._contigs_spanned = np.concatenate(spans), len(contigs)
        return self._spanned_loci

    @cached_property
    def _whole_spans(self) -> dict[str, Loci]:
        spans: dict[str, list[tuple[int, int]]] = {MITOCHONDRION: [(0, _CONTIG_LENGTH)]}
        for contig, start, end in self._needed_stretches():
            spans.setdefault(contig, []).append((max(0, start), end))
        return {contig: np.array(merge(each)).ravel() for contig, each in spans.items()}

    def _needed_stretches(self) -> Iterator[tuple[str, int, int]]:
        for index in self.indexes:
            for gene in index.genes():
                exons = set()
                for transcript in gene.transcripts:
                    for start, end in zip(transcript.starts, transcript.ends, strict=True):
                        exons.add((start, end) if transcript.forward else (-end, -start))
                for start, end in exons:
                    yield gene.contig, start - _BESIDE_EXONS, end + _BESIDE_EXONS
        clinvar = Knowledge(self.folders, self.indexes[0], self.assembly).clinvar_store
        if clinvar:
            for contig, position in clinvar.pathogenic_positions():
                yield contig, position - _BESIDE_PATHOGENIC, position + _BESIDE_PATHOGENIC


def _checked(sites: Sites, frequencies: Numbers) -> Numbers:
    is_impossible = (frequencies < 0) | (frequencies > 1)
    if is_impossible.any():
        allele = is_impossible.argmax()
        reason = f"the frequency {frequencies[allele]:g} is not a share from 0 to 1"
        raise sites.block.fault(int(sites.records[allele]), reason)
    return frequencies


def _has_failed(sites: Sites) -> NDArray[np.bool_]:
    passes = pc.is_in(pc.ascii_upper(sites.column("FILTER")), pa.array(["PASS", ".", ""]))
    failed: NDArray[np.bool_] = ~passes.to_numpy(zero_copy_only=False)[sites.records]
    return failed
