"""Results as a pandas frame."""

from __future__ import annotations

from collections.abc import Iterable
from operator import attrgetter
from typing import TYPE_CHECKING

from vcf_esm.results.fields import ALLELE_FIELDS, ENTRY_SUBFIELDS, Field
from vcf_esm.results.types import AlleleResult, IsoformResult

if TYPE_CHECKING:
    import pandas as pd

_DTYPES = {"String": "string", "Integer": "Int64", "Float": "float64", "Flag": "bool"}
_PLACE = (
    Field("CHROM", "String", "", "contig"),
    Field("POS", "Integer", "", "position"),
    Field("REF", "String", "", "ref"),
    Field("ALT", "String", "", "alt"),
)


def to_frame(results: Iterable[AlleleResult]) -> pd.DataFrame:
    """Make a pandas frame with one row for each allele and isoform.

    The columns are `CHROM`, `POS`, `REF` and `ALT`, the subfields of the isoform's entry, and the allele's
    `ESM_` fields. Numbers are numbers, and a missing value is NA.
    """
    import pandas as pd

    rows = [(allele, isoform) for allele in results for isoform in allele.isoforms]
    alleles, isoforms = [allele for allele, _ in rows], [isoform for _, isoform in rows]
    columns = {}
    for field in (*_PLACE, *ENTRY_SUBFIELDS, *ALLELE_FIELDS):
        is_of_isoform = field in ENTRY_SUBFIELDS and field.key not in ("Allele", "ALLELE_NUM")
        values = _values(field, isoforms if is_of_isoform else alleles, signed=is_of_isoform)
        is_flag = str(field.source).startswith("is_")
        columns[field.key] = pd.Series(values, dtype=_DTYPES["Flag" if is_flag else field.type])
    return pd.DataFrame(columns)


def _values(field: Field, results: list[AlleleResult] | list[IsoformResult], signed: bool) -> list[object]:
    source = field.source
    if not isinstance(source, str):
        scores = [result.scores.get(source.name) for result in results]
        if signed:
            return list(scores)
        return [None if score is None else source.field_value(score) for score in scores]
    values = list(map(attrgetter(source), results))
    if field.type == "String":
        return list(map(_text, values))
    return values


def _text(value: object) -> str | None:
    text = "&".join(value) if isinstance(value, tuple) else str(value)
    return text or None
