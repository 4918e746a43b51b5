"""Adding our scores to VEP's entries, under CSQ or whichever key VEP was given."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from vcf_esm.base.text import counted, printable
from vcf_esm.effects.terms import ChangeKind
from vcf_esm.errors import UsageError
from vcf_esm.reference.mane import counterpart, name_key
from vcf_esm.results.encoder import Encoder
from vcf_esm.results.fields import ENTRY_SUBFIELDS, OWN_KEYS
from vcf_esm.results.types import AlleleResult, IsoformResult
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.vep import alts_by_label

# In filter_vep a subfield hides the INFO field of the same name, so these need names of their own.
PREFIX = "ESM_TX_"
_NAMES = [field.key for field in ENTRY_SUBFIELDS]
_IN_VEP = {*_NAMES[: _NAMES.index("LLR")], "Role"}
_TERMS = {
    ChangeKind.STOP_GAINED: {"stop_gained"},
    ChangeKind.FRAMESHIFT: {"frameshift_variant"},
    ChangeKind.MISSENSE: {"missense_variant"},
    ChangeKind.IN_FRAME: {
        "inframe_insertion",
        "inframe_deletion",
        "protein_altering_variant",
        "missense_variant",
    },
}
# VEP names no protein for these, so its term is all there is to compare.
_INFERRED_TERMS = {"splice_donor_variant", "splice_acceptor_variant", "start_lost", "stop_lost"}
_COPY_NUMBER = (ChangeKind.DELETION, ChangeKind.DUPLICATION)


@dataclass
class MergeCounts:
    """How well our entries matched VEP's."""

    disagreeing_entries: int = 0
    changing_alleles: int = 0
    missed_alleles: int = 0
    first_miss: str = ""

    def add(self, later: "MergeCounts") -> None:
        self.disagreeing_entries += later.disagreeing_entries
        self.changing_alleles += later.changing_alleles
        self.missed_alleles += later.missed_alleles
        self.first_miss = self.first_miss or later.first_miss

    def warnings(self) -> Iterator[str]:
        if self.disagreeing_entries:
            yield f"{self.disagreeing_entries:,} CSQ entries got no scores: VEP found another protein change."
        if self.missed_alleles * 2 > self.changing_alleles:
            yield (
                f"--merge-csq merged only {self.changing_alleles - self.missed_alleles:,} of "
                f"{counted(self.changing_alleles, 'protein-changing allele')}. {self.first_miss}. Give "
                "both the same annotation: RefSeq's and Ensembl's transcripts match only where they are MANE."
            )


class CsqEditor:
    """Removes the subfields that an earlier run merged and, if asked to, merges ours anew."""

    def __init__(self, header: Header, encoder: Encoder, merge: bool) -> None:
        self.fields = _fields_to_edit(header, merge)
        """The names of the subfields of each field to edit."""
        self._encoder = encoder
        self._merged = [key for key in encoder.subfields if merge and key not in _IN_VEP]
        self._merged_places = [encoder.subfields.index(key) for key in self._merged]
        self._kept_places: dict[str, list[int]] = {}
        for key, names in self.fields.items():
            self._kept_places[key] = [
                place for place, name in enumerate(names) if not name.startswith(PREFIX)
            ]

    def edit_header(self, header: Header) -> Header:
        for key, names in self.fields.items():
            kept = [names[place] for place in self._kept_places[key]]
            header = header.with_subfields(key, kept + [PREFIX + name for name in self._merged])
        return header

    def edit(self, record: Record, results: list[AlleleResult], counts: MergeCounts) -> None:
        """Edit VEP's entries in a record, given the results of its coding alleles."""
        merged_alleles: set[int] = set()
        features = []
        for key, names in self.fields.items():
            rows = _rows_of(record.value(key), len(names))
            if not rows:
                continue
            ours = [[""] * len(self._merged)] * len(rows)
            if self._merged and results:
                entries = [dict(zip(names, row, strict=False)) for row in rows]
                features += [entry["Feature"] for entry in entries]
                for row, allele, isoform in self._matches(record, results, entries, counts):
                    subfields = self._encoder.subfield_texts(allele, isoform)
                    ours[row] = [subfields[place] for place in self._merged_places]
                    merged_alleles.add(allele.number)
            record.replace_value(key, ",".join(map(partial(self._edited_entry, key), rows, ours)))
        if self._merged:
            _count_missed_alleles(record, results, merged_alleles, features, counts)

    def _edited_entry(self, key: str, theirs: list[str], ours: list[str]) -> str:
        kept = [theirs[place] for place in self._kept_places[key]]
        undeclared = theirs[len(self.fields[key]) :]
        return "|".join([*kept, *undeclared, *ours])

    def _matches(
        self, record: Record, results: list[AlleleResult], entries: list[dict[str, str]], counts: MergeCounts
    ) -> Iterator[tuple[int, AlleleResult, IsoformResult]]:
        """Pair each of VEP's entries, by its place, with the one of ours that describes the same change."""
        labels = {entry["Allele"].upper() for entry in entries}
        numbers_by_label = alts_by_label(record.ref, record.alts, labels, guess=True)
        ours: dict[str, list[tuple[AlleleResult, IsoformResult]]] = {}
        for allele in results:
            for isoform in allele.isoforms:
                ours.setdefault(name_key(isoform.transcript), []).append((allele, isoform))
        ours.pop("", None)
        for row, vep in enumerate(entries):
            numbers = numbers_by_label[vep["Allele"].upper()]
            if vep.get("ALLELE_NUM", "").isdecimal() and len(record.alts) > 1:
                numbers = {int(vep["ALLELE_NUM"])}
            feature = name_key(vep["Feature"])
            on_transcript = ours.get(feature) or ours.get(name_key(counterpart(feature)), [])
            candidates = [(allele, isoform) for allele, isoform in on_transcript if allele.number in numbers]
            agreeing = [(allele, isoform) for allele, isoform in candidates if _same_change(isoform, vep)]
            if len(agreeing) == 1:
                yield row, *agreeing[0]
            elif any(isoform.kind in _TERMS for _, isoform in candidates):
                counts.disagreeing_entries += 1


def _fields_to_edit(header: Header, merge: bool) -> dict[str, list[str]]:
    """Find VEP's fields, or without `merge` only those that hold an earlier run's subfields."""
    fields = {}
    for key in header.info_lines:
        names = header.subfields(key) or []
        is_veps = key not in OWN_KEYS and "Allele" in names and "Feature" in names
        if not is_veps:
            continue
        has_protein_change = "HGVSp" in names or ("Amino_acids" in names and "Protein_position" in names)
        if merge and not has_protein_change:
            raise UsageError(f"--merge-csq needs HGVSp, or Protein_position and Amino_acids, in {key}")
        if merge or any(name.startswith(PREFIX) for name in names):
            fields[key] = names
    if merge and not fields:
        raise UsageError("--merge-csq needs VEP's output as VCF, with Allele and Feature in its entries")
    return fields


def _rows_of(value: str | None, subfields: int) -> list[list[str]]:
    """Split a field into its entries' subfields. A short entry is padded."""
    if not value or value == ".":
        return []
    rows = [entry.split("|") for entry in value.split(",")]
    return [row + [""] * (subfields - len(row)) for row in rows]


def _count_missed_alleles(
    record: Record, results: list[AlleleResult], merged: set[int], features: list[str], counts: MergeCounts
) -> None:
    for allele in results:
        if not allele.change or allele.change.kind not in _TERMS:
            continue
        counts.changing_alleles += 1
        if allele.number in merged:
            continue
        counts.missed_alleles += 1
        if not counts.first_miss:
            theirs = printable(", ".join(features[:3])) or "no entry"
            place = f"{record.contig}:{record.position}"
            counts.first_miss = f"At {place}, VEP has {theirs} and vcf-esm has {allele.transcript}"


def _same_change(change: IsoformResult, vep: dict[str, str]) -> bool:
    """Say whether VEP found the same mutant protein. It may have read another release of the transcript."""
    terms = set(vep.get("Consequence", "").split("&")) - {""}
    if change.kind not in _TERMS:
        shared = terms & _INFERRED_TERMS & set(change.consequence.split("&"))
        return bool(shared) or change.kind in _COPY_NUMBER
    if terms and terms.isdisjoint(_TERMS[change.kind]):
        return False
    described = vep.get("HGVSp", "").rpartition(":")[2].replace("(", "").replace(")", "")
    # With --gtf, VEP misreads the 3' UTR of the minus strand, and so where a new frame ends.
    if described.partition("fs")[:2] == change.protein.partition("fs")[:2]:
        return True
    if described and change.kind is ChangeKind.FRAMESHIFT:
        return False
    return _same_residues(change, vep)


def _same_residues(change: IsoformResult, vep: dict[str, str]) -> bool:
    """Compare by VEP's Protein_position and Amino_acids, which it does not shift along a repeat."""
    place = re.match(r"\d{1,9}", vep.get("Protein_position", ""))
    if not place or "/" not in vep.get("Amino_acids", ""):
        return False
    removed, added = vep["Amino_acids"].replace("-", "").split("/")[:2]
    # An insertion's position is that of the residue before it.
    start = int(place[0]) - 1 if removed else int(place[0])
    protein = change.sequence + "*"
    if not protein.startswith(removed, start):
        return False
    if change.kind is ChangeKind.FRAMESHIFT:
        return start <= change.residue
    theirs = protein[:start] + added + protein[start + len(removed) :]
    if change.kind is ChangeKind.STOP_GAINED:
        return start <= change.residue <= theirs.find("*") < start + len(added)
    ours = protein[: change.residue] + change.added + protein[change.residue + len(change.removed) :]
    return theirs == ours
