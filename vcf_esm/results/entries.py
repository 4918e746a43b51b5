"""Reads the entries of the `ESM` and `ESM_JOINT` fields, one for each allele and transcript."""

from collections.abc import Sequence
from functools import lru_cache

from vcf_esm.base.text import number, whole_number
from vcf_esm.effects.terms import ChangeKind, Status
from vcf_esm.results.matching import Entries
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.table import SCORES, Scores

# The first of these terms that an entry has decides its kind.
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


class EntryReader:
    def __init__(self, subfields: Sequence[str]) -> None:
        """`subfields` are those that the header lists."""
        self._subfields = subfields

    def read(self, text: str | None) -> Entries:
        """Read a field's value. Raises ValueError if an entry does not fit the header."""
        entries: Entries = {}
        for entry in (text or ".").split(","):
            if entry == ".":
                continue
            values = entry.split("|")
            if len(values) != len(self._subfields):
                raise ValueError(f"an entry lacks the {len(self._subfields)} subfields that the header lists")
            cells = dict(zip(self._subfields, values, strict=True))
            try:
                key = whole_number(cells["ALLELE_NUM"]) or 0, cells["Allele"]
                entries.setdefault(key, []).append(_isoform(cells))
            except KeyError as missing:
                raise ValueError(f"the header lists no subfield {missing}: annotate the VCF again") from None
        return entries


@lru_cache(64)
def read_scores(texts: tuple[str | None, ...]) -> Scores:
    """Read one text for each row of the table of scores."""
    scores: dict[str, float] = {}
    for score, text in zip(SCORES.values(), texts, strict=True):
        value = number(text)
        if value is not None:
            scores[score.name] = int(value) if score.is_evidence else value
    return scores


def split_list(text: str | None) -> tuple[str, ...]:
    return tuple(text.split("&")) if text else ()


def _isoform(cells: dict[str, str]) -> IsoformResult:
    accession, _, dna = cells["HGVSc"].rpartition(":")
    protein_accession, _, protein = cells["HGVSp"].replace("%3D", "=").rpartition(":")
    amino_acids = cells["Amino_acids"]
    removed, slash, added = amino_acids.replace("-", "").partition("/")
    residue, extent = _place(cells["Protein_position"], amino_acids, cells["Exons"])
    return IsoformResult(
        gene=cells["SYMBOL"] or cells["Gene"],
        gene_id=cells["Gene"],
        transcript=cells["Feature"],
        biotype=cells["BIOTYPE"],
        is_canonical=bool(cells["CANONICAL"]),
        is_mane_select=bool(cells["MANE_SELECT"]),
        role=cells["Role"],
        accession=accession or cells["Feature"],
        protein_accession=protein_accession,
        kind=_kind(cells["Consequence"], cells["Status"], len(amino_acids) > len("A/V")),
        consequence=cells["Consequence"],
        dna=dna,
        protein=protein,
        residue=residue,
        removed=removed,
        added=added if slash else removed,
        status=cells["Status"],
        flags=split_list(cells["Flags"]),
        scores=read_scores(tuple(map(cells.get, SCORES))),
        nmd=cells["NMD"],
        nmd_distance=whole_number(cells["NMD_distance"]),
        partners=split_list(cells.get("Partners")),
        lost=number(cells["Lost"]),
        pvs1=cells["PVS1"],
        pvs1_steps=split_list(cells["PVS1_steps"]),
        product=cells["Product"].replace("%3D", "="),
        exons=cells["Exons"],
        extent=extent,
    )


def _place(position: str, amino_acids: str, exons: str) -> tuple[int, int]:
    """Read `Protein_position` as the index of the first residue and, for whole exons, their extent."""
    first_text, _, last_text = position.partition("-")
    first = whole_number(first_text)
    if first is None:
        return -1, 0
    if exons:
        return first - 1, (whole_number(last_text) or first) - first + 1
    # An insertion is placed by its two neighbours, and its index is the second's.
    is_insertion = not amino_acids or amino_acids.startswith("-")
    return (first if is_insertion else first - 1), 0


@lru_cache(256)
def _kind(consequence: str, status: str, has_several_residues: bool) -> ChangeKind:
    if status in (Status.SYNONYMOUS, Status.NON_CODING):
        return ChangeKind.NONE
    terms = consequence.split("&")
    kind = next((kind for term, kind in _KINDS.items() if term in terms), ChangeKind.UNKNOWN)
    if kind is ChangeKind.MISSENSE and has_several_residues:
        return ChangeKind.IN_FRAME
    return kind
