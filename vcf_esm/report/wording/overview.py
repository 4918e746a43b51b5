"""The sentences about a whole report, which the page and the terminal share."""

from enum import StrEnum, auto

from vcf_esm.family.results import Outcome
from vcf_esm.prioritize.results import Part, RankedVariant, Report, Shortlist
from vcf_esm.report.wording.cautions import omission_words
from vcf_esm.report.wording.family import check_sentence


class Direction(StrEnum):
    """Which way a variant's evidence points."""

    PATHOGENIC = auto()
    BENIGN = auto()
    NEITHER = auto()


def own_evidence(variant: RankedVariant) -> float:
    """Sum the parts of a listed variant's score that are evidence about the variant itself."""
    points = variant.score - variant.parts.get(Part.PHENOTYPE, 0)
    candidate = variant.candidate
    if candidate.change.score is None or not candidate.reports:
        # A change that the model cannot judge ranks low, but that is no evidence that it is benign.
        points -= min(variant.parts.get(Part.EFFECT, 0), 0)
    return round(points, 2)


def direction_of(variant: RankedVariant) -> Direction:
    """Say which way the evidence points. It takes one point, as much as a supporting criterion gives."""
    points = own_evidence(variant)
    if points >= 1:
        return Direction.PATHOGENIC
    if points <= -1:
        return Direction.BENIGN
    return Direction.NEITHER


def shortlist_title(shortlist: Shortlist) -> str:
    """Name a shortlist by its proband."""
    if shortlist.proband:
        return f"Shortlist for {shortlist.proband}"
    return "Shortlist"


def check_sentences(report: Report, outcome: Outcome) -> list[str]:
    """Describe each sample check that had this outcome, once, however many probands share it."""
    sentences = {}
    for shortlist in report.shortlists:
        for check in shortlist.checks:
            key = check.kind, frozenset(check.samples)
            if shortlist.family and check.outcome is outcome and key not in sentences:
                sentences[key] = check_sentence(check, shortlist.family)
    return list(sentences.values())


def checks_in_brief(shortlist: Shortlist) -> str:
    """Count a family's checks by their outcome, such as `5 passed, 3 not checked`."""
    counts = []
    for outcome in (Outcome.FAILED, Outcome.PASSED, Outcome.NOT_CHECKED):
        count = sum(check.outcome is outcome for check in shortlist.checks)
        if count == len(shortlist.checks) and outcome is Outcome.NOT_CHECKED:
            return "not checked"
        if count:
            counts.append(f"{count} {outcome.replace('_', ' ')}")
    return ", ".join(counts)


def left_out(report: Report) -> str:
    """Count the variants that have no row, by the reason. It is empty if there are none."""
    omissions = sorted(report.omissions.items(), key=lambda item: -item[1])
    phrases = [omission_words(omission, count, report) for omission, count in omissions if count]
    if not phrases:
        return ""
    return f"Left out: {'; '.join(phrases)}."


def missing_scores(report: Report) -> str:
    """Say how much the model has not scored, and how to score it. It is empty if nothing is missing."""
    sentences = []
    if report.rows and all(row.candidate.change.score is None for row in report.rows):
        sentences.append("No variant in this report has a score from the model.")
    shortlisted = {variant.candidate for shortlist in report.shortlists for variant in shortlist.variants}
    count = sum(candidate.lacks_score for candidate in shortlisted)
    if count:
        kinds = "missense change or in-frame indel was"
        if count > 1:
            kinds = "missense changes or in-frame indels were"
        sentences.append(f"{count:,} {kinds} not scored, which is no sign of being harmless.")
        sentences.append("To score the rest, run again with `--top-genes all`, and without `--cached-only`.")
    return " ".join(sentences)
