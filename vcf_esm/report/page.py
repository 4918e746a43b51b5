"""The report as one HTML file. Python chooses the words and numbers; the scripts in assets/ lay them out."""

import base64
import hashlib
import json
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path

from isal import isal_zlib
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from vcf_esm.acmg.pvs1 import CAVEAT
from vcf_esm.pipeline.limits import COMMON
from vcf_esm.report import drawings
from vcf_esm.report.candidates import Candidate
from vcf_esm.report.context import Context
from vcf_esm.report.drawings import Json
from vcf_esm.report.hits import Inheritance
from vcf_esm.report.page_data import ROWS_IN_PART, PageData
from vcf_esm.report.views import Views
from vcf_esm.version import __version__

_ASSETS = files("vcf_esm.report") / "assets"
_SCRIPTS = ("elements", "columns", "drawings", "details", "search", "lists", "shortlist", "toolbar")
_MOST_ROWS_UNCOMPRESSED = 5000


def render_page(views: Views, contexts: Mapping[Candidate, Context]) -> Iterator[str]:
    """In pieces, so that a large page is never whole in memory."""
    selection, data = views.selection, PageData(views, contexts)
    is_compressed = (
        sum(len(view.rows) for view in (views.of_all, *views.of_sample.values())) > _MOST_ROWS_UNCOMPRESSED
    )
    settings = drawings.SETTINGS | {
        "source": Path(selection.source).name,
        "samples": data.samples,
        "scores": data.score_settings(),
        "models": {model: model.words for model in Inheritance},
        "hasFrequency": bool(selection.known.frequency_fields),
        "hasClinvar": bool(selection.known.clinvar_fields),
        "model": selection.run.model_name,
        "common": COMMON,
        "rowsInPart": ROWS_IN_PART,
        "isCompressed": is_compressed,
    }
    style = _asset("page.css")
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_asset("page.html")).generate(
        selection=selection,
        settings=settings,
        version=__version__,
        pvs1_caveat=CAVEAT,
        style=Markup(style),
        style_hash=_hash(style),
        script=Markup(script),
        script_hash=_hash(script),
        settings_json=_stored(settings, is_compressed=False),
        parts=((name, _stored(part, is_compressed)) for name, part in data.parts()),
    )


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _stored(data: Json | list[Json], is_compressed: bool) -> Markup:
    """With no `<`, nothing in it can end the element that holds it."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False, check_circular=False)
    if is_compressed:
        return Markup(base64.b64encode(isal_zlib.compress(text.encode())).decode())
    return Markup(text.replace("<", "\\u003c"))
