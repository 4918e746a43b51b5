"""Results from the text of our INFO fields."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from vcf_esm.base.text import number, whole_number
from vcf_esm.effects.terms import ChangeKind, Status
from vcf_esm.results.fields import ALLELE_FIELDS, ENTRY_KEY, JOINT_KEY
from vcf_esm.results.matching import Entries, entries_of_alt
from vcf_esm.results.provenance import Run
from vcf_esm.results.summarize import Alt, GeneChanges, first_coding, summarize_gene, with_more_genes
from vcf_esm.results.types import (
    AlleleResult,
    AlleleStatus,
    IsoformResult,
    Role,
    Spread,
)
from vcf_esm.scoring.table import SCORES, Scores
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.vep import vep_alleles

_SCORE_FIELDS = [score.field for score in SCORES.values()]
_ALLELE_KEYS = {field.key for field in ALLELE_FIELDS}
# The first term that an entry has decides its kind.
_KINDS = {
    "transcript_ablation": ChangeKind.DELETION,
    "exon_loss_variant": ChangeKind.DELETION,
    "transcript_amplification": ChangeKind.DUPLICATION,
    "feature_elongation": ChangeKind.DUPLICATION,
    "splice_acceptor_variant": ChangeKind.SPLICE,
    "splice_donor_variant": ChangeKind.SPLICE,
    "start_lost": ChangeKind.START_LOST,
    "stop_lost": ChangeKind.STOP_LOST,
    "frameshift_variant": ChangeKind.FRAMESHIFT,
    "stop_gained": ChangeKind.STOP_GAINED,
    "inframe_insertion": ChangeKind.IN_FRAME,
    "inframe_deletion": ChangeKind.IN_FRAME,
    "protein_altering_variant": ChangeKind.IN_FRAME,
    "missense_variant": ChangeKind.MISSENSE,
}


class DecodedRecord(NamedTuple):
    results: list[AlleleResult | None]
    """For each ALT; None if it has no fields."""
    was_split: bool
    """Whether a tool such as `bcftools norm -m-` has changed the ALTs and left the entries."""


class Decoder:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._entries, self._joints = _EntryReader(run.entry_subfields), _EntryReader(run.joint_subfields)

    def decode(self, record: Record) -> DecodedRecord:
        """Raises ValueError if the fields do not fit the record and the header.

        A result has no `genes` if another tool changed the ALTs, and its entries cannot be told from the
        others. Its `number` and `label` are those that the entries give it.
        """
        entries = self._entries.read(record.value(ENTRY_KEY))
        joints = self._joints.read(record.value(JOINT_KEY))
        is_as_written = _are_as_written(entries, record)
        results = decode_allele_fields(record)
        for place, written in enumerate(results):
            if written and (key := entries_of_alt(entries, written, len(record.alts), is_as_written)):
                genes = tuple(
                    summarize_gene(gene, self._run.rules)
                    for gene in _by_gene(entries[key], written, self._run)
                )
                own_joints = tuple(_with_role(joint, written) for joint in joints.get(key, ()))
                result = written._replace(number=key[0], label=key[1], genes=genes, joints=own_joints)
                more = result.more_genes
                results[place] = with_more_genes(result, more, self._run.rules) if more else result
        return DecodedRecord(results, not is_as_written)


def _are_as_written(entries: Entries, record: Record) -> bool:
    labels = [label.upper() for label in vep_alleles(record.ref, record.alts)]
    return all(labels[place - 1 : place] == [label.upper()] for place, label in entries)


def decode_allele_fields(record: Record) -> list[AlleleResult | None]:
    """For each ALT, all that the `Number=A` fields say. Raises ValueError."""
    alts = zip(record.alts, vep_alleles(record.ref, record.alts), _allele_fields(record), strict=True)
    return [
        _from_fields((record.contig, record.position, record.ref, alt, place, label), fields)
        if fields
        else None
        for place, (alt, label, fields) in enumerate(alts, 1)
    ]


def _allele_fields(record: Record) -> list[dict[str, str]]:
    """Each ALT's values of our `Number=A` fields, without the missing ones."""
    alleles: list[dict[str, str]] = [{} for _ in record.alts]
    for pair in record.info.split(";"):
        key, _, text = pair.partition("=")
        if key not in _ALLELE_KEYS or text == ".":
            continue
        if len(values := text.split(",")) != len(alleles):
            raise ValueError(f"{key} has {len(values)} values for {len(alleles)} ALTs")
        for place, value in enumerate(values):
            if value != ".":
                alleles[place][key] = value
    return alleles


def _from_fields(alt: Alt, fields: Mapping[str, str]) -> AlleleResult:
    get = fields.get
    low, high, deviation, sensitive = (
        number(get(f"ESM_{key}")) for key in ("LLR_MIN", "LLR_MAX", "LLR_SD", "ISV")
    )
    return AlleleResult(
        *alt,
        get("ESM_GENE", ""),
        get("ESM_TRANSCRIPT", ""),
        AlleleStatus(get("ESM_STATUS", AlleleStatus.SCORED)),
        _scores(tuple(map(get, _SCORE_FIELDS))),
        get("ESM_NMD", ""),
        Spread(low, high, deviation, None if sensitive is None else bool(sensitive)),
        genes=(),
        lost=number(get("ESM_LOST")),
        pvs1=get("ESM_PVS1", ""),
        more_genes=_several(get("ESM_MORE_GENES")),
    )


@lru_cache(64)
def _scores(texts: tuple[str | None, ...]) -> Scores:
    """From one text for each row of the table."""
    return {
        score.name: int(value) if score.is_evidence else value
        for score, text in zip(SCORES.values(), texts, strict=True)
        if text and (value := number(text)) is not None
    }


def _with_role(isoform: IsoformResult, allele: AlleleResult) -> IsoformResult:
    is_named = isoform.transcript == allele.transcript and not isoform.role
    return isoform._replace(role=Role.REPORTING) if is_named else isoform


def _by_gene(isoforms: list[IsoformResult], allele: AlleleResult, run: Run) -> list[GeneChanges]:
    # Under `--isoforms`, only a reporting transcript tells whether its gene was asked for.
    has_all = "isoforms" not in run.provenance
    genes: dict[str, list[IsoformResult]] = {}
    for isoform in isoforms:
        genes.setdefault(isoform.gene_id, []).append(_with_role(isoform, allele))
    is_requested = allele.status is not AlleleStatus.NOT_REQUESTED
    if len(genes) == 1:
        return [GeneChanges(allele.transcript, own, is_requested) for own in genes.values()]
    named = min(isoforms, key=lambda one: (one.transcript != allele.transcript, one.gene != allele.gene))
    return [
        GeneChanges(allele.transcript, own, is_requested)
        if gene_id == named.gene_id
        else GeneChanges(
            own[0].transcript if own[0].role else "",
            own,
            is_requested and not _is_left_out(first_coding(own), has_all),
        )
        for gene_id, own in sorted(genes.items(), key=lambda gene: gene[0] != named.gene_id)
    ]


def _is_left_out(first: IsoformResult, has_all_isoforms: bool) -> bool:
    return first.status == Status.NOT_REQUESTED and (has_all_isoforms or bool(first.role))


class _EntryReader:
    """Subfields that repeat from entry to entry are read in groups, each once, and then shared."""

    def __init__(self, subfields: Sequence[str]) -> None:
        def getter(*names: str) -> Callable[[list[str]], tuple[str, ...]]:
            # An empty cell at the end stands for those that the header lacks.
            return itemgetter(*(subfields.index(name) if name in subfields else -1 for name in names))

        self._width = len(subfields)
        self._names = getter("ALLELE_NUM", "Allele", "HGVSc", "HGVSp")
        self._labels = getter("SYMBOL", "Gene", "Feature", "BIOTYPE", "CANONICAL", "MANE_SELECT", "Role")
        self._change = getter("Consequence", "Status", "Amino_acids", "Flags")
        self._place = getter("Protein_position", "Amino_acids", "Exons")
        self._scores = getter(*SCORES)
        self._loss = getter(
            "NMD", "NMD_distance", "Partners", "Lost", "PVS1", "PVS1_steps", "Product", "Exons"
        )

    def read(self, text: str | None) -> Entries:
        entries: Entries = {}
        for entry in text.split(",") if text else ():
            if entry == ".":
                continue
            if len(cells := f"{entry}|".split("|")) != self._width + 1:
                raise ValueError(f"an entry lacks the {self._width} subfields that the header lists")
            alt_number, label, hgvs_c, hgvs_p = self._names(cells)
            accession, _, dna = hgvs_c.rpartition(":")
            protein_accession, _, protein = hgvs_p.replace("%3D", "=").rpartition(":")
            kind, consequence, removed, added, status, flags = _change(*self._change(cells))
            residue, extent = _place(*self._place(cells))
            isoform = (
                *_labels(accession, protein_accession, *self._labels(cells)),
                *(kind, consequence, dna, protein, residue, removed, added, status, flags),
                _scores(self._scores(cells)),
                *_loss(*self._loss(cells)),
                extent,
            )
            entries.setdefault((_alt_number(alt_number), label), []).append(IsoformResult._make(isoform))
        return entries


@lru_cache(64)
def _alt_number(text: str) -> int:
    return whole_number(text) or 0


@lru_cache(1024)
def _labels(accession: str, protein_accession: str, *texts: str) -> tuple[object, ...]:
    symbol, gene, transcript, biotype, canonical, mane, role = texts
    names = symbol or gene, gene, transcript, biotype, bool(canonical), bool(mane), role
    return *names, accession or transcript, protein_accession, ""


@lru_cache(4096)
def _change(consequence: str, status: str, amino_acids: str, flags: str) -> tuple[object, ...]:
    removed, changes, added = amino_acids.replace("-", "").partition("/")
    kind = _kind(consequence, status, len(amino_acids) > len("A/V"))
    return kind, consequence, removed, added if changes else removed, status, _several(flags)


def _place(position: str, amino_acids: str, exons: str) -> tuple[int, int]:
    """`residue` and `extent`. An insertion is placed by its two neighbours."""
    if position.isdecimal() and not exons:
        return int(position) - (amino_acids[:1] not in "-"), 0
    first, last = map(whole_number, position.partition("-")[::2])
    extent = (last or first) - first + 1 if first and exons else 0
    return -1 if first is None else first - bool(amino_acids[:1] not in "-" or extent), extent


@lru_cache(256)
def _loss(nmd: str, distance: str, partners: str, lost: str, pvs1: str, *texts: str) -> tuple[object, ...]:
    steps, product, exons = texts
    numbers = nmd, whole_number(distance), _several(partners), number(lost)
    return *numbers, pvs1, _several(steps), product.replace("%3D", "="), exons


def _several(text: str | None) -> tuple[str, ...]:
    return tuple(text.split("&")) if text else ()


def _kind(consequence: str, status: str, has_several_residues: bool) -> ChangeKind:
    if status in (Status.SYNONYMOUS, Status.NON_CODING):
        return ChangeKind.NONE
    terms = consequence.split("&")
    kind = next((kind for term, kind in _KINDS.items() if term in terms), ChangeKind.UNKNOWN)
    return ChangeKind.IN_FRAME if kind is ChangeKind.MISSENSE and has_several_residues else kind
