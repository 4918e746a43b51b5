"""The words for ACMG/AMP criteria, for modes of inheritance, and for the parts of a score."""

from collections.abc import Iterable
from typing import NamedTuple

from vcf_esm.acmg.pvs1 import CAVEAT, Step, Strength
from vcf_esm.effects.terms import Flag
from vcf_esm.family.results import ProbandGenotype
from vcf_esm.prioritize.candidate import Candidate, Criterion, Evidence
from vcf_esm.prioritize.results import Part, RankedVariant
from vcf_esm.reference.modes import Mode
from vcf_esm.results.types import IsoformResult

_STRENGTHS = {1: "supporting", 2: "moderate", 3: "between moderate and strong", 4: "strong"}
_STEPS = {str(step): step.meaning for step in Step}
_MOST_VARIANTS_NAMED = 5
_MODES = {
    Mode.DOMINANT: "dominant",
    Mode.RECESSIVE: "recessive",
    Mode.X_LINKED_RECESSIVE: "X-linked recessive",
    Mode.X_LINKED_DOMINANT: "X-linked dominant",
    Mode.Y_LINKED: "Y-linked",
    Mode.MITOCHONDRIAL: "mitochondrial",
    Mode.PATERNALLY_EXPRESSED: "imprinted, paternally expressed",
    Mode.MATERNALLY_EXPRESSED: "imprinted, maternally expressed",
}
_PARTS = {
    Part.EFFECT: ("Effect", "what it does to the protein, by PVS1 or the model"),
    Part.CLINVAR: ("ClinVar", "its classification, by its stars"),
    Part.KNOWN_RESIDUE: ("Known residue", "PS1 or PM5"),
    Part.FREQUENCY: ("Frequency", "how rare it is, for this mode"),
    Part.HOMOZYGOTES: ("Homozygotes", "in the population"),
    Part.CALL_QUALITY: ("Call quality", "the call is weak"),
    Part.RECURRENCE: ("Recurrence", "many unrelated samples have it"),
    Part.GENOTYPE: ("Genotype", "few genes have such a genotype"),
    Part.DE_NOVO: ("De novo", "the chance that it is new"),
    Part.SEGREGATION: ("Segregation", "how well it explains who is affected"),
    Part.GENE: ("Gene", "whether it has a known disease with this mode"),
    Part.GENE_SIZE: ("Gene size", "a long gene has more harmless variants"),
    Part.PHENOTYPE: ("Phenotype", "how well the patient's terms match the disease"),
}


class Suggestion(NamedTuple):
    """A criterion in words."""

    label: str
    text: str
    points: int
    condition: str
    """What must stand beside the label, wherever it is shown."""
    table_word: str
    """For the table's `evidence` column."""


class ScorePart(NamedTuple):
    title: str
    points: float
    text: str


def suggestions(candidate: Candidate) -> list[Suggestion]:
    """Word each of a candidate's criteria."""
    worded = []
    for evidence in candidate.evidence:
        if evidence.criterion is Criterion.PVS1:
            worded.append(_of_loss(candidate.change, evidence.points))
        elif evidence.criterion in (Criterion.PS1, Criterion.PM5):
            worded.append(_of_known_residue(evidence))
        else:
            worded.append(_of_missense(evidence, is_aligned=Flag.ALIGNED in candidate.change.flags))
    return worded


def gate_sentence(candidate: Candidate) -> str:
    """Say whether ClinVar supports loss of function as the gene's mechanism. It is empty without ClinVar."""
    gate = candidate.gate
    if gate is None:
        return ""
    if not gate.pathogenic:
        return f"ClinVar has no pathogenic variant in {candidate.gene}."
    sentence = (
        f"{gate.truncating:,} of ClinVar's {gate.pathogenic:,} pathogenic variants in {candidate.gene} are "
        "truncating"
    )
    if gate.supports_loss_of_function:
        return f"{sentence}, which supports loss of function as the mechanism."
    if gate.speaks_against_loss_of_function:
        return f"{sentence}, so loss of function may not be the mechanism."
    return f"{sentence}, which is too few to tell the mechanism."


def mode_words(mode: Mode) -> str:
    return _MODES[mode]


def disease_modes_in_words(modes: Iterable[Mode]) -> str:
    stated = set(modes)
    return " or ".join(words for mode, words in _MODES.items() if mode in stated)


def score_parts(variant: RankedVariant) -> list[ScorePart]:
    """Word each part of a variant's score."""
    parts = []
    for part, points in variant.parts.items():
        title, text = _PARTS[part]
        parts.append(ScorePart(title, points, _particulars(part, variant) or text))
    return parts


def _particulars(part: Part, variant: RankedVariant) -> str:
    segregation = variant.segregation
    if segregation is None:
        return ""
    if part is Part.GENOTYPE:
        return "two alleles" if segregation.genotype is ProbandGenotype.PAIR else str(segregation.genotype)
    if part is Part.DE_NOVO:
        return f"a chance of {segregation.de_novo:.0%} that it is new"
    if part is Part.SEGREGATION:
        return f"a fit of {segregation.fit:.2g} to who is affected, if {mode_words(segregation.mode)}"
    if part is Part.EFFECT and variant.paired_with:
        return "the mean of the two alleles, by PVS1 or the model"
    return ""


def _of_missense(evidence: Evidence, *, is_aligned: bool) -> Suggestion:
    criterion, points = evidence.criterion, evidence.points
    score, condition = "The score", ""
    if is_aligned:
        score, condition = "With alignments to mammals, the score", "with alignments"
    if criterion is Criterion.NEITHER:
        return Suggestion("neither", f"{score} earns neither PP3 nor BP4.", 0, condition, "neither")
    strength = _STRENGTHS.get(abs(points), "strong")
    text = f"{score} reaches {criterion} at {strength} strength. Count one missense predictor only."
    if criterion is Criterion.BP4:
        text += " It says nothing of splicing, which BP4 needs ruled out."
    word = f"{criterion} {points:+}"
    return Suggestion(word.replace("-", "\N{MINUS SIGN}"), text, points, condition, word)


def _of_known_residue(evidence: Evidence) -> Suggestion:
    names = [known.name for known in evidence.variants[:_MOST_VARIANTS_NAMED]]
    if len(evidence.variants) > len(names):
        names.append(f"{len(evidence.variants) - len(names)} more")
    if evidence.criterion is Criterion.PS1:
        finding = "the same change of the protein, by other DNA"
    else:
        finding = "another change of this residue"
    text = f"ClinVar has {finding}, as pathogenic: {', '.join(names)}. Check that it spares splicing."
    label = f"{evidence.criterion} {_STRENGTHS[evidence.points]}"
    return Suggestion(label, text, evidence.points, "", f"{evidence.criterion} ({', '.join(names)})")


def _of_loss(change: IsoformResult, points: int) -> Suggestion:
    steps = " ".join(_STEPS.get(step, step) for step in change.pvs1_steps)
    strength = Strength(change.pvs1)
    if strength is Strength.NOT_APPLICABLE:
        return Suggestion("no PVS1", f"{steps} So ClinGen's tree does not apply it.", 0, "", "")
    is_null = change.nmd == "trigger" or strength is Strength.VERY_STRONG
    return Suggestion(
        label=f"PVS1 {strength.meaning}",
        text=f"{steps} So ClinGen's tree gives PVS1 at {strength.meaning} strength. {CAVEAT}",
        points=points,
        condition="if LoF is the mechanism",
        table_word="consider PVS1" if is_null else "review lost region",
    )
