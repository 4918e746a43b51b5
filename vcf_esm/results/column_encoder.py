"""The text of our INFO fields for many SNVs at once: what `Encoder` writes, from arrays.

A number that is missing is NaN.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from vcf_esm.base.arrays import Floats, Ints, Texts, join_columns, map_distinct, scattered
from vcf_esm.effects.codons import THREE_LETTERS
from vcf_esm.effects.snvs import SnvEffects
from vcf_esm.method.matrix import SCALE
from vcf_esm.results.column_summary import StopColumns
from vcf_esm.results.encoder import FORMATS, keys_written_with
from vcf_esm.results.fields import ALLELE_FIELDS, ENTRY_KEY, available
from vcf_esm.scoring.table import Score
from vcf_esm.vcf.header import decode

_MOST_THOUSANDTHS = 99_999
_RESIDUE_NAMES = np.array([THREE_LETTERS.get(chr(code), "") for code in range(128)], bytes)
_CONSEQUENCES = np.array(
    [
        ["synonymous_variant", "synonymous_variant&splice_region_variant"],
        ["missense_variant", "missense_variant&splice_region_variant"],
        ["stop_gained", "stop_gained&splice_region_variant"],
    ],
    bytes,
)


class EntryColumns(NamedTuple):
    """A row for each coding entry, in the order of their SNVs."""

    effects: SnvEffects
    label: Texts
    names: Texts
    """The subfields from SYMBOL to MANE_SELECT."""
    accession: Texts
    protein_accession: Texts
    role: Texts
    status: Texts
    flags: Texts
    scores: dict[str, Floats]
    stops: StopColumns


class ColumnEncoder:
    def __init__(self, scores: Sequence[Score]) -> None:
        self._scores = scores
        self._fields = available(ALLELE_FIELDS, scores)

    def allele_fields(self, values: dict[str, Texts | Floats], count: int) -> list[str]:
        """Write each SNV's `Number=A` fields, up to `ESM=`. `values` are by the fields' sources."""
        texts: dict[str, Texts] = {}
        for key, type, _, source in self._fields:
            name = source if isinstance(source, str) else source.name
            if name in values:
                number_format = FORMATS[type] if isinstance(source, str) else source.format
                texts[key] = _as_texts(values[name], number_format)
        has_value = {key: text != b"" for key, text in texts.items()}

        columns: list[Texts | bytes] = []
        for key, *_ in self._fields:
            reasons = [has_value[other] for other in texts if key in keys_written_with(other)]
            if reasons:
                is_written = np.any(reasons, axis=0)
                is_missing = is_written & ~has_value.get(key, np.False_)
                opening = np.array(["", f"{key}=", f"{key}=."], bytes)[is_written.astype(int) + is_missing]
                columns += [opening, texts.get(key, b""), np.where(is_written, b";", b"")]
        return _lines(join_columns([*columns, f"{ENTRY_KEY}=\n".encode()], count))

    def entries(self, entries: EntryColumns) -> list[str]:
        """Write each SNV's entries, with the subfields in the order of `ENTRY_SUBFIELDS`."""
        effects, stops = entries.effects, entries.stops
        is_changed = effects.added != effects.removed
        is_last = np.append(effects.snv[1:] != effects.snv[:-1], True)
        residue = _whole_numbers(effects.residue + 1)
        new_residue = np.where(is_changed, _RESIDUE_NAMES[effects.added], b"%3D")
        base_change: list[Texts | bytes] = [effects.ref.view("S1"), b">", effects.alt.view("S1")]
        residue_change = [_RESIDUE_NAMES[effects.removed], residue, new_residue]
        added = [np.where(is_changed, b"/", b""), np.where(is_changed, effects.added.view("S1"), b"")]
        subfields: list[list[Texts | bytes]] = [
            [entries.label],
            [b"1"],
            [_CONSEQUENCES[effects.is_missense + 2 * effects.is_nonsense, effects.near_junction.astype(int)]],
            [entries.names],
            [entries.accession, b":c.", _whole_numbers(effects.coding_position), *base_change],
            [entries.protein_accession, b":p.", *residue_change],
            [residue],
            [effects.removed.view("S1"), *added],
            *self._score_subfields(entries, are_trained=False),
            [stops.nmd],
            [_distances(stops.nmd_distance)],
            [entries.status],
            [entries.flags],
            *self._score_subfields(entries, are_trained=True),
            [_as_texts(stops.lost, FORMATS["Float"])],
            [stops.pvs1],
            [stops.pvs1_steps],
            [],  # Product
            [],  # Exons
            [entries.role, np.where(is_last, b"\n", b",")],
        ]
        columns = [column for subfield in subfields for column in [b"|", *subfield]]
        return _lines(join_columns(columns[1:], len(is_last)))

    def _score_subfields(self, entries: EntryColumns, *, are_trained: bool) -> list[list[Texts | bytes]]:
        subfields: list[list[Texts | bytes]] = []
        for score in self._scores:
            if score.is_trained == are_trained:
                values = entries.scores.get(score.name)
                subfields.append([] if values is None else [_as_texts(values, score.format)])
        return subfields


def _as_texts(values: Texts | Floats, number_format: str) -> Texts:
    if values.dtype.kind == "S":
        return values.astype(bytes, copy=False)
    return _number_writer(number_format).write(values.astype(np.float64, copy=False))


class _NumberWriter:
    """Writes numbers in one format. Nearly all are whole thousandths, whose texts it keeps in a table."""

    def __init__(self, number_format: str) -> None:
        self._format = number_format
        self._table = np.zeros(2 * _MOST_THOUSANDTHS + 1, "S7")
        self._is_filled = np.zeros(len(self._table), bool)

    def write(self, values: Floats) -> Texts:
        is_given = ~np.isnan(values)
        values = values[is_given]
        thousandths = np.rint(values * SCALE).astype(np.int64)
        if (thousandths / SCALE != values).any() or (abs(thousandths) > _MOST_THOUSANDTHS).any():
            return scattered(map_distinct(self._text_of, values, bytes), is_given, b"")
        # A negative number indexes the table from its end.
        new = np.unique(thousandths[~self._is_filled[thousandths]])
        self._table[new] = list(map(self._text_of, (new / SCALE).tolist()))
        self._is_filled[new] = True
        return scattered(self._table[thousandths], is_given, b"")

    def _text_of(self, value: float) -> str:
        return format(value, self._format)


_number_writer = cache(_NumberWriter)


def _distances(values: Floats) -> Texts:
    is_given = ~np.isnan(values)
    return scattered(np.array(list(map(str, values[is_given].astype(int).tolist())), bytes), is_given, b"")


def _whole_numbers(values: Ints) -> Texts:
    return _numbers_below(2 ** int(values.max()).bit_length())[values]


@cache
def _numbers_below(limit: int) -> Texts:
    return np.array(list(map(str, range(limit))), bytes)


def _lines(text: bytes) -> list[str]:
    return decode(text).split("\n")[:-1]
