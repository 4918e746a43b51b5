"""What the imports of frequencies and of ClinVar share: the loop over a file, and its assembly."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from vcf_esm.base.files import staged
from vcf_esm.base.folders import CacheFolders
from vcf_esm.base.scratch import scratch_folder
from vcf_esm.base.text import printable
from vcf_esm.errors import MalformedInputError, UsageError, WrongAssemblyError
from vcf_esm.knowledge.allele_store import BASES, FOLDER, AlleleStore, Source
from vcf_esm.knowledge.assemblies import Base, RefCheck
from vcf_esm.knowledge.sites import Rows, Sites
from vcf_esm.knowledge.store_writer import Alleles, StoreWriter
from vcf_esm.reference.choice import assembly_in_header
from vcf_esm.reference.contigs import assemblies_named, canonical_name
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.layout import CONTIG_SHIFT, Loci
from vcf_esm.vcf.block import Block
from vcf_esm.vcf.header import Header, decode
from vcf_esm.vcf.reader import VcfReader
from vcf_esm.vcf.record import Record

_Item = TypeVar("_Item")
_BASES_KEPT = 200
_FIRST_SAMPLE, _SMALLEST_SAMPLE, _MOST_IN_GENES = 400, 4, 2000


class Import(ABC):
    """Reads one VCF into one store. Nothing in the cache changes unless the whole file is read."""

    STORE: ClassVar[type[AlleleStore]]
    KIND: ClassVar[str]

    def __init__(
        self, vcf: VcfReader, folders: CacheFolders, indexes: Sequence[TranscriptIndex], assembly: str | None
    ) -> None:
        """The file must fit one of `indexes`, if there are any. `assembly` is what the user says it is."""
        self._path, self.folders = Path(vcf.source.name), folders
        self.header, self.file_name = vcf.header, vcf.source.name
        self.assembly = self._stated_assembly(assembly)
        self.indexes = [
            index for index in indexes if not self.assembly or index.about.assembly in (None, self.assembly)
        ]
        if indexes and not self.indexes:
            raise WrongAssemblyError(
                f"{self.file_name} is on another assembly ({self.assembly}) than the reference "
                f"({indexes[0].about.assembly}). Import that assembly's file, or to keep both, add "
                f"--assembly {self.assembly}."
            )
        self._checks = [RefCheck(index) for index in self.indexes]
        self._bases: list[Base] = []
        self.records = 0
        blocks = vcf.blocks(f"Importing {self._path.name}")
        first = next(blocks, None)
        if first is None:
            raise MalformedInputError(f"{self.file_name} has no records")
        self._blocks = chain([first], blocks)
        used = re.findall(rb"[\t;]([\w.]+)=", first.text)
        self.keys = {*self.header.info_lines, *map(decode, set(used))}
        """Those of INFO. A file that was made by a script may use some that it does not declare."""

    @abstractmethod
    def choose(self, sites: Sites, starts: Loci) -> tuple[NDArray[np.bool_], NDArray[Any]]:
        """For each allele, whether to store it, and its values. `starts` are the records' loci."""

    @abstractmethod
    def finish(self) -> dict[str, Any]:
        """Write the store's own parts, and return what its description should add."""

    def see_stored(self, alleles: Alleles) -> None:  # noqa: B027
        """Called with each batch that is stored."""

    def run(self, name: str, stem: str) -> str:
        """Write the store, and say what it holds. Its file is named by `stem` and the assembly."""
        folder = self.folders.writable / FOLDER
        folder.mkdir(exist_ok=True)
        # The file's name waits for the assembly, which its REFs may be the first to show.
        with scratch_folder(folder) as scratch:
            self.writer = StoreWriter(scratch / "store", self.STORE)
            for number, block in enumerate(self._blocks, 1):
                self._check_refs(block, max(_SMALLEST_SAMPLE, _FIRST_SAMPLE // number))
                self._add(block)
            self._settle_assembly()
            about = self.finish()
            checksum = self.folders.digest(self._path)
            file = printable(self._path.name)
            source = Source(self.KIND, name, _date_of(self.header), checksum, self.assembly, file)
            bases = _spread(self._bases, _BASES_KEPT)
            self.writer.finish({**about, "source": source._asdict(), "bases": bases})
            target = folder / f"{stem}-{(self.assembly or 'unknown').replace(' ', '_')}.sqlite"
            replaces = target.exists()
            with staged(target) as temporary:
                (scratch / "store").replace(temporary)
        summary = f"Imported {self.STORE(target).describe()}, into {target}."
        if replaces:
            summary += " It replaces the earlier import of that name."
        return summary

    def _add(self, block: Block) -> None:
        self.records += len(block)
        too_far = block.positions + block.ref_lengths >= 2**CONTIG_SHIFT
        if too_far.any():
            raise block.fault(int(too_far.argmax()), "POS is past the end of any chromosome")
        contigs, counts = block.contig_runs()
        origin_of = {
            contig: self.writer.origin_of(canonical_name(decode(contig))) for contig in dict.fromkeys(contigs)
        }
        origins = np.repeat([origin_of[contig] for contig in contigs], counts)
        sites = Sites(block)
        is_chosen, values = self.choose(sites, origins + block.positions - 1)
        chosen: Rows = np.flatnonzero(is_chosen)
        kept, positions, codes, spellings = sites.changes(chosen)
        alleles = Alleles(origins[sites.records[kept]] + positions, codes, spellings, values[kept])
        self.see_stored(alleles)
        self.writer.add(alleles)

    def _stated_assembly(self, given: str | None) -> str | None:
        declared = assembly_in_header(self.header.meta_lines, self.header.contig_lengths())
        if declared and given and declared != given:
            raise WrongAssemblyError(f"{self.file_name} is on another assembly: {declared}, and not {given}")
        in_name = assemblies_named(self._path.name)
        return declared or given or (in_name.pop() if len(in_name) == 1 else None)

    def _check_refs(self, block: Block, count: int) -> None:
        """Sample about `count` records, and give up on each reference that they contradict."""
        rows = set(_spread(range(len(block)), count))
        for check in self._checks:
            # A panel's reference has so little sequence that an even sample would miss it.
            rows.update(_spread(check.rows_to_check(block), _MOST_IN_GENES))
        records = [Record(block.line(row)) for row in sorted(rows)]
        bases = [
            (canonical_name(record.contig), record.position - 1, record.ref[0])
            for record in records
            if record.ref and record.ref[0] in BASES and 0 < record.position < 2**CONTIG_SHIFT
        ]
        self._bases += bases
        passing = [check for check in self._checks if check.passes(bases)]
        if self._checks and not passing:
            check = self._checks[0]
            raise WrongAssemblyError(
                f"{self.file_name} is on another assembly than the reference "
                f"({check.index.about.assembly or check.index.about.genome}): {check}"
            )
        self._checks = passing

    def _settle_assembly(self) -> None:
        """Give a file that states no assembly that of the reference which its REFs were seen to fit.

        If they showed nothing, it stays unknown, and they are checked again whenever the store is opened.
        """
        if self.assembly:
            return
        confirming = [check for check in self._checks if check.is_confirmed]
        possible = {check.index.about.assembly for check in confirming or self._checks} - {None}
        if len(possible) > 1:
            raise UsageError(f"{self.file_name} does not say which assembly it is on. Add --assembly")
        if confirming and possible:
            self.assembly = possible.pop()


def _spread(items: Sequence[_Item], count: int) -> Sequence[_Item]:
    """Take up to `count` items, evenly spaced."""
    return items[:: len(items) // count + 1]


def _date_of(header: Header) -> str:
    for line in header.meta_lines:
        if found := re.match(r"##fileDate=\s*(\d{4})-?(\d\d)-?(\d\d)", line, re.IGNORECASE):
            return "-".join(found.groups())
    return ""
