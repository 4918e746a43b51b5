"""The words for a change: what it is, on which transcript, what is assumed, and why a score is missing."""

from collections.abc import Iterable
from functools import lru_cache

from vcf_esm.acmg.pvs1 import Step
from vcf_esm.effects.terms import Assumption, ChangeKind, Flag, Status, Term
from vcf_esm.prioritize.candidate import WHOLE_GENE, Candidate
from vcf_esm.reference import mane
from vcf_esm.report.wording.cautions import alert_words
from vcf_esm.results.types import AlleleStatus, IsoformResult
from vcf_esm.scoring.table import Score

_TERMS: list[Term] = [*AlleleStatus, *Status]
_REASONS = {str(status): status.meaning.replace("`", "") for status in _TERMS}
_ASSUMPTIONS = {
    ChangeKind.SPLICE: Assumption.EXON_SKIPPED,
    ChangeKind.DELETION: Assumption.EXONS_DELETED,
    ChangeKind.DUPLICATION: Assumption.PRESUMED_TANDEM_COPY,
    ChangeKind.START_LOST: Assumption.NEXT_MET,
    ChangeKind.STOP_LOST: Assumption.NEXT_STOP,
}
_ASSUMPTIONS_BY_STEP: dict[str, Assumption] = {
    Step.TANDEM: Assumption.TANDEM_COPY,
    Step.DONOR_KEPT: Assumption.DONOR_KEPT,
    Step.NEXT_ACCEPTOR: Assumption.NEXT_ACCEPTOR,
    Step.FIVE_PRIME_END: Assumption.FIVE_PRIME_END_DELETED,
    Step.FIVE_PRIME_UTR: Assumption.FIVE_PRIME_UTR_DELETED,
    Step.THREE_PRIME_END: Assumption.THREE_PRIME_END_DELETED,
}
_EXON_FATES: dict[str, str] = {Step.DONOR_KEPT: "kept", Step.NEXT_ACCEPTOR: "shortened by 3 bases"}
# A VCF does not record whether a deletion that ends in an exon was read to the base or rounded to exons.
_PART_OF_EXON_DELETED = (
    "An exon that it cuts is assumed to be lost, unless both ends are known to lie in exons, which then fuse."
)
COPY_NUMBER = {ChangeKind.DELETION: "deleted", ChangeKind.DUPLICATION: "duplicated"}
_STATUS_WORDS: dict[str, str] = {Status.SCORED: "", Status.INFERRED: "assumed"}
refseq_name = lru_cache(2**16)(mane.refseq_name)


def shown_scores(scores: Iterable[Score]) -> list[Score]:
    """Leave out the points, which are shown as evidence and not as a number."""
    return [score for score in scores if not score.is_evidence]


def short_title(score: Score) -> str:
    """Abbreviate a score's title, such as to `Path.`."""
    title = score.title.removesuffix(" score")
    return title if len(title) <= 5 else f"{title[:4]}."


@lru_cache(1024)
def in_words(consequence: str) -> str:
    """Turn Sequence Ontology terms into plain words."""
    terms = consequence.split("&")
    main_terms = [term for term in terms if term not in ("splice_region_variant", "intron_variant")]
    words = ", ".join(term.removesuffix("_variant") for term in main_terms or terms)
    return words.replace("inframe", "in-frame").replace("_", " ")


def transcript_roles(change: IsoformResult, reports: bool = False) -> list[str]:
    """List what is special about a change's transcript, such as being MANE Select."""
    roles = {
        "reporting": reports,
        "MANE Select": change.is_mane_select,
        "MANE Plus Clinical": Flag.MANE_PLUS_CLINICAL in change.flags,
        "canonical": change.is_canonical and not change.is_mane_select,
        "fragment": change.is_fragment,
        change.biotype.replace("_", " "): change.biotype not in ("protein_coding", ""),
    }
    return [role for role, applies in roles.items() if applies]


def exons_in_words(change: IsoformResult) -> str:
    """Say what befalls whole exons, such as `exons 3-5/12 deleted`. It is empty for any other change."""
    if change.kind in COPY_NUMBER and change.consequence in WHOLE_GENE:
        return f"whole gene {COPY_NUMBER[change.kind]}"
    if not change.exons:
        return ""
    noun = "exons" if "-" in change.exons else "exon"
    verb = "skipped" if change.status == Status.INFERRED else "at stake"
    for step in change.pvs1_steps:
        verb = _EXON_FATES.get(step, verb)
    return f"{noun} {change.exons} {COPY_NUMBER.get(change.kind, verb)}"


def consequence_of(candidate: Candidate) -> str:
    """Say in a word or two what kind of change a candidate is."""
    change = candidate.change
    if candidate.misses_reporting and change.kind is ChangeKind.NONE:
        return "non-coding on the reporting transcript"
    if change.kind in COPY_NUMBER:
        return change.kind.name.lower()
    if change.status == Status.STRUCTURAL and change.kind is ChangeKind.UNKNOWN:
        return "structural"
    return in_words(change.consequence) or "effect unknown"


def assumption(change: IsoformResult) -> str:
    """Say what an inferred product rests on. It is empty for any other change."""
    if change.status != Status.INFERRED or change.kind not in _ASSUMPTIONS:
        return ""
    assumed = _ASSUMPTIONS[change.kind]
    for step in change.pvs1_steps:
        assumed = _ASSUMPTIONS_BY_STEP.get(step, assumed)
    meaning = assumed.meaning
    if assumed is Assumption.EXONS_DELETED and Flag.PARTIAL_EXON in change.flags:
        meaning = _PART_OF_EXON_DELETED
    product = change.product and f" That gives {change.product}."
    return f"{meaning}{product} The decay call, the share lost and PVS1 rest on the assumption."


def reason_unscored(candidate: Candidate) -> str:
    """Say why a candidate has no score from the model. It is empty if there is one."""
    change = candidate.change
    if change.score is not None:
        return ""
    if change.status == Status.INFERRED:
        return "The model has given it no stop score. Its decay call and PVS1 need none."
    listed = "Listed for its cautions."
    if candidate.alerts:
        listed = f"Listed because {alert_words(candidate)}."
    if not candidate.status:
        return f"Outside the reference's coding sequence. {listed}"
    status = change.status or candidate.status
    if status != Status.SYNONYMOUS:
        return _REASONS.get(status, f"Its status is {status}.")
    if candidate.misses_reporting:
        place = "It is outside the reporting transcript's coding sequence"
        return f"{place}, and changes no other protein. {listed}"
    return f"{Status.SYNONYMOUS.meaning} {listed}"


def status_in_words(change: IsoformResult) -> str:
    """Give an isoform's status, unless it is simply scored."""
    return _STATUS_WORDS.get(change.status, change.status.replace("_", " "))
