"""Results as the text of our INFO fields."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from types import NoneType

from vcf_esm.base.text import escape
from vcf_esm.results.fields import ALLELE_FIELDS, ENTRY_KEY, ENTRY_SUBFIELDS, JOINT_KEY, available
from vcf_esm.results.types import (
    AlleleResult,
    IsoformResult,
    amino_acids_of,
    protein_position,
)
from vcf_esm.scoring.table import Score

_FORMATS = {"String": "s", "Integer": "d", "Float": "z.3f"}


class Encoder:
    def __init__(self, scores: Sequence[Score]) -> None:
        self._scores, self._fields = scores, available(ALLELE_FIELDS, scores)
        self.subfields = [field.key for field in available(ENTRY_SUBFIELDS, scores)]
        attributes = {str(f.source): f.type for f in self._fields if isinstance(f.source, str)}
        words = [name for name, type in attributes.items() if type == "String"]
        numbers = [name for name in attributes if name not in words]
        self._attributes = words + numbers
        self._words, self._numbers = attrgetter(*words), attrgetter(*numbers)
        self._distances = [score for score in scores if score.is_distance]
        self._allele_templates = lru_cache(1024)(self._allele_template)
        self._templates = lru_cache(self._score_template)
        self._unscored = self._score_template().split(";")

    def fields(self, results: Sequence[AlleleResult], alts: int) -> str:
        """All our fields of a record with this many ALTs."""
        text = self._allele_fields(results[0]) if alts == 1 else self._fields_of_several(results, alts)
        entries, joints = [], []
        for result in results:
            entries += self._entries(result, result.isoforms)
            for joint in result.joints:
                joints.append(f"{self._entries(result, [joint])[0]}|{'&'.join(joint.partners)}")
        text = f"{text};{ENTRY_KEY}={','.join(entries)}"
        return f"{text};{JOINT_KEY}={','.join(joints)}" if joints else text

    def subfield_texts(self, allele: AlleleResult, isoform: IsoformResult) -> list[str]:
        return self._entries(allele, [isoform])[0].split("|")

    def _entries(self, allele: AlleleResult, isoforms: Sequence[IsoformResult]) -> list[str]:
        """The subfields are in the order of `ENTRY_SUBFIELDS`. This is the hottest loop of a cached run."""
        entries, opening = [], f"{allele.label}|{allele.number}"
        for isoform in isoforms:
            (
                _, _, transcript, _, _, _, role, accession, protein_accession, _,
                _, consequence, dna, protein, residue, removed, added, status, flags, scores, nmd, distance,
                _, lost, pvs1, steps, product, exons, extent,
            ) = isoform  # fmt: skip
            if not transcript:
                continue
            untrained, trained = self._unscored
            if scores:
                untrained, trained = self._templates(*scores).format_map(scores).split(";")
            if protein:
                protein = f"{protein_accession}:{protein.replace('=', '%3D')}"
            loss = "||||"
            if pvs1 or exons:
                loss = ("" if lost is None else f"{lost:z.3f}") + _loss_words(pvs1, steps, product, exons)
            entries.append(
                f"{opening}|{consequence}|{_names(*isoform[:6])}|{dna and f'{accession}:{dna}'}|{protein}|"
                f"{_residues(residue, removed, added, extent)}{untrained}|{nmd}|"
                f"{'' if distance is None else distance}|{status!s}|{'&'.join(flags)}{trained}|{loss}|"
                f"{role!s}"
            )
        return entries

    def _score_template(self, *names: str) -> str:
        """The subfields of the untrained scores, `;`, and those of the trained, if these have a value."""
        parts = ["", ""]
        for score in self._scores:
            parts[score.is_trained] += f"|{{{score.name}:{score.format}}}" if score.name in names else "|"
        return ";".join(parts)

    def _allele_fields(self, result: AlleleResult) -> str:
        words, has_words = _escaped(self._words(result))
        numbers, scores = self._numbers(result), result.scores
        for score in self._distances:
            if score.name in scores:
                scores = {**scores, score.name: score.field_value(scores[score.name])}
        template = self._allele_templates(has_words, tuple(map(type, numbers)), *scores)
        return template.format(*words, *numbers, **scores)

    def _allele_template(
        self, has_words: tuple[bool, ...], number_types: tuple[type, ...], *names: str
    ) -> str:
        """For the attributes by their place, and the scores by their name, if these have a value."""
        is_given = [*has_words, *(own is not NoneType for own in number_types)]
        slots = {}
        for key, type, _, source in self._fields:
            if not isinstance(source, str):
                slots[key] = source.name in names and f"{{{source.name}:{source.format}}}"
            elif is_given[place := self._attributes.index(source)]:
                slots[key] = f"{{{place}:{_FORMATS[type]}}}"
        given = [key for key in slots if slots[key]]
        # filter_vep reads an absent key as any that starts with its name.
        keys = (field.key for field in self._fields if any(key.startswith(field.key) for key in given))
        return ";".join(f"{key}={slots.get(key) or '.'}" for key in keys)

    def _fields_of_several(self, results: Sequence[AlleleResult], alts: int) -> str:
        columns: dict[str, list[str]] = defaultdict(lambda: ["."] * alts)
        for result in results:
            for pair in self._allele_fields(result).split(";"):
                key, _, value = pair.partition("=")
                columns[key][result.number - 1] = value
        return ";".join(f"{key}={','.join(columns[key])}" for key, *_ in self._fields if key in columns)


@lru_cache(256)
def _escaped(words: tuple[str | tuple[str, ...], ...]) -> tuple[list[str], tuple[bool, ...]]:
    return list(map(_text, words)), tuple(map(bool, words))


@lru_cache(1024)
def _residues(residue: int, removed: str, added: str, extent: int) -> str:
    return f"{protein_position(residue, extent or len(removed))}|{amino_acids_of(removed, added)}"


def _text(words: str | tuple[str, ...]) -> str:
    return escape(words) if isinstance(words, str) else "&".join(map(escape, words))


@lru_cache(256)
def _loss_words(*words: str | tuple[str, ...]) -> str:
    return "|".join(["", *map(_text, words)])


@lru_cache(1024)
def _names(gene: str, gene_id: str, transcript: str, biotype: str, canonical: bool, mane: bool) -> str:
    return "|".join([*map(escape, (gene, gene_id, transcript, biotype)), "YES" * canonical, "YES" * mane])
