"""Measuring scores against clinical labels or an assay: the `evaluate` command."""

from vcf_esm.evaluate.analysis import Evaluation
from vcf_esm.evaluate.question import Question, Signed
from vcf_esm.evaluate.run import evaluate
from vcf_esm.evaluate.statistics import Settings

__all__ = ["Evaluation", "Question", "Settings", "Signed", "evaluate"]
