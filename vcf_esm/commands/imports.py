"""Importing population frequencies and ClinVar into the cache."""

import re
from collections.abc import Sequence
from pathlib import Path

from vcf_esm.base.files import StrPath
from vcf_esm.base.folders import CacheFolders, CacheOption
from vcf_esm.errors import UsageError
from vcf_esm.knowledge.frequencies import FEWEST_ALLELES
from vcf_esm.reference.choice import assembly_called
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.source import Reference
from vcf_esm.vcf.reader import open_vcf

_ENDINGS = re.compile(r"(\.(vcf|bcf|b?gz|bgzf))+$", re.IGNORECASE)
_LONGEST_NAME = 100


def import_frequencies(
    files: Sequence[StrPath],
    cache: CacheOption = None,
    reference: Reference | None = None,
    *,
    name: str | None = None,
    assembly: str | None = None,
    min_alleles: int = FEWEST_ALLELES,
) -> str:
    """Import each sites VCF as a store of its own, and say what was stored.

    A store is named after its file, or `name`, and replaces an earlier one of that name and assembly.
    """
    from vcf_esm.knowledge.frequency_import import FrequencyImport

    if name and len(files) > 1:
        raise UsageError("--name is for one file. Several are each named after their file")
    names = [_store_name(name or _ENDINGS.sub("", Path(file).name)) for file in files]
    if len(set(names)) < len(names):
        raise UsageError("two of the files have the same name. Import them one at a time, each with a --name")
    folders = _writable(cache, files)
    assembly = assembly_called(assembly) if assembly else None
    indexes = _references(folders, reference, assembly)
    summaries = []
    for file, store_name in zip(files, names, strict=True):
        with open_vcf(file, threads=2) as vcf:
            job = FrequencyImport(vcf, folders, indexes, assembly, min_alleles)
            summaries.append(job.run(store_name, f"frequencies-{store_name}"))
    return "\n".join(summaries)


def import_clinvar(
    file: StrPath,
    cache: CacheOption = None,
    reference: Reference | None = None,
    *,
    assembly: str | None = None,
) -> str:
    """Import ClinVar's VCF in the place of any earlier one of its assembly, and say what was stored."""
    from vcf_esm.knowledge.clinvar_import import ClinVarImport

    folders = _writable(cache, [file])
    assembly = assembly_called(assembly) if assembly else None
    indexes = _references(folders, reference, assembly)
    with open_vcf(file, threads=2) as vcf:
        return ClinVarImport(vcf, folders, indexes, assembly).run("ClinVar", "clinvar")


def _writable(cache: CacheOption, files: Sequence[StrPath]) -> CacheFolders:
    for file in files:
        if not Path(file).is_file():
            raise UsageError(f"{file} is not a file")
    folders = CacheFolders(cache)
    folders.refuse_if_read_only()
    return folders


def _references(
    folders: CacheFolders, reference: Reference | None, assembly: str | None
) -> list[TranscriptIndex]:
    """Those that a file must fit one of. By naming an assembly, a user may import ahead of its reference."""
    if reference and reference.is_given:
        return [reference.open(folders)]
    indexes = Reference().open_or_all(folders)
    return [index for index in indexes if assembly is None or index.about.assembly in (assembly, None)]


def _store_name(text: str) -> str:
    """The name is shown beside each frequency, and is part of a file's name."""
    return re.sub(r"[^\w.+-]+", "_", text)[:_LONGEST_NAME] or "frequencies"
