"""Reads results back from the text of our INFO fields."""

from collections.abc import Mapping
from typing import NamedTuple

from vcf_esm.base.text import number
from vcf_esm.effects.terms import Status
from vcf_esm.results.entries import EntryReader, read_scores, split_list
from vcf_esm.results.fields import ALLELE_FIELDS, ENTRY_KEY, JOINT_KEY
from vcf_esm.results.matching import Entries, entries_of_alt
from vcf_esm.results.provenance import Run
from vcf_esm.results.summarize import Alt, GeneChanges, first_coding, summarize_gene, with_more_genes
from vcf_esm.results.types import AlleleResult, AlleleStatus, IsoformResult, Spread
from vcf_esm.scoring.table import SCORES
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.vep import vep_alleles

_SCORE_FIELDS = [score.field for score in SCORES.values()]
_ALLELE_KEYS = {field.key for field in ALLELE_FIELDS}


class DecodedRecord(NamedTuple):
    results: list[AlleleResult | None]
    """For each ALT; None if it has no fields."""
    was_split: bool
    """Whether a tool such as `bcftools norm -m-` has changed the ALTs and left the entries."""


class Decoder:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._entries = EntryReader(run.entry_subfields)
        self._joints = EntryReader(run.joint_subfields)

    def decode(self, record: Record) -> DecodedRecord:
        """Read a record's results. Raises ValueError if its fields do not fit the ALTs and the header.

        A result has no `genes` if another tool changed the ALTs, and its entries cannot be told from the
        others. Its `number` and `label` are those that the entries give it.
        """
        entries = self._entries.read(record.value(ENTRY_KEY))
        joints = self._joints.read(record.value(JOINT_KEY))
        is_as_written = _are_as_written(entries, record)
        results = decode_allele_fields(record)
        for place, allele in enumerate(results):
            if allele is None:
                continue
            if key := entries_of_alt(entries, allele, len(record.alts), is_as_written):
                alt_number, label = key
                allele = allele._replace(number=alt_number, label=label, joints=tuple(joints.get(key, ())))
                results[place] = self._with_genes(allele, entries[key])
        return DecodedRecord(results, was_split=not is_as_written)

    def _with_genes(self, allele: AlleleResult, isoforms: list[IsoformResult]) -> AlleleResult:
        rules = self._run.rules
        genes = [summarize_gene(gene, rules) for gene in self._by_gene(allele, isoforms)]
        allele = allele._replace(genes=tuple(genes))
        if allele.more_genes:
            return with_more_genes(allele, allele.more_genes, rules)
        return allele

    def _by_gene(self, allele: AlleleResult, isoforms: list[IsoformResult]) -> list[GeneChanges]:
        """Group an allele's entries. The gene that its `Number=A` fields describe comes first."""
        by_id: dict[str, list[IsoformResult]] = {}
        for isoform in isoforms:
            by_id.setdefault(isoform.gene_id, []).append(isoform)
        is_requested = allele.status is not AlleleStatus.NOT_REQUESTED
        named = min(isoforms, key=lambda one: (one.transcript != allele.transcript, one.gene != allele.gene))
        genes = [GeneChanges(allele.transcript, by_id.pop(named.gene_id), is_requested)]
        for own in by_id.values():
            reporting = own[0].transcript if own[0].role else ""
            genes.append(GeneChanges(reporting, own, is_requested and not self._is_left_out(own)))
        return genes

    def _is_left_out(self, isoforms: list[IsoformResult]) -> bool:
        """Whether a gene lay outside `--genes` and `--regions`."""
        first = first_coding(isoforms)
        # Under `--isoforms`, only a reporting transcript tells whether its gene was asked for.
        can_tell = "isoforms" not in self._run.provenance or bool(first.role)
        return can_tell and first.status == Status.NOT_REQUESTED


def decode_allele_fields(record: Record) -> list[AlleleResult | None]:
    """Read, for each ALT, all that the `Number=A` fields say. Raises ValueError."""
    labels = vep_alleles(record.ref, record.alts)
    results: list[AlleleResult | None] = []
    for place, fields in enumerate(_allele_fields(record)):
        alt = record.contig, record.position, record.ref, record.alts[place], place + 1, labels[place]
        results.append(_from_fields(alt, fields) if fields else None)
    return results


def _are_as_written(entries: Entries, record: Record) -> bool:
    labels = dict(enumerate(vep_alleles(record.ref, record.alts), 1))
    return all(labels.get(alt_number, "").upper() == label.upper() for alt_number, label in entries)


def _allele_fields(record: Record) -> list[dict[str, str]]:
    """Get each ALT's values of our `Number=A` fields, without the missing ones."""
    alleles: list[dict[str, str]] = [{} for _ in record.alts]
    for pair in record.info.split(";"):
        key, _, text = pair.partition("=")
        if key not in _ALLELE_KEYS or text == ".":
            continue
        values = text.split(",")
        if len(values) != len(alleles):
            raise ValueError(f"{key} has {len(values)} values for {len(alleles)} ALTs")
        for fields, value in zip(alleles, values, strict=True):
            if value != ".":
                fields[key] = value
    return alleles


def _from_fields(alt: Alt, fields: Mapping[str, str]) -> AlleleResult:
    sensitive = number(fields.get("ESM_ISV"))
    spread = Spread(
        min=number(fields.get("ESM_LLR_MIN")),
        max=number(fields.get("ESM_LLR_MAX")),
        sd=number(fields.get("ESM_LLR_SD")),
        is_sensitive=None if sensitive is None else bool(sensitive),
    )
    return AlleleResult(
        *alt,
        gene=fields.get("ESM_GENE", ""),
        transcript=fields.get("ESM_TRANSCRIPT", ""),
        # Another tool may have copied only the scores from an exported VCF.
        status=AlleleStatus(fields.get("ESM_STATUS", AlleleStatus.SCORED)),
        scores=read_scores(tuple(map(fields.get, _SCORE_FIELDS))),
        nmd=fields.get("ESM_NMD", ""),
        spread=spread,
        genes=(),
        lost=number(fields.get("ESM_LOST")),
        pvs1=fields.get("ESM_PVS1", ""),
        more_genes=split_list(fields.get("ESM_MORE_GENES")),
    )
