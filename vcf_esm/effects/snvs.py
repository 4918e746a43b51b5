"""Placing many SNVs on their transcripts at once.

This is `placement.effect_of` in arrays, for missense, synonymous and nonsense changes. It only points out the
others.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from vcf_esm.base.arrays import Bools, Ints, Letters, letters_of, starts_of
from vcf_esm.effects.codons import MITOCHONDRIAL_CODE, NUCLEAR_CODE
from vcf_esm.effects.spans import EXONIC_SPLICE_REGION, SPLICE_SITE
from vcf_esm.effects.transcript import Transcript

# Further apart than any two positions, so that the exons of all transcripts can lie in one sorted array.
_TRANSCRIPT_SPACING = 2**34
_BASES = "ACGTN"
_BASE_NUMBERS = np.full(256, _BASES.index("N"))
_BASE_NUMBERS[letters_of(_BASES)] = range(len(_BASES))
_COMPLEMENTS = letters_of("TGCAN")[_BASE_NUMBERS]
_STOP, _UNKNOWN, _SELENOCYSTEINE = b"*XU"


def _translation_table() -> Letters:
    """Index residues by whether the code is mitochondrial, and three bases."""
    table = np.full((2, len(_BASES), len(_BASES), len(_BASES)), _UNKNOWN, np.uint8)
    for is_mitochondrial, code in enumerate([NUCLEAR_CODE, MITOCHONDRIAL_CODE]):
        for codon, residue in code.items():
            table[is_mitochondrial, *map(_BASES.index, codon)] = ord(residue)
    return table


_TRANSLATION = _translation_table()


class SnvEffects(NamedTuple):
    """A row for each SNV and transcript where the SNV may have an effect."""

    snv: Ints
    transcript: Ints
    is_coding: Bools
    """It lies in the coding sequence, and not in a splice site."""
    is_simple: Bools
    """REF is right, and it changes an ordinary codon past the first. If not, the rest may be wrong."""
    coding_position: Ints
    """From 1."""
    ref: Letters
    alt: Letters
    """On the transcript's strand."""
    residue: Ints
    """From 0."""
    removed: Letters
    added: Letters
    near_junction: Bools

    @property
    def is_nonsense(self) -> Bools:
        return np.equal(self.added, _STOP)

    @property
    def is_missense(self) -> Bools:
        return np.not_equal(self.added, self.removed) & ~self.is_nonsense

    def where(self, is_kept: Bools) -> "SnvEffects":
        rows = np.flatnonzero(is_kept)
        return SnvEffects._make(column[rows] for column in self)


class TranscriptTable:
    """Some transcripts, with their exons and sequences laid end to end."""

    def __init__(self, transcripts: Sequence[Transcript]) -> None:
        self.is_forward = np.array([one.forward for one in transcripts], bool)
        self.is_mappable = np.array([one.mappable for one in transcripts], bool)
        self.is_mitochondrial = np.array([one.mitochondrial for one in transcripts], bool)
        self.cds_starts = np.array([one.cds_start for one in transcripts], np.int64)
        self.cds_ends = np.array([one.cds_end for one in transcripts], np.int64)
        self.frame_starts = np.array([one.frame_start for one in transcripts], np.int64)

        exon_counts = [len(one.starts) for one in transcripts]
        self.first_exons = starts_of(exon_counts)
        origins = np.repeat(np.arange(len(transcripts)) * _TRANSCRIPT_SPACING, exon_counts)
        self.exon_starts = origins + _flattened([one.starts for one in transcripts])
        self.exon_ends = origins + _flattened([one.ends for one in transcripts])
        self.exon_offsets = _flattened([one.offsets for one in transcripts])

        self.mrnas, self.mrna_starts = _end_to_end([one.mrna for one in transcripts])
        self.proteins, self.protein_starts = _end_to_end([one.protein for one in transcripts])
        self.protein_lengths = np.diff(self.protein_starts)

    def place(self, snv: Ints, transcript: Ints, positions: Ints, refs: Letters, alts: Letters) -> SnvEffects:
        """Find the effect of each `snv` on its `transcript`. The other arrays describe the SNVs.

        Positions count from 0 on the chromosome. Pairs that have no effect get no row.
        """
        place = np.where(self.is_forward[transcript], positions[snv], -1 - positions[snv])
        place += transcript * _TRANSCRIPT_SPACING
        exon = self.exon_starts.searchsorted(place, "right") - 1
        has_started = exon >= self.first_exons[transcript]
        is_first = exon == self.first_exons[transcript]
        is_last = exon + 1 == self.first_exons[transcript + 1]
        into_exon = place - self.exon_starts[exon]
        past_exon = place - self.exon_ends[exon]
        before_next_exon = self.exon_starts.take(exon + 1, mode="clip") - place
        at = self.exon_offsets[exon] + into_exon

        in_exon = has_started & (past_exon < 0)
        is_coding = in_exon & (self.cds_starts[transcript] <= at) & (at < self.cds_ends[transcript])
        in_intron = has_started & ~in_exon & ~is_last
        in_splice_site = in_intron & ((past_exon < SPLICE_SITE) | (before_next_exon <= SPLICE_SITE))
        near_junction = (into_exon < EXONIC_SPLICE_REGION) & ~is_first
        near_junction |= (past_exon >= -EXONIC_SPLICE_REGION) & ~is_last

        rows = np.flatnonzero(is_coding | in_splice_site | ~self.is_mappable[transcript])
        snv, transcript, at, is_coding = snv[rows], transcript[rows], at[rows], is_coding[rows]
        is_forward = self.is_forward[transcript]
        ref = np.where(is_forward, refs[snv], _COMPLEMENTS[refs[snv]])
        alt = np.where(is_forward, alts[snv], _COMPLEMENTS[alts[snv]])
        coding_index = at - self.frame_starts[transcript]
        residue, place_in_codon = np.divmod(coding_index, 3)
        in_mrnas = self.mrna_starts[transcript] + at
        removed = self.proteins.take(self.protein_starts[transcript] + residue, mode="clip")
        added = self._translate(transcript, in_mrnas - place_in_codon, place_in_codon, alt)

        is_simple = is_coding & self.is_mappable[transcript] & (self.mrnas.take(in_mrnas, mode="clip") == ref)
        is_simple &= (residue > 0) & (residue < self.protein_lengths[transcript])
        is_simple &= (added != _UNKNOWN) & (removed != _UNKNOWN) & (removed != _SELENOCYSTEINE)
        return SnvEffects(
            snv=snv,
            transcript=transcript,
            is_coding=is_coding,
            is_simple=is_simple,
            coding_position=coding_index + 1,
            ref=ref,
            alt=alt,
            residue=residue,
            removed=removed,
            added=added,
            near_junction=near_junction[rows],
        )

    def _translate(self, transcript: Ints, codon_starts: Ints, changed: Ints, alt: Letters) -> Letters:
        """Translate each codon with `alt` at its `changed` place."""
        codon = []
        for place in range(3):
            wild_type = self.mrnas.take(codon_starts + place, mode="clip")
            codon.append(_BASE_NUMBERS[np.where(changed == place, alt, wild_type)])
        residues: Letters = _TRANSLATION[self.is_mitochondrial[transcript].astype(int), *codon]
        return residues


def _flattened(lists: list[list[int]]) -> Ints:
    return np.fromiter(chain.from_iterable(lists), np.int64)


def _end_to_end(sequences: list[str]) -> tuple[Letters, Ints]:
    """Join sequences, and give where each starts. A last letter keeps the array from being empty."""
    return letters_of("".join([*sequences, "N"])), starts_of(list(map(len, sequences)))
