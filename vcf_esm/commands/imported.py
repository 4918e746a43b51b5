"""What `cache info`, `verify` and `merge` do with each kind of imported knowledge."""

import filecmp
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from vcf_esm.base.files import copy_whole
from vcf_esm.base.folders import CacheFolders
from vcf_esm.base.progress import log
from vcf_esm.knowledge import hpo_store
from vcf_esm.knowledge.clinvar_store import ALL_CLINVAR_STORES, ClinVarStore
from vcf_esm.knowledge.frequency_store import ALL_FREQUENCY_STORES, FrequencyStore


class Store(Protocol):
    """One file, which an import replaces whole."""

    @property
    def version(self) -> str:
        """The date of its data, or nothing."""

    def describe(self) -> str: ...

    def verify(self) -> None:
        """Read everything. Raises CacheError."""


class _HpoStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.version = str(hpo_store.read_index(path)("version"))

    def describe(self) -> str:
        return f"HPO of {self.version}"

    def verify(self) -> None:
        hpo_store.verify_index(self._path)


STORES: dict[str, Callable[[Path], Store]] = {
    ALL_FREQUENCY_STORES: FrequencyStore,
    ALL_CLINVAR_STORES: ClinVarStore,
    hpo_store.IMPORTED: _HpoStore,
}
"""How to open each, by the pattern of its path in a cache."""


def imported_files(folders: CacheFolders) -> list[Path]:
    return [path for pattern in STORES for path in folders.find(pattern)]


def open_store(path: Path) -> Store:
    """`path` is one of `imported_files`."""
    return next(opener(path) for pattern, opener in STORES.items() if path.match(pattern))


def merge_store(source: Path, cache: Path) -> None:
    """Copy a store into a cache. Of two with one name, the cache keeps its own unless the other is newer."""
    target = cache / source.parent.name / source.name
    offered = open_store(source)
    if target.exists():
        if filecmp.cmp(source, target, shallow=False):
            return
        kept = open_store(target)
        if not kept.version or kept.version >= offered.version:
            log.warning(f"The cache keeps its {kept.describe()}, and does not take {source}.")
            return
    offered.verify()
    target.parent.mkdir(exist_ok=True)
    copy_whole(source, target)
