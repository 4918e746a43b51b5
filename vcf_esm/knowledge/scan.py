"""Quick searches of a block's text, so that most records of a genome are never parsed."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from vcf_esm.vcf.block import Block
from vcf_esm.vcf.header import encode
from vcf_esm.vcf.info import ANNOVAR, InfoFields

# Each pattern here starts with plain bytes, which `re` looks for many times faster than anything else.
_PATHOGENIC = ("thogenic", "THOGENIC")
# SpliceAI gives two decimals, which tells its scores from most frequencies in the same entry.
_SCORE_IN_ENTRY = r"\.(?:[2-9](?<=[|&]0\.\d)|0(?<=[|&]1\.0))\d?(?!\d)"
_SCORE_IN_FIELD = r"=[^;\t\n]*?(?<![\d.])(?:0?\.[2-9]|1(?![\d]))"
# A search within entries is slow, and a tool that fills a part at all does so early in a file.
_BYTES_SEARCHED_FOR_PARTS = 2**26


def telling_patterns(
    clinvar_fields: Sequence[str], telling_words: Sequence[str], splice_ai_fields: Sequence[str]
) -> list[re.Pattern[bytes]]:
    """A record matches one of these if it holds a telling word, is pathogenic, or has SpliceAI from 0.2."""
    patterns = list(telling_words)
    if clinvar_fields:
        patterns += _PATHOGENIC
    for field in clinvar_fields:
        if "/" not in field:
            # The old codes, and abbreviations such as LP.
            patterns.append(rf"{re.escape(field)}=(?:[\d|,]*[45]|[Ll]?[Pp]|[Cc]lass)")
    for field in splice_ai_fields:
        if "/" in field:
            patterns.append(_SCORE_IN_ENTRY)
        else:
            patterns.append(re.escape(field) + _SCORE_IN_FIELD)
    return [re.compile(encode(pattern)) for pattern in dict.fromkeys(patterns)]


def rows_matching(block: Block, patterns: Iterable[re.Pattern[bytes]]) -> NDArray[np.bool_]:
    marked = np.zeros(len(block), bool)
    for pattern in patterns:
        marked[np.searchsorted(block.ends, _match_starts(pattern, block.text))] = True
    return marked


def _match_starts(pattern: re.Pattern[bytes], text: bytes) -> list[int]:
    """Where a pattern opens with three letters, numpy finds those several times faster than `re` does."""
    opening = pattern.pattern[:3]
    if not opening.isalnum():
        return [found.start() for found in pattern.finditer(text)]
    data = np.frombuffer(text, np.uint8)
    is_opening = (data[:-2] == opening[0]) & (data[1:-1] == opening[1]) & (data[2:] == opening[2])
    return [start for start in np.flatnonzero(is_opening).tolist() if pattern.match(text, start)]


class UnfilledFields:
    """Notices the fields that a header declares and no record fills."""

    def __init__(self, info: InfoFields, groups: Sequence[Sequence[str]]) -> None:
        """The fields of a group give the same thing, such as a frequency."""
        self._info, self._groups = info, groups
        self._unfilled = {field: self._value_pattern(field) for group in groups for field in group}
        self._bytes_seen = 0

    def see(self, block: Block) -> None:
        for field, pattern in list(self._unfilled.items()):
            if "/" in field and self._bytes_seen > _BYTES_SEARCHED_FOR_PARTS:
                continue
            if pattern.search(block.text):
                del self._unfilled[field]
        self._bytes_seen += len(block.text)

    def fields(self) -> list[str]:
        """None are, until a block has been seen."""
        return list(self._unfilled) if self._bytes_seen else []

    def warnings(self) -> list[str]:
        unfilled, named = self.fields(), []
        for group in self._groups:
            is_all_empty = set(group) <= set(unfilled)
            for field in group:
                if field in unfilled and self._is_worth_naming(field, is_all_empty):
                    named.append(field)
        if not named:
            return []
        subject = "it" if len(named) == 1 else "them"
        return [
            f"The VCF declares {', '.join(dict.fromkeys(named))}, but no record fills {subject}. The likely "
            "cause is that the file it was annotated from names its chromosomes differently (1 and chr1), "
            "or is of another assembly."
        ]

    def _is_worth_naming(self, field: str, is_group_empty: bool) -> bool:
        # VEP declares each field of its --custom twice, and only ever fills the part of its entries.
        if any(other.endswith(f"/{field}") for other in self._info.names):
            return False
        is_added_by_user = field.rpartition("/")[2] in self._info.numbers
        return is_group_empty or is_added_by_user

    def _value_pattern(self, field: str) -> re.Pattern[bytes]:
        key, _, part = field.partition("/")
        if key == ANNOVAR:
            key, part = part, ""
        if not part:
            # A flag, or a value with more in it than dots and commas.
            name = re.escape(key)
            return re.compile(encode(rf"{name}(?<=[;\t]{name})(?:=[.,]*[^.,;\s]|[;\t\n])"))
        parts_before = r"[^|,;\s]*+\|" * self._info.columns[key][part]
        return re.compile(encode(rf"{re.escape(key)}=(?:[^,;\s]*+,)*?{parts_before}[.&]*[^.&|,;\s]"))
