"""The genes and consequences that VEP, SnpEff or ANNOVAR gave an allele."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from vcf_esm.knowledge import field_names as names
from vcf_esm.knowledge.field_names import matching
from vcf_esm.vcf.info import SEPARATORS, AltInfo, InfoFields, unescaped

HIGH = "HIGH"
SPLICE_SITE = re.compile(r"splice_(donor|acceptor)_variant")
_IMPACTS = (HIGH, "MODERATE", "LOW", "MODIFIER", "")
# For entries that give no impact: the starts of VEP's terms for HIGH, and of ANNOVAR's for the same.
_HIGH_TERMS = (
    *("transcript_ablation", "splice_acceptor_v", "splice_donor_v", "stop_gained", "frameshift", "stop_lost"),
    *("start_lost", "splicing", "stopgain", "stoploss", "startloss"),
)
_NON_CODING_EXON = ("non_coding_transcript_exon", "non_coding_exon", "mature_miRNA", "ncRNA_exonic")
_FLANK = re.compile(r"(up|down)stream|intergenic")


class Consequence(NamedTuple):
    terms: str = ""
    impact: str = ""
    field: str = ""
    genes: Sequence[str] = ()
    non_coding_exon_of: tuple[str, ...] = ()


class ConsequenceFields:
    def __init__(self, info: InfoFields) -> None:
        self._info = info
        fields = [field for field in info.names if not field.startswith("ESM")]
        parts = [field for field in fields if "/" in field]
        self.names = matching(fields, names.CONSEQUENCE)
        self.impact_names = matching(parts, names.IMPACT)
        self._places = {field: self._places_beside(field) for field in self.names if field in parts}
        beside = {field.partition("/")[0] for field in self._places}
        gene_fields = matching([*fields, "GENEINFO"], *names.GENE)
        self._other_gene_fields = [field for field in gene_fields if field.partition("/")[0] not in beside]
        self.has_genes = bool(matching(fields, *names.GENE))

    @property
    def telling_words(self) -> list[str]:
        """A record holds one of these if its impact is HIGH, or it is in a non-coding transcript's exon."""
        if not self.names:
            return []
        if len(self.impact_names) == len(self.names):
            return [HIGH, *_NON_CODING_EXON]
        return [HIGH, *_NON_CODING_EXON, *_HIGH_TERMS]

    def read(self, alt: AltInfo) -> Consequence:
        """The gravest entry, with the genes of all entries."""
        entries = sorted(self._entries(alt), key=_mildness)
        genes = [gene for entry in entries for gene in entry.genes]
        for field in self._other_gene_fields:
            if field.partition("/")[0] in alt.record.info:
                listed = SEPARATORS.split(unescaped(alt.value(field).text))
                genes += [gene.partition(":")[0] for gene in listed]
        gravest = entries[0] if entries else Consequence()
        if not genes:
            return gravest
        non_coding: list[str] = []
        for entry in entries:
            if _is_in_non_coding_exon(entry.terms):
                # ANNOVAR has its genes in a field of their own.
                non_coding += entry.genes[:1] or genes
        return gravest._replace(genes=_distinct(genes), non_coding_exon_of=_distinct(non_coding))

    def _entries(self, alt: AltInfo) -> Iterator[Consequence]:
        for field in self.names:
            if field not in self._places:
                text, is_own = alt.value(field)
                if text and is_own:
                    terms = SEPARATORS.sub("&", unescaped(text))
                    yield Consequence(terms, _impact_of(terms), field)
                continue
            place, impact_place, gene_places = self._places[field]
            for entry in alt.entries(field.partition("/")[0]):
                impact = "" if impact_place is None else entry[impact_place]
                if not impact or impact not in _IMPACTS:
                    impact = _impact_of(entry[place])
                yield Consequence(entry[place], impact, field, [entry[each] for each in gene_places])

    def _places_beside(self, field: str) -> tuple[int, int | None, list[int]]:
        """Where an entry has its consequence, its impact and its gene's names."""
        key, _, part = field.partition("/")
        columns = self._info.columns[key]
        impacts = [columns[name] for name in matching(columns, names.IMPACT)]
        genes = [columns[name] for name in matching(columns, *names.GENE[:2])]
        return columns[part], next(iter(impacts), None), genes


def _distinct(names: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, names)))


@lru_cache(1024)
def _is_in_non_coding_exon(terms: str) -> bool:
    return any(term in terms for term in _NON_CODING_EXON)


@lru_cache(1024)
def _impact_of(terms: str) -> str:
    return HIGH if any(term.startswith(_HIGH_TERMS) for term in terms.split("&")) else ""


def _mildness(entry: Consequence) -> tuple[int, bool, bool, bool]:
    return (*_mildness_of_terms(entry.terms, entry.impact), not any(entry.genes[:1]))


@lru_cache(1024)
def _mildness_of_terms(terms: str, impact: str) -> tuple[int, bool, bool]:
    return _IMPACTS.index(impact), not SPLICE_SITE.search(terms), bool(_FLANK.search(terms))
