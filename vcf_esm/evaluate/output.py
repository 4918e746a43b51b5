"""An evaluation as a folder of files."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from vcf_esm.base.files import StrPath, open_output, refuse_overwriting, refuse_overwriting_unnamed, staged
from vcf_esm.base.tables import write_table
from vcf_esm.errors import UsageError
from vcf_esm.evaluate.analysis import Evaluation, Result
from vcf_esm.evaluate.bands import Band
from vcf_esm.evaluate.mixture import Mixture
from vcf_esm.evaluate.question import OWN_SCORES
from vcf_esm.evaluate.statistics import SENSITIVITY
from vcf_esm.evaluate.text import as_text
from vcf_esm.version import __version__

Row = dict[str, Any]
_RESULT = ("kind", "score", "damaging", "subset")
_COUNTS = ("variants", "pathogenic", "benign")
_ESTIMATE = ("value", "low", "high")
_TABLES = {
    "metrics": (*_RESULT, *_COUNTS, "genes", "genes_in_mean", "resampled", "metric", *_ESTIMATE, "threshold"),
    "comparisons": (
        *_RESULT, "other", "other_damaging", "variants", "metric", "value", "other_value",
        "difference", "low", "high", "p_value",
    ),
    "points": (*_RESULT, *Band._fields, "needed", "verdict"),
    "genes": (*_RESULT, "gene", *_COUNTS, "metric", *_ESTIMATE),
}  # fmt: skip
_NO_FILE = "(?!)"
# Each file, and how it starts if we wrote it.
FILES = {
    "results.json": r'\{\n "version": .*\n "input": .*\n "model": .*\n "truth": ',
    "summary.txt": r".*: against .*\n[\d,]+ variants: ",
    "variants.tsv": r"variant\t[^\t]*\tkind\ttruth\b",
    **{f"{name}.tsv": "\t".join(columns) + "\n" for name, columns in _TABLES.items()},
    "plots.png": r"(?s).PNG.*Matplotlib",
}


def check_folder(folder: StrPath, inputs: Sequence[object]) -> None:
    """Refuse a folder in which anything but the results of an earlier evaluation would be replaced."""
    if str(folder) == "-" or (Path(folder).exists() and not Path(folder).is_dir()):
        raise UsageError(f"-o names a folder for the results, and {folder} is not one")
    has_results = Path(folder, "results.json").exists()
    for name, start in FILES.items():
        refuse_overwriting(Path(folder, name), inputs)
        # A plot does not say whose it is, so it is ours only beside our results.
        pattern = _NO_FILE if name == "plots.png" and not has_results else start
        is_ours = re.compile(pattern.encode()).match
        refuse_overwriting_unnamed(Path(folder, name), is_ours, "Give -o another folder.")


def as_records(evaluation: Evaluation) -> dict[str, Any]:
    """Gather what `results.json` holds."""
    variants, results = evaluation.variants, evaluation.results
    return {
        "version": __version__,
        "input": variants.source,
        "model": variants.model,
        "truth": variants.truth,
        "assay_damaging": variants.assay and variants.assay.damaging_end,
        "settings": asdict(evaluation.settings),
        "scored": len(variants.kept),
        "left_out": dict(variants.left_out.most_common()),
        "warnings": evaluation.warnings,
        "metrics": [row for result in results for row in _metrics(result)],
        "comparisons": [row for result in results for row in _comparisons(result)],
        "points": [row for result in results for row in _points(result)],
        "vus_mixture": _mixture(evaluation.mixture),
        "genes": [row for result in results for row in _genes(result)],
    }


def write_folder(evaluation: Evaluation, folder: Path) -> None:
    """Write every file anew, and publish none before all are ready."""
    from vcf_esm.evaluate.plots import draw

    records = as_records(evaluation)
    with ExitStack() as stack:
        files = {name: stack.enter_context(staged(folder / name)) for name in FILES}
        files["summary.txt"].write_text(as_text(evaluation), "utf-8")
        files["results.json"].write_text(json.dumps(records, indent=1, allow_nan=False) + "\n", "utf-8")
        for name, columns in _TABLES.items():
            rows = ([_cell(row.get(column)) for column in columns] for row in records[name])
            write_table(files[f"{name}.tsv"], columns, rows)
        write_table(files["variants.tsv"], *_variants(evaluation))
        with open_output(files["plots.png"]) as stream:
            draw(evaluation, stream)


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:z.6g}"
    return str(value).encode(errors="replace").decode()


def _about(result: Result) -> Row:
    score = result.score
    return {"kind": result.kind, "score": score.name, "damaging": score.damaging_end, "subset": result.subset}


def _metrics(result: Result) -> Iterator[Row]:
    about = _about(result) | result.counts()
    if not result.figures:
        yield about | {"metric": result.sample.metrics[0]} | dict.fromkeys(_ESTIMATE)
    for metric, estimate in result.figures.items():
        resampled = None
        if estimate.low is not None:
            resampled = result.sample.resampled if metric in result.sample.metrics else "genes"
        row = about | {"resampled": resampled, "metric": metric} | estimate._asdict()
        if metric == SENSITIVITY:
            row["threshold"] = result.threshold
        yield row


def _points(result: Result) -> Iterator[Row]:
    for band in result.bands:
        yield _about(result) | band._asdict() | {"needed": band.needed, "verdict": band.verdict}


def _mixture(mixture: Mixture | None) -> Row | None:
    if mixture is None:
        return None
    return {
        "variants": mixture.variants,
        "pathogenic_share": mixture.pathogenic_share._asdict(),
        "damaging": mixture.damaging._asdict(),
        "tolerated": mixture.tolerated._asdict(),
        "beats_one_gaussian": mixture.beats_one_gaussian,
    }


def _comparisons(result: Result) -> Iterator[Row]:
    for comparison in result.comparisons:
        yield _about(result) | {
            "other": comparison.other.name,
            "other_damaging": comparison.other.damaging_end,
            "variants": comparison.variants,
            "metric": comparison.metric,
            "value": comparison.ours,
            "other_value": comparison.theirs,
            "difference": comparison.difference.value,
            "low": comparison.difference.low,
            "high": comparison.difference.high,
            "p_value": comparison.p_value,
        }


def _genes(result: Result) -> Iterator[Row]:
    sample = result.sample
    for gene, rows, estimate in result.genes:
        about = {"gene": gene, **sample.counts(rows), "metric": sample.metrics[0]}
        yield _about(result) | about | estimate._asdict()


def _variants(evaluation: Evaluation) -> tuple[Sequence[str], list[list[str]]]:
    variants = evaluation.variants
    own = [name for name in OWN_SCORES if any(name in variant.scores for variant in variants.kept)]
    others = [other.name for other in variants.compare]
    header = ["variant", variants.group, "kind", "truth", *own, *(f"other_{name}" for name in others)]
    rows = [
        [v.name, v.gene, v.kind, v.truth, *map(v.scores.get, own), *map(v.others.get, others)]
        for v in variants.kept
    ]
    return list(map(_cell, header)), [list(map(_cell, row)) for row in rows]
