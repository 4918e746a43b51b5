"""What other tools wrote about an allele, in INFO or in VEP's CSQ: population frequency and ClinVar."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from vcf_esm.alleles.csq import CSQ
from vcf_esm.alleles.mapper import vep_alleles
from vcf_esm.errors import UsageError
from vcf_esm.report.text import number, printable
from vcf_esm.scores.indel import difference
from vcf_esm.vcf.header import Header, declared_id
from vcf_esm.vcf.record import Record

IN_CSQ = f"{CSQ}/"
_SURVEY = r"(gnomad[eg]?\d?(_?(exomes?|genomes?|joint))?|exac|topmed|1000g(p3)?|1kg|tgp|esp)"
_HIGHEST = r"(popmax|grpmax)"
# Whole surveys and their large groups. In INFO a plain AF is the caller's count of its own samples.
_FREQUENCY = re.compile(
    rf"(CSQ/)?({_SURVEY}_?({_HIGHEST}_)?af(_{_HIGHEST})?|af_{_SURVEY}|af_{_HIGHEST}|{_HIGHEST}_af)|CSQ/AF",
    re.IGNORECASE,
)
# It includes small founder populations, in which a pathogenic allele can be common.
_LAST_RESORT = re.compile(r"(CSQ/)?MAX_AF", re.IGNORECASE)
_SIGNIFICANCE = re.compile(r"(CSQ/)?((clinvar_?)?clnsig|clinvar_sig|clin_sig)", re.IGNORECASE)
_REVIEW = re.compile(r"(CSQ/)?(clinvar_?)?clnrevstat", re.IGNORECASE)
_PATHOGENIC = re.compile(r"(?<!non-)pathogenic(?!ity)", re.IGNORECASE)
_SPLICE_SITE = re.compile(r"splice_(donor|acceptor)_variant")
# A record without our fields can only be a candidate if its text holds one of these.
TELLING_WORDS = (b"athogenic", b"splice_donor_variant", b"splice_acceptor_variant")


class Known(NamedTuple):
    frequency: float | None = None
    frequency_field: str = ""
    clinvar: str = ""
    clinvar_review: str = ""
    clinvar_is_of_site: bool = False
    """The record has, or had, several ALTs, and the status may be another one's."""
    gene: str = ""
    splice_site: str = ""
    """VEP's term, if it places the allele in a splice donor or acceptor."""

    @property
    def is_called_pathogenic(self) -> bool:
        return bool(_PATHOGENIC.search(self.clinvar))


class KnownReader:
    def __init__(self, header: Header, frequency_fields: Sequence[str] = ()) -> None:
        self._csq = header.subfields(CSQ) or []
        self._numbers = {
            key: found[1] if (found := re.search(r"Number=([^,>]*)", line)) else "."
            for line in header.meta_lines
            if (key := declared_id(line, "INFO"))
        }
        fields = [*self._numbers, *(IN_CSQ + name for name in self._csq)]
        self.frequency_fields = (
            [_declared(name, fields) for name in frequency_fields]
            or list(filter(_FREQUENCY.fullmatch, fields))
            or list(filter(_LAST_RESORT.fullmatch, fields))
        )
        # VEP's own CLIN_SIG pools all submissions; ClinVar's CLNSIG is its verdict on them.
        self.clinvar_fields = sorted(
            filter(_SIGNIFICANCE.fullmatch, fields), key=lambda name: name.upper().endswith("CLIN_SIG")
        )
        self._review_fields = list(filter(_REVIEW.fullmatch, fields))

    def read(self, record: Record, alt_number: int, label_before_split: str | None = None) -> Known:
        """`label_before_split` is what our entries call the ALT, if the record was split since."""
        entries = self._csq_entries(record, alt_number, label_before_split)
        several = len(record.alts) > 1 or label_before_split is not None

        def values(field: str) -> tuple[list[str], bool]:
            """With whether they are surely this ALT's."""
            if field.startswith(IN_CSQ):
                name = field.removeprefix(IN_CSQ)
                return list(dict.fromkeys(entry[name] for entry in entries if entry.get(name))), True
            return self._info_values(record, field, alt_number, several)

        frequencies = [
            (frequency, field)
            for field in self.frequency_fields
            for texts, is_sure in [values(field)]
            for text in texts
            for frequency in map(number, text.split("&"))
            if is_sure and frequency is not None and 0 <= frequency <= 1
        ]
        clinvar, is_sure = next((found for found in map(values, self.clinvar_fields) if found[0]), ([], True))
        review = next((texts for texts, _ in map(values, self._review_fields) if texts), [])
        splicing = [entry for entry in entries if _SPLICE_SITE.search(entry.get("Consequence", ""))]
        genes = [entry["SYMBOL"] for entry in splicing or entries if entry.get("SYMBOL")]
        frequency, field = max(frequencies, default=(None, ""))
        return Known(
            frequency,
            field,
            _in_words(clinvar),
            _in_words(review),
            not is_sure,
            genes[0] if genes else (record.value("GENEINFO") or "").partition(":")[0],
            splicing[0]["Consequence"] if splicing else "",
        )

    def _info_values(
        self, record: Record, key: str, alt_number: int, several: bool
    ) -> tuple[list[str], bool]:
        values = (record.value(key) or "").split(",")
        skipped = {"A": 0, "R": 1}.get(self._numbers[key])
        is_sure = not several
        if skipped is not None and len(values) == len(record.alts) + skipped:
            values, is_sure = [values[alt_number - 1 + skipped]], True
        elif skipped is not None:
            is_sure = False
        return [value for value in values if value not in ("", ".")], is_sure

    def _csq_entries(self, record: Record, alt_number: int, label: str | None) -> list[dict[str, str]]:
        text = record.value(CSQ) if "Allele" in self._csq else None
        if not text:
            return []
        entries = [dict(zip(self._csq, entry.split("|"), strict=False)) for entry in text.split(",")]
        named = {entry.get("Allele", "") for entry in entries}
        alts = record.alts
        trimmed = [difference(record.ref, alt)[2] or "-" for alt in alts]
        # VEP's versions trim in different ways. A spelling counts if it accounts for every entry.
        for spellings in (vep_alleles(record.ref, alts), trimmed, alts):
            if named <= set(spellings) and (label is None or len(record.ref) == len(alts[alt_number - 1])):
                label = spellings[alt_number - 1]
                if spellings.count(label) > 1:
                    return [entry for entry in entries if entry.get("ALLELE_NUM") == str(alt_number)]
                break
        else:
            label = _label_among_stale(record, alt_number, label, named)
        return [entry for entry in entries if entry.get("Allele") == label]


def _label_among_stale(record: Record, alt_number: int, label: str | None, named: set[str]) -> str | None:
    """For a record that was split after VEP. A trimmed indel can look like another of the old ALTs."""
    alt = record.alts[alt_number - 1]
    if label is not None and label in named:
        return label
    if len(named) == 1 and label is not None:
        return vep_alleles(record.ref, record.alts)[alt_number - 1]
    return alt if len(alt) == len(record.ref) else None


def _declared(name: str, fields: list[str]) -> str:
    for field in (name.removeprefix("INFO/"), IN_CSQ + name):
        if field in fields:
            return field
    likely = [field for field in fields if "AF" in field.upper() or "FREQ" in field.upper()]
    raise UsageError(
        f"--frequency-field: the VCF declares no {name}" + (f"; it has {', '.join(likely)}" if likely else "")
    )


def _in_words(values: list[str]) -> str:
    return " ".join(printable(unquote(", ".join(values))).replace("_", " ").replace("&", ", ").split())
