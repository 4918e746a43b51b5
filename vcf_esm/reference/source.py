"""From the user's reference options to an index, built on first use and kept in the cache."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol, Self

from vcf_esm.base.files import StrPath
from vcf_esm.base.folders import CacheFolders
from vcf_esm.errors import UsageError, WrongAssemblyError
from vcf_esm.reference.choice import ALL_INDEXES as ALL_INDEXES
from vcf_esm.reference.choice import assembly_called, assembly_in_header, choose_index
from vcf_esm.reference.index import TranscriptIndex


class VcfHeader(Protocol):
    @property
    def meta_lines(self) -> Sequence[str]: ...

    def contig_lengths(self) -> Mapping[str, int]: ...


@dataclass(frozen=True)
class Reference:
    """Give `gtf` and `fasta`, or `ensembl`, or `index`; or nothing, for the one that the cache has.

    If the cache has two assemblies, `assembly` or the VCF's header chooses.
    """

    gtf: StrPath | None = None
    fasta: StrPath | None = None
    ensembl: int | None = None
    ensembl_server: str | None = None
    index: StrPath | None = None
    assembly: str | None = None
    _assembly_of_vcf: str | None = field(default=None, repr=False, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        if self.assembly is not None:
            object.__setattr__(self, "assembly", assembly_called(self.assembly))

    def for_vcf(self, header: VcfHeader) -> Self:
        """This reference, with the VCF's header to choose among the cache's assemblies."""
        return replace(self, _assembly_of_vcf=assembly_in_header(header.meta_lines, header.contig_lengths()))

    @property
    def is_given(self) -> bool:
        return bool(self.files) or self.ensembl is not None

    @property
    def files(self) -> list[StrPath]:
        return [name for name in (self.gtf, self.fasta, self.index) if name is not None]

    def open(self, folders: CacheFolders) -> TranscriptIndex:
        index = self._open(folders)
        if self.assembly and index.about.assembly not in (None, self.assembly):
            raise WrongAssemblyError(
                f"--assembly is {self.assembly}, but {index.about.annotation} is on {index.about.assembly}"
            )
        return index

    def check(self) -> None:
        """Refuse options that do not name one reference."""
        if (self.gtf is None) != (self.fasta is None):
            raise UsageError("--gtf and --fasta go together")
        if sum(choice is not None for choice in (self.gtf, self.ensembl, self.index)) > 1:
            raise UsageError("give one reference: --gtf with --fasta, or --ensembl, or --index")
        for name in self.files:
            if not Path(name).is_file():
                raise UsageError(f"{name} is not a file")

    def place_in_cache(self, folders: CacheFolders) -> str:
        """Where the index of an Ensembl release, or of a GTF and FASTA, is kept."""
        if self.gtf is None or self.fasta is None:
            return ALL_INDEXES.replace("*", f"ensembl-{self.ensembl}")
        contents = folders.digest(Path(self.gtf)) + folders.digest(Path(self.fasta))
        return ALL_INDEXES.replace("*", hashlib.sha256(contents.encode()).hexdigest()[:16])

    def _open(self, folders: CacheFolders) -> TranscriptIndex:
        self.check()
        if self.index is not None:
            return TranscriptIndex(Path(self.index), folders)
        if not self.is_given:
            return choose_index(folders, self.assembly, self._assembly_of_vcf)
        relative = self.place_in_cache(folders)
        for stored in folders.find(relative):
            return TranscriptIndex(stored, folders)
        return TranscriptIndex(self._build(folders.writable / relative))

    def open_or_all(self, folders: CacheFolders) -> list[TranscriptIndex]:
        """This one if it is given, else each that the cache has."""
        if self.is_given:
            return [self.open(folders)]
        indexes = map(TranscriptIndex, folders.find(ALL_INDEXES))
        return [index for index in indexes if self.assembly in (None, index.about.assembly)]

    def _build(self, target: Path) -> Path:
        from vcf_esm.reference.build import build_index

        target.parent.mkdir(exist_ok=True)
        if self.ensembl is None:
            build_index(Path(self.gtf or ""), Path(self.fasta or ""), target)
        else:
            from vcf_esm.reference.ensembl import download_and_index

            downloads = target.parent.parent / "downloads" / target.stem
            download_and_index(self.ensembl, self.ensembl_server, target, downloads)
        return target
