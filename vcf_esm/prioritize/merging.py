"""Joins the candidates of several VCFs: small variants and CNVs apart, or one file for each person."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import zip_longest

from vcf_esm.effects.terms import ChangeKind
from vcf_esm.family.quality import is_sound
from vcf_esm.family.recurrence import Recurrence
from vcf_esm.knowledge.external import ExternalAnnotations
from vcf_esm.prioritize.candidate import Candidate, Site
from vcf_esm.prioritize.joints import has_phase_flag
from vcf_esm.prioritize.results import Omission
from vcf_esm.prioritize.samples import Samples
from vcf_esm.prioritize.vcf_input import AlleleKey, FileCandidates, allele_key
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.vcf.genotypes import NO_CALL, NO_RECORD, Call


def merge(files: Sequence[FileCandidates], samples: Samples, omissions: Counter[Omission]) -> list[Candidate]:
    """Give each allele one candidate in each gene, with everyone's calls."""
    by_allele = defaultdict(list)
    for file in files:
        for candidate in file.candidates:
            by_allele[_identity(candidate)].append(candidate)
    common = {key for file in files for key in file.common} if len(files) > 1 else set()
    merged = []
    for same in by_allele.values():
        omissions[Omission.REPEATED] += len(same) - 1
        candidate = _merged(same, samples) if len(same) > 1 else same[0]
        if common and _is_removed_as_common(candidate, common):
            omissions[Omission.COMMON] += 1
        else:
            merged.append(candidate)
    return merged


def best_call(calls: Iterable[Call]) -> Call:
    """Choose among one person's calls of one allele: a carrier's, then a genotype, then a sound one."""
    return max(
        calls, key=lambda call: (call.may_carry, call.zygosity not in (NO_CALL, NO_RECORD), is_sound(call))
    )


def _is_removed_as_common(candidate: Candidate, common: set[AlleleKey]) -> bool:
    """One file's frequencies count for all, unless another has the allele as pathogenic."""
    site = candidate.site
    if site.structural or candidate.joints or site.external.is_called_pathogenic:
        return False
    return allele_key(site.contig, site.position, site.ref, site.alt) in common


def _identity(candidate: Candidate) -> Hashable:
    """The c. name is the same however a caller pads and aligns an indel, or if it writes one as `<DEL>`."""
    site, change = candidate.site, candidate.change
    gene = canonical_name(site.contig), change.gene_id or change.gene
    is_small_indel = change.kind in (ChangeKind.IN_FRAME, ChangeKind.FRAMESHIFT) and bool(change.dna)
    if site.structural and not is_small_indel:
        return gene, site.structural
    if change.dna:
        return gene, change.transcript, change.dna
    return gene, allele_key(site.contig, site.position, site.ref, site.alt)


def _merged(same: list[Candidate], samples: Samples) -> Candidate:
    """Keep the record in which a proband carries the allele, and add what the other records know."""

    def preference(candidate: Candidate) -> tuple[bool, bool]:
        carriers = [call.sample for call in candidate.site.calls.values() if call.may_carry]
        return any(name in samples.probands for name in carriers), not candidate.site.fails_filter

    same = sorted(same, key=preference, reverse=True)
    site = _merged_site([candidate.site for candidate in same])
    # Each file was annotated by itself, so only some may show a neighbour in cis, or have a score.
    of_families = [candidate for candidate in same if candidate.site.calls] or same
    fullest = max(of_families, key=lambda candidate: (has_phase_flag(candidate), not candidate.lacks_score))
    joints = {joint.change.partners: joint for candidate in of_families for joint in candidate.joints}
    alerts = dict.fromkeys(alert for candidate in same for alert in candidate.alerts)
    return replace(fullest, site=site, joints=tuple(joints.values()), alerts=tuple(alerts))


def _merged_site(sites: list[Site]) -> Site:
    first = sites[0]
    calls = defaultdict(list)
    recurrence: dict[str, Recurrence] = {}
    for site in sites:
        recurrence.update(site.recurrence)
        for name, call in site.calls.items():
            # The FILTER of someone's own VCF is about their call alone.
            if site.fails_filter and not first.fails_filter:
                call = call._replace(failed_filter=site.filter)
            calls[name].append(call)
    best = {name: best_call(own) for name, own in calls.items()}
    external = reduce(_completed, (site.external for site in sites))
    return replace(first, calls=best, recurrence=recurrence, external=external)


def _completed(own: ExternalAnnotations, other: ExternalAnnotations) -> ExternalAnnotations:
    """Fill in what one record does not say of an allele from another record of it."""
    if own.frequency is None and other.frequency is not None:
        own = own._replace(
            frequency=other.frequency,
            frequency_source=other.frequency_source,
            trusted_frequency=other.trusted_frequency,
            frequency_doubt=other.frequency_doubt,
            homozygotes=other.homozygotes,
        )
    if not own.consequence:
        own = own._replace(
            genes=own.genes or other.genes,
            consequence=other.consequence,
            impact=other.impact,
            consequence_field=other.consequence_field,
            non_coding_exon_of=other.non_coding_exon_of,
        )
    columns = zip_longest(own.columns, other.columns, fillvalue="")
    return own._replace(
        clinvar=own.clinvar or other.clinvar,
        predictors=own.predictors or other.predictors,
        columns=tuple(text or other_text for text, other_text in columns),
    )
