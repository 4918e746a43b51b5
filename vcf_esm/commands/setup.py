"""`setup`: fetch and import all the public data for an assembly, and later refresh what has changed."""

import fcntl
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from vcf_esm.base.downloads import describe_size, fetched, inspect_file, is_url
from vcf_esm.base.files import StrPath, staged
from vcf_esm.base.folders import CacheFolders, CacheOption
from vcf_esm.base.progress import log
from vcf_esm.commands.setup_sources import SOURCES, DataSource, Target
from vcf_esm.errors import CacheError, DownloadError, UsageError, VcfEsmError
from vcf_esm.model.identity import DEFAULT_MODEL
from vcf_esm.reference.choice import assembly_called, default_indexes
from vcf_esm.reference.source import Reference

_RECEIPT_FORMAT = 1
_DATA_ENDINGS = (".gz", ".bgz", ".vcf", ".bcf", ".fa")


@dataclass(frozen=True)
class _Receipt:
    """What `setup` last imported from a source."""

    revisions: list[str]
    store_size: int
    """Tells the store that was made then from one that the user has imported since."""
    reference: str
    format: int = _RECEIPT_FORMAT


def setup(
    assembly: str,
    cache: CacheOption = None,
    reference: Reference | None = None,
    *,
    model: str = DEFAULT_MODEL,
    skip: Iterable[str] = (),
    mirror: StrPath | None = None,
    mirrors: Mapping[str, StrPath] | None = None,
    force: bool = False,
    dry_run: bool = False,
) -> str:
    """Fetch and import the public data for an assembly. Returns what was done, or a dry run's plan.

    `mirror` is a URL or folder that holds every source's files, and `mirrors` gives single sources their own.
    If any source fails, `DownloadError` is raised once the others are done.
    """
    assembly = assembly_called(assembly)
    if assembly not in ("GRCh38", "GRCh37"):
        raise UsageError(f"--assembly {assembly}: use GRCh38 or GRCh37")
    skip = {skip} if isinstance(skip, str) else set(skip)
    mirrors = mirrors or {}
    if unknown := {*skip, *mirrors} - SOURCES.keys():
        raise UsageError(f"'{min(unknown)}' is not a source. They are: {', '.join(SOURCES)}")
    target = Target(
        assembly, CacheFolders(cache), replace(reference or Reference(), assembly=assembly), model
    )
    sources = {
        name: _relocated(describe(target), mirrors.get(name, mirror), assembly)
        for name, describe in SOURCES.items()
        if name not in skip
    }
    plan = _describe_plan(sources, target, force)
    if dry_run:
        return plan
    target.folders.refuse_if_read_only()
    log.info(f"{plan}\n")
    with _only_setup(target.folders):
        return _update_all(sources, target, force)


def _relocated(source: DataSource, mirror: StrPath | None, assembly: str) -> DataSource:
    """The source, with its files taken from a mirror, a folder or one file, and from nowhere else."""
    if mirror is None:
        return source
    place = os.path.expanduser(mirror)  # noqa: PTH111 - Path would spoil a URL
    names = [location.rpartition("/")[2] for location in source.locations]
    if not is_url(place) and not Path(place).exists():
        raise UsageError(f"--from: {place} is no URL, folder or file")
    if Path(place).is_dir():
        # ClinVar's file has one name for both assemblies.
        folder = Path(place, assembly)
        if not all((folder / name).exists() for name in names):
            folder = Path(place)
        return replace(source, locations=tuple(str(folder / name) for name in names))
    if is_url(place) and not place.partition("?")[0].endswith(_DATA_ENDINGS):
        return replace(source, locations=tuple(f"{place.rstrip('/')}/{name}" for name in names))
    if len(names) > 1:
        raise UsageError(f"--from: {place} is one file, but a folder with {', '.join(names)} is needed")
    return replace(source, locations=(place,))


def _describe_plan(sources: Mapping[str, DataSource], target: Target, force: bool) -> str:
    lines = [f"Sources for {target.assembly}, into {target.folders.paths[0]}:"]
    total = 0
    for name in SOURCES:
        source = sources.get(name)
        if source is None:
            lines.append(f"{name}: skipped")
        elif not source.locations:
            lines.append(f"{name}: {source.title}; nothing to fetch")
        elif not force and _is_users_own(name, source, target):
            lines.append(f"{name}: the cache has its own, which only --force replaces")
        else:
            size = f"about {describe_size(source.size)}"
            if _last_receipt(name, source, target) and not force:
                size += ", if it has changed"
            lines.append(f"{name}: {source.title} ({size})")
            lines += [f"    {line}" for line in (f"Terms: {source.terms}", *source.locations)]
            if is_url(source.locations[0]):
                total += source.size
    if total:
        lines.append(
            f"Up to about {describe_size(total)} will be downloaded. Each file is deleted once imported."
        )
    else:
        lines.append("Nothing will be downloaded.")
    return "\n".join(lines)


@contextmanager
def _only_setup(folders: CacheFolders) -> Iterator[None]:
    """Two runs would delete each other's downloads."""
    folder = folders.writable / "setup"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise CacheError(f"another `vcf-esm setup` is running on {folders.writable}") from error
        except OSError:
            pass  # Some network disks have no locks.
        yield


def _update_all(sources: Mapping[str, DataSource], target: Target, force: bool) -> str:
    failed = []
    for name, source in sources.items():
        try:
            log.info(f"{name}: {_update(name, source, target, force)}")
        except (VcfEsmError, OSError) as error:
            failed.append(name)
            log.warning(f"{name} failed: {str(error).rstrip('.')}.\n{_manual_route(name, target)}")
    done = [name for name in sources if name not in failed]
    if failed:
        raise DownloadError(
            f"could not set up: {', '.join(failed)}. Ready: {', '.join(done) or 'nothing'}. "
            "Run the same command again to go on from here."
        )
    return f"Ready for {target.assembly}: {', '.join(done) or 'nothing'}."


def _manual_route(name: str, target: Target) -> str:
    source = SOURCES[name](target)
    if not source.locations:
        return "Mend that, and run setup again."
    return (
        f"To do it by hand, download {' and '.join(source.locations)}, then {source.manual_route}, "
        f"or give setup --from {name}=FOLDER."
    )


def _update(name: str, source: DataSource, target: Target, force: bool) -> str:
    """Import one source, unless the cache has it as it now is."""
    if not source.locations:
        return source.install([])
    if not force and _is_users_own(name, source, target):
        return "The cache's own is kept."
    files = [inspect_file(location) for location in source.locations]
    revisions = [file.revision for file in files]
    reference = ""
    if source.depends_on_reference and (index := default_indexes(target.folders).get(target.assembly)):
        reference = index.name
    last = _last_receipt(name, source, target)
    # What was imported without a reference is whole, and serves any.
    if (
        not force
        and last
        and all(revisions)
        and last.revisions == revisions
        and last.reference in ("", reference)
    ):
        return "Up to date."
    log.info(f"{name}: getting {source.title}.")
    with fetched(files, target.folders.writable / "downloads" / f"{name}-{target.assembly}") as paths:
        summary = source.install(paths)
        if source.store:
            receipt = _Receipt(revisions, (target.folders.writable / source.store).stat().st_size, reference)
            with staged(target.folders.writable / _receipt_name(name, target)) as temporary:
                temporary.write_text(json.dumps(asdict(receipt)))
    return summary


def _receipt_name(name: str, target: Target) -> str:
    return f"setup/{name}-{target.assembly}.json"


def _last_receipt(name: str, source: DataSource, target: Target) -> _Receipt | None:
    """None unless the store that commands would read is the one that `setup` made."""
    folders = [path for path in target.folders.paths if source.store and (path / source.store).exists()]
    # A receipt only saves a download, so one that cannot be read is as good as none.
    with suppress(IndexError, OSError, TypeError, ValueError):
        receipt = _Receipt(**json.loads((folders[0] / _receipt_name(name, target)).read_text()))
        if (receipt.format, receipt.store_size) == (
            _RECEIPT_FORMAT,
            (folders[0] / source.store).stat().st_size,
        ):
            return receipt
    return None


def _is_users_own(name: str, source: DataSource, target: Target) -> bool:
    if not source.keeps_own_import or not target.folders.find(source.store):
        return False
    return _last_receipt(name, source, target) is None
