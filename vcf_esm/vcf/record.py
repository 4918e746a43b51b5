"""One line of a VCF, of which only INFO can change."""

from collections.abc import Container, Iterable, Iterator
from itertools import zip_longest
from typing import Self

from vcf_esm.vcf.header import decode, encode


class Record:
    __slots__ = ("_cells", "alts", "contig", "info", "position", "ref")

    def __init__(self, line: bytes) -> None:
        self._cells = cells = decode(line).split("\t", 8)
        self.contig = cells[0]
        self.position = int(cells[1])
        self.ref = cells[3].strip().upper()
        alts = cells[4]
        self.alts = [alts.upper()] if alts.isalpha() else _split_alts(alts)
        self.info = cells[7]

    @classmethod
    def of(cls, contig: str, position: int, ref: str, alt: str) -> Self:
        """Make a record of one allele, given in capitals, that has no other columns."""
        record = cls.__new__(cls)
        record._cells = [contig, str(position), ".", ref, alt, ".", ".", "."]
        record.contig, record.position, record.ref, record.alts, record.info = (
            contig,
            position,
            ref,
            [alt],
            ".",
        )
        return record

    def __bytes__(self) -> bytes:
        self._cells[7] = self.info
        return encode("\t".join(self._cells) + "\n")

    @property
    def id(self) -> str:
        return self._cells[2].strip()

    @property
    def failed_filters(self) -> list[str]:
        """The names in FILTER; empty if the record passed, or no filter was applied."""
        return [name for name in self._cells[6].strip().split(";") if name.upper() not in ("PASS", ".", "")]

    @property
    def format_keys(self) -> list[str]:
        if len(self._cells) < 9:
            return []
        return self._cells[8].partition("\t")[0].strip().split(":")

    def has_flag(self, key: str) -> bool:
        return f";{key};" in f";{self.info.strip()};"

    def value(self, key: str) -> str | None:
        start = f";{self.info}".find(f";{key}=")
        return None if start < 0 else self.info[start + len(key) + 1 :].partition(";")[0]

    def replace_value(self, key: str, value: str) -> None:
        pairs = self.info.split(";")
        self.info = ";".join(f"{key}={value}" if pair.startswith(f"{key}=") else pair for pair in pairs)

    def replace_own_fields(self, keys: Container[str], own: str) -> None:
        """`own` is `KEY=value;...`, or empty. It takes the place of the fields with these keys."""
        info = self.info
        if "ESM" in info:
            pairs = info.split(";")
            info = ";".join(pair for pair in pairs if pair.partition("=")[0].strip() not in keys) or "."
        if own:
            # Whatever trails the last field stays last, so that removing ours gives back the input.
            kept = info.rstrip("; ")
            info = f"{own}{info[len(kept) :]}" if kept in (".", "") else f"{kept};{own}{info[len(kept) :]}"
        self.info = info

    def sample_values(self, places: Iterable[int] | None = None) -> Iterator[dict[str, str]]:
        """By FORMAT's keys, for the samples at these places from 0, or for all."""
        keys, *samples = self._cells[8].split("\t") if self._cells[8:] else [""]
        names = keys.strip().split(":")
        for sample in samples if places is None else (samples[place] for place in places):
            yield dict(zip_longest(names, sample.strip().split(":")[: len(names)], fillvalue="."))


def _split_alts(column: str) -> list[str]:
    """Put bases in capitals. Symbolic alleles and breakends hold names, whose case matters."""
    alts = column.replace(" ", "").split(",")
    return [alt if "<" in alt or "[" in alt or "]" in alt else alt.upper() for alt in alts]
