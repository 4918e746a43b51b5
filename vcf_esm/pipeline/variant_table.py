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
    """Read a FASTA's sequences, by the first word of their header.

    UniProt's `sp|P04637|P53_HUMAN ... GN=TP53` is also `P04637`, and `TP53` if no other entry is.
    """
    proteins: dict[str, str] = {}
    by_gene: dict[str, set[str]] = {}
    without_comments = re.sub(r"(?m)^[;#].*$", "", read_text(path))
    preamble, *records = re.split(r"(?m)^[ \t]*>", without_comments)
    if preamble.strip() or not records:
        raise MalformedInputError(f"{path} is not a FASTA file: it must start with a '>' line")
    for record in records:
        header, _, lines = record.partition("\n")
        name = (header.split() or [""])[0]
        try:
            sequence = _sequence(lines)
        except ValueError as error:
            raise MalformedInputError(f"{path}: protein '{name}' {error}") from None
        accession = re.sub(r"^(?:sp|tr)\|([^|]+)\|.*", r"\1", name)
        for alias in {name, accession}:
            if proteins.setdefault(alias, sequence) != sequence:
                raise MalformedInputError(f"{path} has two different proteins named '{alias}'")
        gene = re.match(r"sp\|\w+\|.* GN=(\S+)", header)
        if gene:
            by_gene.setdefault(gene[1], set()).add(sequence)
    for symbol, sequences in by_gene.items():
        if len(sequences) == 1:
            proteins.setdefault(symbol, sequences.pop())
    return proteins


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
    """Say whether a file is a table of protein variants that needs no FASTA."""
    table = file.find(lambda keys: not keys.isdisjoint((*_WILD_TYPES, *_MUTANTS)))
    return table is not None and has_sequences(table) and has_changes(table)


def has_changes(table: Table) -> bool:
    return bool(_change_title(table)) or _has_span(table) or _has_mutants(table)


def has_sequences(table: Table) -> bool:
    """Say whether the table can be scored without a FASTA."""
    return any(map(table.has, _WILD_TYPES)) or (table.has("mutant") and _has_mutants(table))


def written_changes(table: Table) -> Iterator[tuple[str, ...]]:
    """Give each row's change as it is written: in one cell, or else in the three of `SPAN`."""
    spans = map(table.column, SPAN) if _has_span(table) else ()
    for change, *span in zip(_cells(table, [_change_title(table)]), *spans, strict=True):
        if any(span) and not change:
            yield tuple(span)
        else:
            yield (change,)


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
    """Give the best name that each row has for its protein; empty if it has none."""
    return [names[0] if names else "" for names in _names(table)]


def table_variants(table: Table, proteins: Mapping[str, str]) -> list[ProteinVariant | Skipped]:
    """Read each row's variant, and check it against its protein.

    A fault stops a table in our own layout, which its user can mend. A downloaded one only loses that row,
    or all of a protein's rows if most are at odds with it: the rest then agree by chance.
    """
    finder = _ProteinFinder(proteins)
    columns = _names(table), written_changes(table), _cells(table, _WILD_TYPES), _cells(table, _MUTANTS)
    rows = [_row_variant(finder, *cells) for cells in zip(*columns, strict=True)]
    variants = _without_misnumbered_proteins(rows)
    is_own_layout = _change_title(table) in ("mutant", "") and not _has_mutants(table)
    if is_own_layout or not any(isinstance(variant, ProteinVariant) for variant in variants):
        for row, variant in enumerate(variants):
            if isinstance(variant, Skipped) and variant.fault:
                raise table.fault(row, variant.fault)
    if finder.other_versions:
        pairs = ", ".join(f"{name} on {own}" for name, own in list(finder.other_versions.items())[:5])
        log.warning(f"The version differs, so positions may too: read {pairs}.")
    return variants


def extended_header(table: Table, columns: Sequence[str]) -> list[str]:
    """Add columns to a header. An old column of the same name may hold measurements, so it is renamed."""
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
        """Find a protein by a name as it is written; else in any version, or as MANE's equal or its gene."""
        if names and names[0] in self._proteins:
            return self._proteins[names[0]]
        for name in names:
            in_mane = mane.find(name)
            for alias in _aliases(name, in_mane):
                fasta_name = self._name_in_fasta(alias)
                if not fasta_name:
                    continue
                is_equal = name == fasta_name or (in_mane and in_mane.has(name) and in_mane.has(fasta_name))
                if mane.versioned(name) and mane.versioned(fasta_name) and not is_equal:
                    self.other_versions[name] = fasta_name
                return self._proteins[fasta_name]
        return ""

    def _name_in_fasta(self, alias: str) -> str:
        """Find the name itself, or else its only version in the FASTA."""
        versions = self._by_key.get(mane.name_key(alias), [])
        if alias in versions:
            return alias
        return versions[0] if len(versions) == 1 else ""


def _aliases(name: str, in_mane: mane.ManeTranscript | None) -> list[str]:
    """List the names that a protein may have in a FASTA, best first."""
    if in_mane is None:
        return [name]
    aliases = [name, in_mane.refseq_protein, in_mane.refseq, in_mane.ensembl_protein, in_mane.ensembl]
    if in_mane.is_select:
        aliases += mane.gene_names(name)
    return aliases


def _row_variant(
    finder: _ProteinFinder, names: list[str], cells: tuple[str, ...], wild_type: str, mutant: str
) -> tuple[str, ProteinVariant | Skipped]:
    """Read a row. Returns its protein, if that was found, and its variant."""
    try:
        wild_type = wild_type and _sequence(wild_type)
        mutant = mutant and _sequence(mutant)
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
    if not protein and names:
        return "", Skipped(_NO_SUCH_PROTEIN, f"the FASTA has no protein named '{names[0][:40]}'")
    protein = protein or finder.only
    if not protein:
        return "", Skipped(_NO_SUCH_PROTEIN, "the row names no protein: give a FASTA of just its protein")

    name = names[0] if names else "the protein"
    try:
        replacements = replacements or (Replacement(*difference(protein, mutant)),)
        checked = tuple(checked_against(protein, name, replacement) for replacement in replacements)
    except ValueError as error:
        return protein, Skipped(_OTHER_NUMBERING, str(error))
    return protein, ProteinVariant(protein, checked)


def _without_misnumbered_proteins(
    rows: list[tuple[str, ProteinVariant | Skipped]],
) -> list[ProteinVariant | Skipped]:
    """Skip all of a protein's rows if most of them are at odds with it."""
    agreement: Counter[str] = Counter()
    for protein, variant in rows:
        if isinstance(variant, ProteinVariant):
            agreement[protein] += 1
        elif variant.reason == _OTHER_NUMBERING:
            agreement[protein] -= 1
    variants: list[ProteinVariant | Skipped] = []
    for protein, variant in rows:
        if isinstance(variant, ProteinVariant) and agreement[protein] < 0:
            variant = Skipped(_OTHER_NUMBERING)
        variants.append(variant)
    return variants


def _reverted(mutant: str, replacements: tuple[Replacement, ...]) -> str:
    """Work out the wild type, where a table gives substitutions and the sequence that they make."""
    for index, removed, added in replacements:
        if len(removed) != 1 or not added or mutant[index : index + 1] != added:
            return ""
    reversions = tuple(Replacement(index, added, removed) for index, removed, added in replacements)
    return ProteinVariant(mutant, reversions).mutant


def _sequence(text: str) -> str:
    sequence = "".join(text.split()).upper().removesuffix("*")
    if not sequence:
        raise ValueError("is empty")
    odd_letter = re.search(r"[^A-Z*]", sequence)
    if odd_letter:
        raise ValueError(f"holds {odd_letter[0]!r}")
    if len(sequence) > MAX_PROTEIN_LENGTH:
        raise ValueError(f"is over the limit of {MAX_PROTEIN_LENGTH:,} residues")
    return sequence.translate(_AMBIGUOUS_AS_UNKNOWN)


def _has_span(table: Table) -> bool:
    return all(map(table.has, SPAN))


def _has_mutants(table: Table) -> bool:
    return any(map(table.has, _MUTANTS))


def _cells(table: Table, titles: Iterable[str]) -> list[str]:
    """Get the first of these columns that the table has, or else empty cells."""
    for title in titles:
        if title and table.has(title):
            return table.column(title)
    return [""] * len(table.rows)


def _change_title(table: Table) -> str:
    """Find the column that holds the changes. Beside the columns of `SPAN`, only our own title counts."""
    if _has_span(table):
        return "mutant" if table.has("mutant") else ""
    for title in _CHANGES:
        if table.has(title):
            return title
    for title in filter(table.has, _MAYBE_CHANGES):
        for cell in table.column(title):
            with suppress(ValueError):
                parse_change((cell,))
                return title
    return ""


def _names(table: Table) -> list[list[str]]:
    """List what each row calls its protein, best first."""
    title = _change_title(table)
    first_column_is_name = (
        title in ("mutant", "")
        and not table.has("protein_id")
        and not _has_mutants(table)
        and column_key(table.header[0]) not in ("", "mutant", "label", *SPAN, *_WILD_TYPES)
    )
    genes = _cells(table, [] if table.has("protein_id") else _GENES)
    columns = table.rows, _cells(table, _PROTEINS), _cells(table, [title]), genes
    names = []
    for row, protein, change, gene in zip(*columns, strict=True):
        leading = row[0].strip() if first_column_is_name else ""
        in_change, _ = parse_protein_variant(change)
        names.append([name for name in (leading, protein, *in_change, gene) if name.lower() not in MISSING])
    return names
