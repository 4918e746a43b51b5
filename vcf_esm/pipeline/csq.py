"""Adding our scores to VEP's entries, under CSQ or whichever key VEP was given."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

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
    """Removes what an earlier run merged and, if asked to, merges anew."""

    def __init__(self, header: Header, encoder: Encoder, merge: bool) -> None:
        listed = {key: header.subfields(key) or [] for key in header.info_lines if key not in OWN_KEYS}
        self.fields = {
            key: names
            for key, names in listed.items()
            if {"Allele", "Feature"} <= set(names) and (merge or any(n.startswith(PREFIX) for n in names))
        }
        """The subfields of each field to edit."""
        if merge and not self.fields:
            raise UsageError("--merge-csq needs VEP's output as VCF, with Allele and Feature in its entries")
        for key, names in self.fields.items():
            if merge and not {"Amino_acids", "Protein_position"} <= set(names) and "HGVSp" not in names:
                raise UsageError(f"--merge-csq needs HGVSp, or Protein_position and Amino_acids, in {key}")
        self._encoder = encoder
        merged = [(place, key) for place, key in enumerate(encoder.subfields) if merge and key not in _IN_VEP]
        self._places, self._added = [place for place, _ in merged], [PREFIX + key for _, key in merged]
        self._kept = {
            key: [place for place, name in enumerate(names) if not name.startswith(PREFIX)]
            for key, names in self.fields.items()
        }

    def edit_header(self, header: Header) -> Header:
        for key, names in self.fields.items():
            header = header.with_subfields(key, [names[place] for place in self._kept[key]] + self._added)
        return header

    def edit(self, record: Record, results: list[AlleleResult], counts: MergeCounts) -> None:
        merged: set[int] = set()
        features = []
        for key, names in self.fields.items():
            if (text := record.value(key) or ".") == ".":
                continue
            rows = [entry.split("|") for entry in text.split(",")]
            rows = [values + [""] * (len(names) - len(values)) for values in rows]
            added = [[""] * len(self._added)] * len(rows)
            if self._added and results:
                entries = [dict(zip(names, values, strict=False)) for values in rows]
                features += [entry["Feature"] for entry in entries]
                for row, allele, isoform in self._matches(record, results, entries, counts):
                    cells = self._encoder.subfield_texts(allele, isoform)
                    added[row] = [cells[place] for place in self._places]
                    merged.add(allele.number)
            edited = (
                [*(values[place] for place in self._kept[key]), *values[len(names) :], *scores]
                for values, scores in zip(rows, added, strict=True)
            )
            record.replace_value(key, ",".join(map("|".join, edited)))
        for allele in results if self._added else ():
            if allele.change and allele.change.kind in _TERMS:
                counts.changing_alleles += 1
                counts.missed_alleles += allele.number not in merged
                if allele.number not in merged and not counts.first_miss:
                    theirs = printable(", ".join(features[:3])) or "no entry"
                    place = f"{record.contig}:{record.position}"
                    counts.first_miss = f"At {place}, VEP has {theirs} and vcf-esm has {allele.transcript}"

    def _matches(
        self, record: Record, results: list[AlleleResult], entries: list[dict[str, str]], counts: MergeCounts
    ) -> Iterator[tuple[int, AlleleResult, IsoformResult]]:
        """Each of VEP's entries, by its place, with the one of ours that describes the same change."""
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
            else:
                counts.disagreeing_entries += any(isoform.kind in _TERMS for _, isoform in candidates)


def _same_change(change: IsoformResult, vep: dict[str, str]) -> bool:
    """Whether VEP, which may have read another release of the transcript, found the same mutant protein."""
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
    place = re.match(r"(\d{1,9})(?:-(\d{1,9}))?", vep.get("Protein_position", ""))
    if (
        not place
        or "/" not in vep.get("Amino_acids", "")
        or (described and change.kind is ChangeKind.FRAMESHIFT)
    ):
        return False
    removed, added = (side.replace("-", "") for side in vep["Amino_acids"].split("/")[:2])
    start = int(place[1]) - 1 if removed else int(place[1])
    protein = change.sequence + "*"
    if not protein.startswith(removed, start):
        return False
    if change.kind is ChangeKind.FRAMESHIFT:
        return start <= change.residue
    theirs = protein[:start] + added + protein[start + len(removed) :]
    if change.kind is ChangeKind.STOP_GAINED:
        return start <= change.residue <= theirs.find("*") < start + len(added)
    return (
        theirs == protein[: change.residue] + change.added + protein[change.residue + len(change.removed) :]
    )
