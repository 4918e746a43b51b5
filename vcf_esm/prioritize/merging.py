"""Joins the candidates of several VCFs: small variants and CNVs apart, or one file for each person."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from vcf_esm.family.quality import is_sound
from vcf_esm.family.recurrence import Recurrence
from vcf_esm.prioritize.candidate import Candidate, Site
from vcf_esm.prioritize.results import Omission
from vcf_esm.prioritize.samples import Samples
from vcf_esm.prioritize.vcf_input import FileCandidates, allele_key
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.vcf.genotypes import NO_CALL, NO_RECORD, Call, no_record


def merge(files: Sequence[FileCandidates], samples: Samples, omissions: Counter[Omission]) -> list[Candidate]:
    """Give each allele one candidate in each gene, with everyone's calls."""
    by_allele = defaultdict(list)
    for file in files:
        for candidate in file.candidates:
            by_allele[_identity(candidate)].append(candidate)
    missing = _MissingCalls(files, samples)
    merged = []
    for same in by_allele.values():
        omissions[Omission.REPEATED] += len(same) - 1
        candidate = _merged(same, samples) if len(same) > 1 else same[0]
        if len(files) > 1:
            site = candidate.site
            # One file's frequencies count for all, or a common allele would seem to be absent from a parent.
            key = allele_key(site.contig, site.position, site.ref, site.alt)
            if not site.structural and any(key in file.common for file in files) and not candidate.joints:
                omissions[Omission.COMMON] += 1
                continue
            candidate = replace(candidate, site=missing.filled(site))
        merged.append(candidate)
    return merged


def best_call(calls: Iterable[Call]) -> Call:
    """Choose among one person's calls of one allele: a carrier's, then a genotype, then a sound one."""
    return max(
        calls, key=lambda call: (call.may_carry, call.zygosity not in (NO_CALL, NO_RECORD), is_sound(call))
    )


def _identity(candidate: Candidate) -> Hashable:
    """The c. name is the same however a caller pads and aligns an indel."""
    site, change = candidate.site, candidate.change
    gene = canonical_name(site.contig), change.gene_id or change.gene
    if site.structural:
        return gene, site.structural
    if change.dna:
        return gene, change.transcript, change.dna
    return gene, allele_key(site.contig, site.position, site.ref, site.alt)


def _merged(same: list[Candidate], samples: Samples) -> Candidate:
    """Keep the record in which a proband carries the allele, and give it the others' calls."""

    def preference(candidate: Candidate) -> tuple[bool, bool]:
        carriers = [call.sample for call in candidate.site.calls.values() if call.may_carry]
        return any(name in samples.probands for name in carriers), not candidate.site.fails_filter

    first = max(same, key=preference)
    calls = defaultdict(list)
    recurrence: dict[str, Recurrence] = {}
    for candidate in same:
        site = candidate.site
        recurrence.update(site.recurrence)
        for name, call in site.calls.items():
            # The FILTER of someone's own VCF is about their call alone.
            if site.fails_filter and not first.site.fails_filter:
                call = call._replace(failed_filter=site.filter)
            calls[name].append(call)
    external = next(
        (each.site.external for each in (first, *same) if each.site.external.frequency is not None),
        first.site.external,
    )
    best = {name: best_call(own) for name, own in calls.items()}
    return replace(first, site=replace(first.site, calls=best, recurrence=recurrence, external=external))


class _MissingCalls:
    """Stands in for the calls of relatives whose VCFs have no record of a site."""

    def __init__(self, files: Sequence[FileCandidates], samples: Samples) -> None:
        self._relatives = samples.relatives
        self._searched: dict[bool, set[str]] = {False: set(), True: set()}
        """By whether an allele is structural: the samples whose own VCFs have such alleles."""
        for file in files:
            for is_structural in {candidate.site.structural is not None for candidate in file.candidates}:
                self._searched[is_structural].update(file.samples)
            if not file.candidates or file.common:
                self._searched[False].update(file.samples)

    def filled(self, site: Site) -> Site:
        calls = dict(site.calls)
        for sample in site.calls:
            for name in self._relatives[sample]:
                if name not in calls:
                    calls[name] = no_record(name)
                    if name not in self._searched[site.structural is not None]:
                        calls[name] = calls[name]._replace(zygosity=NO_CALL)
        return replace(site, calls=calls)
