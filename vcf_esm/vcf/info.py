"""One ALT's share of a record's INFO: of a plain field, of ANNOVAR's blocks, and of entries such as VEP's."""

import re
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from vcf_esm.base.text import number as read_number
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.vep import alts_by_label

ANNOVAR = "ANNOVAR"
SEPARATORS = re.compile("[,&|;]")
_BLOCK_START, _BLOCK_END = "ANNOVAR_DATE", "ALLELE_END"
_NO_VARIANT = frozenset({"*", "<*>", "<NON_REF>"})
# vcfanno can copy this field without the description that names its parts.
_SPLICE_AI = re.compile(r"(.*_)?spliceai(_(snv|indel|raw|masked)s?)?", re.IGNORECASE)
_SPLICE_AI_NAMES = ["ALLELE", "SYMBOL", "DS_AG", "DS_AL", "DS_DG", "DS_DL"]


class AltValue(NamedTuple):
    text: str = ""
    """Empty if it is missing."""
    is_own: bool = True
    """False if the text is the site's, and may be about another ALT. It is empty if that cannot be read."""


def unescaped(text: str) -> str:
    """ANNOVAR writes a comma as `\\x2c`, and the specification as `%2C`."""
    return unquote(text.replace("\\x", "%"))


def numbers_in(text: str) -> list[float]:
    """The numbers of a value that may list several, however a tool separates them."""
    if not text:
        return []
    values = map(read_number, SEPARATORS.split(unescaped(text)))
    return [value for value in values if value is not None]


def alt_value(record: Record, key: str, alt_number: int, number: str = "A") -> AltValue:
    """`number` is the field's `Number` in the header. ALTs count from 1."""
    text = record.value(key)
    if not text or not text.strip(".,"):
        return AltValue()
    if number in ("A", "R"):
        values = text.split(",")[number == "R" :]
        if len(values) == len(record.alts):
            return AltValue("" if values[alt_number - 1] == "." else values[alt_number - 1])
        # SnpSift repeats dbNSFP's value for each transcript.
        if len(record.alts) == 1 == len(set(values) - {"."}):
            return AltValue(next(value for value in values if value != "."))
        return AltValue(text, is_own=False)
    is_only_variant = len(record.alts) == 1 or set(record.alts) - _NO_VARIANT == {record.alts[alt_number - 1]}
    return AltValue(text, is_only_variant)


class InfoFields:
    """The fields that a header declares. A part of an entry is named `KEY/Part`, as in `CSQ/IMPACT`."""

    def __init__(self, header: Header) -> None:
        self.numbers = header.info_numbers
        self.has_blocks = _BLOCK_START in self.numbers or _BLOCK_END in self.numbers
        self.columns: dict[str, dict[str, int]] = {}
        """For each field that holds entries, the place of each part."""
        for key in self.numbers:
            is_splice_ai = _SPLICE_AI.fullmatch(key) and "Type=Float" not in header.info_lines[key]
            if names := header.subfields(key) or (_SPLICE_AI_NAMES if is_splice_ai else None):
                self.columns[key] = {name: place for place, name in enumerate(names)}
        parts = [f"{key}/{name}" for key, names in self.columns.items() for name in names]
        # ANNOVAR's older gnomAD tables call their frequency AF, like the caller's own count.
        if any(line.startswith("##INFO=<ID=AF,") and ANNOVAR in line for line in header.meta_lines):
            parts.append(f"{ANNOVAR}/AF")
        # VEP declares each field of its --custom as an INFO key too, and fills only the part.
        in_entries = {part.partition("/")[2] for part in parts}
        unfilled = [
            key for key, line in header.info_lines.items() if key in in_entries and " field from " in line
        ]
        self.names = [*(key for key in self.numbers if key not in unfilled), *parts, *unfilled]
        self._last: RecordInfo | None = None

    def find(self, name: str) -> str | None:
        """The field that a user means: an INFO key, else a part of an entry, with or without its key."""
        spellings = (name.removeprefix("INFO/"), *(f"{key}/{name}" for key in self.columns))
        return next((field for field in self.names if field in spellings), None)

    def of(self, record: Record) -> "RecordInfo":
        """Its entries are split once for all of its ALTs."""
        last = self._last
        if last is None or last.record is not record:
            last = self._last = RecordInfo(self, record)
        return last

    def value(self, record: Record, field: str, alt_number: int) -> AltValue:
        return self.of(record).value(field, alt_number)


class _Entries(NamedTuple):
    by_label: dict[str, list[list[str]]]
    labels_of_alt: dict[int, list[str]]
    shared_labels: set[str]


class RecordInfo:
    """Where a method takes `old_label`, that is what our entries call an ALT whose record was split since."""

    def __init__(self, fields: InfoFields, record: Record) -> None:
        self._fields, self.record = fields, record
        self._entries: dict[str, _Entries] = {}
        self._own: dict[tuple[str, int, str | None], list[list[str]] | None] = {}

    def value(self, field: str, alt_number: int, old_label: str | None = None) -> AltValue:
        """Values that differ among the ALT's entries are joined by commas."""
        key, _, part = field.partition("/")
        if part and key in self._fields.columns:
            entries, place = self.entries(key, alt_number, old_label), self._fields.columns[key][part]
            if entries is None:
                return AltValue(is_own=False)
            return AltValue(_joined([entry[place] for entry in entries]))
        if self._fields.has_blocks and (in_block := self._block_value(field, alt_number)):
            return in_block
        number = self._fields.numbers.get(field, ".")
        found = alt_value(self.record, field, alt_number, number)
        is_of_old_site = found.text and old_label is not None and number not in ("A", "R")
        return AltValue(found.text, is_own=False) if is_of_old_site else found

    def entries(self, key: str, alt_number: int, old_label: str | None = None) -> list[list[str]] | None:
        """None if the record has entries, and those of this ALT cannot be told from the others."""
        if (asked := (key, alt_number, old_label)) not in self._own:
            self._own[asked] = self._select(*asked)
        return self._own[asked]

    def _select(self, key: str, alt_number: int, old_label: str | None) -> list[list[str]] | None:
        if key not in self._entries:
            self._entries[key] = self._split(key)
        by_label, labels_of_alt, shared = self._entries[key]
        if not by_label:
            return []
        columns = self._fields.columns[key]
        labels = [old_label] if old_label and old_label in by_label else labels_of_alt.get(alt_number, [])
        own = [entry for label in labels for entry in by_label[label]]
        if old_label not in by_label and not shared.isdisjoint(labels):
            place = columns.get("ALLELE_NUM")
            return [entry for entry in own if place is not None and entry[place] == str(alt_number)] or None
        if "Feature" in columns and len(own) > 1:
            # Two old ALTs that were taken for one show as a transcript with two changes.
            places = [
                columns[name] for name in ("Feature", "Allele", "ALLELE_NUM", "HGVSc") if name in columns
            ]
            changes = {tuple(entry[place] for place in places) for entry in own}
            if len(changes) > len({change[0] for change in changes}):
                return None
        return own or None

    def _split(self, key: str) -> _Entries:
        record, columns = self.record, self._fields.columns[key]
        width, label_place = max(columns.values()) + 1, columns.get("Allele", columns.get("ALLELE"))
        by_label: dict[str, list[list[str]]] = {}
        for text in (record.value(key) or "").split(","):
            if "|" in text:
                entry = text.split("|")
                entry += [""] * (width - len(entry))
                by_label.setdefault("" if label_place is None else entry[label_place].upper(), []).append(
                    entry
                )
        if label_place is None or not by_label:
            return _Entries(by_label, {1: [*by_label]} if len(record.alts) == 1 else {}, set())
        numbers = alts_by_label(record.ref, record.alts, by_label)
        labels_of_alt: dict[int, list[str]] = {}
        for label in by_label:
            for number in numbers.get(label, ()):
                labels_of_alt.setdefault(number, []).append(label)
        return _Entries(by_label, labels_of_alt, {label for label in numbers if len(numbers[label]) > 1})

    @cached_property
    def _blocks(self) -> list[str]:
        """ANNOVAR repeats its keys, in one block for each ALT."""
        return [f"{text.partition(_BLOCK_END)[0]};" for text in self.record.info.split(_BLOCK_START)[1:]]

    def _block_value(self, field: str, alt_number: int) -> AltValue | None:
        """None if the field is not ANNOVAR's."""
        start = f";{field.removeprefix(f'{ANNOVAR}/')}="
        if field == "AF" or not any(start in block for block in self._blocks):
            return None
        # A second run of ANNOVAR, with other tables, adds blocks that lack the key.
        blocks, alts = [block for block in self._blocks if start in block], len(self.record.alts)
        is_own = len(blocks) == alts
        chosen = blocks[alt_number - 1] if is_own else "".join(blocks)
        text = _joined([rest.partition(";")[0] for rest in chosen.split(start)[1:]])
        return AltValue(text, is_own or not text)


class AltInfo(NamedTuple):
    """The fields of one ALT of a record."""

    fields: InfoFields
    record: Record
    number: int
    old_label: str | None = None

    @property
    def bases(self) -> str:
        return self.record.alts[self.number - 1]

    def value(self, field: str) -> AltValue:
        return self.fields.of(self.record).value(field, self.number, self.old_label)

    def entries(self, key: str) -> list[list[str]]:
        return self.fields.of(self.record).entries(key, self.number, self.old_label) or []

    def has_flag(self, key: str) -> bool:
        return f";{key};" in f";{self.record.info};"


def _joined(values: list[str]) -> str:
    return ",".join([value for value in dict.fromkeys(values) if value and value != "."])
