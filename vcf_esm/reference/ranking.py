"""Which transcript reports for a gene, and how far the gene can be trusted."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from vcf_esm.effects.terms import Flag
from vcf_esm.effects.transcript import REPORTING_RULES, Gene, Standing, Transcript
from vcf_esm.reference import mane
from vcf_esm.reference.contigs import MITOCHONDRION

TIER = {rule: tier for tier, rule in enumerate(REPORTING_RULES)}
_SYMBOL = re.compile(r"(?!(AS|IT|OT)\d+$)[A-Z][A-Z\d]{2,}")
# An accession, NCBI's placeholder, or a clone such as RP11-111K18.1.
_NO_SYMBOL = re.compile(r"ENS[A-Z]*\d{6}.*|LOC\d+|.*\.\d+")


def is_curated_refseq(transcript_id: str) -> bool:
    return transcript_id.startswith("NM_")


def by_locus(gene: Gene) -> list[Gene]:
    """UCSC and RefSeq give one ID to the copies of a gene. Each copy needs a reporting transcript."""
    if gene.id.startswith("ENS"):
        return [gene]
    loci: list[list[Transcript]] = []
    end = 0
    # The two strands have coordinates of opposite signs, so they never join.
    for transcript in sorted(gene.transcripts, key=lambda transcript: transcript.starts[0]):
        if not loci or transcript.starts[0] >= end:
            loci.append([])
            end = transcript.ends[-1]
        loci[-1].append(transcript)
        end = max(end, transcript.ends[-1])
    # A fragment beside the gene is no second copy.
    copies = [locus for locus in loci if any(transcript.is_counted for transcript in locus)] or loci[:1]
    for locus in loci:
        if locus not in copies:
            min(copies, key=lambda copy: abs(copy[0].starts[0] - locus[0].starts[0])).extend(locus)
    return [gene._replace(transcripts=copy) for copy in copies]


class Ranker:
    """Adds what MANE knows to what the annotation's tags say."""

    def __init__(self, symbols: Mapping[str, str]) -> None:
        """`symbols` are those of all the annotation's genes, by ID."""
        self._symbols = {mane.name_key(gene_id): symbol.upper() for gene_id, symbol in symbols.items()}
        self._gene_names = set(self._symbols.values())

    def rank(self, gene: Gene, in_ccds: Collection[str] = (), read_through: Collection[str] = ()) -> Gene:
        """With its transcripts in order, and its standing. The collections hold IDs of transcripts."""
        is_tagged = any(transcript.is_mane_select for transcript in gene.transcripts)
        transcripts = sorted((_with_mane(t, is_tagged) for t in gene.transcripts), key=_preference)
        gene = gene._replace(transcripts=transcripts)
        return gene._replace(standing=self._standing(gene, in_ccds, read_through))

    def _standing(self, gene: Gene, in_ccds: Collection[str], read_through: Collection[str]) -> Standing:
        if self._names_two_genes(gene.symbol):
            return Standing.DOUBTFUL
        if gene.contig == MITOCHONDRION or mane.find(gene.id):
            return Standing.CURATED
        reporting = gene.transcripts[0]
        in_mane = mane.find(gene.symbol)
        # Ensembl has lent the symbols of real genes to read-throughs beside them, and even MANE's IDs.
        is_namesake = in_mane is not None and self._symbols.get(in_mane.ensembl_gene) == gene.symbol.upper()
        if reporting.is_mane_select or (not is_namesake and (in_mane or reporting.tier == TIER["MANE_ID"])):
            return Standing.CURATED
        complete = [transcript.id for transcript in gene.transcripts if transcript.is_counted]
        if reporting.id in read_through or not complete:
            return Standing.DOUBTFUL
        is_curated = any(name in in_ccds or is_curated_refseq(name) for name in complete)
        has_own_name = not is_namesake and not _NO_SYMBOL.fullmatch(gene.symbol)
        return Standing.CURATED if is_curated and has_own_name else Standing.UNCURATED

    def _names_two_genes(self, symbol: str) -> bool:
        """As RPL17-C18orf32 does, and HLA-DRA and NKX2-5 do not. One of the two may be non-coding."""
        parts = [part for part in symbol.upper().split("-") if _SYMBOL.fullmatch(part)]
        return (
            len(parts) > 1
            and not mane.find(symbol)
            and any(part in self._gene_names or mane.find(part) for part in parts)
        )


def _with_mane(transcript: Transcript, is_tagged: bool) -> Transcript:
    """A transcript that has MANE's ID is preferred, but is called MANE only if it has MANE's version too."""
    if transcript.id.startswith("XM_"):
        return replace(transcript, tier=max(transcript.tier, TIER["complete_protein_coding"]))
    if not transcript.is_counted:
        return transcript
    tier = transcript.tier
    if is_curated_refseq(transcript.id):
        tier = min(tier, TIER["curated_RefSeq"])
    found = mane.find(transcript.id) if transcript.id.startswith(("ENST", "NM_")) else None
    if found and not transcript.is_mane_select:
        is_same = found.has(transcript.accession)
        if not found.is_select:
            flags = {*transcript.flags, *[Flag.MANE_PLUS_CLINICAL.value] * is_same}
            transcript = replace(transcript, also_reports=True, flags=[f.value for f in Flag if f in flags])
        elif not is_tagged:
            tier = TIER["MANE_Select" if is_same else "MANE_ID"]
    return transcript if tier == transcript.tier else replace(transcript, tier=tier)


def _preference(transcript: Transcript) -> tuple[int, int, str]:
    return transcript.tier, transcript.cds_start - transcript.cds_end, transcript.id
