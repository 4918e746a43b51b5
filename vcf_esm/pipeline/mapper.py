"""Maps a record's alleles to their effects on every coding transcript."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import permutations
from operator import attrgetter

from vcf_esm.base.text import escape
from vcf_esm.effects.edit import Edit, Fetch, normalize
from vcf_esm.effects.noncoding import SPLICE_REGION, noncoding_effect
from vcf_esm.effects.placement import STRUCTURAL_LENGTH, Effect, effect_of
from vcf_esm.effects.sequences import difference
from vcf_esm.effects.spans import SPLICE_SITE
from vcf_esm.effects.surviving_sites import surviving_site
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.effects.transcript import Transcript
from vcf_esm.pipeline.entry import Allele, Entry, GeneEntries, GeneIsoforms, isoform_result, new_entry
from vcf_esm.pipeline.genes import GeneSelection, genes_between
from vcf_esm.pipeline.minor_genes import flag_minor_genes
from vcf_esm.pipeline.structural import LAST_POSITION as LAST_POSITION
from vcf_esm.pipeline.structural import StructuralMapper
from vcf_esm.reference.index import CONTIG_SHIFT, REACH, CodingExon, TranscriptIndex
from vcf_esm.reference.panel import Panel
from vcf_esm.results.summarize import Rules
from vcf_esm.results.types import IsoformResult
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.structural import StructuralAllele, StructuralType, structural_alleles
from vcf_esm.vcf.vep import BASES, vep_alleles

MAX_ALLELE_LENGTH = 10_000
"""A longer allele is mapped by its ends, as a structural one."""
SNVS = set(permutations("ACGT", 2))
_AMBIGUOUS_AS_UNKNOWN = str.maketrans("RYSWKMBDHV", "N" * 10)
_NOT_SEQUENCE = re.compile(r"\*|\.|[A-Za-z]*<.*>[A-Za-z]*|.*[\[\]].*|\.[A-Z]+|[A-Z]+\.")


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
        self.reporting, self.isoforms = reporting or {}, isoforms
        self.choices = panel, reporting, isoforms
        self.selection = GeneSelection(index, panel, self.reporting, isoforms)
        self.gene = self.selection.gene
        self._structural = StructuralMapper(self.selection)

    def map(
        self,
        contig: int,
        record: Record,
        exons: list[CodingExon] | None = None,
        structural: Mapping[int, StructuralAllele] | None = None,
    ) -> list[Allele]:
        """Map those of a record's ALTs that touch a coding sequence or a splice site, or split a gene.

        `exons` are those near the record, if the caller knows them. `structural` says what the structural
        ALTs are, by their numbers, such as in one sample; by default they are read from the record.
        """
        start, ref, alt = record.position - 1, record.ref, record.alts[0]
        if exons is not None and len(record.alts) == 1:
            # Nearly every record ends here.
            if (ref, alt) in SNVS and self.index.fetch(contig, start, start + 1) == ref:
                genes = self._genes_touched(contig, Edit(start, ref, alt), exons)
                return [Allele(1, alt, genes, (start, alt))] if genes else []
            is_short = len(ref) < STRUCTURAL_LENGTH
            if is_short and alt.isalpha() and not self._may_reach(contig, start, len(ref), len(alt), exons):
                return []
        alleles = self.alleles(contig, record.position, record.ref, record.alts, exons)
        if len(alleles) == len(record.alts):
            return alleles
        if structural is None:
            structural = structural_alleles(record)
        for number, span in structural.items():
            genes, more_genes = self._genes_of_structural(contig, span)
            if genes:
                alleles.append(Allele(number, escape(record.alts[number - 1]), genes, more_genes=more_genes))
        return sorted(alleles, key=attrgetter("number"))

    def alleles(
        self, contig: int, position: int, ref: str, alts: list[str], exons: list[CodingExon] | None = None
    ) -> list[Allele]:
        """Map the ALTs that are spelt out in bases, as `map` does."""
        alleles = []
        for number, alt in enumerate(alts, 1):
            if alt == ref or _is_symbol(alt):
                continue
            allele = self._map_bases(contig, position - 1, ref, alt, number, exons)
            if allele.genes:
                alleles.append(allele)
        if alleles:
            labels = vep_alleles(ref, alts)
            for allele in alleles:
                allele.label = escape(labels[allele.number - 1])
        return alleles

    def intronic_changes(
        self, contig: int, position: int, ref: str, alt: str, *, splice_motif_only: bool = False
    ) -> list[IsoformResult]:
        """Name an allele on the reporting transcript of each gene in whose intron or UTR it lies.

        A change at +3 to +6 or at -3 of an intron has `Flag.SPLICE_MOTIF`. With `splice_motif_only`, only
        those are returned, and other alleles cost little time. An allele that is not spelt out in bases, or
        whose REF is not the genome's, gets no name.
        """
        start = position - 1
        fetch = partial(self.index.fetch, contig)
        is_readable = BASES.fullmatch(ref) and BASES.fullmatch(alt) and ref != alt
        if not is_readable or max(len(ref), len(alt)) > MAX_ALLELE_LENGTH or start > LAST_POSITION:
            return []
        if splice_motif_only:
            locus = (contig << CONTIG_SHIFT) + start
            reach = SPLICE_REGION if len(ref) == len(alt) else REACH
            exons = self.index.exons_near(contig, start, start + len(ref))
            numbers = genes_between(exons, locus - reach, locus + len(ref) + reach)
        else:
            numbers = self.index.genes_near(contig, start, start + len(ref))
        if not numbers or not _agrees(ref, fetch(start, start + len(ref))):
            return []
        edit = normalize(start, ref, alt.translate(_AMBIGUOUS_AS_UNKNOWN), fetch)
        results = []
        for model in sorted(map(self.gene, numbers), key=lambda model: model.gene.standing):
            entry = noncoding_entry(model, edit)
            if entry and (Flag.SPLICE_MOTIF in entry.flags or not splice_motif_only):
                results.append(isoform_result(entry, Rules()))
        return results

    def requested_genes(self) -> list[int]:
        """The numbers of the genes that the panel wants some of."""
        is_requested = self.selection.is_requested
        return sorted(
            {gene for start, end, gene in self.index.coding_exons() if is_requested(gene, start, end)}
        )

    def _map_bases(
        self, contig: int, start: int, ref: str, alt: str, number: int, exons: list[CodingExon] | None
    ) -> Allele:
        if not (BASES.fullmatch(ref) and BASES.fullmatch(alt)):
            place = StructuralAllele(StructuralType.OTHER, start, start + max(len(ref), 1))
            genes, _ = self._structural.genes(contig, place, Status.UNREADABLE)
            return Allele(number, alt, genes)
        fetch = partial(self.index.fetch, contig)
        checked = ref[:MAX_ALLELE_LENGTH]
        matches = _agrees(checked, fetch(start, start + len(checked)))
        if matches and max(len(ref), len(alt)) <= MAX_ALLELE_LENGTH:
            edit = normalize(start, ref, alt.translate(_AMBIGUOUS_AS_UNKNOWN), fetch)
            allele = Allele(number, alt, self._genes_touched(contig, edit, exons))
            if len(edit.ref) == 1 == len(edit.alt):
                allele.substitution = edit.start, edit.alt
            return allele

        skipped, removed, added = difference(ref, alt)
        edit = Edit(start + skipped, removed, added)
        span = StructuralAllele(StructuralType.OTHER, edit.start, max(edit.end, edit.start + 1))
        status = Status.REF_MISMATCH
        if matches:
            span, status = _as_structural(edit, fetch) or span, Status.TOO_LONG
        genes, more_genes = self._structural.genes(contig, span, status)
        return Allele(number, alt, genes, more_genes=more_genes)

    def _genes_of_structural(
        self, contig: int, span: StructuralAllele
    ) -> tuple[list[GeneEntries], tuple[str, ...]]:
        is_short = span.end - span.start < MAX_ALLELE_LENGTH and span.end < LAST_POSITION
        if span.type is StructuralType.DELETION and span.is_precise and is_short:
            # Spelling it out gives both ways of writing a deletion one answer.
            fetch = partial(self.index.fetch, contig)
            edit = normalize(span.start, fetch(span.start, span.end), "", fetch)
            return self._genes_touched(contig, edit, None), ()
        return self._structural.genes(contig, span)

    def _may_reach(self, contig: int, start: int, removed: int, added: int, exons: list[CodingExon]) -> bool:
        """Whether an allele of these lengths touches one of the exons, or could slide to it.

        An indel slides only over bases that repeat with its own length.
        """
        origin, period = contig << CONTIG_SHIFT, abs(added - removed)
        for first, past, _ in exons:
            if first > origin + start:
                low, high = start + removed, first - origin - SPLICE_SITE
            else:
                low, high = past - origin + SPLICE_SITE, start
            if low >= high:
                return True
            between = self.index.fetch(contig, low, min(high, low + period + REACH))
            if between.startswith(between[period:]):
                return True
        return False

    def _genes_touched(self, contig: int, edit: Edit, exons: list[CodingExon] | None) -> list[GeneEntries]:
        end = edit.end + edit.slack
        low, high = (contig << CONTIG_SHIFT) + edit.start, (contig << CONTIG_SHIFT) + end
        if len(edit.ref) >= STRUCTURAL_LENGTH:
            # It may take a promoter, far from any coding exon.
            numbers = self.index.genes_near(contig, edit.start, end)
        elif exons is None:
            numbers = genes_between(self.index.exons_near(contig, edit.start, end), low, high)
        else:
            numbers = genes_between(exons, low, high)

        touched = []
        for number in numbers:
            model = self.gene(number)
            requested = self.selection.is_requested(number, low, high)
            if entries := self._entries(contig, model, edit, requested):
                touched.append(GeneEntries(model, entries, requested))
        if len(touched) > 1:
            flag_minor_genes(touched)
        for gene in touched:
            _name_on_reporting_transcript(gene, edit)
        return touched

    def _entries(self, contig: int, model: GeneIsoforms, edit: Edit, requested: bool) -> list[Entry]:
        entries, reversed_edit = [], None
        for isoform in model.isoforms:
            transcript, own = isoform.transcript, edit
            if not transcript.forward:
                own = reversed_edit = reversed_edit or edit.on_minus_strand()
            effect = effect_of(transcript, own)
            if effect is None:
                continue
            if effect.protein.kind is ChangeKind.SPLICE:
                effect = self._with_surviving_site(contig, transcript, own, effect)
            entries.append(new_entry(isoform, effect, requested))
        return entries

    def _with_surviving_site(self, contig: int, transcript: Transcript, edit: Edit, effect: Effect) -> Effect:
        change = surviving_site(transcript, edit, partial(self.index.fetch, contig))
        if change is None:
            return effect
        change.in_utr_intron = effect.protein.in_utr_intron
        return replace(effect, protein=change, flags=())


def _name_on_reporting_transcript(gene: GeneEntries, edit: Edit) -> None:
    """Put the reporting transcript's entry first, even if the allele is coding only in other isoforms."""
    first = gene.entries[0]
    if first.isoform.role:
        return
    if entry := noncoding_entry(gene.model, edit):
        if Flag.MINOR_GENE in first.flags:
            entry.flags += (Flag.MINOR_GENE,)
        gene.entries.insert(0, entry)


def noncoding_entry(model: GeneIsoforms, edit: Edit) -> Entry | None:
    """The entry of the gene's reporting transcript, if the edit lies in one of its introns or UTRs."""
    isoform = model.isoforms[0]
    transcript = isoform.transcript
    own = edit if transcript.forward else edit.on_minus_strand()
    if effect_of(transcript, own):
        return None
    effect = noncoding_effect(transcript, own)
    return new_entry(isoform, effect, requested=False) if effect else None


def _as_structural(edit: Edit, fetch: Fetch) -> StructuralAllele | None:
    """Read a very long allele as the deletion or duplication that it spells out, if it is one."""
    start, length = edit.start, len(edit.alt)
    if len(edit.ref) >= MAX_ALLELE_LENGTH >= length:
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
