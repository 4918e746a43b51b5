"""Fetching public files, so that a broken transfer resumes and nothing is kept once it has been used."""

import hashlib
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from vcf_esm.base.progress import progress_bar
from vcf_esm.errors import DownloadError, MalformedInputError, WrongAssemblyError

_TIMEOUT_SECONDS = 120
_RETRIES = 4
_HEAD_REFUSALS = (403, 405, 501)


@dataclass(frozen=True)
class SourceFile:
    """A file on a server or on this machine, as it is now."""

    location: str
    size: int | None
    revision: str
    """Changes when the file does. Empty if its server does not say."""

    @property
    def name(self) -> str:
        return self.location.partition("?")[0].rpartition("/")[2]


def is_url(location: str) -> bool:
    return bool(re.match(r"(https?|ftp|file)://", location, re.IGNORECASE))


def describe_size(size: float) -> str:
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    return f"{max(size / 1e6, 1):.0f} MB"


def inspect_file(location: str) -> SourceFile:
    """Ask for a file's size and revision, without fetching it."""
    if not is_url(location):
        if not Path(location).is_file():
            raise DownloadError(f"there is no file {location}")
        status = Path(location).stat()
        return SourceFile(location, status.st_size, f"{status.st_size} {status.st_mtime_ns}")
    if not location.lower().startswith("http"):
        return SourceFile(location, None, "")
    import requests

    identity = {"Accept-Encoding": "identity"}
    with _naming_failures(location):
        answer = requests.head(location, headers=identity, timeout=_TIMEOUT_SECONDS, allow_redirects=True)
        if answer.status_code in _HEAD_REFUSALS:
            answer = requests.get(location, headers=identity, timeout=_TIMEOUT_SECONDS, stream=True)
            answer.close()
        answer.raise_for_status()
    length = answer.headers.get("Content-Length", "")
    size = int(length) if length.isdigit() and "Content-Encoding" not in answer.headers else None
    validator = answer.headers.get("ETag") or answer.headers.get("Last-Modified")
    return SourceFile(location, size or None, f"{size} {validator}" if validator else "")


@contextmanager
def fetched(files: Sequence[SourceFile], folder: Path) -> Iterator[list[Path]]:
    """The files as paths: local ones where they are, and the others downloaded into `folder`.

    The folder is deleted when the block ends well, or finds a file unfit. After any other ending it stays,
    and the next run goes on from it.
    """
    paths = [_download(file, folder) if is_url(file.location) else Path(file.location) for file in files]
    # A user may have pointed to files that an earlier run left there.
    holds_users_file = any(
        not is_url(file.location) and folder.resolve() in Path(file.location).resolve().parents
        for file in files
    )
    try:
        yield paths
    except (MalformedInputError, WrongAssemblyError):
        if not holds_users_file:
            _discard(folder)
        raise
    if not holds_users_file:
        _discard(folder)


def _discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.parent.rmdir()


def _download(file: SourceFile, folder: Path) -> Path:
    from datacache import fetch_file

    path = folder / file.name
    _forget_other_revision(file, path)
    free = shutil.disk_usage(folder).free
    if file.size and not path.exists() and free < file.size:
        raise DownloadError(
            f"{file.name} is {describe_size(file.size)}, and {folder} has {describe_size(free)} free"
        )
    with progress_bar(f"Downloading {file.name}", file.size, "bytes") as bar, _naming_failures(file.location):
        fetch_file(
            file.location,
            destination=path,
            raw=True,
            resume="auto",
            expected_size=file.size,
            timeout=_TIMEOUT_SECONDS,
            max_retries=_RETRIES,
            progress_callback=lambda done, _: bar.update(done - bar.n),
        )
    return path


def _forget_other_revision(file: SourceFile, path: Path) -> None:
    """A whole file that an earlier run left is used only if its server still has the same one."""
    digest = hashlib.sha256(f"{file.location} {file.revision}".encode()).hexdigest()
    note = path.with_name(f".{path.name}.revision")
    if not file.revision or not note.exists() or note.read_text() != digest:
        path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    note.write_text(digest)


@contextmanager
def _naming_failures(location: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # datacache lets the errors of its HTTP and FTP libraries through.
        raise DownloadError(f"cannot download {location} ({_reason(error)})") from error


def _reason(error: BaseException) -> str:
    """The innermost cause is the plainest, as in "Connection refused"."""
    response = getattr(error, "response", None)
    if response is not None:
        return f"HTTP {response.status_code} {response.reason}"
    while cause := error.__cause__ or error.__context__:
        if isinstance(error, OSError) and error.strerror and isinstance(error.errno, int):
            break
        error = cause
    return str(getattr(error, "strerror", None) or error)
