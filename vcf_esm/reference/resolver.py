"""The one resolver of names: from a variant or a gene as a person writes it to its place on the reference."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, cached_property, partial
from typing import NamedTuple

from vcf_esm.base.text import printable
from vcf_esm.effects.backmap import ReferenceMismatchError, dna_edit, protein_conflict, protein_edits
from vcf_esm.effects.edit import Edit, Fetch, normalize
from vcf_esm.effects.notation import (
    DnaChange,
    NoProteinSequenceError,
    VariantName,
    checked_against,
    first_residue,
    parse_mutant,
    parse_variant,
)
from vcf_esm.effects.transcript import Gene, Transcript
from vcf_esm.errors import UsageError
from vcf_esm.reference import mane
from vcf_esm.reference.contigs import assemblies_named, canonical_name, other_assembly
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.lookup import TranscriptLookup, gene_numbers_by_name, is_same_version
from vcf_esm.reference.mane import name_key

_EXAMPLES = "chr18-31592974-G-A, 'chr18:31592974 G>A', TTR:p.Val50Met, TTR:V50M or 'TTR:c.148G>A'"
_UNKNOWN_BREAKPOINTS = "The breakpoints are not known, so the positions shown are assumed."
_OLDER_NAMES = "Older names may count from the mature protein, or on another isoform"
_ACCESSION = re.compile(r"ENS[TP]\d|[NXY][MP]_\d|LRG_\d", re.IGNORECASE)
# An assembly, or the genomic sequence that a transcript lies on, says nothing of a c. position.
_CONTEXT = re.compile(r"N[CG]_\d.*|(GRCh|hg)\d\d(\.p\d+)?|exon\d+", re.IGNORECASE)
# A variant this far up- or downstream is still the gene's, as in VEP.
_GENE_FLANK = 5000
_MOST_OTHERS_NAMED = 5


class GenomicVariant(NamedTuple):
    """An allele as a VCF has it: left-aligned, with a base before an indel."""

    contig: str
    position: int
    ref: str
    alt: str

    def __str__(self) -> str:
        return f"{self.contig}-{self.position}-{self.ref}-{self.alt}"


@dataclass(frozen=True, slots=True)
class Resolved:
    """The allele that a name means."""

    variant: GenomicVariant
    end: int = 0
    """The last position of a symbolic allele."""
    gene_id: str = ""
    """The gene that was named, if any."""
    transcript: Transcript | None = None
    """The transcript that the name was read on."""
    notes: tuple[str, ...] = ()
    """What had to be assumed."""
    caveat: str = ""
    """Why the transcript may not be the one that was meant."""
    conflict: str = ""
    """How the protein change that was also stated disagrees with the change of DNA."""

    @property
    def transcript_id(self) -> str:
        return self.transcript.id if self.transcript else ""


class NamedGene(NamedTuple):
    """A gene, with the transcript that was named or else its reporting one."""

    number: int
    gene: Gene
    transcript: Transcript
    caveat: str = ""


class Resolver:
    """Resolves names on one reference, and remembers the genes that it has found."""

    def __init__(
        self,
        index: TranscriptIndex,
        reporting: Mapping[str, int] | None = None,
        choose: Callable[[Sequence[GenomicVariant]], GenomicVariant] | None = None,
    ) -> None:
        """`reporting` ranks the user's own reporting transcripts by their IDs.

        `choose` picks one of several alleles that give a protein change. Without it, the first is taken.
        """
        self.index = index
        self._choose = choose
        self._reporting = reporting or {}
        self._gene_or_fault = cache(self._look_up)

    def find_gene(self, name: str) -> NamedGene:
        """Find a gene by its symbol or ID, or by one of its transcripts or proteins."""
        try:
            return self._named_gene([name])
        except ValueError as error:
            raise UsageError(printable(str(error))) from None

    def resolve(self, typed: str) -> Resolved:
        """Resolve one name as it was typed. Refuses a name whose c. and p. parts disagree."""
        try:
            resolved = self.resolve_parsed(parse_variant(typed))
            if resolved.conflict:
                raise ValueError(resolved.conflict)
        except ValueError as error:
            raise UsageError(printable(f"{typed[:80]!r}: {error}")) from None
        return resolved

    def resolve_parsed(self, name: VariantName) -> Resolved:
        """Resolve a name, by its change of DNA if it has one. Raises ValueError, with the cause."""
        if name.dna and name.dna.is_genomic and name.names:
            return self._on_genome(name.names, name.dna)
        names = _gene_names(name.names)
        is_contig = bool(names) and canonical_name(names[0]) in self.index.contig_numbers
        if not names or is_contig or not (name.dna or name.protein):
            raise ValueError(f"it is not a variant like {_EXAMPLES}")
        named = self._named_gene(names)
        may_be_on_any_isoform = not _ACCESSION.match(names[0])
        try:
            resolved = self._on_transcript(named, name)
        except ValueError as error:
            if may_be_on_any_isoform and (elsewhere := self._on_other_isoform(named, name)):
                return elsewhere
            raise ValueError(f"{error}. {named.caveat}" if named.caveat else error) from None
        if resolved.conflict and may_be_on_any_isoform:
            return self._on_other_isoform(named, name) or resolved
        return resolved

    def in_gene(self, resolved: Resolved, names: Sequence[str], protein: str) -> Resolved:
        """Check a genomic variant against the gene and the protein change that were named with it.

        The position is enough by itself, so a name that the reference lacks is passed over.
        """
        for name in _gene_names(names):
            named = self._gene_or_fault((name,))
            if isinstance(named, NamedGene):
                break
        else:
            return resolved
        contig, position, ref, alt = resolved.variant
        last = resolved.end or position + len(ref)
        if not _is_near(named.gene, canonical_name(contig), position, last):
            raise ReferenceMismatchError(
                f"{contig}:{position} is not in {named.gene.symbol} on {self._assembly}. "
                "Is the variant on another assembly?"
            )
        conflict = ""
        if _ACCESSION.match(name) and named.transcript.mappable and not resolved.end:
            edit = normalize(position - 1, ref, alt, self._fetch(named.gene.contig))
            conflict = _conflict(named.transcript, edit, protein)
        return replace(resolved, gene_id=named.gene.id, transcript=named.transcript, conflict=conflict)

    def _on_genome(self, names: tuple[str, ...], change: DnaChange) -> Resolved:
        about = self.index.about
        contig = _contig_named(names, about.assembly)
        if contig not in self.index.contig_numbers:
            raise ValueError(f"the reference has no contig {contig[:40]}")
        if not 0 < change.first.number <= change.last.number <= about.lengths[contig]:
            raise ValueError(f"{about.names[contig]} has no position {change.last.number:,}")
        place = f"at {about.names[contig]}:{change.first.number}"
        try:
            edit = dna_edit(change, None, self._fetch(contig), self._assembly, place)
        except ReferenceMismatchError as error:
            hint = "Is the variant on another assembly, or on the gene's strand?"
            raise ReferenceMismatchError(f"{error}. {hint}") from None
        return self._of_edit(contig, edit, change)

    def _on_transcript(self, named: NamedGene, name: VariantName) -> Resolved:
        if not named.transcript.mappable:
            accession = named.transcript.accession
            raise ValueError(f"{accession} cannot be read from the genome, so it has no positions")
        if name.dna:
            return self._by_dna(named, name.dna, name.protein)
        return self._by_protein(named, name.protein)

    def _by_dna(self, named: NamedGene, change: DnaChange, protein: str) -> Resolved:
        transcript, fetch = named.transcript, self._fetch(named.gene.contig)
        if change.is_genomic:
            raise ValueError("a g. change needs its chromosome")
        edit = dna_edit(change, transcript, fetch, transcript.accession)
        conflict = _conflict(transcript, normalize(edit.start, edit.ref, edit.alt, fetch), protein)
        resolved = self._of_edit(named.gene.contig, edit, change)
        if transcript.frame_start != transcript.cds_start:
            note = f"{transcript.accession} opens within a codon, so VEP may number its bases otherwise."
            resolved = replace(resolved, notes=(*resolved.notes, note))
        return replace(
            resolved, gene_id=named.gene.id, transcript=transcript, caveat=named.caveat, conflict=conflict
        )

    def _by_protein(self, named: NamedGene, change: str) -> Resolved:
        gene, transcript = named.gene, named.transcript
        try:
            stated = parse_mutant(change)
        except NoProteinSequenceError as error:
            raise ValueError(
                f"it is {error}, which many DNA changes give; give the c. or the genomic change"
            ) from None
        try:
            title = f"{gene.symbol} {transcript.accession}"
            replacements = [checked_against(transcript.protein, title, each) for each in stated]
        except ValueError as error:
            raise ValueError(f"{error}. {_OLDER_NAMES}") from None
        edits = protein_edits(replacements, transcript)
        variants = list(dict.fromkeys(self._as_in_a_vcf(gene.contig, edit) for edit in edits))
        chosen = self._choose(variants) if self._choose else variants[0]
        others = [variant for variant in variants if variant != chosen]
        notes = []
        if len(replacements) > 1 or len(replacements[0].added) > 1 or len(replacements[0].removed) > 1:
            notes.append("Other changes of DNA may give the same protein, and differ on other isoforms.")
        if others:
            listed = ", ".join(map(str, others[:_MOST_OTHERS_NAMED]))
            notes.append(
                f"The same protein change also comes from {listed}, "
                "which may differ in frequency, in ClinVar and on other isoforms."
            )
        return Resolved(
            chosen, gene_id=gene.id, transcript=transcript, notes=tuple(notes), caveat=named.caveat
        )

    def _on_other_isoform(self, named: NamedGene, name: VariantName) -> Resolved | None:
        """Read a c. and a p. name on the isoforms that both fit, if those all give one variant."""
        if not (name.dna and first_residue(name.protein)):
            return None
        fitting: dict[GenomicVariant, Resolved] = {}
        for transcript in named.gene.transcripts:
            caveat = (
                f"The c. and p. names do not fit the reporting transcript, {named.transcript.accession}. "
                f"They were read on {transcript.accession}, which both fit."
            )
            with suppress(ValueError):
                resolved = self._on_transcript(named._replace(transcript=transcript, caveat=caveat), name)
                if transcript.is_counted and not resolved.conflict:
                    fitting.setdefault(resolved.variant, resolved)
        return next(iter(fitting.values())) if len(fitting) == 1 else None

    def _of_edit(self, contig: str, edit: Edit, change: DnaChange) -> Resolved:
        if change.is_exact:
            return Resolved(self._as_in_a_vcf(contig, edit))
        notes = (_UNKNOWN_BREAKPOINTS,)
        if change.operation not in ("dup", "delins") or change.alt:
            return Resolved(self._as_in_a_vcf(contig, edit), notes=notes)
        # Spelt out, it would get a name of invented positions, and a copy would pass as proven in tandem.
        symbol = "<DUP>" if edit.alt else "<DEL>"
        variant = GenomicVariant(self.index.about.names[contig], edit.start, "N", symbol)
        return Resolved(variant, end=edit.end, notes=notes)

    def _as_in_a_vcf(self, contig: str, edit: Edit) -> GenomicVariant:
        if edit.ref == edit.alt:
            raise ValueError("REF and ALT are the same")
        fetch = self._fetch(contig)
        start, ref, alt, _ = normalize(edit.start, edit.ref, edit.alt, fetch)
        padding = "" if ref and alt else fetch(start - 1, start)
        name = self.index.about.names[contig]
        return GenomicVariant(name, start - len(padding) + 1, padding + ref, padding + alt)

    def _named_gene(self, names: Sequence[str]) -> NamedGene:
        found = self._gene_or_fault(tuple(names))
        if isinstance(found, str):
            raise ValueError(found)
        return found

    def _look_up(self, names: tuple[str, ...]) -> NamedGene | str:
        """Find the gene of the first name, or say why not. The other names must be of the same gene."""
        first, *others = names
        try:
            named = self._by_accession(first) or self._by_symbol(first)
        except ValueError as error:
            return str(error)
        own = {name_key(named.gene.symbol), name_key(named.gene.id)}
        for name in others:
            if not own.isdisjoint([name_key(name), *mane.gene_names(name)]):
                continue
            # A report may be older than the gene's present symbol, which is then no gene's.
            other = self._gene_or_fault((name,))
            if isinstance(other, NamedGene) and other.gene.id != named.gene.id:
                return f"{named.transcript.accession} belongs to {named.gene.symbol}, not {name}"
            if mane.find(name) or not _ACCESSION.match(first):
                return f"{first} is {named.gene.symbol}, not {name}"
        return named

    def _by_accession(self, name: str) -> NamedGene | None:
        if name_key(name) in self._gene_numbers:
            return None
        places = self._transcripts.find(name)
        if not places:
            if _ACCESSION.match(name):
                raise ValueError(
                    f"{self.index.about.annotation} has no coding transcript {name[:40]}, "
                    "nor MANE's equal of it. Another may count differently, so give the genomic change."
                )
            return None
        place = min(places, key=lambda place: place[1].upper() != name.upper())
        transcript = self._transcripts.transcript(place)
        caveat = ""
        if _ACCESSION.match(name) and not is_same_version(name, transcript):
            read_on = transcript.accession
            if refseq := mane.refseq_name(transcript.accession):
                read_on += f" ({refseq})"
            caveat = f"The version differs: {name.upper()} was read on {read_on}, whose positions may differ."
        return NamedGene(place[0], self.index.gene(place[0]), transcript, caveat)

    def _by_symbol(self, name: str) -> NamedGene:
        key = name_key(name)
        if key not in self._gene_numbers:
            key = next((alias for alias in mane.gene_names(key) if alias in self._gene_numbers), key)
        if key not in self._gene_numbers:
            raise ValueError(self._no_such_gene(name))
        genes = {number: self.index.gene(number) for number in self._gene_numbers[key]}
        best = min(gene.standing for gene in genes.values())
        found = [
            NamedGene(number, gene, self._reporting_transcript(gene))
            for number, gene in genes.items()
            if gene.standing == best
        ]
        # The copies of a gene on X and Y are one.
        if len({named.transcript.protein for named in found}) > 1:
            ids = ", ".join(named.transcript.id for named in found)
            raise ValueError(f"the reference has several genes named {name}; give one of {ids}")
        return found[0]

    def _no_such_gene(self, name: str) -> str:
        message = f"{self.index.about.annotation} has no coding gene or transcript {name[:40]}"
        similar = get_close_matches(name.upper()[:40], self._symbols.get(name.upper()[:1], []), 3, 0.7)
        if similar:
            message += f"; did you mean {' or '.join(similar)}?"
        return message

    def _reporting_transcript(self, gene: Gene) -> Transcript:
        listed = [transcript for transcript in gene.transcripts if transcript.id in self._reporting]
        return min(listed, key=lambda transcript: self._reporting[transcript.id], default=gene.transcripts[0])

    def _fetch(self, contig: str) -> Fetch:
        return partial(self.index.fetch, self.index.contig_numbers[contig])

    @property
    def _assembly(self) -> str:
        return self.index.about.assembly or self.index.about.genome

    @cached_property
    def _gene_numbers(self) -> dict[str, list[int]]:
        return gene_numbers_by_name(self.index)

    @cached_property
    def _transcripts(self) -> TranscriptLookup:
        return TranscriptLookup(self.index)

    @cached_property
    def _symbols(self) -> dict[str, list[str]]:
        """The genes' symbols by their first letter, which keeps the search for a similar one quick."""
        symbols: dict[str, list[str]] = {}
        for _, symbol, *_ in self.index.names():
            symbols.setdefault(symbol.upper()[:1], []).append(symbol.upper())
        return symbols


def _gene_names(names: Sequence[str]) -> list[str]:
    """The names that may be of a gene, with the accessions first."""
    of_genes = [name for name in dict.fromkeys(names) if not _CONTEXT.fullmatch(name)]
    return sorted(of_genes, key=lambda name: not _ACCESSION.match(name))


@cache
def _contig_named(names: tuple[str, ...], assembly: str | None) -> str:
    for name in names:
        if other := other_assembly(name, assembly):
            raise ValueError(f"{name} is on {other}, and the reference is {assembly}")
    written = next((name for name in names if name[:3].upper() == "NC_" or not assemblies_named(name)), "")
    # The gene's name may stand before an m. change.
    return "MT" if written.upper().startswith("MT-") else canonical_name(written)


def _is_near(gene: Gene, contig: str, first: int, last: int) -> bool:
    ends = [t.genomic_position(index) for t in gene.transcripts for index in (0, len(t.mrna) - 1)]
    return contig == gene.contig and min(ends) - _GENE_FLANK <= last and first <= max(ends) + _GENE_FLANK


def _conflict(transcript: Transcript, edit: Edit, protein: str) -> str:
    reason = protein_conflict(transcript, edit, protein)
    return f"The c. and p. names disagree: {reason}. {_OLDER_NAMES}." if reason else ""
