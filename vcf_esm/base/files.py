"""Opening users' files, and publishing results so that a failed run leaves nothing behind."""

import os
import shutil
import sys
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from isal.igzip_lib import IsalError
from xopen import xopen

from vcf_esm.base.scratch import scratch_folder
from vcf_esm.errors import MalformedInputError, OutputError, UsageError

StrPath = str | os.PathLike[str]
DECOMPRESSION_ERRORS = (EOFError, zlib.error, cast(type[Exception], IsalError))
GZIP_ENDINGS = (".gz", ".bgz", ".bgzf")
WEIGHTS = "part of a model's weights"
_COMPRESSED_ENDINGS = (
    *GZIP_ENDINGS,
    *(".gzip", ".bz", ".bz2", ".bzip2", ".xz", ".lzma", ".lz", ".lz4", ".lzo", ".zst", ".zstd", ".br", ".sz"),
    *(".z", ".zip", ".7z", ".rar", ".tar", ".tgz"),
)
_OWN_AND_INDEX_ENDINGS = ("", ".fai", ".gzi", ".tbi", ".csi")
# In order of preference; a folder or hub repository may hold both.
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")


@contextmanager
def reading(name: StrPath) -> Iterator[None]:
    """Name the file in any failure to decompress it."""
    try:
        yield
    except (*DECOMPRESSION_ERRORS, OSError) as error:
        if isinstance(error, OSError) and error.errno is not None:
            raise
        raise MalformedInputError(f"{name} is truncated or damaged: {error}") from error


@contextmanager
def open_text(path: StrPath) -> Iterator[TextIO]:
    """A machine-written text file, compressed or not."""
    with reading(path), xopen(path, "rt", encoding="utf-8-sig", errors="replace", threads=0) as stream:
        yield stream


def is_stream(path: StrPath) -> bool:
    """Whether the name is standard input or output, a device or a pipe."""
    name = Path(path).absolute()
    return (
        os.fspath(path) == "-"
        or name == Path("/dev/stdin")
        or name == Path("/dev/stdout")
        or name.parent in (Path("/dev/fd"), Path("/proc/self/fd"))
        or (name.exists() and not name.is_file())
    )


def refuse_overwriting(output: StrPath | None, inputs: Iterable[object], *, replaces: str = "") -> None:
    """The one guard, for each output before work starts. Inputs that are not file names are ignored.

    No result takes the place of an input or its index, nor of any cache, head or weights, whether or not
    this run reads them. `replaces` is the kind that this output is, if it is one of those.
    """
    if output is None or is_stream(output):
        return
    refuse_compression(output, GZIP_ENDINGS)
    for name in inputs:
        if isinstance(name, str | os.PathLike):
            given = "/dev/stdin" if name == "-" else os.fspath(name)
            if any(_is_same_file(given + ending, output) for ending in _OWN_AND_INDEX_ENDINGS):
                raise UsageError(f"{output} is also another file of this run, and would be overwritten")
    if (kind := _kind_of_store(Path(output).resolve())) not in ("", replaces):
        raise UsageError(f"{output} is {kind}, and would be overwritten. Choose another name")


def refuse_overwriting_unnamed(output: Path, is_ours: Callable[[bytes], object], remedy: str) -> None:
    """For an output whose name we chose. `is_ours` tells from a file's start that vcf-esm wrote it."""
    if (start := _start_of(output)) and not is_ours(start):
        raise UsageError(f"{output} would be overwritten, and is not as vcf-esm wrote it. {remedy}")


def refuse_compression(output: StrPath, written: Collection[str] = ()) -> None:
    """A name must not promise a compression other than those `written`."""
    ending = Path(output).suffix.lower()
    if ending in _COMPRESSED_ENDINGS and ending not in written and not is_stream(output):
        remedy = "End the name in .gz, or leave" if written else "Leave"
        raise UsageError(f"{output}: this file cannot be written as {ending}. {remedy} that ending out")


def _is_same_file(first: StrPath, second: StrPath) -> bool:
    try:
        return Path(first).samefile(second)
    except (OSError, ValueError):
        return os.path.realpath(first) == os.path.realpath(second)


def _start_of(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as stream:
        return stream.read(2**16)


def _kind_of_store(path: Path) -> str:
    """A new file with a cache's name counts, because later runs would take it for one."""
    if path.name.endswith((".sqlite", ".sqlite-journal")) or (start := _start_of(path)).startswith(
        b"SQLite f"
    ):
        return "a cache's or another database's file"
    if start[8:10] == b'{"' and start[4:8] == bytes(4):
        return "a head" if b"vcf-esm head" in start else WEIGHTS
    is_beside_weights = path.name == "config.json" and any(path.with_name(n).exists() for n in WEIGHT_FILES)
    return WEIGHTS if start and (is_beside_weights or path.suffix in (".pt", ".bin")) else ""


@contextmanager
def staged(path: StrPath) -> Iterator[Path]:
    """A temporary name near `path`, renamed to it if the block ends well."""
    target = Path(path).resolve()
    with ExitStack() as stack:
        try:
            temporary = stack.enter_context(scratch_folder(target.parent)) / "part"
            temporary.touch()
        except OSError as error:
            raise OutputError(f"cannot write {path}: {error.strerror}") from error
        yield temporary
        with temporary.open("rb") as written:
            os.fsync(written.fileno())
        if target.exists():
            # A file that was kept private stays private when it is replaced.
            shutil.copymode(target, temporary)
        temporary.replace(target)


def copy_whole(source: Path, target: Path) -> None:
    """Copy a file so that the copy appears whole or not at all."""
    with staged(target) as temporary:
        shutil.copyfile(source, temporary)


@contextmanager
def open_output(path: StrPath, compressions: Collection[str] = ()) -> Iterator[BinaryIO]:
    """Where a result goes: a regular file appears whole or not at all; anything else is written directly.

    `compressions` are the endings for which the caller compresses.
    """
    refuse_compression(path, compressions)
    try:
        if os.fspath(path) == "-":
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif is_stream(path):
            with Path(path).open("ab") as stream:
                yield stream
        else:
            with staged(path) as temporary, temporary.open("wb") as stream:
                yield stream
    except OSError as error:
        # An error that names a file is about that file, not about this stream.
        if isinstance(error, BrokenPipeError) or error.filename is not None:
            raise
        name = "standard output" if os.fspath(path) == "-" else path
        raise OutputError(f"cannot write {name}: {error.strerror or error}") from error
