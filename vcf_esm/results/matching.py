"""Finds an ALT's entries, also after a tool such as `bcftools norm -m-` has changed the ALTs."""

import re

from vcf_esm.effects.codons import reverse_complement
from vcf_esm.effects.sequences import difference
from vcf_esm.results.types import AlleleResult, IsoformResult
from vcf_esm.scoring.table import UNTRAINED

Entries = dict[tuple[int, str], list[IsoformResult]]
"""By `ALLELE_NUM` and `Allele`."""
_EXONIC_HGVS = re.compile(r"c\.(\d+)(?:_(\d+))?(?:([ACGT])>([ACGT])|(delins|del|dup|ins|inv)([ACGTN]*))")


def entries_of_alt(
    entries: Entries, allele: AlleleResult, alts: int, is_as_written: bool
) -> tuple[int, str] | None:
    """Find the key of an allele's entries. Returns None if they cannot be told from the others.

    After a split, ALLELE_NUM is stale and trimming can give one ALT another's label. So the entries must
    agree with what did follow the ALT: its bases and its `Number=A` values.
    """
    if is_as_written:
        key = allele.number, allele.label
        return key if key in entries and _agrees_with_fields(entries[key], allele) else None
    fitting = []
    for key, group in entries.items():
        fits_bases = all(_may_describe(isoform.dna, allele.ref, allele.alt) for isoform in group)
        if fits_bases and _agrees_with_fields(group, allele):
            fitting.append(key)
    # A split record holds its own entries among the others. A merged one may not.
    if len(fitting) > 1 or alts > 1:
        fitting = [key for key in fitting if _is_sure(key[1], entries[key], allele)]
    return fitting[0] if len(fitting) == 1 else None


def _is_sure(label: str, group: list[IsoformResult], allele: AlleleResult) -> bool:
    """Whether the entries name the allele's bases, and do not merely fail to contradict them."""
    has_same_bases = len(allele.ref) == len(allele.alt) and label == allele.alt
    return has_same_bases or any(_EXONIC_HGVS.fullmatch(isoform.dna) for isoform in group)


def _agrees_with_fields(group: list[IsoformResult], allele: AlleleResult) -> bool:
    own = next((isoform.score for isoform in group if isoform.transcript == allele.transcript), None)
    return all(is_same_score(allele.scores[s.name], own) for s in UNTRAINED if s.name in allele.scores)


def is_same_score(first: float | None, second: float | None) -> bool:
    """Compare to the three decimals that are written, allowing for htslib's rounding to six digits."""
    if first is None or second is None:
        return first is second
    return abs(first - second) < 0.0005 + 1e-5 * abs(first)


def _may_describe(hgvs_c: str, ref: str, alt: str) -> bool:
    """Whether a `c.` description could be of this allele, on either strand."""
    found = _EXONIC_HGVS.fullmatch(hgvs_c)
    if not found:
        return True
    first, last, old, new, operation, bases = found.groups()
    _, removed, added = difference(ref, alt)
    if old:
        return (old, new) in ((removed, added), (reverse_complement(removed), reverse_complement(added)))
    span = int(last or first) - int(first) + 1
    lengths = {
        "del": (span, 0),
        "dup": (0, span),
        "ins": (0, len(bases)),
        "delins": (span, len(bases)),
        "inv": (span, span),
    }
    # An insertion is described at its most 3' place, where its bases have turned.
    has_bases = bases in added * 2 or bases in reverse_complement(added) * 2
    return lengths[operation] == (len(removed), len(added)) and has_bases
