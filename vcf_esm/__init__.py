"""Score the coding variants of a VCF on every protein isoform with ESM protein language models."""

from vcf_esm.alleles.verdict import Rules
from vcf_esm.annotate import annotate
from vcf_esm.errors import VcfEsmError
from vcf_esm.export import export
from vcf_esm.precompute import precompute
from vcf_esm.reference.source import Reference
from vcf_esm.score import score
from vcf_esm.scorer import Scorer
from vcf_esm.scores.isoforms import Sensitivity
from vcf_esm.summary import Summary
from vcf_esm.version import __version__

__all__ = [
    "Reference",
    "Rules",
    "Scorer",
    "Sensitivity",
    "Summary",
    "VcfEsmError",
    "__version__",
    "annotate",
    "export",
    "precompute",
    "score",
]
