"""The `vcf-esm` program, and the one place where errors become messages and exit codes."""

import ctypes
import gc
import io
import logging
import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

from vcf_esm.base.progress import log
from vcf_esm.cli import annotate, cache, evaluate, report, score, setup, train, variants
from vcf_esm.cli.flags import show_flags_bare
from vcf_esm.cli.groups import with_groups
from vcf_esm.errors import UsageError, VcfEsmError
from vcf_esm.version import __version__

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

app = typer.Typer(
    name="vcf-esm",
    no_args_is_help=True,
    add_completion=False,
    # A traceback's local variables would hold patients' variants.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    setup.setup,
    annotate.annotate,
    report.report,
    variants.explain,
    variants.plot,
    score.score,
    evaluate.evaluate,
    annotate.index,
    annotate.precompute,
    annotate.export,
):
    app.command()(with_groups(command))
app.add_typer(cache.app, name="cache")
app.add_typer(train.app, name="train")
show_flags_bare(app, cache.app, train.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"vcf-esm {__version__}")
        raise typer.Exit


@app.callback()
def common(
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings and errors.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Score the coding variants of a VCF on every protein isoform with ESM protein language models."""
    log.setLevel(logging.WARNING if quiet else logging.INFO)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return prefix + record.getMessage()


def _fail(message: object, code: int) -> NoReturn:
    log.error(message)
    sys.exit(code)


def _tune_interpreter() -> None:
    # A thread that compresses needs the interpreter's lock after every block, and by default waits 5 ms.
    sys.setswitchinterval(1e-4)
    # Entries are many and short-lived, and form no cycles.
    gc.set_threshold(200_000)
    # glibc gives large arrays back to the system at once, and every block and layer faults them in again.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # In an ASCII locale, an accent in a user's label must not end the run.
        sys.stdout.reconfigure(errors="replace")
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    log.addHandler(handler)
    log.propagate = False
    # A scheduler's SIGTERM must remove partial files, as Ctrl-C does.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is not signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    _tune_interpreter()
    try:
        app()
    except UsageError as error:
        _fail(error, 2)
    except VcfEsmError as error:
        _fail(error, 1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error, 1)
    except MemoryError:
        _fail("out of memory", 1)
    except SystemExit as ending:
        if isinstance(ending.__context__, BrokenPipeError):
            sys.exit(0)
        raise
    finally:
        _silence_failed_output()


def _silence_failed_output() -> None:
    """Python would try again on its way out, and print a second error."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
