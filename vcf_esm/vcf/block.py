"""Many lines of a VCF at once: checked and located in numpy, so that most never become Python objects."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from vcf_esm.base.arrays import expand_ranges
from vcf_esm.errors import MalformedInputError
from vcf_esm.vcf.header import FIXED_COLUMNS, decode

Numbers = NDArray[np.int64]
_MAX_POSITION_DIGITS = 18
_IS_SYMBOLIC_MARK = np.isin(np.arange(256), list(b"<[]."))
_NON_REF = b"<NON_REF>"
_ANY_OTHER_ALLELE = (_NON_REF, b"<*>", b"<X>")
_WORD_MASKS = np.array([2 ** (8 * length) - 1 for length in range(9)], np.uint64)


class Block:
    """Whole records, each ending in a line feed. Blank lines are dropped."""

    def __init__(self, text: bytes, columns: int, name: str, first_line: int) -> None:
        self._name = name
        self._split(text)
        self.line_count = len(self.starts)
        self._line_numbers = np.arange(first_line, first_line + self.line_count)
        tab_counts = np.diff(self._first_marks, append=len(self._marks)) - 1
        # vcfanno adds FORMAT to the header of a file without samples, and not to its records.
        fewest = columns - (columns == len(FIXED_COLUMNS) + 1)
        irregular = (
            (tab_counts < fewest - 1) | (tab_counts >= columns) | (self._bytes[self.starts] <= ord("#"))
        )
        if irregular.any():
            self._mend(np.flatnonzero(irregular).tolist(), fewest, columns)
        if (zero := text.find(0)) >= 0:
            number = first_line + text.count(b"\n", 0, zero)
            raise MalformedInputError(f"{name}, line {number:,}: a zero byte; the file is damaged")

        ends = [self._marks[self._first_marks + column] for column in range(5)]
        self._contig_ends = ends[0]
        self.positions = self._read_positions(ends[0] + 1, ends[1])
        self.ref_lengths = ends[3] - ends[2] - 1
        self.alt_lengths = ends[4] - ends[3] - 1
        self._alt_starts = ends[3] + 1

    def __len__(self) -> int:
        return len(self.starts)

    def line(self, row: int) -> bytes:
        return self.text[self.starts[row] : self.ends[row]]

    def lines(self, rows: NDArray[np.intp]) -> list[bytes]:
        spans = zip(self.starts[rows].tolist(), self.ends[rows].tolist(), strict=True)
        return [self.text[start:end] for start, end in spans]

    def fault(self, row: int, reason: str) -> MalformedInputError:
        place = ":".join(decode(self.line(row)[:200]).split("\t")[:2])[:60]
        return MalformedInputError(f"{self._name}, line {self._line_numbers[row]:,} ({place!r}): {reason}")

    def contig_runs(self) -> tuple[list[bytes], Numbers]:
        """The contig of each run of records, and how many records the run has."""
        lengths = self._contig_ends - self.starts
        words = self._words
        first_words = words[self.starts] & _WORD_MASKS[np.minimum(lengths, 8)]
        opens_run = lengths > 16
        opens_run[0] = True
        opens_run[1:] |= (first_words[1:] != first_words[:-1]) | (lengths[1:] != lengths[:-1])
        if lengths.max() > 8:
            last_words = np.where(lengths > 8, words[self._contig_ends - 8], 0)
            opens_run[1:] |= last_words[1:] != last_words[:-1]
        rows = np.flatnonzero(opens_run)
        spans = zip(self.starts[rows].tolist(), self._contig_ends[rows].tolist(), strict=True)
        return [self.text[start:end] for start, end in spans], np.diff(rows, append=len(self))

    def holds_any(self, words: Iterable[bytes]) -> NDArray[np.bool_]:
        """For each record, whether its line holds one of the words."""
        holds = np.zeros(len(self), bool)
        for word in words:
            holds[self.rows_holding(word)] = True
        return holds

    def rows_holding(self, word: bytes) -> NDArray[np.intp]:
        """`word` must not hold a line feed."""
        is_there = word[0] in self.text and word in self.text
        matches = re.finditer(re.escape(word) + b".*", self.text) if is_there else ()
        return np.searchsorted(self.ends, [found.start() for found in matches])

    def rows_with_symbolic_alts(self) -> NDArray[np.intp]:
        """Find the records with an ALT such as `<DEL>` or a breakend. A gVCF's `<NON_REF>` does not count."""
        rows = np.flatnonzero(self.alt_lengths > 1)
        # Most records of a gVCF have nothing else.
        rows = rows[
            (self.alt_lengths[rows] != len(_NON_REF)) | ~self._has_at(self._alt_starts[rows], _NON_REF)
        ]
        alt, places = expand_ranges(self._alt_starts[rows], self._alt_starts[rows] + self.alt_lengths[rows])
        is_mark = _IS_SYMBOLIC_MARK[self._bytes[places]]
        alt, places = alt[is_mark], places[is_mark]
        is_placeholder = np.any([self._has_at(places, name) for name in _ANY_OTHER_ALLELE], axis=0)
        found: NDArray[np.intp] = rows[alt[~is_placeholder]]
        return found

    def _has_at(self, places: Numbers, word: bytes) -> NDArray[np.bool_]:
        """Say whether the text has the word at each place, going by its first eight bytes."""
        words = self._words[np.minimum(places, len(self._words) - 1)] & _WORD_MASKS[min(len(word), 8)]
        matches: NDArray[np.bool_] = words == int.from_bytes(word[:8], "little")
        return matches

    @property
    def _words(self) -> NDArray[np.uint64]:
        """The eight bytes from each place on, as one number."""
        return np.ndarray(len(self.text) - 7, "<u8", self.text, strides=(1,))

    def _split(self, text: bytes) -> None:
        self.text = text
        self._bytes = np.frombuffer(text, np.uint8)
        # Tabs and line feeds, in one pass. Lower codes are as good as never there.
        marks = np.flatnonzero(self._bytes <= ord("\n"))
        if (codes := self._bytes[marks]).min(initial=ord("\t")) < ord("\t"):
            marks, codes = marks[codes >= ord("\t")], codes[codes >= ord("\t")]
        last_marks = np.flatnonzero(codes == ord("\n"))
        self.ends = marks[last_marks]
        self.starts = np.concatenate([[0], self.ends + 1])[:-1]
        self._marks = marks
        self._first_marks = np.concatenate([[0], last_marks + 1])[:-1]

    def _mend(self, rows: list[int], fewest: int, columns: int) -> None:
        kept = np.ones(len(self), bool)
        for row in rows:
            line = self.line(row)
            cells = line.split(b"\t")
            if not line.strip(b" \t\x1a"):
                kept[row] = False
            elif line.startswith(b"#"):
                raise self.fault(row, "a header line among the records. To join VCFs, use bcftools concat")
            elif len(cells) < fewest or b"".join(cells[columns:]).strip():
                cause = "cut short, or its tabs became spaces" if len(cells) < fewest else "malformed"
                raise self.fault(
                    row, f"{len(cells)} columns where the header has {columns}; the record is {cause}"
                )
            elif not cells[0].strip():
                raise self.fault(row, "CHROM is empty")
        if not kept.all():
            self._line_numbers = self._line_numbers[kept]
            lines = self.text.split(b"\n")
            self._split(b"".join(lines[row] + b"\n" for row in np.flatnonzero(kept).tolist()))

    def _read_positions(self, starts: Numbers, ends: Numbers) -> Numbers:
        lengths = ends - starts
        positions = np.zeros(len(starts), np.int64)
        invalid = (lengths == 0) | (lengths > _MAX_POSITION_DIGITS)
        for place in range(min(lengths.max(initial=0), _MAX_POSITION_DIGITS), 0, -1):
            digits = (self._bytes[ends - place] - np.uint8(ord("0"))) * (lengths >= place)
            invalid |= digits > 9
            positions *= 10
            positions += digits
        if invalid.any():
            raise self.fault(int(invalid.argmax()), "POS is not a whole number")
        return positions
