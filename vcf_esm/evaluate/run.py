"""The `evaluate` command as one call."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vcf_esm.base.files import StrPath, is_stream
from vcf_esm.base.scratch import scratch_folder
from vcf_esm.errors import UsageError, VcfEsmError
from vcf_esm.evaluate.analysis import Evaluation, analyse
from vcf_esm.evaluate.from_table import read_labelled_table
from vcf_esm.evaluate.from_vcf import read_labelled_vcf
from vcf_esm.evaluate.output import check_folder, write_folder
from vcf_esm.evaluate.question import Question
from vcf_esm.evaluate.score_source import ScoreSource
from vcf_esm.evaluate.statistics import Settings
from vcf_esm.pipeline.name_columns import TableLayout
from vcf_esm.pipeline.name_table import is_name_table
from vcf_esm.reference.lists import Names
from vcf_esm.reference.source import Reference
from vcf_esm.scoring.scorer import Scorer

_COPY = "input"


def evaluate(
    labelled: StrPath,
    output: StrPath | None = None,
    question: Question | None = None,
    reference: Reference | None = None,
    scorer: Scorer | None = None,
    *,
    proteins: StrPath | None = None,
    transcripts: Names | None = None,
    settings: Settings | None = None,
    insist_on_model: bool = False,
    layout: TableLayout | None = None,
) -> Evaluation:
    """Measure the scores of a labelled VCF or table, and write the results to the folder `output`.

    An annotated VCF keeps its scores, unless a reference or `transcripts` is given, or `insist_on_model` is
    set and the scorer's model or heads are not the file's. A table keeps its own unless `proteins` or a
    reference is given. One with neither scores nor sequences is read as a table of names, by `layout`.
    """
    question, reference, scorer = question or Question(), reference or Reference(), scorer or Scorer()
    if output is not None:
        check_folder(output, [labelled, proteins, transcripts, *reference.files])
    source = "standard input" if str(labelled) == "-" else str(labelled)
    scores = ScoreSource(reference, scorer, transcripts, insist_on_model, proteins, layout or TableLayout())
    with _scratch_folder(source) as scratch:
        path = _rereadable(labelled, scratch)
        if is_name_table(path):
            variants = read_labelled_table(path, question, scores)
        elif proteins is not None:
            raise UsageError(f"{source} is a VCF, which needs a reference and not --proteins")
        else:
            variants = read_labelled_vcf(path, question, scores)
    variants.source = source
    variants.unify_gene_names()
    evaluation = analyse(variants, settings or Settings())
    if output is not None:
        Path(output).mkdir(parents=True, exist_ok=True)
        write_folder(evaluation, Path(output))
    return evaluation


@contextmanager
def _scratch_folder(source: str) -> Iterator[Path]:
    """Make a folder for a copy of the input. Errors then name the user's file, and not the copy."""
    with scratch_folder() as scratch:
        try:
            yield scratch
        except VcfEsmError as error:
            message = str(error).replace(str(Path(scratch, _COPY)), source).replace(f"{scratch}{os.sep}", "")
            error.args = (message,)
            raise


def _rereadable(path: StrPath, scratch: Path) -> StrPath:
    """Copy a pipe to a file, because its start has to be read to tell what it holds."""
    if not is_stream(path):
        return path
    copy = scratch / _COPY
    with copy.open("wb") as target, sys.stdin.buffer if str(path) == "-" else Path(path).open("rb") as source:
        shutil.copyfileobj(source, target)
    return copy
