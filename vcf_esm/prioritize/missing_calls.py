"""Completes each family's calls, where its members are in different VCFs.

A relative's record is passed over if only another file says that the allele matters, and so is a gVCF's
reference block. So each file is read again, for the sites at which its samples lack a call.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vcf_esm.base.files import StrPath, is_stream
from vcf_esm.base.text import whole_number
from vcf_esm.prioritize.candidate import Candidate, Site
from vcf_esm.prioritize.samples import Samples
from vcf_esm.prioritize.vcf_input import NO_ALLELE, FileCandidates, allele_key, printable_record
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.vcf.block import Numbers
from vcf_esm.vcf.genotypes import NO_CALL, Call, no_record
from vcf_esm.vcf.header import decode
from vcf_esm.vcf.reader import open_vcf
from vcf_esm.vcf.record import Record


def with_missing_calls(
    candidates: Sequence[Candidate], files: Sequence[FileCandidates], samples: Samples
) -> list[Candidate]:
    """Give every relative of a sample that has a call of a candidate a call of their own."""
    sites_by_relative = defaultdict(list)
    for candidate in candidates:
        site = candidate.site
        relatives = {name for sample in site.calls for name in samples.relatives[sample]}
        for name in sorted(relatives - site.calls.keys()):
            sites_by_relative[name].append(site)

    added: dict[Site, dict[str, Call]] = defaultdict(dict)
    searched = _searched_samples(files)
    for name, sites in sites_by_relative.items():
        for site in sites:
            call = no_record(name)
            if name not in searched[site.structural is not None]:
                call = call._replace(zygosity=NO_CALL)
            added[site][name] = call
    for file in files:
        sites = [site for name in file.samples for site in sites_by_relative[name] if not site.structural]
        if sites and not is_stream(file.path):
            for site, call in _read_calls(file, list(dict.fromkeys(sites))):
                if call.sample in added[site]:
                    added[site][call.sample] = call

    completed = []
    for candidate in candidates:
        site = candidate.site
        completed.append(replace(candidate, site=replace(site, calls={**site.calls, **added[site]})))
    return completed


def _searched_samples(files: Sequence[FileCandidates]) -> dict[bool, set[str]]:
    """By whether an allele is structural: the samples whose own VCFs have such alleles."""
    searched: dict[bool, set[str]] = {False: set(), True: set()}
    for file in files:
        for is_structural in {candidate.site.structural is not None for candidate in file.candidates}:
            searched[is_structural].update(file.samples)
        if not file.candidates or file.common:
            searched[False].update(file.samples)
    return searched


def _read_calls(file: FileCandidates, sites: list[Site]) -> Iterator[tuple[Site, Call]]:
    """Find a file's calls of these sites. A reference block's come first, so that a variant's prevail."""
    by_contig = defaultdict(list)
    for site in sorted(sites, key=lambda site: site.position):
        by_contig[canonical_name(site.contig)].append(site)
    positions = {contig: np.array([site.position for site in own]) for contig, own in by_contig.items()}

    found = []
    for record in _records_up_to(file.path, positions):
        contig, end = canonical_name(record.contig), _last_position(record)
        first, past = np.searchsorted(positions[contig], [record.position, end + 1])
        for site in by_contig[contig][first:past]:
            number = _alt_number(record, site)
            if number:
                found.append((site, record, number))
    found.sort(key=lambda each: not _is_reference_block(each[1]))
    for site, record, number in found:
        for call in file.sites.calls(record, number, site.chromosome):
            if record.failed_filters:
                call = call._replace(failed_filter=";".join(record.failed_filters))
            yield site, call


def _records_up_to(path: StrPath, positions: dict[str, Numbers]) -> Iterator[Record]:
    """Give the records that start at one of the sorted positions, or are the last to start before one."""
    with open_vcf(path) as reader:
        for block in reader.blocks():
            contigs, lengths = block.contig_runs()
            runs = np.split(np.arange(len(block)), np.cumsum(lengths)[:-1])
            for contig, rows in zip(contigs, runs, strict=True):
                wanted = positions.get(canonical_name(decode(contig)))
                if wanted is None:
                    continue
                starts = block.positions[rows]
                stops = np.maximum(np.append(starts[1:], wanted[-1] + 1), starts + block.ref_lengths[rows])
                may_cover = np.searchsorted(wanted, starts) < np.searchsorted(wanted, stops)
                yield from map(printable_record, block.lines(rows[may_cover]))


def _alt_number(record: Record, site: Site) -> int | None:
    """Say which of a record's ALTs stands for a site's allele. A reference block must cover all of it."""
    if _is_reference_block(record):
        return 1 if site.position + len(site.ref) - 1 <= _last_position(record) else None
    wanted = allele_key(site.contig, site.position, site.ref, site.alt)
    for number, alt in enumerate(record.alts, 1):
        if allele_key(record.contig, record.position, record.ref, alt) == wanted:
            return number
    return None


def _is_reference_block(record: Record) -> bool:
    """A CNV caller's normal segment has the same form, but says nothing of small variants."""
    return all(alt in NO_ALLELE and alt != "*" for alt in record.alts) and "CN" not in record.format_keys


def _last_position(record: Record) -> int:
    return whole_number(record.value("END")) or record.position + len(record.ref) - 1
