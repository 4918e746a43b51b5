"""Score the coding variants of a VCF on every protein isoform with ESM protein language models."""

from importlib import import_module
from types import ModuleType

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

__all__ = [
    "AlleleResult",
    "GeneResult",
    "IsoformResult",
    "Limits",
    "Reference",
    "Rules",
    "Scorer",
    "Sensitivity",
    "Spread",
    "Summary",
    "VcfEsmError",
    "__version__",
    "annotate",
    "annotations",
    "export",
    "precompute",
    "score",
    "to_frame",
]


def __getattr__(name: str) -> ModuleType:
    """`vcf_esm.evaluate` is imported on first use: its libraries take longer to load than most runs take."""
    if name != "evaluate":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
