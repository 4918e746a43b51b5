"""What ClinVar's alleles say of a protein and its gene: known residues, PS1, PM5 and the gene gate."""

from collections.abc import Iterator
from typing import NamedTuple

from vcf_esm.acmg.pvs1 import Strength
from vcf_esm.effects.codons import THREE_LETTERS, reverse_complement, translate
from vcf_esm.effects.noncoding import SPLICE_REGION
from vcf_esm.effects.spans import SPLICE_SITE
from vcf_esm.effects.transcript import Transcript
from vcf_esm.knowledge.alleles import Change, trimmed
from vcf_esm.knowledge.clinvar import ClinVar
from vcf_esm.knowledge.clinvar_store import BENIGN, PATHOGENIC, ClinVarStore
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.reference.intervals import merge

# ClinGen's gate for PVS1 asks for 3 pathogenic loss-of-function variants, and for over 10% of all.
_FEWEST_TRUNCATING, _LEAST_TRUNCATING_SHARE = 3, 0.1
_ENOUGH_TO_RULE_OUT = 10


class KnownMissense(NamedTuple):
    """A missense variant that ClinVar classifies, on one transcript."""

    residue: int
    """From 1."""
    wild_type: str
    mutant: str
    hgvs_c: str
    """Such as `c.524G>A`."""
    change: Change
    clinvar: ClinVar

    @property
    def hgvs_p(self) -> str:
        return f"p.{THREE_LETTERS[self.wild_type]}{self.residue}{THREE_LETTERS[self.mutant]}"

    @property
    def name(self) -> str:
        return f"{self.hgvs_c} {self.hgvs_p}"


class Criterion(NamedTuple):
    code: str
    """`PS1` or `PM5`."""
    strength: Strength
    variants: tuple[KnownMissense, ...]
    """The pathogenic variants behind it, the best reviewed first."""


class GeneGate(NamedTuple):
    """How many pathogenic variants a gene has in and beside its coding exons, and how many truncate."""

    pathogenic: int
    truncating: int
    """Stops, frameshifts, and changes of an intron's first or last two bases."""

    @property
    def supports_loss_of_function(self) -> bool:
        return (
            self.truncating >= _FEWEST_TRUNCATING
            and self.truncating > _LEAST_TRUNCATING_SHARE * self.pathogenic
        )

    @property
    def speaks_against_loss_of_function(self) -> bool:
        """The gene has many pathogenic variants, and few of them truncate."""
        return self.pathogenic >= _ENOUGH_TO_RULE_OUT and not self.supports_loss_of_function


class GeneKnowledge:
    """Maps ClinVar's alleles to a transcript when it is asked about. With no store, nothing is known."""

    def __init__(self, store: ClinVarStore | None) -> None:
        self._store = store
        self._gates: dict[tuple[str, str], GeneGate] = {}

    def missense(self, contig: str, transcript: Transcript) -> list[KnownMissense]:
        """The pathogenic and the benign missense variants, in order of residue."""
        spans = sorted(transcript.coding_intervals())
        found = [*self._missense_in(contig, transcript, spans, PATHOGENIC)]
        found += self._missense_in(contig, transcript, spans, BENIGN)
        return sorted(found, key=lambda known: (known.residue, known.mutant))

    def criteria(
        self,
        contig: str,
        transcript: Transcript,
        residue: int,
        mutant: str,
        allele: tuple[int, str, str] | None,
    ) -> list[Criterion]:
        """PS1 and PM5 for a missense change, whose residue counts from 1.

        `allele` is its POS, REF and ALT, which never counts for itself. Without one, as for a name of a
        protein change, there is no PS1, because the same change may be the same allele.
        """
        if self._store is None or not 1 < residue <= len(transcript.protein) or mutant in ("*", "X"):
            return []
        if mutant == transcript.protein[residue - 1]:
            return []
        first = transcript.frame_start + 3 * (residue - 1)
        codon = sorted(transcript.genomic_position(index) for index in range(first, first + 3))
        spans = [(position, position + 1) for position in codon]
        itself = trimmed(*allele) if allele else None
        others = [
            known
            for known in self._missense_in(contig, transcript, spans, PATHOGENIC)
            if known.residue == residue and known.change != itself and known.clinvar.stars != 0
        ]
        others.sort(key=lambda known: -(known.clinvar.stars or 1))
        same = tuple(known for known in others if known.mutant == mutant)
        different = tuple(known for known in others if known.mutant != mutant)
        criteria = []
        if same and allele:
            criteria.append(_graded("PS1", same, Strength.STRONG, Strength.MODERATE))
        if different:
            criteria.append(_graded("PM5", different, Strength.MODERATE, Strength.SUPPORTING))
        return criteria

    def gate(self, contig: str, transcript: Transcript) -> GeneGate | None:
        """The counts for a gene, on its reporting transcript. None if the cache has no ClinVar."""
        if self._store is None:
            return None
        key = (contig, transcript.id)
        if key not in self._gates:
            exons = transcript.coding_intervals()
            spans = merge((max(0, start - SPLICE_REGION), end + SPLICE_REGION) for start, end in exons)
            alleles = self._store.alleles_in(canonical_name(contig), spans, PATHOGENIC)
            truncates = [_truncates(transcript, change) for change, _, _ in alleles]
            self._gates[key] = GeneGate(len(truncates), sum(truncates))
        return self._gates[key]

    def _missense_in(
        self, contig: str, transcript: Transcript, spans: list[tuple[int, int]], side: int
    ) -> Iterator[KnownMissense]:
        if self._store is None:
            return
        for change, window, row in self._store.alleles_in(canonical_name(contig), spans, side):
            index, removed, added = _on_mrna(transcript, change)
            residue, before, after = _substituted(transcript, index, removed, added)
            differing = [place for place in range(len(before)) if before[place] != after[place]]
            clinvar = self._store.record_at(window, row)
            if len(differing) != 1 or clinvar is None:
                continue
            place = differing[0]
            is_start_codon = residue + place == 1 and transcript.complete_start
            if not is_start_codon and not {before[place], after[place]} & {"*", "X"}:
                name = _coding_name(index - transcript.cds_start + 1, removed, added)
                yield KnownMissense(residue + place, before[place], after[place], name, change, clinvar)


def _graded(code: str, variants: tuple[KnownMissense, ...], full: Strength, reduced: Strength) -> Criterion:
    """A criterion has its full strength from two stars."""
    stars = variants[0].clinvar.stars or 1
    return Criterion(code, full if stars >= 2 else reduced, variants)


def _on_transcript(transcript: Transcript, change: Change) -> Change:
    """The change in the transcript's own direction and coordinates."""
    position, removed, added = change
    if transcript.forward:
        return change
    return -position - len(removed), reverse_complement(removed), reverse_complement(added)


def _on_mrna(transcript: Transcript, change: Change) -> Change:
    position, removed, added = _on_transcript(transcript, change)
    return transcript.exonic_bases_before(position), removed, added


def _substituted(transcript: Transcript, index: int, removed: str, added: str) -> tuple[int, str, str]:
    """The first residue that a substitution touches, and those it touches before and after it.

    There are none if the change is no substitution of coding bases.
    """
    end = index + len(removed)
    is_coding = transcript.cds_start <= index and end <= transcript.cds_end
    if len(removed) != len(added) or not is_coding or transcript.mrna[index:end] != removed:
        return 0, "", ""
    first = index - (index - transcript.frame_start) % 3
    last = end + (transcript.frame_start - end) % 3
    if first < transcript.cds_start or not transcript.mappable:
        return 0, "", ""
    mrna = transcript.mrna
    before = translate(mrna[first:last], transcript.code)
    after = translate(mrna[first:index] + added + mrna[end:last], transcript.code)
    return (first - transcript.frame_start) // 3 + 1, before, after


def _truncates(transcript: Transcript, change: Change) -> bool:
    start, removed, added = _on_transcript(transcript, change)
    end = start + len(removed)
    exonic = transcript.exonic_bases_before
    first, past = exonic(start), exonic(end)
    if past - first < len(removed):
        # Some of its bases are intronic. They are a splice site's if an exon is within two bases.
        return exonic(start - SPLICE_SITE) < exonic(end + SPLICE_SITE)
    if not removed and exonic(start - SPLICE_SITE + 1) == exonic(start + SPLICE_SITE - 1):
        return False
    if past <= transcript.cds_start or first >= transcript.cds_end:
        return False
    if len(removed) != len(added):
        return (len(added) - len(removed)) % 3 != 0
    _, before, after = _substituted(transcript, first, removed, added)
    return "*" in after and "*" not in before


def _coding_name(position: int, removed: str, added: str) -> str:
    if len(removed) == 1:
        return f"c.{position}{removed}>{added}"
    return f"c.{position}_{position + len(removed) - 1}delins{added}"
