"""Score the coding variants of a VCF on every protein isoform with ESM protein language models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vcf_esm.commands.annotate import annotate, annotations
from vcf_esm.commands.export import export
from vcf_esm.commands.precompute import precompute
from vcf_esm.commands.score import score
from vcf_esm.errors import VcfEsmError
from vcf_esm.method.isoforms import Sensitivity
from vcf_esm.pipeline.limits import Limits
from vcf_esm.pipeline.summary import Summary
from vcf_esm.reference.source import Reference
from vcf_esm.results.frame import to_frame
from vcf_esm.results.summarize import Rules
from vcf_esm.results.types import AlleleResult, GeneResult, IsoformResult, Spread
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.version import __version__

if TYPE_CHECKING:
    from vcf_esm.commands.explain import explain
    from vcf_esm.commands.plot import plot
    from vcf_esm.commands.shortlist import shortlist, write_report
    from vcf_esm.pipeline.name_columns import TableLayout
    from vcf_esm.prioritize.candidate import Candidate, Site
    from vcf_esm.prioritize.request import ReportOptions
    from vcf_esm.prioritize.results import RankedGene, RankedVariant, Shortlist

__all__ = [
    "AlleleResult",
    "Candidate",
    "GeneResult",
    "IsoformResult",
    "Limits",
    "RankedGene",
    "RankedVariant",
    "Reference",
    "ReportOptions",
    "Rules",
    "Scorer",
    "Sensitivity",
    "Shortlist",
    "Site",
    "Spread",
    "Summary",
    "TableLayout",
    "VcfEsmError",
    "__version__",
    "annotate",
    "annotations",
    "explain",
    "export",
    "plot",
    "precompute",
    "score",
    "shortlist",
    "to_frame",
    "write_report",
]


# These take longer to import than a short run of `annotate` takes, so each is imported on first use.
_MODULES = {
    "explain": "commands.explain",
    "plot": "commands.plot",
    "shortlist": "commands.shortlist",
    "write_report": "commands.shortlist",
    "ReportOptions": "prioritize.request",
    "Shortlist": "prioritize.results",
    "RankedGene": "prioritize.results",
    "RankedVariant": "prioritize.results",
    "Candidate": "prioritize.candidate",
    "Site": "prioritize.candidate",
    "TableLayout": "pipeline.name_columns",
}


def __getattr__(name: str) -> Any:
    if name == "evaluate":
        return import_module(f"{__name__}.evaluate")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
