"""Maps a candidate to the reference again, for its drawings and for scores that it lacks.

A report may run with another reference than `annotate` had, so an entry counts only if it gives the same
change as the VCF.
"""

from vcf_esm.effects.haplotypes import joint_effect, restored_frame
from vcf_esm.pipeline.entry import Allele, Entry, GeneEntries, MappedRecord, isoform_result, new_entry
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.prioritize.candidate import Candidate, Site
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.results.summarize import Rules
from vcf_esm.results.types import IsoformResult
from vcf_esm.vcf.header import encode
from vcf_esm.vcf.record import Record


def map_site(mapper: Mapper, site: Site) -> MappedRecord:
    """Map a site by itself, as a record with one ALT."""
    record = Record(encode(f"{site.contig}\t{site.position}\t.\t{site.ref}\t{site.alt}\t.\t.\t."))
    contig = mapper.index.contig_numbers.get(canonical_name(site.contig))
    if contig is None:
        return MappedRecord(record, [])
    structural = {1: site.structural} if site.structural else {}
    return MappedRecord(record, mapper.map(contig, record, structural=structural))


def find_entry(mapper: Mapper, candidate: Candidate, rules: Rules) -> Entry | None:
    """Get the entry of the isoform that a candidate shows."""
    mapped = map_candidate(mapper, candidate, rules)
    entries = (entry for allele in mapped.alleles for entry in allele.entries) if mapped else ()
    return next((each for each in entries if each.isoform.transcript.id == candidate.change.transcript), None)


def map_candidate(mapper: Mapper, candidate: Candidate, rules: Rules) -> MappedRecord | None:
    """Get a record with the entries of those of a candidate's isoforms that come out the same."""
    parts = [map_site(mapper, site) for site in candidate.parts or [candidate.site]]
    if not all(part.alleles for part in parts):
        return None
    alleles = [part.alleles[0] for part in parts]
    stated = {isoform.transcript: _placement(isoform) for isoform in candidate.isoforms}
    for gene in alleles[0].genes:
        entries = []
        for own in gene.entries:
            transcript_id = own.isoform.transcript.id
            if transcript_id not in stated:
                continue
            entry = _joint_entry(own, alleles) if candidate.is_joint else own
            if entry and _placement(isoform_result(entry, rules)) == stated[transcript_id]:
                entries.append(entry)
        if entries:
            allele = Allele(1, alleles[0].label, [GeneEntries(gene.model, entries, requested=True)])
            return MappedRecord(parts[0].record, [allele])
    return None


def _placement(change: IsoformResult) -> tuple[object, ...]:
    return change.hgvs_c, change.hgvs_p, change.position, change.amino_acids, change.nmd_distance


def _joint_entry(first: Entry, alleles: list[Allele]) -> Entry | None:
    transcript = first.isoform.transcript
    substitutions = dict(allele.substitution for allele in alleles if allele.substitution)
    if len(substitutions) == len(alleles):
        return new_entry(first.isoform, joint_effect(transcript, substitutions), requested=True)
    effects = [
        entry.effect
        for allele in alleles
        for entry in allele.entries
        if entry.isoform.transcript.id == transcript.id
    ]
    effect = restored_frame(transcript, sorted(effects, key=lambda effect: effect.at))
    return new_entry(first.isoform, effect, requested=True) if effect else None
