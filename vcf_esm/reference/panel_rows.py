"""What a panel's row says beside a gene's name: its modes of inheritance, or a region for CNVs.

The words are those of PanelApp, Gene2Phenotype, ClinGen and OMIM. A row's cells go by `column_key`.
"""

import re
from dataclasses import dataclass

from vcf_esm.base.text import number, printable, whole_number
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.reference.modes import Mode

_MODE_TITLES = re.compile(r"moi|(\w+_)?inheritance\w*|allelic_requirement")
_X_LINKED = r"x[- _]?linked"
# Each phrase is removed once it is read, so that "X-linked recessive" is not then read as "recessive".
_PHRASES = (
    (rf"{_X_LINKED}:[^;|]*monoallelic[^;|]*", {Mode.X_LINKED_DOMINANT}),
    (rf"{_X_LINKED}:[^;|]*biallelic[^;|]*", {Mode.X_LINKED_RECESSIVE}),
    (rf"{_X_LINKED}[- _:]*dominant|monoallelic_x_het\w*|\bxld\b", {Mode.X_LINKED_DOMINANT}),
    (rf"{_X_LINKED}[- _:]*recessive|monoallelic_x_hem\w*|\bxlr\b", {Mode.X_LINKED_RECESSIVE}),
    (rf"{_X_LINKED}|\w*allelic_x\w*|\bxl\b", {Mode.X_LINKED_RECESSIVE, Mode.X_LINKED_DOMINANT}),
    (r"y[- _]?linked|monoallelic_y\w*|\byl\b", {Mode.Y_LINKED}),
    (r"[^;|]*(maternal(ly)? imprint|paternal(ly| allele) expressed)[^;|]*", {Mode.PATERNALLY_EXPRESSED}),
    (r"[^;|]*(paternal(ly)? imprint|maternal(ly| allele) expressed)[^;|]*", {Mode.MATERNALLY_EXPRESSED}),
    (r"semi-?dominant|\bsd\b", {Mode.DOMINANT, Mode.RECESSIVE}),
    (r"monoallelic|dominant|\bad\b", {Mode.DOMINANT}),
    (r"biallelic|recessive|\bar\b", {Mode.RECESSIVE}),
    (r"mitochondrial|\bmt\b", {Mode.MITOCHONDRIAL}),
)


@dataclass(frozen=True)
class PanelRegion:
    """A region whose loss or gain causes disease. `start` counts from 0, and `end` is not included."""

    name: str
    contig: str
    """As `canonical_name` gives it."""
    start: int
    end: int
    modes: frozenset[Mode]
    takes_loss: bool
    takes_gain: bool
    required_overlap: float
    """The share of the region that a CNV must cover; 0 if the panel does not say."""

    def is_hit(self, contig: str, start: int, end: int, *, is_loss: bool | None = None) -> bool:
        """Whether the panel wants a CNV. `is_loss` is None if its direction is unknown."""
        if is_loss is not None and not (self.takes_loss if is_loss else self.takes_gain):
            return False
        overlap = min(end, self.end) - max(start, self.start)
        is_enough = overlap > 0 and overlap >= self.required_overlap * (self.end - self.start)
        return is_enough and canonical_name(contig) == self.contig


def modes_of_row(row: dict[str, str]) -> frozenset[Mode]:
    """The modes that a row's inheritance columns state."""
    text = ";".join(cell for title, cell in row.items() if _MODE_TITLES.fullmatch(title)).lower()
    modes: set[Mode] = set()
    for phrase, meaning in _PHRASES:
        text, count = re.subn(phrase, "", text)
        if count:
            modes |= meaning
    return frozenset(modes)


def is_region_row(row: dict[str, str]) -> bool:
    return row.get("entity_type", "").lower() == "region"


def region_of_row(row: dict[str, str], assembly: str | None) -> PanelRegion | None:
    """None if the row has no position on the assembly, or that is unknown."""
    start, end = (
        whole_number(re.sub("[, ]", "", row.get(f"position_{assembly}_{bound}".lower(), "")))
        for bound in ("start", "end")
    )
    if start is None or end is None or start > end or not row.get("position_chromosome"):
        return None
    kind = row.get("region_variant_type", "").lower()
    percentage = number(row.get("region_required_overlap_percentage", "").rstrip("% ")) or 0
    return PanelRegion(
        name=printable(row.get("entity_name", "")),
        contig=canonical_name(row["position_chromosome"].removesuffix(".0")),
        start=max(start - 1, 0),
        end=end,
        modes=modes_of_row(row),
        takes_loss="gain" not in kind,
        takes_gain="loss" not in kind,
        required_overlap=percentage / 100,
    )
