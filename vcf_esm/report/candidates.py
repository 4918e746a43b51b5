"""A candidate: one allele in one gene, with all that the VCF says about it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from math import inf
from typing import NamedTuple

from vcf_esm.base.text import printable
from vcf_esm.effects.sequences import difference
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.knowledge.external import HIGH, ExternalAnnotations, ExternalReader
from vcf_esm.reference.contigs import MITOCHONDRION, MITOCHONDRION_LENGTH, canonical_name
from vcf_esm.report.hits import Chromosome, chromosome_at
from vcf_esm.report.mitochondrion import genes_at
from vcf_esm.report.pedigree import Person
from vcf_esm.report.ploidy import by_copy_number, on_one_copy, ploidy
from vcf_esm.results.decoder import Decoder
from vcf_esm.results.provenance import Run
from vcf_esm.results.summarize import GeneChanges, Rules, summarize_gene
from vcf_esm.results.types import AlleleResult, AlleleStatus, GeneResult, IsoformResult, Spread
from vcf_esm.vcf.genotypes import Call, calls_of
from vcf_esm.vcf.header import Header, encode
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.structural import StructuralAllele, StructuralType, structural_alleles

SPLICE_AI_CUTOFF = 0.5
_PLAIN = bytes([ord("\t"), *range(ord(" "), ord("~") + 1)])
_NO_ALLELE = (".", "*", "<*>", "<NON_REF>", "<X>")
_ANY_COPY_NUMBER = "<CNV>"


class Group(StrEnum):
    """The lists by kind. Each has scores on a scale of its own."""

    MISSENSE = "missense"
    INDEL = "indel"
    STOP = "stop"
    OTHER_ISOFORM = "other_isoform"
    UNSCORED = "unscored"


class CalledAllele(NamedTuple):
    """One ALT of one record."""

    contig: str
    position: int
    ref: str
    alt: str
    id: str = ""
    filter: str = ""
    calls: Mapping[str, Call] = {}
    known: ExternalAnnotations = ExternalAnnotations()
    is_mitochondrial: bool = False
    structural: StructuralAllele | None = None
    record: Record | None = None
    """Kept for a structural allele, whose extent is in INFO."""
    chromosome: Chromosome = Chromosome.AUTOSOME

    @property
    def name(self) -> str:
        return f"{self.contig}-{self.position}-{self.ref}-{self.alt}"

    @property
    def fails_filter(self) -> bool:
        return self.filter not in ("", "PASS")

    @property
    def deleted(self) -> range:
        """The bases that it removes, from 1."""
        if self.structural:
            is_loss = self.structural.type is StructuralType.DELETION
            return range(self.structural.start + 1, self.structural.end + 1) if is_loss else range(0)
        if len(self.ref) <= len(self.alt):
            return range(0)
        skipped, removed, _ = difference(self.ref, self.alt)
        return range(self.position + skipped, self.position + skipped + len(removed))

    @property
    def alerts(self) -> list[str]:
        """What lists it whether or not a protein changes."""
        known = self.known
        if not (known.clinvar or known.consequence or known.splice_ai):
            return []
        reasons = {
            "ClinVar has it as pathogenic": known.is_called_pathogenic,
            f"{known.consequence_field} gives it a high impact": known.impact == HIGH or known.splice_site,
            f"SpliceAI scores it {known.splice_ai}": (known.splice_ai or 0) >= SPLICE_AI_CUTOFF,
        }
        return [reason for reason, holds in reasons.items() if holds]


@dataclass(slots=True, eq=False)
class Candidate:
    site: CalledAllele
    change: IsoformResult
    """What its row shows: the reporting transcript if that changes, else the isoform that changes most."""
    status: str = ""
    """An `AlleleStatus`; empty outside coding sequence."""
    isoforms: Sequence[IsoformResult] = ()
    """Empty if the record's entries could not be matched to the ALT."""
    spread: Spread = field(default_factory=Spread)
    reports: bool = False
    """Whether `change` is on the gene's reporting transcript."""
    misses_reporting: bool = False
    """Whether it is known to lie outside the reporting transcript's coding sequence."""
    overlapping_gene: str = ""
    """The other gene, if that is the one that the record's own fields describe."""
    joints: Sequence["Candidate"] = ()
    """The changes that it makes together with other alleles on one haplotype."""
    neighbours: Sequence["Candidate"] = ()
    """The alleles of the VCF, itself too, with which it may make a joint change."""
    parts: Sequence["Candidate"] = ()
    """Of a joint change: those of its alleles that the VCF still has."""

    @property
    def gene(self) -> str:
        return self.change.gene

    @property
    def title(self) -> str:
        return self.change.protein or self.change.dna or self.site.name

    @property
    def is_joint(self) -> bool:
        return bool(self.change.partners)

    @property
    def group(self) -> Group:
        change = self.change
        is_inferred = change.pvs1 or change.status == Status.INFERRED
        if change.score is None and (not is_inferred or self.status == AlleleStatus.NOT_REQUESTED):
            return Group.UNSCORED
        if self.status == AlleleStatus.OTHER_ISOFORM:
            return Group.OTHER_ISOFORM
        if "LLR" in change.scores:
            return Group.MISSENSE
        return Group.INDEL if "PLLR" in change.scores else Group.STOP

    @property
    def may_matter(self) -> bool:
        """Whether it changes a protein, or something else speaks for it."""
        site = self.site
        return (
            (bool(self.status) and self.change.kind is not ChangeKind.NONE)
            or (site.is_mitochondrial and not self.status)
            or bool(site.alerts)
            or any(one.is_near_junction or Flag.AMBIGUOUS_PLACEMENT in one.flags for one in self.isoforms)
        )

    @property
    def is_of_interest(self) -> bool:
        return self.may_matter or any(Flag.SAME_CODON in change.flags for change in self.isoforms)


class CandidateReader:
    def __init__(
        self,
        header: Header,
        run: Run,
        known: ExternalReader,
        samples: Mapping[str, int],
        pedigree: Mapping[str, Person],
        assembly: str | None,
    ) -> None:
        """`samples` gives the place, from 0, of each sample whose calls are wanted."""
        self._rules, self._known, self._samples = run.rules, known, samples
        self._decoder = Decoder(run)
        self._lengths = header.contig_lengths()
        self._sexes, self._assembly = {name: person.sex for name, person in pedigree.items()}, assembly
        self._canonical_name = lru_cache(None)(canonical_name)

    def is_mitochondrion(self, contig: str) -> bool:
        return self._canonical_name(contig) == MITOCHONDRION

    def read(self, line: bytes) -> Iterator[Candidate]:
        """At least one for each ALT. Raises ValueError if an entry does not fit the header."""
        text = printable(line) if line.translate(None, _PLAIN) else line.decode()
        record, cells = Record(encode(text)), text.split("\t", 7)
        record.info = record.info.strip()
        identifier, filter_ = ("" if cell == "." else cell for cell in (cells[2].strip(), cells[6].strip()))
        results, was_split = self._decoder.decode(record)
        structural = structural_alleles(record)
        for number, (alt, result) in enumerate(zip(record.alts, results, strict=True), 1):
            label = result.label if result and result.genes else ""
            span = structural.get(number)
            # A CNV that crosses the edge of a pseudo-autosomal region goes with its larger part.
            middle = (span.start + span.end + 1) // 2 if span else record.position
            chromosome = chromosome_at(self._canonical_name(record.contig), middle, self._assembly)
            site = CalledAllele(
                record.contig,
                record.position,
                record.ref,
                alt,
                identifier,
                filter_,
                {call.sample: call for call in calls_of(record, number, self._samples)},
                self._known.read(record, number, label if was_split else None),
                self.is_mitochondrion(record.contig) and alt not in _NO_ALLELE,
                span,
                record if structural else None,
                chromosome,
            )
            if span or chromosome is not Chromosome.AUTOSOME:
                site = self._by_ploidy(site)
            yield from candidates_of(result, self._rules, site) if result else [self._unannotated(site)]

    def _by_ploidy(self, site: CalledAllele) -> CalledAllele:
        normal = {name: ploidy(site.chromosome, self._sexes.get(name)) for name in site.calls}
        calls, span = (
            {name: on_one_copy(call, normal[name]) for name, call in site.calls.items()},
            site.structural,
        )
        if (
            span
            and not site.is_mitochondrial
            and (span.type is not StructuralType.OTHER or site.alt == _ANY_COPY_NUMBER)
        ):
            calls = {name: by_copy_number(call, span.type, normal[name]) for name, call in calls.items()}
        if span and site.alt == _ANY_COPY_NUMBER:
            counts = [(call.copy_number, normal[name] or 1) for name, call in calls.items() if call.may_carry]
            if counts and all(number is not None and number < usual for number, usual in counts):
                span = span._replace(type=StructuralType.DELETION)
        return site._replace(calls=calls, structural=span)

    def _unannotated(self, site: CalledAllele) -> Candidate:
        """Named by what other tools say."""
        known, name = site.known, ""
        if site.is_mitochondrial and self._lengths.get(site.contig) in (None, MITOCHONDRION_LENGTH):
            known = known._replace(genes=(*genes_at(site.position), *known.genes))
            name = f"m.{site.position}{site.ref}>{site.alt}" if len(site.ref + site.alt) == 2 else ""
        kind = ChangeKind.SPLICE if known.splice_site else ChangeKind.UNKNOWN
        consequence = known.splice_site or known.consequence
        change = IsoformResult(known.gene, kind=kind, consequence=consequence, dna=name)
        return Candidate(site._replace(known=known), change)


def candidates_of(
    result: AlleleResult, rules: Rules, site: CalledAllele | None = None, named_gene: str | None = None
) -> Iterator[Candidate]:
    """One for each gene, but a minor one that was not named. `site` has what else the record says."""
    site = site or CalledAllele(result.contig, result.position, result.ref, result.alt)
    if not result.genes:
        name = result.transcript
        change = IsoformResult(result.gene, transcript=name, accession=name, scores=result.scores)
        change = change._replace(nmd=result.nmd, lost=result.lost, pvs1=result.pvs1)
        yield Candidate(site, change, result.status, spread=result.spread, reports=True)
    for gene in (gene for gene in result.genes if not gene.is_minor or gene.gene_id == named_gene):
        candidate = _of_gene(site, gene, rules)
        if gene is result.genes[0]:
            candidate.status = result.status
        elif not site.structural:
            candidate.overlapping_gene = result.gene
        by_partners: dict[tuple[str, ...], list[IsoformResult]] = {}
        for joint in (joint for joint in result.joints if joint.gene_id == gene.gene_id):
            by_partners.setdefault(joint.partners, []).append(joint)
        candidate.joints = [
            _of_gene(site, summarize_gene(GeneChanges(gene.transcript, isoforms), rules), rules)
            for isoforms in by_partners.values()
        ]
        yield candidate


def _of_gene(site: CalledAllele, gene: GeneResult, rules: Rules) -> Candidate:
    isoforms = [
        one._replace(nmd=rules.nmd_call(one)) if one.nmd and one.flags else one for one in gene.isoforms
    ]
    changed = [change for change in isoforms if change.kind is not ChangeKind.NONE] or isoforms
    shown = next((change for change in changed if change.transcript == gene.transcript), None)
    misses = shown is None and all(change.transcript != gene.transcript for change in isoforms)
    change = shown or min(changed, key=_severity)
    return Candidate(site, change, gene.status, isoforms, gene.spread, shown is not None, misses)


def _severity(change: IsoformResult) -> tuple[bool, ChangeKind, float]:
    """A complete protein-coding isoform comes before a fragment."""
    return not change.is_counted, change.kind, inf if change.score is None else change.score
