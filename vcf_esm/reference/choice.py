"""Choosing among a cache's transcript indexes, when the user names none."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from vcf_esm.base.files import staged
from vcf_esm.base.folders import CacheFolders
from vcf_esm.errors import UsageError
from vcf_esm.reference.contigs import assemblies_named, assembly_of, canonical_name
from vcf_esm.reference.index import TranscriptIndex

ALL_INDEXES = "indexes/*.sqlite"
# Named for an assembly, such a file holds the name of the index that `setup` made for it.
ALL_DEFAULTS = "indexes/*.default"
_NAMES_AN_ASSEMBLY = re.compile(
    r"##(contig|reference|assembly|genome|vcf_esm_reference)[\w-]*=", re.IGNORECASE
)


def assembly_called(name: str) -> str:
    """The assembly that a user means: `hg19` and `b37` are GRCh37."""
    named = assemblies_named(f"GRCh{name}" if name.isdigit() else name)
    if len(named) != 1:
        raise UsageError(f"--assembly {name}: use GRCh38 or GRCh37")
    return named.pop()


def assembly_in_header(lines: Iterable[str], lengths: Mapping[str, int]) -> str | None:
    """The assembly that a VCF's contig lengths point to, or else the only one that its header names."""
    if by_length := assembly_of({canonical_name(contig): length for contig, length in lengths.items()}):
        return by_length
    named: set[str] = set()
    for line in filter(_NAMES_AN_ASSEMBLY.match, lines):
        # A folder may be named for another assembly than the file in it.
        named |= assemblies_named(line.rpartition("/")[2]) or assemblies_named(line)
    return named.pop() if len(named) == 1 else None


def make_default(index: TranscriptIndex, assembly: str, folders: CacheFolders) -> None:
    """From now on, this index is chosen over the cache's others of its assembly."""
    if index.path.name not in index_paths(folders):
        raise UsageError(f"{index.path} is not in the cache. Copy it into {folders.writable / 'indexes'}")
    path = folders.writable / ALL_DEFAULTS.replace("*", assembly)
    path.parent.mkdir(exist_ok=True)
    with staged(path) as temporary:
        temporary.write_text(f"{index.path.name}\n")


def default_indexes(folders: CacheFolders) -> dict[str, Path]:
    """By assembly, the index that `make_default` was last given."""
    paths = index_paths(folders)
    defaults: dict[str, Path] = {}
    for note in folders.find(ALL_DEFAULTS):
        name = note.read_text(errors="replace").strip()
        if name in paths:
            defaults.setdefault(note.stem, paths[name])
    return defaults


def index_paths(folders: CacheFolders) -> dict[str, Path]:
    """Of two indexes with one name, the earlier folder's counts."""
    return {path.name: path for path in reversed(folders.find(ALL_INDEXES))}


def choose_index(folders: CacheFolders, assembly: str | None, likely: str | None) -> TranscriptIndex:
    """The one index of `assembly`. If that is not given, the only index, or the one of the `likely` one."""
    paths = index_paths(folders)
    if not paths:
        command = f"vcf-esm setup --assembly {assembly or likely or 'GRCh38'}"
        raise UsageError(
            f"the cache has no transcript index yet: run `{command}`, "
            "or give --gtf and --fasta, or --ensembl RELEASE"
        )
    wanted, defaults = assembly or likely, default_indexes(folders)
    if wanted in defaults:
        return TranscriptIndex(defaults[wanted], folders)
    indexes = [TranscriptIndex(path, folders) for path in paths.values()]
    if defaults:
        outranked = {None, *defaults}
        indexes = [
            index
            for index in indexes
            if index.path in defaults.values() or index.about.assembly not in outranked
        ]
    matching = [index for index in indexes if wanted and index.about.assembly == wanted]
    if assembly and not matching:
        matching = [index for index in indexes if index.about.assembly is None]
        if not matching:
            raise UsageError(
                f"the cache has no reference on {assembly}: run `vcf-esm setup --assembly {assembly}`"
            )
    indexes = matching or indexes
    if len(indexes) > 1:
        raise UsageError(_describe_choices(indexes, None if matching else likely))
    return indexes[0]


def _describe_choices(indexes: list[TranscriptIndex], lacking: str | None) -> str:
    assemblies = [index.about.assembly for index in indexes]
    lines = ["the cache has several references; give --gtf and --fasta, --ensembl, or one of:"]
    if lacking:
        lines[0] = f"the VCF is on {lacking}, for which there is no reference, and {lines[0]}"
    for index in indexes:
        option = f"--index {index.path}"
        if index.about.assembly and assemblies.count(index.about.assembly) == 1:
            option = f"--assembly {index.about.assembly}"
        lines.append(f"  {option}  ({index.about.annotation})")
    return "\n".join(lines)
