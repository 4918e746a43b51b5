"""From an annotated VCF to its candidates, with an account of all that was left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from vcf_esm.base.files import StrPath
from vcf_esm.base.text import printable
from vcf_esm.errors import UsageError
from vcf_esm.knowledge.external import HIGH, ExternalReader
from vcf_esm.pipeline.limits import COMMON
from vcf_esm.reference.contigs import assembly_of, canonical_name
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.lists import Names, listed_genes
from vcf_esm.reference.lookup import gene_numbers_by_name, genes_around
from vcf_esm.reference.mane import name_key
from vcf_esm.report.candidates import Candidate, CandidateReader
from vcf_esm.report.joints import with_joints
from vcf_esm.report.mitochondrion import MITOCHONDRIAL_GENES
from vcf_esm.report.pedigree import (
    Family,
    Person,
    declared_pedigree,
    family_of,
    read_ped,
    with_siblings_unknown,
)
from vcf_esm.results.provenance import Run
from vcf_esm.results.types import AlleleStatus
from vcf_esm.vcf.genotypes import choose_samples
from vcf_esm.vcf.header import Header, decode
from vcf_esm.vcf.reader import VcfReader


@dataclass(frozen=True)
class Filters:
    samples: Sequence[str] = ()
    genes: Names | None = None
    max_frequency: float | None = None
    frequency_fields: Sequence[str] = ()
    ped: StrPath | None = None

    @property
    def rare_up_to(self) -> float:
        return max(COMMON, self.max_frequency or 0)


@dataclass
class Selection:
    source: str
    run: Run
    assembly: str | None
    known: ExternalReader
    filters: Filters
    samples: list[str]
    """Those whose variants are listed."""
    pedigree: dict[str, Person]
    families: dict[str, Family]
    """Of each of `samples`."""
    candidates: list[Candidate] = field(default_factory=list)
    records: int = 0
    non_coding_records: int = 0
    """Those that were not looked into. The ALTs of the others are all candidates or in `left_out`."""
    left_out: Counter[str] = field(default_factory=Counter)
    panel: dict[str, set[str]] = field(default_factory=dict)
    """Each gene's `name_key`, with the modes of inheritance that the panel gives it."""
    notes: list[str] = field(default_factory=list)

    def with_relatives(self, samples: Sequence[str]) -> list[str]:
        members = (person.name for name in samples for person in self.families[name].members)
        return list(dict.fromkeys([*samples, *members]))


def printable_header(header: Header) -> Header:
    return Header([printable(line).rstrip() for line in header.meta_lines], printable(header.column_line))


def select(reader: VcfReader, run: Run, filters: Filters, indexes: Sequence[TranscriptIndex]) -> Selection:
    """`indexes` are those that may have been the reference; there need be none."""
    header, source = printable_header(reader.header), printable(reader.source.name)
    samples = list(choose_samples(header.samples, filters.samples, source))
    known = ExternalReader(header, filters.frequency_fields)
    known.check_limit(filters.max_frequency, source)
    if filters.ped is None:
        pedigree = declared_pedigree(header.meta_lines, header.samples)
    else:
        pedigree = read_ped(filters.ped, header.samples)
    families = {name: family_of(name, pedigree) for name in samples}
    if filters.ped is None:
        families = {name: with_siblings_unknown(family) for name, family in families.items()}
    lengths = {canonical_name(name): length for name, length in header.contig_lengths().items()}
    assembly = run.assembly or assembly_of(lengths)
    selection = Selection(source, run, assembly, known, filters, samples, pedigree, families)
    selection.notes += _about_the_pedigree(selection)
    called = choose_samples(header.samples, selection.with_relatives(samples), source)
    singles, genes_met = [], set()
    gene_ids = cache(lambda: {symbol: name for index in indexes for name, symbol, *_ in index.names()})
    for candidate in _read(
        reader, CandidateReader(header, run, known, called, pedigree, assembly), selection
    ):
        if indexes and not candidate.status and candidate.site.alerts:
            _name_its_gene(candidate, indexes[0])
        if candidate.site.structural and not candidate.change.gene_id:
            # Most genes under a long CNV are named by symbol alone, and a panel may give IDs.
            candidate.change = candidate.change._replace(gene_id=gene_ids().get(candidate.gene, ""))
        if filters.genes is not None:
            genes_met |= gene_keys(candidate)
        if candidate.is_of_interest:
            singles.append(candidate)
        else:
            reason = (
                "with no protein change"
                if candidate.status
                else "outside coding sequence, beside another ALT"
            )
            selection.left_out[reason] += 1
    if filters.genes is not None:
        _read_panel(
            selection,
            filters.genes,
            genes_met,
            {name for index in indexes for name in gene_numbers_by_name(index)},
        )
    panel = set(selection.panel)
    # A joint change that is not listed still decides whether its alleles' own changes exist.
    for candidate in with_joints(singles):
        reason = _why_filtered(candidate, panel, filters)
        if not reason and candidate.is_of_interest:
            selection.candidates.append(candidate)
        elif not candidate.is_joint:
            selection.left_out[reason] += 1
    return selection


def _about_the_pedigree(selection: Selection) -> Iterator[str]:
    """A misspelt name would otherwise pass for a parent who was not sequenced."""
    pedigree = selection.pedigree
    people = [selection.families[name].proband for name in selection.samples]
    parents = (name for person in people if person.is_affected for name in (person.father, person.mother))
    if absent := dict.fromkeys(name for name in parents if name and name not in pedigree):
        yield f"The pedigree names parents that the VCF lacks: {', '.join(list(absent)[:20])}."
    if pedigree and (strangers := [name for name in selection.samples if name not in pedigree]):
        yield f"The pedigree lacks these samples, so each is read alone: {', '.join(strangers[:20])}."


def _read(reader: VcfReader, candidates: CandidateReader, selection: Selection) -> Iterator[Candidate]:
    words = [b"ESM_STATUS=", *selection.known.telling_words]
    for block in reader.blocks():
        contigs, counts = block.contig_runs()
        is_wanted = np.repeat([candidates.is_mitochondrion(decode(contig)) for contig in contigs], counts)
        for word in words:
            is_wanted[block.rows_holding(word).astype(int)] = True
        selection.records += len(block)
        selection.non_coding_records += len(block) - int(is_wanted.sum())
        for row in np.flatnonzero(is_wanted).tolist():
            try:
                found = list(candidates.read(block.line(row)))
            except ValueError as error:
                raise block.fault(
                    row, f"its ESM fields do not fit the record and the header ({error}). Annotate it again"
                ) from None
            if any(candidate.status or candidate.is_of_interest for candidate in found):
                yield from found
            else:
                selection.non_coding_records += 1


def _name_its_gene(candidate: Candidate, index: TranscriptIndex) -> None:
    """A pathogenic intronic variant must meet its gene's other hit, and its panel."""
    site, known = candidate.site, candidate.site.known
    if known.gene and (known.impact == HIGH or site.is_mitochondrial):
        return
    around = genes_around(index, canonical_name(site.contig), site.position - 1)
    # Among the genes that other tools name, an antisense RNA may come before the one that it overlaps.
    named = [gene for name in known.genes for gene in around if name_key(name) == name_key(gene.symbol)]
    if genes := named if known.genes else around:
        candidate.change = candidate.change._replace(gene=genes[0].symbol, gene_id=genes[0].id)
        if not known.genes:
            candidate.site = site._replace(known=known._replace(genes=tuple(gene.symbol for gene in around)))


def _why_filtered(candidate: Candidate, panel: set[str], filters: Filters) -> str:
    site = candidate.site
    if panel and panel.isdisjoint(gene_keys(candidate)):
        return "outside the gene panel" if candidate.gene else "outside coding sequence, in no named gene"
    if candidate.status == AlleleStatus.NOT_REQUESTED and not panel:
        return "outside the genes or regions that were annotated"
    if site.known.is_commoner_than(filters.max_frequency):
        return f"with a population frequency above {filters.max_frequency:g}"
    if not (candidate.status or site.alerts) and site.known.is_commoner_than(filters.rare_up_to):
        return "common, and outside the mitochondrion's proteins"
    return ""


def gene_keys(candidate: Candidate) -> set[str]:
    """Where other tools' word lists a candidate, their genes count too."""
    names, known = [candidate.gene, candidate.change.gene_id], candidate.site.known
    if not candidate.status or known.splice_site:
        names += known.genes
    elif known.impact == HIGH:
        names.append(known.gene)
    return {name_key(name) for name in names if name}


def _read_panel(selection: Selection, genes: Names, met: set[str], in_reference: set[str]) -> None:
    known = met | in_reference | MITOCHONDRIAL_GENES.keys()
    selection.panel = {
        printable(name): modes for name, modes in listed_genes(genes, known.__contains__).items()
    }
    unknown = [name for name in selection.panel if name not in known]
    if not selection.panel:
        raise UsageError("--genes: the list is empty")
    if in_reference and len(unknown) == len(selection.panel):
        raise UsageError(f"--genes: none is a coding gene of the reference: {', '.join(unknown[:50])}")
    if unknown:
        fault = (
            "are not coding genes of the reference" if in_reference else "have no variant, or are misspelt"
        )
        selection.notes.append(
            f"{len(unknown):,} of the panel's {len(selection.panel):,} names {fault}: {', '.join(unknown)}"
        )
