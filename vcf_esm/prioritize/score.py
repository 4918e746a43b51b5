"""The one score of a shortlist: a sum of log odds that a hit, or a pair of hits, is the diagnosis.

docs/review.md explains each part. Every part is linear in the weights, which benchmarks/diagnosis.py fits.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from math import log, log2, log10
from typing import NamedTuple

from vcf_esm.effects.terms import ChangeKind, Status
from vcf_esm.family.results import FamilyFlag, ProbandGenotype, Segregation
from vcf_esm.knowledge.clinvar import ClinVar
from vcf_esm.knowledge.external import ExternalAnnotations
from vcf_esm.knowledge.frequencies import Doubt
from vcf_esm.knowledge.hpo import Disease
from vcf_esm.pipeline.limits import COMMON
from vcf_esm.prioritize.candidate import Alert, Candidate, Criterion
from vcf_esm.prioritize.results import Part
from vcf_esm.reference.modes import Mode

Parts = dict[Part, float]

# An allele gains for each factor of ten that it is rarer than the first frequency, down to the second.
_RARITY_IF_DOMINANT = 1e-3, 1e-5
_RARITY_IF_RECESSIVE = 1e-2, 1e-4
_OF_FAILED_SITE = 1e-4
_PVS1_POINTS = {8: 2.5, 4: 2, 2: 1.5, 1: 1, 0: 0}
"""By PVS1's points on ACMG's scale."""
_TYPICAL_PROTEIN, _SHORT_PROTEIN = 500, 125
_LOWEST_FIT = 1e-6
_CHANCE_OF_REDUCED_PENETRANCE = 0.1
_CHANCE_THAT_ERROR_IS_REAL = 0.1
_CLINVAR_POINTS_BY_STARS = {0: 2, None: 3, 1: 4, 2: 5, 3: 6, 4: 6}
_UNCALIBRATED_LLR, _LLR_PER_POINT = -7.5, 2.5
RECESSIVE_MODES = frozenset({Mode.RECESSIVE, Mode.X_LINKED_RECESSIVE})


@dataclass(frozen=True)
class Weights:
    """Points for one unit of each thing that counts."""

    pvs1: float = 1
    model: float = 1
    other_effect: float = 1
    clinvar: float = 1
    known_residue: float = 1
    rarity_if_dominant: float = 2.5
    rarity_if_recessive: float = 1.5
    common: float = -4
    population_homozygotes: float = -1
    weak_call: float = -6
    recurrent: float = -4
    hemizygous: float = 1.5
    pair: float = 3.5
    homozygous: float = 4
    de_novo: float = 2.5
    segregation: float = 0.75
    mode_fits: float = 5
    mode_unknown: float = 3.5
    mode_differs: float = 2.5
    gene_size: float = -0.5
    phenotype: float = 1.5

    def without_model(self) -> "Weights":
        return replace(self, model=0)


class ModeFit(Enum):
    """How a hypothesis's mode of inheritance stands to the gene's known diseases."""

    FITS = auto()
    UNKNOWN = auto()
    DIFFERS = auto()
    NO_DISEASE = auto()


class GeneMatch(NamedTuple):
    """What speaks for a gene under one mode of inheritance."""

    mode_fit: ModeFit
    disease: Disease | None = None
    phenotype: float = 0


class AlleleFacts(NamedTuple):
    """A candidate, with what is known of the proband's call of it."""

    candidate: Candidate
    is_weak: bool = False
    is_recurrent: bool = False


def allele_parts(allele: AlleleFacts, weights: Weights, *, is_recessive: bool) -> Parts:
    """Give the parts that one allele brings to a hypothesis."""
    external = allele.candidate.site.external
    parts = evidence_parts(allele.candidate, weights)
    if is_recessive:
        parts[Part.FREQUENCY] += weights.rarity_if_recessive * _decades_below(*_RARITY_IF_RECESSIVE, external)
    else:
        parts[Part.FREQUENCY] += weights.rarity_if_dominant * _decades_below(*_RARITY_IF_DOMINANT, external)
    parts[Part.CALL_QUALITY] = weights.weak_call * allele.is_weak
    parts[Part.RECURRENCE] = weights.recurrent * allele.is_recurrent
    return parts


def evidence_parts(candidate: Candidate, weights: Weights) -> Parts:
    """Give the parts that hold whoever carries an allele. They alone rank a table of names."""
    external = candidate.site.external
    parts = dict.fromkeys((Part.EFFECT, Part.KNOWN_RESIDUE, Part.FREQUENCY, Part.HOMOZYGOTES), 0.0)
    parts[Part.EFFECT] = _effect(candidate, weights)
    parts[Part.CLINVAR] = weights.clinvar * _clinvar_points(external.clinvar)
    if _is_reviewed_as_pathogenic(external):
        # Its submitters have already weighed the residue and the population.
        return parts
    known = [each.points for each in candidate.evidence if each.criterion in (Criterion.PS1, Criterion.PM5)]
    parts[Part.KNOWN_RESIDUE] = weights.known_residue * max(known, default=0)
    parts[Part.FREQUENCY] = weights.common * log10(max(_frequency(external), COMMON) / COMMON)
    parts[Part.HOMOZYGOTES] = weights.population_homozygotes * log2(1 + (external.homozygotes or 0))
    return parts


def hypothesis_parts(
    alleles: Sequence[AlleleFacts], segregation: Segregation | None, gene: GeneMatch, weights: Weights
) -> Parts:
    """Give all the parts of the score of one hit or one pair. Without samples there is no segregation."""
    is_recessive = segregation is not None and segregation.mode in RECESSIVE_MODES
    parts = allele_parts(alleles[0], weights, is_recessive=is_recessive)
    if len(alleles) == 2:
        other = allele_parts(alleles[1], weights, is_recessive=True)
        for part in parts:
            # A pair takes the mean of its alleles, but one doubtful call puts all of it in doubt.
            share = 1 if part in (Part.CALL_QUALITY, Part.RECURRENCE) else 0.5
            parts[part] = share * (parts[part] + other[part])
    if segregation:
        parts[Part.GENOTYPE] = _genotype(segregation, weights)
        # Most weak calls that neither parent has are artefacts.
        parts[Part.DE_NOVO] = weights.de_novo * (0 if alleles[0].is_weak else _chance_of_de_novo(segregation))
        parts[Part.SEGREGATION] = weights.segregation * log(_fit(segregation, alleles[0].candidate))
    parts[Part.GENE] = _gene(gene.mode_fit, weights)
    parts[Part.GENE_SIZE] = weights.gene_size * _doublings_of_size(alleles[0].candidate)
    parts[Part.PHENOTYPE] = weights.phenotype * gene.phenotype
    return parts


def _effect(candidate: Candidate, weights: Weights) -> float:
    change = candidate.change
    if not candidate.reports or change.kind is ChangeKind.NONE or change.status == Status.STRUCTURAL:
        return weights.other_effect * _other_effect(candidate)
    if change.pvs1:
        points = sum(each.points for each in candidate.evidence if each.criterion is Criterion.PVS1)
        is_doubted = candidate.gate is not None and candidate.gate.speaks_against_loss_of_function
        return weights.pvs1 * (_PVS1_POINTS[points] / 4 if is_doubted else _PVS1_POINTS[points])
    predicted = _predicted_points(candidate)
    if Alert.SPLICE_AI in candidate.alerts or Alert.HIGH_IMPACT in candidate.alerts:
        return weights.other_effect * 2 + weights.model * max(predicted - 2, 0)
    if candidate.site.external.is_called_pathogenic:
        predicted = max(predicted, 0)
    return weights.model * predicted


def _predicted_points(candidate: Candidate) -> float:
    """Give the model's word on a missense change or an in-frame indel, on the scale of PP3 and BP4."""
    scores = candidate.change.scores
    if "POINTS" in scores:
        return scores["POINTS"]
    for name in ("PATH", "INDEL_PATH"):
        if name in scores:
            return 6 * (scores[name] - 0.5)
    if "LLR" in scores:
        return max(-2, min(2, (_UNCALIBRATED_LLR - scores["LLR"]) / _LLR_PER_POINT))
    return 0


def _other_effect(candidate: Candidate) -> float:
    """Give the points of a change that has no predicted protein on the reporting transcript."""
    alerts = candidate.alerts
    if (
        Alert.SPLICE_AI in alerts
        or Alert.HIGH_IMPACT in alerts
        or candidate.change.status == Status.STRUCTURAL
    ):
        return 2
    if Alert.CLINVAR in alerts or Alert.PANEL_REGION in alerts or Alert.NON_CODING_GENE in alerts:
        return 0
    return -1 if Alert.SPLICE_REGION in alerts else -2


def _clinvar_points(clinvar: ClinVar | None) -> float:
    if clinvar is None:
        return 0
    if clinvar.is_pathogenic:
        return _CLINVAR_POINTS_BY_STARS[clinvar.stars]
    if clinvar.is_benign:
        return -_CLINVAR_POINTS_BY_STARS[clinvar.stars] - 1
    return 3 if clinvar.is_mostly_pathogenic else 0


def _is_reviewed_as_pathogenic(external: ExternalAnnotations) -> bool:
    return external.clinvar is not None and external.is_called_pathogenic and external.clinvar.stars != 0


def _frequency(external: ExternalAnnotations) -> float:
    """Give the frequency to rank by. One that is in doubt counts a tenth, and a failed site's even less."""
    doubtful = (external.frequency or 0) / 10
    if external.frequency_doubt is Doubt.FAILED_SITE:
        doubtful = min(doubtful, _OF_FAILED_SITE)
    return max(external.trusted_frequency or 0, doubtful)


def _decades_below(limit: float, rarest: float, external: ExternalAnnotations) -> float:
    """Count how many times ten an allele is rarer than a limit. Above `COMMON`, another part takes over."""
    frequency = max(_frequency(external), rarest)
    if _is_reviewed_as_pathogenic(external):
        frequency = min(frequency, limit)
    return log10(limit / min(frequency, COMMON))


def _genotype(segregation: Segregation, weights: Weights) -> float:
    genotype = segregation.genotype
    if genotype in (ProbandGenotype.HEMIZYGOUS, ProbandGenotype.HETEROPLASMIC):
        return weights.hemizygous
    if genotype is ProbandGenotype.PAIR:
        return weights.pair
    is_needed_twice = genotype is ProbandGenotype.HOMOZYGOUS and segregation.mode in RECESSIVE_MODES
    return weights.homozygous * is_needed_twice


def _chance_of_de_novo(segregation: Segregation) -> float:
    """Count a de novo only where it is the whole cause: in a pair, the fit has already weighed it."""
    if segregation.genotype in (ProbandGenotype.PAIR, ProbandGenotype.HOMOZYGOUS):
        return 0
    return segregation.de_novo


def _fit(segregation: Segregation, candidate: Candidate) -> float:
    """Allow for reduced penetrance, and fully so for an allele that is known to be pathogenic."""
    is_known = _is_reviewed_as_pathogenic(candidate.site.external)
    chance = 1 if is_known else _CHANCE_OF_REDUCED_PENETRANCE
    fit = max(segregation.fit, chance * segregation.reduced_penetrance_fit, _LOWEST_FIT)
    # The family's model takes the proband's call as true, which a Mendelian error puts in doubt.
    has_error = any(flag.kind is FamilyFlag.MENDELIAN_ERROR for flag in segregation.flags)
    return fit * _CHANCE_THAT_ERROR_IS_REAL if has_error else fit


def _gene(mode_fit: ModeFit, weights: Weights) -> float:
    if mode_fit is ModeFit.FITS:
        return weights.mode_fits
    if mode_fit is ModeFit.UNKNOWN:
        return weights.mode_unknown
    return weights.mode_differs * (mode_fit is ModeFit.DIFFERS)


def _doublings_of_size(candidate: Candidate) -> float:
    """A long gene has more harmless variants, but is no likelier to be deleted whole."""
    if not candidate.protein_length or candidate.takes_whole_gene:
        return 0
    return log2(max(candidate.protein_length, _SHORT_PROTEIN) / _TYPICAL_PROTEIN)
