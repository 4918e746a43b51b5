"""From resolved names to results, each allele by itself."""

from collections.abc import Sequence

from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.name_table import NamedRow, map_alone
from vcf_esm.results.types import AlleleResult, IsoformResult


def results_of_rows(
    annotator: Annotator, rows: Sequence[NamedRow], *, compute: bool = True
) -> list[AlleleResult | None]:
    """Map and score each row's allele. A row gets None if it has no allele, or one far from coding exons."""
    records = {place: row.record for place, row in enumerate(rows) if row.record}
    # In the genome's order, each gene and each protein's scores are read once.
    places = sorted(records, key=lambda place: (records[place].contig, records[place].position))
    mapped = [map_alone(annotator.mapper, records[place]) for place in places]
    annotator.score(mapped, compute=compute)
    results: list[AlleleResult | None] = [None] * len(rows)
    for place, record in zip(places, mapped, strict=True):
        if record.alleles:
            (results[place],) = annotator.results(record)
    return results


def named_change(result: AlleleResult, row: NamedRow) -> IsoformResult | None:
    """Find an allele's effect on the transcript that a row named, or else on the one that reports."""
    if not row.gene_id:
        return result.change
    for isoform in result.isoforms:
        if isoform.transcript == row.transcript_id:
            return isoform
    return None
