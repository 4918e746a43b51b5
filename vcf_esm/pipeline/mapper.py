"""From a record's alleles to their effects on every coding transcript."""

import re
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import permutations
from operator import attrgetter

from vcf_esm.base.text import escape
from vcf_esm.effects.edit import Edit, Fetch, normalize
from vcf_esm.effects.placement import (
    Effect,
    deletion_effect,
    duplication_effect,
    effect_of,
    unexplained_effect_of,
)
from vcf_esm.effects.sequences import difference
from vcf_esm.effects.spans import SPLICE_SITE
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.effects.transcript import Gene, Transcript
from vcf_esm.method.matrix import MAX_PROTEIN_LENGTH
from vcf_esm.method.mutation import Mutation, loss, replacement
from vcf_esm.pipeline.entry import Allele, Entry, GeneEntries, GeneIsoforms, Isoform
from vcf_esm.reference import mane
from vcf_esm.reference.index import CONTIG_SHIFT, REACH, CodingExon, TranscriptIndex
from vcf_esm.reference.panel import Panel
from vcf_esm.reference.ranking import TIER
from vcf_esm.results.types import Role
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.structural import StructuralAllele, StructuralType, structural_alleles
from vcf_esm.vcf.vep import BASES, vep_alleles

MAX_ALLELE_LENGTH = 10_000
MOST_GENES = 10
"""Past this many, the genes that an allele covers whole get one entry each, and then only their names."""
# Looking a member of an enum up is slow.
_MISSENSE, _NOT_CACHED = ChangeKind.MISSENSE, Status.NOT_CACHED
LAST_POSITION = 2**31
_SNVS = set(permutations("ACGT", 2))
_AMBIGUOUS_AS_UNKNOWN = str.maketrans("RYSWKMBDHV", "N" * 10)
_NOT_SEQUENCE = re.compile(r"\*|\.|<.*>|.*[\[\]].*|\.[A-Z]+|[A-Z]+\.|[A-Z]+<.*>|<.*>[A-Z]+")


class Mapper:
    def __init__(
        self,
        index: TranscriptIndex,
        panel: Panel | None = None,
        reporting: dict[str, int] | None = None,
        isoforms: str = "all",
    ) -> None:
        """`reporting` ranks the user's own reporting transcripts by their IDs."""
        self.index = index
        self._panel = panel
        self.reporting, self.isoforms = reporting or {}, isoforms
        self.choices = panel, reporting, isoforms
        self.gene = lru_cache(256)(self._rank_isoforms)

    def map(self, contig: int, record: Record, exons: list[CodingExon] | None = None) -> list[Allele]:
        """As `alleles`, with the record's structural ALTs too."""
        start, ref, alt = record.position - 1, record.ref, record.alts[0]
        if exons is not None and len(record.alts) == 1:
            # Nearly every record ends here.
            if (ref, alt) in _SNVS and self.index.fetch(contig, start, start + 1) == ref:
                genes = self._genes_touched(contig, Edit(start, ref, alt), exons)
                return [Allele(1, alt, genes, (start, alt))] if genes else []
            if alt.isalpha() and not self._may_reach(contig, start, len(ref), len(alt), exons):
                return []
        alleles = self.alleles(contig, record.position, record.ref, record.alts, exons)
        if len(alleles) < len(record.alts) and (structural := structural_alleles(record)):
            for number, span in structural.items():
                genes, more_genes = self._genes_under(contig, span)
                if genes:
                    alleles.append(
                        Allele(number, escape(record.alts[number - 1]), genes, more_genes=more_genes)
                    )
            alleles.sort(key=attrgetter("number"))
        return alleles

    def alleles(
        self, contig: int, position: int, ref: str, alts: list[str], exons: list[CodingExon] | None = None
    ) -> list[Allele]:
        """The ALTs of bases that touch a coding sequence or a splice site.

        `exons` are those near the record, if the caller knows.
        """
        sequences = {n: alt for n, alt in enumerate(alts, 1) if alt != ref and not _is_symbol(alt)}
        if not sequences:
            return []
        has_bases = BASES.fullmatch(ref)
        start = position - 1
        if exons is None:
            longest = max(map(len, alts))
            exons = self.index.exons_near(contig, start - longest, start + len(ref) + longest)
        fetch = partial(self.index.fetch, contig)
        too_long = len(ref) > MAX_ALLELE_LENGTH
        matches = _agrees(ref[:MAX_ALLELE_LENGTH], fetch(start, start + min(len(ref), MAX_ALLELE_LENGTH)))
        alleles = []
        for number, alt in sequences.items():
            substitution = None
            more_genes: tuple[str, ...] = ()
            if not (has_bases and BASES.fullmatch(alt)):
                place = StructuralAllele(StructuralType.OTHER, start, start + max(len(ref), 1))
                if genes := self._genes_under(contig, place, Status.UNREADABLE)[0]:
                    alleles.append(Allele(number, alt, genes))
                continue
            if matches and not too_long and len(alt) <= MAX_ALLELE_LENGTH:
                new_bases = alt.translate(_AMBIGUOUS_AS_UNKNOWN)
                is_plain = len(ref) == 1 == len(alt)
                edit = Edit(start, ref, new_bases) if is_plain else normalize(start, ref, new_bases, fetch)
                genes = self._genes_touched(contig, edit, exons)
                if len(edit.ref) == 1 == len(edit.alt):
                    substitution = edit.start, edit.alt
            else:
                skipped, removed, added = difference(ref, alt)
                edit = Edit(start + skipped, removed, added)
                span = matches and _as_structural(edit, fetch)
                genes, more_genes = self._genes_under(
                    contig,
                    span or StructuralAllele(StructuralType.OTHER, edit.start, max(edit.end, edit.start + 1)),
                    Status.TOO_LONG if matches else Status.REF_MISMATCH,
                )
            if genes:
                alleles.append(Allele(number, alt, genes, substitution, more_genes))
        if alleles:
            labels = vep_alleles(ref, alts)
            for allele in alleles:
                allele.label = escape(labels[allele.number - 1])
        return alleles

    def requested_genes(self) -> list[int]:
        """The numbers of the genes that the panel wants some of."""
        return sorted(
            {gene for start, end, gene in self.index.coding_exons() if self._wants(gene, start, end)}
        )

    def _wants(self, gene: int, start: int, end: int) -> bool:
        return self._panel is None or self._panel.wants(gene, start, end)

    def _may_reach(self, contig: int, start: int, removed: int, added: int, exons: list[CodingExon]) -> bool:
        """For alleles of these lengths. An indel slides only over bases that repeat with its own length."""
        origin, period = contig << CONTIG_SHIFT, abs(added - removed)
        for first, past, _ in exons:
            if first > origin + start:
                low, high = start + removed, first - origin - SPLICE_SITE
            else:
                low, high = past - origin + SPLICE_SITE, start
            between = self.index.fetch(contig, low, min(high, low + period + REACH)) if low < high else ""
            if between.startswith(between[period:]):
                return True
        return False

    def _genes_touched(self, contig: int, edit: Edit, exons: list[CodingExon]) -> list[GeneEntries]:
        touched = []
        locus = (contig << CONTIG_SHIFT) + edit.start
        reach = locus + len(edit.ref) + edit.slack
        for number in _genes_between(exons, locus, reach):
            model = self.gene(number)
            requested = self._wants(number, locus, reach)
            entries, reverse = [], None
            for isoform in model.isoforms:
                transcript = isoform.transcript
                own = edit if transcript.forward else (reverse := reverse or edit.on_minus_strand())
                if effect := effect_of(transcript, own):
                    entries.append(new_entry(isoform, effect, requested))
            if entries:
                touched.append(GeneEntries(model, entries, requested))
        if len(touched) > 1:
            _flag_minor_genes(touched)
        return touched

    def _genes_under(
        self, contig: int, span: StructuralAllele, status: Status = Status.STRUCTURAL
    ) -> tuple[list[GeneEntries], tuple[str, ...]]:
        """The genes that get entries, and the symbols of the rest. `status` is that of an `OTHER` allele."""
        start, end = (min(edge, LAST_POSITION) for edge in (span.start, span.end))
        low, high = ((contig << CONTIG_SHIFT) + edge for edge in (start, end))
        numbers = _genes_between(self.index.exons_near(contig, start, end), low, high)
        covered, requested = [], {number: self._wants(number, low, high) for number in numbers}
        if len(numbers) > MOST_GENES:
            covered = [n for n in numbers if low <= self._extents[n][0] and self._extents[n][1] <= high]
            requested |= {number: self._wants(number, *self._extents[number]) for number in covered}
            covered.sort(key=lambda number: not requested[number])
        brief, unlisted = set(covered[:MOST_GENES]), set(covered[MOST_GENES:])
        touched = []
        for number in numbers:
            if number not in unlisted:
                model = self.gene(number)
                # A long CNV must not set the model to work on every protein that it takes whole.
                entries = [
                    new_entry(isoform, effect, requested[number] and number not in brief)
                    for isoform in (model.isoforms[:1] if number in brief else model.isoforms)
                    if (effect := _structural_effect(isoform.transcript, span, status))
                ]
                if entries:
                    touched.append(GeneEntries(model, entries, requested[number]))
        _flag_minor_genes(touched)
        return touched, tuple(self.index.names()[number][1] for number in sorted(unlisted))

    @cached_property
    def _extents(self) -> dict[int, tuple[int, int]]:
        """The loci at which each gene's coding exons start and end."""
        extents: dict[int, tuple[int, int]] = {}
        for start, end, gene in self.index.coding_exons():
            extents[gene] = extents.get(gene, (start,))[0], end
        return extents

    def _rank_isoforms(self, number: int) -> GeneIsoforms:
        gene = self.index.gene(number)
        listed = sorted(
            (t for t in gene.transcripts if t.id in self.reporting), key=lambda t: self.reporting[t.id]
        )
        plus_clinical = [t for t in gene.transcripts if t.also_reports]
        roles = dict.fromkeys([t.id for t in listed], Role.LISTED) or {gene.transcripts[0].id: Role.REPORTING}
        roles |= {t.id: Role.REPORTING for t in plus_clinical if t.id not in roles}
        place = {name: rank for rank, name in enumerate(roles)}
        ordered = sorted(gene.transcripts, key=lambda t: place.get(t.id, len(place)))
        return GeneIsoforms(gene, [self._isoform(gene, t, roles.get(t.id, "")) for t in ordered])

    def _isoform(self, gene: Gene, transcript: Transcript, role: str) -> Isoform:
        t = transcript
        is_requested = bool(role) or self.isoforms == "all" or (self.isoforms == "primary" and t.is_primary)
        names = gene.symbol, gene.id, t.id, t.biotype, t.canonical, t.is_mane_select
        labels = *names, role, t.accession, t.protein_accession, t.protein
        return Isoform(t, role, t.is_counted, is_requested, labels)


def new_entry(isoform: Isoform, effect: Effect, requested: bool) -> Entry:
    change, flags = effect.protein, effect.flags
    protein, kind, is_wanted = isoform.transcript.protein, change.kind, requested and isoform.is_requested
    if change.nmd and change.nmd.rules_differ:
        flags += (Flag.NMD_RULES_DIFFER,)
    if change.status:
        entry = Entry(isoform, effect, change.status, flags)
        if (
            change.lost
            and change.status is Status.INFERRED
            and is_wanted
            and len(protein) <= MAX_PROTEIN_LENGTH
        ):
            entry.mutation = loss(kind, protein, change.lost.start, change.lost.stop)
        return entry
    if len(protein) > MAX_PROTEIN_LENGTH:
        return Entry(isoform, effect, Status.TOO_LONG, flags)
    if kind is _MISSENSE:
        mutation = Mutation(kind, protein, ((change.residue, change.added),))
    elif kind is ChangeKind.IN_FRAME:
        mutation = replacement(protein, change.residue, change.removed, change.added)
        if mutation.pair is None:
            return Entry(isoform, effect, Status.TOO_LONG, flags)
    else:
        mutation = loss(kind, protein, change.residue, len(protein))
        if mutation.lost is None:
            return Entry(isoform, effect, Status.ODD_RESIDUE, flags)
    if is_wanted:
        return Entry(isoform, effect, _NOT_CACHED, flags, mutation)
    return Entry(isoform, effect, Status.NOT_REQUESTED, flags)


def _flag_minor_genes(genes: list[GeneEntries]) -> None:
    """A gene gives way to a better established one that it overlaps, unless the user asked for it."""

    def extent(gene: GeneEntries) -> tuple[int, int]:
        transcripts = gene.model.gene.transcripts
        ends = [t.genomic_position(at) for t in transcripts for at in (0, len(t.mrna) - 1)]
        return min(ends), max(ends)

    for gene in genes:
        standing, is_listed = gene.model.gene.standing, gene.model.isoforms[0].role == Role.LISTED
        better = [
            other
            for other in genes
            if other.requested >= gene.requested
            and (other.model.gene.standing < standing or _only_repeats(gene, other))
        ]
        if better and not is_listed:
            start, end = extent(gene)
            if any(low <= end and start <= high for low, high in map(extent, better)):
                for entry in gene.entries:
                    entry.flags += (Flag.MINOR_GENE,)


def _only_repeats(gene: GeneEntries, other: GeneEntries) -> bool:
    """Older annotations have read-throughs with curated transcripts and plain names, and some genes twice.

    They show by the same change as in a gene that MANE has, or as in a gene of the same name.
    """
    own, theirs = gene.model.gene, other.model.gene
    one, two = gene.entries[0], other.entries[0]
    first, second = one.isoform.transcript, two.isoform.transcript
    change, their_change = one.effect.protein, two.effect.protein
    if not (
        own.standing == theirs.standing
        and two.isoform.role
        and change.kind not in (ChangeKind.DELETION, ChangeKind.DUPLICATION, ChangeKind.UNKNOWN)
        and first.forward == second.forward
        and (change.kind, change.removed, change.added)
        == (their_change.kind, their_change.removed, their_change.added)
    ):
        return False
    if own.symbol == theirs.symbol:
        return (not one.isoform.role, first.tier, own.id) > (False, second.tier, theirs.id)
    # Ensembl has lent the symbols of real genes to read-throughs.
    name = own.id if own.id.startswith("ENS") else own.symbol
    return second.tier <= TIER["MANE_ID"] < own.transcripts[0].tier and not mane.find(name)


def _genes_between(exons: list[CodingExon], low: int, high: int) -> list[int]:
    genes = []
    for start, end, gene in exons:
        if start <= high + SPLICE_SITE and low - SPLICE_SITE <= end:
            genes.append(gene)
    return sorted(set(genes)) if len(genes) > 1 else genes


def _structural_effect(transcript: Transcript, span: StructuralAllele, status: Status) -> Effect | None:
    start, end = (span.start, span.end) if transcript.forward else (-span.end, -span.start)
    if span.type is StructuralType.OTHER:
        return unexplained_effect_of(transcript, start, end, status)
    if span.type is StructuralType.DELETION:
        effect = deletion_effect(transcript, start, end)
    else:
        in_tandem = span.type is StructuralType.TANDEM_DUPLICATION
        effect = duplication_effect(transcript, start, end, in_tandem=in_tandem)
    return replace(effect, description="") if effect and not span.is_precise else effect


def _as_structural(edit: Edit, fetch: Fetch) -> StructuralAllele | None:
    """A very long allele as the deletion or duplication that it spells out, if it is one."""
    start, length = edit.start, len(edit.alt)
    if len(edit.ref) > MAX_ALLELE_LENGTH >= length:
        return StructuralAllele(StructuralType.DELETION, start, edit.end, is_precise=not length)
    if edit.ref or length < MAX_ALLELE_LENGTH:
        return None
    leftmost = normalize(start, "", edit.alt, fetch)
    for first, copy in ((leftmost.start, leftmost.alt), (max(0, start - length), edit.alt)):
        # The index has no sequence far from genes.
        original = fetch(first, first + length)
        if original.strip("N") and _agrees(copy, original):
            return StructuralAllele(StructuralType.TANDEM_DUPLICATION, first, first + length, is_precise=True)
    return None


def _is_symbol(alt: str) -> bool:
    return not alt.isalpha() and bool(_NOT_SEQUENCE.fullmatch(alt))


def _agrees(ref: str, genome: str) -> bool:
    return ref == genome or all(known in (base, "N") for base, known in zip(ref, genome, strict=True))
