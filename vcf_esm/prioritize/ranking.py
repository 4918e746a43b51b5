"""Ranks one proband's genes, each by the best of its hypotheses."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from vcf_esm.family.labels import IMPRINTED
from vcf_esm.family.pedigree import Family
from vcf_esm.family.results import (
    FamilyFlag,
    GeneSegregation,
    Inheritance,
    ProbandGenotype,
    SampleCheck,
    Segregation,
)
from vcf_esm.family.segregation import segregate
from vcf_esm.knowledge.phenotype import PhenotypeScorer
from vcf_esm.prioritize.candidate import Candidate, Caution, CautionKind, Criterion, is_weak
from vcf_esm.prioritize.diseases import GeneDiseases
from vcf_esm.prioritize.hits import ProbandHit
from vcf_esm.prioritize.joints import joint_cautions
from vcf_esm.prioritize.panel import Panel
from vcf_esm.prioritize.results import Part, RankedGene, RankedVariant, Shortlist
from vcf_esm.prioritize.score import (
    RECESSIVE_MODES,
    AlleleFacts,
    GeneMatch,
    Parts,
    Weights,
    allele_parts,
    evidence_parts,
    hypothesis_parts,
)
from vcf_esm.reference.modes import Mode


@dataclass(frozen=True)
class Patient:
    """Whose shortlist it is."""

    name: str
    family: Family | None
    """None where inheritance is not read."""
    phenotype: PhenotypeScorer
    checks: tuple[SampleCheck, ...] = ()


class Explanation(NamedTuple):
    """One way in which a gene's hits could cause the disease."""

    places: tuple[int, ...]
    """Those of its one or two hits, among the gene's."""
    alleles: list[AlleleFacts]
    segregation: Segregation | None
    gene: GeneMatch

    def parts(self, weights: Weights) -> Parts:
        return hypothesis_parts(self.alleles, self.segregation, self.gene, weights)


@dataclass(frozen=True)
class GeneHits:
    """A proband's hits in one gene, the strongest first, with all that is known of them together."""

    hits: list[ProbandHit]
    diseases: GeneDiseases
    segregation: GeneSegregation | None

    def explanations(self) -> Iterator[Explanation]:
        alleles = [_facts(hit) for hit in self.hits]
        if self.segregation is None:
            for place, allele in enumerate(alleles):
                yield Explanation((place,), [allele], None, self.diseases.match(None))
            return
        for place, own in enumerate(self.segregation.hits):
            if own.is_likely_artefact:
                alleles[place] = alleles[place]._replace(is_weak=True)
        for places, segregation in self.segregation.hypotheses:
            if self.is_worth_testing(segregation.mode) and not _is_carrier(segregation):
                gene = self.diseases.match(segregation.mode)
                yield Explanation(places, [alleles[place] for place in places], segregation, gene)

    @cached_property
    def by_hit(self) -> dict[int, list[Segregation]]:
        """The hypotheses that each hit is part of."""
        found = defaultdict(list)
        for places, segregation in self.segregation.hypotheses if self.segregation else ():
            for place in places:
                found[place].append(segregation)
        return found

    def is_worth_testing(self, mode: Mode) -> bool:
        return mode not in IMPRINTED or mode in self.diseases.modes


def examine(
    patient: Patient, genes: Sequence[list[ProbandHit]], panel: Panel | None, weights: Weights
) -> list[GeneHits]:
    """Look up each gene's diseases, and test its hits against the family."""
    ordered = [_strongest_first(hits, weights) for hits in genes]
    diseases = [GeneDiseases(hits[0].candidate, panel, patient.phenotype) for hits in ordered]
    segregations: Sequence[GeneSegregation | None] = [None] * len(genes)
    if patient.family:
        tested = [[hit.for_segregation() for hit in hits] for hits in ordered]
        segregations = segregate(patient.family, tested, patient.checks, [each.modes for each in diseases])
    return [GeneHits(*gene) for gene in zip(ordered, diseases, segregations, strict=True)]


def rank_genes(patient: Patient, genes: Sequence[GeneHits], weights: Weights) -> Shortlist:
    ranked = [_ranked_gene(patient, gene, weights) for gene in genes]
    ranked.sort(key=lambda gene: (-gene.score, gene.gene))
    return Shortlist(
        patient.name, _with_ranks(ranked), patient.family, patient.phenotype.terms, patient.checks
    )


def rank_list(
    patient: Patient, candidates: Sequence[Candidate], panel: Panel | None, weights: Weights
) -> Shortlist:
    """Rank a table of names row by row, by each variant's own evidence and any phenotype."""
    variants = []
    for candidate in candidates:
        gene = GeneDiseases(candidate, panel, patient.phenotype).match(None)
        parts = evidence_parts(candidate, weights)
        for evidence in candidate.evidence:
            # A list is read on ACMG's scale, where a lost function outweighs any prediction.
            if evidence.criterion is Criterion.PVS1:
                parts[Part.EFFECT] = evidence.points
        parts[Part.PHENOTYPE] = weights.phenotype * gene.phenotype
        variants.append(_variant(patient, candidate, parts, gene))
    variants.sort(key=lambda variant: (-variant.score, -_pathogenicity(variant.candidate)))
    genes = (RankedGene(rank, each.candidate.gene, (each,)) for rank, each in enumerate(variants, 1))
    return Shortlist("", tuple(genes), terms=patient.phenotype.terms)


def _pathogenicity(candidate: Candidate) -> float:
    scores = candidate.change.scores
    return scores.get("PATH", scores.get("INDEL_PATH", 0.5))


def _facts(hit: ProbandHit) -> AlleleFacts:
    site, call = hit.candidate.site, hit.own_call
    return AlleleFacts(
        hit.candidate, is_weak(site, call), call is not None and call.sample in site.recurrence
    )


def _strongest_first(hits: list[ProbandHit], weights: Weights) -> list[ProbandHit]:
    if len(hits) == 1:
        return hits
    return sorted(hits, key=lambda hit: -sum(allele_parts(_facts(hit), weights, is_recessive=True).values()))


def _is_carrier(segregation: Segregation) -> bool:
    """Whether the proband's genotype is too little to cause disease under the mode."""
    return any(flag.kind is FamilyFlag.CARRIER for flag in segregation.flags)


def _ranked_gene(patient: Patient, gene: GeneHits, weights: Weights) -> RankedGene:
    best: dict[int, tuple[float, Parts, Explanation]] = {}
    for explanation in gene.explanations():
        parts = explanation.parts(weights)
        score = sum(parts.values())
        for place in explanation.places:
            if place not in best or score > best[place][0]:
                best[place] = score, parts, explanation

    variants = []
    for place, hit in enumerate(gene.hits):
        if place in best:
            _, parts, explanation = best[place]
        else:
            # The calls leave the proband's genotype open, so the allele is weighed by itself.
            explanation = Explanation((place,), [_facts(hit)], None, gene.diseases.match(None))
            parts = explanation.parts(weights)
        variant = _in_family(
            _variant(patient, hit.candidate, parts, explanation.gene), gene, place, explanation
        )
        variants.append(variant)
        for record in hit.same_event:
            caution = Caution(CautionKind.SAME_EVENT, (hit.candidate.site.name,))
            variants.append(replace(variant, candidate=record, cautions=(*variant.cautions, caution)))
    variants.sort(key=lambda variant: -variant.score)
    return RankedGene(0, variants[0].candidate.gene, tuple(variants), gene.diseases.panel_modes)


def _variant(patient: Patient, candidate: Candidate, parts: Parts, gene: GeneMatch) -> RankedVariant:
    shown = {part: round(parts[part], 2) for part in Part if abs(parts.get(part, 0)) >= 0.005}
    return RankedVariant(
        candidate=candidate,
        score=round(sum(shown.values()), 2),
        parts=shown,
        disease=gene.disease,
        matches=patient.phenotype.matches(gene.disease) if gene.disease else (),
    )


def _in_family(variant: RankedVariant, gene: GeneHits, place: int, best: Explanation) -> RankedVariant:
    """Add the calls, and what they say of the inheritance."""
    hit = gene.hits[place]
    cautions = [Caution(CautionKind.SIMILAR_EVENT, (record.site.name,)) for record in hit.similar_events]
    if hit.own_call:
        cautions += joint_cautions(hit.candidate, [hit.own_call], is_superseded=False)
        recurrence = hit.candidate.site.recurrence.get(hit.own_call.sample)
        if recurrence:
            cautions.append(
                Caution(CautionKind.RECURRENT, (str(recurrence.carriers), str(recurrence.families)))
            )
    if gene.segregation is None or best.segregation is None:
        return replace(variant, calls=hit.calls, cautions=tuple(cautions))

    own, modes = gene.segregation.hits[place], gene.diseases.modes
    is_alone = best.segregation.genotype is ProbandGenotype.HETEROZYGOUS
    is_alone = is_alone and Inheritance.COMPOUND_HET not in (*own.firm, *own.possible)
    is_carrier = is_alone and bool(modes) and modes <= RECESSIVE_MODES
    if is_carrier:
        cautions.append(Caution(CautionKind.CARRIER))
    if gene.diseases.panel_modes and best.segregation.mode not in modes:
        cautions.append(Caution(CautionKind.AGAINST_PANEL, tuple(sorted(gene.diseases.panel_modes))))
    others = [other for other in best.places if other != place]
    return replace(
        variant,
        calls=hit.calls,
        segregation=best.segregation,
        paired_with=gene.hits[others[0]].candidate if others else None,
        other_modes=_other_modes(gene, place, best.segregation.mode),
        inheritance=own.firm,
        possible=own.possible,
        origin=own.origin,
        partners=tuple(gene.hits[other].candidate for other in own.partners),
        flags=own.flags,
        cautions=tuple(cautions),
        is_carrier=is_carrier,
    )


def _other_modes(gene: GeneHits, place: int, chosen: Mode) -> tuple[Segregation, ...]:
    best: dict[Mode, Segregation] = {}
    for segregation in gene.by_hit[place]:
        mode = segregation.mode
        is_better = mode not in best or segregation.fit > best[mode].fit
        if is_better and mode is not chosen and gene.is_worth_testing(mode):
            best[mode] = segregation
    return tuple(best.values())


def _with_ranks(genes: Sequence[RankedGene]) -> tuple[RankedGene, ...]:
    """Number the genes. Those that one CNV alone puts on the list share a rank, or they would fill it."""
    places: dict[Hashable, list[RankedGene]] = {}
    for gene in genes:
        best = gene.variants[0]
        site = best.candidate.site
        is_by_cnv = site.structural is not None and best.paired_with is None
        places.setdefault((site.name, site.structural) if is_by_cnv else gene, []).append(gene)
    return tuple(replace(gene, rank=rank) for rank, same in enumerate(places.values(), 1) for gene in same)
