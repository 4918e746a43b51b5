"""Protein FASTA files, and tables of variants written at the level of the protein."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from vcf_esm.base.files import StrPath
from vcf_esm.base.progress import log
from vcf_esm.base.tables import MISSING, Table, TableFile, column_key, read_text
from vcf_esm.effects.notation import (
    NoProteinSequenceError,
    Replacement,
    checked_against,
    parse_mutant,
    parse_protein_variant,
    parse_span,
)
from vcf_esm.effects.sequences import difference
from vcf_esm.errors import MalformedInputError
from vcf_esm.method.matrix import MAX_PROTEIN_LENGTH
from vcf_esm.method.mutation import Mutation, mutation_of
from vcf_esm.reference import mane

SPAN = ("start", "ref_aa", "alt_aa")
# What we, MaveDB, ProteinGym, esm-variants, VEP and ClinVar call each kind of column, best first.
_CHANGES = ("mutant", "hgvs_pro", "mut_name", "hgvsp", "hgvs_p")
_MAYBE_CHANGES = ("name", "hgvs", "variant", "mutation", "protein_change")
_MUTANTS = ("mutated_sequence", "mut_seq", "full_alt_seq")
_WILD_TYPES = ("wt_seq", "protein_sequence", "target_seq", "full_ref_seq")
_PROTEINS = ("protein_id", "seq_id", "protein", "uniprot_id")
_GENES = ("gene(s)", "genesymbol", "gene_symbol", "symbol", "gene")
_AMBIGUOUS_AS_UNKNOWN = str.maketrans("*BJOZ", "XXXXX")
_NO_SUCH_PROTEIN = "a protein that the FASTA lacks"
_OTHER_NUMBERING = "numbered unlike the protein"


class ProteinVariant(NamedTuple):
    protein: str
    replacements: tuple[Replacement, ...]
    """In order along the protein."""

    @property
    def mutant(self) -> str:
        """With `*` for a new stop, and the residues after it."""
        sequence = self.protein
        for index, removed, added in reversed(self.replacements):
            sequence = sequence[:index] + added + sequence[index + len(removed) :]
        return sequence

    @property
    def mutation(self) -> Mutation:
        return mutation_of(self.protein, self.mutant)


class Skipped(NamedTuple):
    """A row that cannot be scored."""

    reason: str
    """One of a few phrases, to count rows by."""
    fault: str = ""
    """What is wrong with this row, unless it is a valid one."""


def read_proteins(path: StrPath) -> dict[str, str]:
    """Sequences by the first word of their header.

    UniProt's `sp|P04637|P53_HUMAN ... GN=TP53` is also `P04637`, and `TP53` if no other entry is.
    """
    proteins: dict[str, str] = {}
    by_gene: dict[str, set[str]] = {}
    preamble, *records = re.split(
        r"^[ \t]*>", re.sub(r"(?m)^[;#].*$", "", read_text(path)), flags=re.MULTILINE
    )
    if preamble.strip() or not records:
        raise MalformedInputError(f"{path} is not a FASTA file: it must start with a '>' line")
    for record in records:
        header, _, lines = record.partition("\n")
        name = (header.split() or [""])[0]
        try:
            sequence = _sequence(lines)
        except ValueError as error:
            raise MalformedInputError(f"{path}: protein '{name}' {error}") from None
        for alias in {name, re.sub(r"^(?:sp|tr)\|([^|]+)\|.*", r"\1", name)}:
            if proteins.setdefault(alias, sequence) != sequence:
                raise MalformedInputError(f"{path} has two different proteins named '{alias}'")
        if gene := re.match(r"sp\|\w+\|.* GN=(\S+)", header):
            by_gene.setdefault(gene[1], set()).add(sequence)
    return proteins | {
        gene: min(own) for gene, own in by_gene.items() if len(own) == 1 and gene not in proteins
    }


def read_variant_table(source: StrPath | TableFile) -> Table:
    """Read a table of protein variants."""
    file = source if isinstance(source, TableFile) else TableFile(source)
    titles = (*_CHANGES, *_MAYBE_CHANGES, *_MUTANTS)
    table = file.find(lambda keys: not keys.isdisjoint(titles) or keys.issuperset(SPAN))
    if table is None or not has_changes(table):
        raise MalformedInputError(
            f"{file.path} has no header row with a column `mutant` or `hgvs_pro`, or the columns `start`, "
            "`ref_aa` and `alt_aa`, separated by tabs, commas or semicolons"
        )
    return table


def holds_sequences(file: TableFile) -> bool:
    """Whether a file is a table of protein variants that needs no FASTA."""
    table = file.find(lambda keys: not keys.isdisjoint((*_WILD_TYPES, *_MUTANTS)))
    return table is not None and has_sequences(table) and has_changes(table)


def has_changes(table: Table) -> bool:
    return bool(_change_title(table)) or all(map(table.has, SPAN)) or any(map(table.has, _MUTANTS))


def has_sequences(table: Table) -> bool:
    """Whether the table can be scored without a FASTA."""
    return any(map(table.has, _WILD_TYPES)) or (table.has("mutant") and any(map(table.has, _MUTANTS)))


def written_changes(table: Table) -> Iterator[tuple[str, ...]]:
    """Each row's change alone, or else its cells of `SPAN`."""
    spans = map(table.column, SPAN) if all(map(table.has, SPAN)) else ()
    for change, *span in zip(_cells(table, [_change_title(table)]), *spans, strict=True):
        yield tuple(span) if any(span) and not change else (change,)


def parse_change(cells: tuple[str, ...]) -> tuple[Replacement, ...]:
    """Read one of `written_changes`. Raises ValueError."""
    if len(cells) > 1:
        return parse_span(*cells)
    _, change = parse_protein_variant(cells[0])
    if change.lower() in MISSING:
        raise NoProteinSequenceError("no protein change given")
    # MaveDB lists a silent codon among an allele's changes as a bare `=`.
    return parse_mutant(re.sub(r"(?<=\[)(?:=;)+|;=(?=[;\]])", "", change))


def protein_names(table: Table) -> list[str]:
    """The best name that each row has for its protein; empty if it has none."""
    return [names[0] if names else "" for names in _names(table)]


def table_variants(table: Table, proteins: Mapping[str, str]) -> list[ProteinVariant | Skipped]:
    """Each row's variant, checked against its protein.

    A fault stops a table in our own layout, which its user can mend. A downloaded one only loses that row,
    or all of a protein's rows if most are at odds with it: the rest then agree by chance.
    """
    finder = _ProteinFinder(proteins)
    columns = _names(table), written_changes(table), _cells(table, _WILD_TYPES), _cells(table, _MUTANTS)
    rows = [_row_variant(finder, *cells) for cells in zip(*columns, strict=True)]
    agreement: Counter[str] = Counter()
    for protein, variant in rows:
        if isinstance(variant, ProteinVariant) or variant.reason == _OTHER_NUMBERING:
            agreement[protein] += 1 if isinstance(variant, ProteinVariant) else -1
    variants = [
        Skipped(_OTHER_NUMBERING)
        if isinstance(variant, ProteinVariant) and agreement[protein] < 0
        else variant
        for protein, variant in rows
    ]
    is_own_layout = _change_title(table) in ("mutant", "") and not any(map(table.has, _MUTANTS))
    if is_own_layout or not any(isinstance(variant, ProteinVariant) for variant in variants):
        for row, variant in enumerate(variants):
            if isinstance(variant, Skipped) and variant.fault:
                raise table.fault(row, variant.fault)
    if finder.other_versions:
        pairs = ", ".join(f"{name} on {own}" for name, own in list(finder.other_versions.items())[:5])
        log.warning(f"The version differs, so positions may too: read {pairs}.")
    return variants


def extended_header(table: Table, columns: Sequence[str]) -> list[str]:
    """A column that has the name of a new one may hold measurements, so it is renamed, not replaced."""
    header = list(table.header)
    for place, name in enumerate(header):
        while header[place] in columns or (header[place] != name and header[place] in table.header):
            header[place] = f"input_{header[place]}"
        if header[place] != name:
            log.warning(f"{table.path} has a column {name} already; it is kept as {header[place]}.")
    return [*header, *columns]


class _ProteinFinder:
    def __init__(self, proteins: Mapping[str, str]) -> None:
        self._proteins = proteins
        distinct = set(proteins.values())
        self.only = min(distinct) if len(distinct) == 1 else ""
        self.other_versions: dict[str, str] = {}
        self._by_key: dict[str, list[str]] = {}
        for name in proteins:
            self._by_key.setdefault(mane.name_key(name), []).append(name)

    def find(self, names: list[str]) -> str:
        """By a name as it is written; else in any version, or as MANE's equal or its gene."""
        if names and names[0] in self._proteins:
            return self._proteins[names[0]]
        for name in names:
            found = mane.find(name)
            equals = (
                [found.refseq_protein, found.refseq, found.ensembl_protein, found.ensembl] if found else []
            )
            for alias in [name, *equals, *mane.gene_names(name) * bool(found and found.is_select)]:
                owns = self._by_key.get(mane.name_key(alias), [])
                if own := alias if alias in owns else owns[0] if len(owns) == 1 else "":
                    is_equal = found and found.has(name) and found.has(own)
                    if mane.versioned(name) and mane.versioned(own) and name != own and not is_equal:
                        self.other_versions[name] = own
                    return self._proteins[own]
        return ""


def _row_variant(
    finder: _ProteinFinder, names: list[str], cells: tuple[str, ...], wild_type: str, mutant: str
) -> tuple[str, ProteinVariant | Skipped]:
    """With the protein, if it was found."""
    try:
        wild_type, mutant = (_sequence(text) if text else "" for text in (wild_type, mutant))
        # ProteinGym's indels have no name, or the sequence again in its place.
        is_named = not mutant or bool(re.search(r"\d", cells[0]))
        replacements = parse_change(cells) if is_named else ()
    except NoProteinSequenceError as error:
        return "", Skipped(str(error))
    except ValueError as error:
        return "", Skipped("not readable", str(error))
    if is_named:
        protein = finder.find(names) or wild_type or _reverted(mutant, replacements)
    else:
        protein = wild_type or finder.find(names)
    if not (protein := protein or ("" if names else finder.only)):
        fault = f"the FASTA has no protein named '{names[0][:40]}'" if names else "the row names no protein"
        return "", Skipped(_NO_SUCH_PROTEIN, fault if names else f"{fault}: give a FASTA of just its protein")
    try:
        checked = tuple(
            checked_against(protein, names[0] if names else "the protein", replacement)
            for replacement in replacements or [Replacement(*difference(protein, mutant))]
        )
    except ValueError as error:
        return protein, Skipped(_OTHER_NUMBERING, str(error))
    return protein, ProteinVariant(protein, checked)


def _reverted(mutant: str, replacements: tuple[Replacement, ...]) -> str:
    """The wild type, where a table gives substitutions and the sequence that they make."""
    if all(len(removed) == 1 and mutant[at : at + 1] == added != "" for at, removed, added in replacements):
        return ProteinVariant(
            mutant, tuple(Replacement(at, new, old) for at, old, new in replacements)
        ).mutant
    return ""


def _sequence(text: str) -> str:
    sequence = "".join(text.split()).upper().removesuffix("*")
    if odd := re.search(r"[^A-Z*]|^$", sequence):
        raise ValueError(f"holds {odd[0]!r}" if odd[0] else "is empty")
    if len(sequence) > MAX_PROTEIN_LENGTH:
        raise ValueError(f"is over the limit of {MAX_PROTEIN_LENGTH:,} residues")
    return sequence.translate(_AMBIGUOUS_AS_UNKNOWN)


def _cells(table: Table, titles: Iterable[str]) -> list[str]:
    """Those of the first of these columns that the table has."""
    title = next((title for title in titles if title and table.has(title)), None)
    return table.column(title) if title else [""] * len(table.rows)


def _change_title(table: Table) -> str:
    if title := next(filter(table.has, _CHANGES[:1] if all(map(table.has, SPAN)) else _CHANGES), ""):
        return title
    for title in [] if all(map(table.has, SPAN)) else filter(table.has, _MAYBE_CHANGES):
        for cell in table.column(title):
            with suppress(ValueError):
                parse_change((cell,))
                return title
    return ""


def _names(table: Table) -> list[list[str]]:
    """What each row calls its protein, best first."""
    title = _change_title(table)
    first_is_name = (
        title in ("mutant", "")
        and not table.has("protein_id")
        and not any(map(table.has, _MUTANTS))
        and column_key(table.header[0]) not in ("", "mutant", "label", *SPAN, *_WILD_TYPES)
    )
    first = [row[0].strip() if first_is_name else "" for row in table.rows]
    in_change = (parse_protein_variant(cell)[0] for cell in _cells(table, [title]))
    genes = _cells(table, [] if table.has("protein_id") else _GENES)
    return [
        [name for name in (leading, protein, *stated, gene) if name.lower() not in MISSING]
        for leading, protein, stated, gene in zip(
            first, _cells(table, _PROTEINS), in_change, genes, strict=True
        )
    ]
