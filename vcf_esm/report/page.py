"""The report as one HTML file. Python chooses the words and numbers; the scripts in assets/ lay them out."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

from isal import isal_zlib
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from vcf_esm.acmg.pvs1 import CAVEAT
from vcf_esm.base.tables import as_spreadsheet_text
from vcf_esm.family.results import Outcome
from vcf_esm.prioritize.results import Report, ScoredWith
from vcf_esm.report.drawings import HEAT_MAP_SETTINGS, drawings_of
from vcf_esm.report.page_rows import Json, RowData, shown_samples
from vcf_esm.report.page_shortlists import ShortlistData
from vcf_esm.report.table import table_header
from vcf_esm.report.wording import changes, overview
from vcf_esm.scoring.table import Score

_ASSETS = files("vcf_esm.report") / "assets"
_SCRIPTS = (
    "elements",
    "names",
    "search",
    "drawings",
    "cells",
    "columns",
    "links",
    "details",
    "tables",
    "main",
)
_MOST_ROWS_UNCOMPRESSED = 1000
_MOST_NAMES_IN_TITLE = 3
_HEAD_BYTES = 2048


def render_page(report: Report, scored_with: ScoredWith) -> Iterator[str]:
    """Render the page in pieces, so that a large one is never whole in memory."""
    ranked = sum(len(shortlist.variants) for shortlist in report.shortlists)
    is_compressed = max(len(report.rows), ranked) > _MOST_ROWS_UNCOMPRESSED
    run = scored_with.run
    scores = changes.shown_scores(run.scores)
    title = _title(report)
    settings = {
        "title": title,
        "date": report.provenance.date[:10],
        "version": report.provenance.version,
        "assembly": report.provenance.assembly,
        "model": run.model_name,
        "samples": shown_samples(report),
        "scores": [_score_settings(score) for score in scores],
        "predictors": report.predictors,
        "columns": report.columns,
        "listColumns": report.list_columns,
        "leftOut": overview.left_out(report),
        "hasFrequencies": report.has_frequencies,
        "heatMap": HEAT_MAP_SETTINGS,
        "isCompressed": is_compressed,
    }
    style = _asset("page.css")
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_asset("page.html")).generate(
        report=report,
        title=title,
        table_digest=_table_digest(table_header([*report.columns, *report.list_columns])),
        model=run.model_name,
        scores=scores,
        is_calibrated=any(score.is_evidence for score in run.scores),
        checks={outcome.value: overview.check_sentences(report, outcome) for outcome in Outcome},
        left_out=settings["leftOut"],
        missing_scores=overview.missing_scores(report),
        pvs1_caveat=CAVEAT,
        style=Markup(style),
        style_hash=_hash(style),
        script=Markup(script),
        script_hash=_hash(script),
        settings=_stored(settings, is_compressed=False),
        is_compressed=is_compressed,
        parts=((name, _stored(part, is_compressed)) for name, part in _parts(report, scored_with)),
    )


def records_table(page: Path, header: Sequence[str]) -> bool:
    """Tell whether an earlier page was written together with a table of these columns."""
    with page.open("rb") as stream:
        return _table_digest(header).encode() in stream.read(_HEAD_BYTES)


def _table_digest(header: Sequence[str]) -> str:
    return _hash("\t".join(map(as_spreadsheet_text, header)))


def _title(report: Report) -> str:
    """Name the probands or, if there are none or many, the input."""
    probands = [shortlist.proband for shortlist in report.shortlists if shortlist.proband]
    if 0 < len(probands) <= _MOST_NAMES_IN_TITLE:
        return f"Variants of {', '.join(probands)}"
    if probands:
        return f"Variants of {probands[0]} and {len(probands) - 1:,} other probands"
    names = [Path(each.name).name for each in report.provenance.inputs if each.role == "variants"]
    return f"Variants in {', '.join(names)}"


def _score_settings(score: Score) -> Json:
    return {
        "name": score.name,
        "title": score.title,
        "short": changes.short_title(score),
        "digits": 2 if score.high_is_damaging else 1,
        "isProbability": score.high_is_damaging,
        "isTrained": score.is_trained,
    }


def _parts(report: Report, scored_with: ScoredWith) -> Iterator[tuple[str, Json]]:
    """Make the parts of the page's data, by name. The browser reads each only when it needs it."""
    row_data = RowData(report, scored_with.indexes)
    yield "rows", row_data.as_json()
    row_numbers = {row.candidate: number for number, row in enumerate(report.rows)}
    for number, shortlist in enumerate(report.shortlists):
        data = ShortlistData(shortlist, row_numbers, row_data.has_all_calls)
        yield f"shortlist-{number}", data.as_json(report)
    drawings = drawings_of(report, scored_with)
    yield "drawings", {str(row_numbers[candidate]): drawing for candidate, drawing in drawings.items()}


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _stored(data: Json, is_compressed: bool) -> Markup:
    """Write data with no `<`, so that nothing in it can end the element that holds it."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False, check_circular=False)
    if is_compressed:
        return Markup(base64.b64encode(isal_zlib.compress(text.encode())).decode())
    return Markup(text.replace("<", "\\u003c"))
