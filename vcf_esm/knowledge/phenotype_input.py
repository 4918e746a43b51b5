"""Read `--hpo`: terms typed out, a list of them, a table of samples and their terms, or a phenopacket."""

import csv
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vcf_esm.base.tables import MISSING, column_key, read_text
from vcf_esm.base.text import counted, printable
from vcf_esm.errors import MalformedInputError, UsageError
from vcf_esm.knowledge.hpo import Hpo, Term
from vcf_esm.knowledge.phenotype_packets import is_phenopacket, read_phenopackets
from vcf_esm.knowledge.phenotype_text import HPO_ID, Mention, find_mentions
from vcf_esm.reference.lists import Names, some_of

# The terms of a list belong to no sample by name.
_UNNAMED = ""
_MAX_SUGGESTIONS = 10
_FILE_NAME = re.compile(r"[^,;:]*\.[a-z]{2,11}|[.~]*/.*", re.IGNORECASE)
_SAMPLE_TITLE = re.compile(r"(sample|individual|patient|proband|subject|participant|case)(_?(id|name))?|i?id")
_TERM_TITLE = re.compile(r".*(hpo|term|phenotyp|feature|symptom).*|label")
# A row is taken for titles only if a cell has nothing but these words, since a mistyped term may have one.
_TITLE_WORDS = re.compile(
    r"((hpo?|terms?|ids?|codes?|labels?|names?|phenotyp[a-z]+|features?|symptoms?|clinical|observed)_?)+"
)
_ABSENCE_TITLE = re.compile(r".*(exclu|absent|negat|not_).*")
_PRESENCE_TITLE = re.compile(r"(is_)?(observed|present|presence|status)")
_YES = frozenset({"yes", "y", "true", "1", "x"})
_NO = frozenset({"no", "n", "false", "0"})
_ABSENT = frozenset({"not", "absent", "excluded", "negated", "negative", "not observed", "not present"})
_PED_COLUMNS = 6

_MentionsBySample = dict[str, list[Mention]]


@dataclass(frozen=True)
class Phenotype:
    """What is known of one proband's features."""

    terms: tuple[Term, ...] = ()
    """Those that are present, and can be scored."""
    excluded: tuple[Term, ...] = ()
    notes: tuple[str, ...] = ()
    """Sentences for the user, on each term that was replaced or left out. They name no other sample."""


def read_phenotypes(
    source: Names, hpo: Hpo, probands: Sequence[str], samples: Collection[str] = ()
) -> dict[str, Phenotype]:
    """The phenotype of each proband. `samples` are all of the VCF's, which tell a table from a list."""
    samples = {*samples, *probands}
    text = _read_source(source)
    is_packet = is_phenopacket(text)
    if is_packet:
        mentions, proband_ids = read_phenopackets(text)
        # A phenopacket's subject often has another name than their sample.
        if (
            proband_ids
            and len(probands) == 1
            and samples.isdisjoint(proband_ids)
            and probands[0] not in mentions
        ):
            mentions = {_UNNAMED: mentions[proband_ids[0]]}
    else:
        mentions = _read_rows(text, hpo, samples)
    if not any(mentions.values()):
        raise UsageError("--hpo holds no terms")
    if _UNNAMED in mentions:
        phenotype = _resolve(mentions[_UNNAMED], hpo)
        notes = list(phenotype.notes)
        if len(probands) > 1:
            notes.append(
                "--hpo names no sample, so every proband has these terms. A table can tell them apart."
            )
        elif is_packet:
            notes.append("The phenopacket's subject is no sample of the VCF, and is taken to be the proband.")
        return dict.fromkeys(probands, replace(phenotype, notes=tuple(notes)))
    if probands and mentions.keys().isdisjoint(probands):
        raise UsageError(
            f"--hpo has terms for {printable(some_of(list(mentions)))}, "
            f"but none for a proband ({printable(some_of(list(probands)))})"
        )
    return {proband: _resolve(mentions.get(proband, []), hpo) for proband in probands}


def _read_source(source: Names) -> str:
    if not isinstance(source, str | os.PathLike):
        texts = list(map(str, source))
        for text in texts:
            if os.path.isfile(text):  # noqa: PTH113
                raise UsageError(f"--hpo takes one file, or terms. Put all the terms in {text}")
        return "\n".join(texts)
    # Path's own methods raise on a long list of terms.
    if os.path.exists(source) and not os.path.isdir(source):  # noqa: PTH110, PTH112
        return read_text(source)
    if isinstance(source, Path) or _FILE_NAME.fullmatch(os.fspath(source)):
        raise UsageError(f"--hpo: there is no file {source}")
    return os.fspath(source)


def _read_rows(text: str, hpo: Hpo, samples: set[str]) -> _MentionsBySample:
    lines = [line for line in text.split("\n") if line.strip(" \t,;")]
    for number, line in enumerate(lines):
        # Titles may follow a comment or a caption, but never a term.
        if not line.startswith("#") and any(hpo.term(found.id) for found in find_mentions(line, hpo)):
            break
        titles, *rows = _split_cells(lines[number:]) if _looks_like_titles(line) else [[]]
        if rows:
            return _read_titled(list(map(column_key, titles)), rows, hpo, samples)
    lines = [line for line in lines if not line.lstrip('" ').startswith("#")]
    return _read_untitled(lines, hpo, samples)


def _looks_like_titles(line: str) -> bool:
    titles = [column_key(title.strip('"')) for title in re.split(r"[\t,;]", line) if title.strip()]
    if line.startswith("#") and len(titles) == 1:
        return False
    return any(
        _TITLE_WORDS.fullmatch(title.strip("0123456789")) or _SAMPLE_TITLE.fullmatch(title)
        for title in titles
    )


def _split_cells(lines: list[str]) -> list[list[str]]:
    """The first line shows the delimiter. Later comments are left out."""
    marks = re.findall("[,;]", re.sub('"[^"]*"', "", lines[0]))
    delimiter = marks[0] if marks and "\t" not in lines[0] else "\t"
    kept = [lines[0], *(line for line in lines[1:] if not line.startswith("#"))]
    try:
        reader = csv.reader((line + "\n" for line in kept), delimiter=delimiter, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in reader]
    except csv.Error as error:
        raise MalformedInputError(f"--hpo: the file cannot be read as a table ({error})") from error


def _read_titled(titles: list[str], rows: list[list[str]], hpo: Hpo, samples: set[str]) -> _MentionsBySample:
    width = max(map(len, [titles, *rows]))
    rows = [row + [""] * (width - len(row)) for row in rows]
    # Cells beyond the titles continue the last column.
    titles = titles + titles[-1:] * (width - len(titles))
    columns = list(zip(*rows, strict=True))
    with_ids = {place for place, cells in enumerate(columns) if any(map(HPO_ID.search, cells))}
    sample_column = _find_sample_column(titles, columns, with_ids, samples)
    term_columns = with_ids | {place for place, title in enumerate(titles) if _TERM_TITLE.fullmatch(title)}
    term_columns = (term_columns or set(range(width))) - {sample_column}

    mentions: _MentionsBySample = {}
    sample = _UNNAMED
    for row in rows:
        if sample_column is not None:
            # Merged cells are saved with their value in the first row only.
            sample = row[sample_column] or sample
            if not sample:
                raise MalformedInputError("--hpo: the table's first row names no sample")
        is_absent = any(map(_says_absent, titles, row))
        of_sample = mentions.setdefault(sample, [])
        for place in sorted(term_columns):
            if row[place].lower() not in _YES | _NO | _ABSENT:
                is_excluded = is_absent or bool(_ABSENCE_TITLE.fullmatch(titles[place]))
                of_sample += find_mentions(row[place], hpo, is_excluded=is_excluded)
    return mentions


def _find_sample_column(
    titles: list[str], columns: list[tuple[str, ...]], with_ids: set[int], samples: set[str]
) -> int | None:
    """A column that is titled as one, else any that holds the VCF's samples."""
    places = [place for place in range(len(titles)) if place not in with_ids]
    titled = [place for place in places if _SAMPLE_TITLE.fullmatch(titles[place])]
    matching = [place for place in [*titled, *places] if not samples.isdisjoint(columns[place])]
    return next(iter([*matching, *titled]), None)


def _says_absent(title: str, cell: str) -> bool:
    word = cell.lower()
    if _ABSENCE_TITLE.fullmatch(title) and word in _YES:
        return True
    if _PRESENCE_TITLE.fullmatch(title) and word in _NO:
        return True
    return word in _ABSENT


def _read_untitled(lines: list[str], hpo: Hpo, samples: set[str]) -> _MentionsBySample:
    """A list of terms, unless its lines start with samples."""
    rows = [_split_sample(line, samples) for line in lines]
    has_known_sample = any(sample in samples for sample, _ in rows)
    if lines and not has_known_sample:
        cells = _split_cells(lines)
        if any(cell in samples for row in cells for cell in row):
            return _read_titled([""], cells, hpo, samples)
    # A table of other people's terms must not pass for this patient's list.
    has_only_strangers = all(_is_strangers_row(line, hpo) for line in lines)
    is_table = len(lines) > 1 or any(re.search(r"\d", sample) for sample, _ in rows) or "\t" in "".join(lines)
    if not has_known_sample and not (has_only_strangers and is_table):
        return {_UNNAMED: [mention for line in lines for mention in find_mentions(line, hpo)]}
    mentions: _MentionsBySample = {}
    for sample, rest in rows:
        if not sample or HPO_ID.match(sample):
            raise MalformedInputError("--hpo: some rows start with a sample, and others do not")
        mentions.setdefault(sample, []).extend(find_mentions(rest, hpo))
    return mentions


def _split_sample(line: str, samples: set[str]) -> tuple[str, str]:
    """The sample, if the line has one, and the rest. A PED's row has its terms after the sixth column."""
    words = line.split(maxsplit=_PED_COLUMNS)
    for cells in (line.split("\t", _PED_COLUMNS), words):
        if len(cells) >= _PED_COLUMNS and all(cell.lstrip("-").isdigit() for cell in cells[4:_PED_COLUMNS]):
            return cells[1], "".join(cells[_PED_COLUMNS:])
    first_cell, *rest = re.split(r"[\t,;]", line, maxsplit=1)
    first_cell = first_cell.strip('" ')
    first_word = words[0].rstrip(":")
    if first_cell not in samples and (first_word in samples or not rest or HPO_ID.search(first_cell)):
        return first_word, line.strip().removeprefix(words[0])
    return first_cell, "".join(rest)


def _is_strangers_row(line: str, hpo: Hpo) -> bool:
    """Whether a line is one word that is no term, and then terms."""
    word, rest = _split_sample(line, set())
    if not re.fullmatch(r"\w[\w.-]*\w|\w", word) or hpo.id_named(word) or HPO_ID.match(word):
        return False
    whole, following = find_mentions(line, hpo), find_mentions(rest, hpo)
    if not following or not following[0].id or following[0].label:
        return False
    return not whole[0].is_excluded and (not whole[0].id or bool(whole[0].label))


def _resolve(mentions: Iterable[Mention], hpo: Hpo) -> Phenotype:
    """Look the terms up, with a note on each that is not used as it was given."""
    present: dict[Term, None] = {}
    excluded: dict[Term, None] = {}
    notes: list[str] = []
    unknown = 0
    for mention in dict.fromkeys(mentions):
        if mention.text.lower() in MISSING:
            continue
        term = hpo.term(mention.id)
        if term is None:
            unknown += 1
            notes.append(_describe_unknown(mention, hpo, suggest=unknown <= _MAX_SUGGESTIONS))
            continue
        if term.id != mention.id:
            notes.append(f"{printable(mention.text)} is obsolete in HPO, and is read as {term}.")
        elif mention.label:
            notes.append(
                f"{term.id} is read as {term.name}, though it is labelled '{printable(mention.label)}'."
            )
        if mention.is_excluded:
            excluded[term] = None
        elif hpo.is_abnormality(term):
            present[term] = None
        else:
            notes.append(f"{term} is not a phenotypic abnormality, and is left out.")
    if unknown and not present:
        raise UsageError(f"--hpo has no term that can be used. {' '.join(notes[:_MAX_SUGGESTIONS])}")
    for term in [term for term in excluded if term in present]:
        del present[term]
        notes.append(f"{term} is given as both present and excluded, and is left out.")
    if excluded:
        names = ", ".join(map(str, excluded))
        notes.append(f"Not counted as present: {counted(len(excluded), 'excluded feature')}, {names}.")
    if not present:
        notes.append("--hpo gives this proband no terms, so the ranking does not use a phenotype.")
    return Phenotype(terms=tuple(present), excluded=tuple(excluded), notes=tuple(notes))


def _describe_unknown(mention: Mention, hpo: Hpo, *, suggest: bool) -> str:
    fault = f"is not a term of HPO {hpo.version}"
    if hpo.is_obsolete(mention.id):
        fault = "is obsolete in HPO with no single successor"
    note = f"'{printable(mention.text[:100])}' {fault}, and is left out."
    nearest = hpo.nearest_terms(mention.id or mention.text) if suggest else []
    if nearest:
        note += f" Nearest: {'; '.join(map(str, nearest))}."
    return note
