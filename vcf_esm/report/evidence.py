"""What a change suggests under the ACMG/AMP guidelines, and how much it counts in the shortlist."""

import re
from functools import lru_cache
from typing import NamedTuple

from vcf_esm.acmg.pvs1 import CAVEAT, Step, Strength
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.report.candidates import Candidate
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.table import POINTS

_STRENGTHS = {1: "supporting", 2: "moderate", 3: "between moderate and strong", 4: "strong"}
_PVS1_POINTS = {Strength.VERY_STRONG: 8, Strength.STRONG: 4, Strength.MODERATE: 2, Strength.SUPPORTING: 1}
_STEPS = {str(step): step.meaning for step in Step}
_IF_LOSS = "if LoF is the mechanism"
# From the gravest. A status that has several counts as the first.
_CLINVAR = (
    "(?<!likely )(?<!non[- ])pathogenic(?!ity)",
    "likely pathogenic",
    "conflicting",
    "uncertain",
    "likely benign",
    "benign",
)


class Evidence(NamedTuple):
    label: str
    text: str
    points: int
    """On ACMG's scale: 1 is supporting, 8 very strong, and below 0 benign."""
    condition: str = ""
    """What must stand beside the label, wherever it is shown."""
    action: str = ""
    """For a loss of function: `consider PVS1` or `review lost region`."""


def evidence(candidate: Candidate) -> Evidence | None:
    """On the reporting transcript alone."""
    change = candidate.change
    if not candidate.reports:
        return None
    if POINTS in change.scores:
        return _of_missense(int(change.scores[POINTS]), Flag.ALIGNED in change.flags)
    return _of_loss(change) if change.pvs1 or change.nmd else None


@lru_cache(32)
def _of_missense(points: int, is_aligned: bool) -> Evidence:
    basis = "with alignments" * is_aligned
    score = "With alignments to mammals, the score" if is_aligned else "The score"
    if not points:
        return Evidence("neither", f"{score} earns neither PP3 nor BP4.", 0, basis)
    code = "PP3" if points > 0 else "BP4"
    strength = _STRENGTHS.get(abs(points), "strong")
    splicing = "" if points > 0 else " It says nothing of splicing, which BP4 needs ruled out."
    text = f"{score} reaches {code} at {strength} strength. Count one missense predictor only.{splicing}"
    return Evidence(f"{code} {points:+}".replace("-", "\N{MINUS SIGN}"), text, points, basis)


def _of_loss(change: IsoformResult) -> Evidence:
    action = (
        "consider PVS1"
        if change.nmd == "trigger" or change.pvs1 == Strength.VERY_STRONG
        else "review lost region"
    )
    if not change.pvs1:
        text = f"The VCF gives no strength for PVS1; annotate it again to get one. {CAVEAT}"
        return Evidence(action, text, 8 if change.nmd == "trigger" else 2, _IF_LOSS, action)
    steps, strength = " ".join(_STEPS.get(step, step) for step in change.pvs1_steps), Strength(change.pvs1)
    if strength is Strength.NOT_APPLICABLE:
        return Evidence("no PVS1", f"{steps} So ClinGen's tree does not apply it.", 0)
    text = f"{steps} So ClinGen's tree gives PVS1 at {strength.meaning} strength. {CAVEAT}"
    return Evidence(f"PVS1 {strength.meaning}", text, _PVS1_POINTS[strength], _IF_LOSS, action)


@lru_cache(1024)
def clinvar_gravity(status: str) -> int:
    """From 6 for pathogenic to 1 for benign. Any other status ranks with the uncertain."""
    places = (place for place, words in enumerate(_CLINVAR) if re.search(words, status.lower()))
    return len(_CLINVAR) - next(places, _CLINVAR.index("uncertain"))


def ranking_points(candidate: Candidate, own: Evidence | None) -> int:
    """The evidence's points, with what others say. They order the shortlist, and are never shown."""
    known = candidate.site.known
    points = own.points if own else 0
    if candidate.status and (not candidate.reports or candidate.change.kind is ChangeKind.NONE):
        points = -2
    if known.is_called_pathogenic:
        return max(points, 8)
    if clinvar_gravity(known.clinvar) <= clinvar_gravity("likely benign"):
        return min(points, -4)
    if candidate.change.pvs1:
        return points
    # Such as an inversion or a `<CNV>`: its product is unknown, and is seldom the whole protein.
    return max(points, 2) if candidate.site.alerts or candidate.change.status == Status.STRUCTURAL else points
