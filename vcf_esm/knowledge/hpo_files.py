"""Parse the three files of a release of the Human Phenotype Ontology (HPO) into the parts of an index."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from vcf_esm.base.files import open_text
from vcf_esm.errors import MalformedInputError, UsageError

ONTOLOGY_FILE = "hp.obo"
ANNOTATIONS_FILE = "phenotype.hpoa"
GENES_FILE = "genes_to_phenotype.txt"
RELEASE_FILES = (ONTOLOGY_FILE, ANNOTATIONS_FILE, GENES_FILE)
PHENOTYPIC_ABNORMALITY = "HP:0000118"

Parts = dict[str, Any]
"""The index, by name of part: arrays, and values that JSON can hold. docs/setup.md lists them."""

_BAND_MIDPOINTS = {
    "": 0.5,
    "HP:0040280": 1.0,  # obligate
    "HP:0040281": 0.895,  # very frequent
    "HP:0040282": 0.545,  # frequent
    "HP:0040283": 0.17,  # occasional
    "HP:0040284": 0.025,  # very rare
    "HP:0040285": 0.0,  # excluded
}
_TAG = re.compile(r"^(id|name|is_a|alt_id|replaced_by|consider|is_obsolete|synonym): (.*)", re.MULTILINE)
_SYNONYM = re.compile(r'"(.*?)(?<!\\)" (\w+)')
_WORD = re.compile(r"[^\W_]+|[+<>]")


@dataclass
class _Disease:
    name: str
    inheritance: set[str] = field(default_factory=set)
    frequencies: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))


def term_key(name: str) -> str:
    """A term's name without its case and punctuation."""
    return " ".join(_WORD.findall(name.casefold()))


def parse_release(folder: Path) -> Parts:
    """Read the release in a folder, whose files may be compressed."""
    ontology_file, annotations_file, genes_file = (_find_file(folder, name) for name in RELEASE_FILES)
    version, stanzas = _read_ontology(ontology_file)
    current = {term: tags for term, tags in stanzas.items() if "is_obsolete" not in tags}
    numbers = {term: number for number, term in enumerate(current)}
    successors = _find_successors(stanzas, current)
    ancestors = _find_ancestors(current, numbers)
    diseases = _read_annotations(annotations_file, successors)
    names, hints = _index_names(stanzas, current, successors)
    return {
        "version": version,
        "terms": {term: tags["name"][0] for term, tags in current.items()},
        "successors": successors,
        "obsolete": {term: tags.get("consider", []) for term, tags in stanzas.items() if term not in current},
        "names": names,
        "hints": hints,
        "diseases": [[key, disease.name, sorted(disease.inheritance)] for key, disease in diseases.items()],
        "genes": _read_genes(genes_file, list(diseases)),
        **_propagate(list(diseases.values()), numbers, ancestors, annotations_file),
    }


def _find_file(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / f"{name}.gz"):
        if path.is_file():
            return path
    raise UsageError(f"there is no {name} in {folder}. Give the folder with {', '.join(RELEASE_FILES)}")


def _read_ontology(path: Path) -> tuple[str, dict[str, dict[str, list[str]]]]:
    """The release's date, and the tags of each term."""
    with open_text(path) as stream:
        header, *blocks = stream.read().split("\n[")
    stanzas = {}
    for block in blocks:
        tags: dict[str, list[str]] = {}
        for tag, value in _TAG.findall(block):
            is_text = tag in ("name", "synonym")
            tags.setdefault(tag, []).append(value.strip() if is_text else value.partition(" ")[0])
        if "name" in tags and tags.get("id", [""])[0].startswith("HP:"):
            stanzas[tags["id"][0]] = tags
    version = re.search(r"^data-version:.*?(\d{4}-\d\d-\d\d)", header, re.MULTILINE)
    if not version or PHENOTYPIC_ABNORMALITY not in stanzas:
        raise MalformedInputError(f"{path} is not a dated release of HPO in OBO format")
    return version[1], stanzas


def _find_successors(
    stanzas: dict[str, dict[str, list[str]]], current: dict[str, dict[str, list[str]]]
) -> dict[str, str]:
    """The current term for each alternative ID, and for each obsolete one that has a single replacement."""
    replacements = {}
    for term, tags in stanzas.items():
        replacements.update(dict.fromkeys(tags.get("alt_id", []), term))
    for term, tags in stanzas.items():
        if len(tags.get("replaced_by", [])) == 1:
            replacements[term] = tags["replaced_by"][0]
    successors = {}
    for old in replacements:
        chain = [old]
        while chain[-1] not in current and replacements.get(chain[-1], old) not in chain:
            chain.append(replacements[chain[-1]])
        if old not in current and chain[-1] in current:
            successors[old] = chain[-1]
    return successors


def _find_ancestors(current: dict[str, dict[str, list[str]]], numbers: dict[str, int]) -> list[list[int]]:
    """For each term, itself and its ancestors, as far as they lie under "Phenotypic abnormality"."""

    @cache
    def abnormalities(term: str) -> frozenset[int]:
        parents = current[term].get("is_a", [])
        if unknown := [parent for parent in parents if parent not in current]:
            raise MalformedInputError(f"{ONTOLOGY_FILE} lacks the term {unknown[0]}. Is it cut short?")
        above = frozenset[int]().union(*map(abnormalities, parents))
        if above or PHENOTYPIC_ABNORMALITY in parents:
            return above | {numbers[term]}
        return above

    return [sorted(abnormalities(term)) for term in current]


def _index_names(
    stanzas: dict[str, dict[str, list[str]]],
    current: dict[str, dict[str, list[str]]],
    successors: dict[str, str],
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """The names that mean one term, and those that only hint at some: inexact or ambiguous synonyms."""
    meanings: dict[str, list[str]] = defaultdict(list)
    exact = set()
    for term, tags in current.items():
        for synonym, scope in _SYNONYM.findall("\n".join(tags.get("synonym", []))):
            key = term_key(synonym)
            if term not in meanings[key]:
                meanings[key].append(term)
            if scope == "EXACT":
                exact.add(key)
    names = {key: terms[0] for key, terms in meanings.items() if key in exact and len(terms) == 1}
    for term, tags in stanzas.items():
        key = term_key(tags["name"][0]).removeprefix("obsolete ")
        if term in current:
            names[key] = term
        elif term in successors or key not in meanings:
            names.setdefault(key, term)
    return names, {key: terms for key, terms in meanings.items() if key not in names}


def _read_columns(path: Path, wanted: tuple[str, ...]) -> Iterator[list[str]]:
    """Some columns of one of HPO's tables."""
    with open_text(path) as stream:
        header = next((line for line in stream if not line.startswith("#")), "").rstrip("\n").split("\t")
        if missing := [title for title in wanted if title not in header]:
            raise MalformedInputError(
                f"{path} has no column {missing[0]}. It must be HPO's own file, from mid-2023 or later"
            )
        places = [header.index(title) for title in wanted]
        for line in stream:
            cells = line.rstrip("\n").split("\t")
            if len(cells) >= len(header):
                yield [cells[place] for place in places]
            elif line.strip():
                raise MalformedInputError(f"{path} has a row that is cut short: {line[:60]!r}")


def _read_annotations(path: Path, successors: dict[str, str]) -> dict[str, _Disease]:
    diseases: dict[str, _Disease] = {}
    columns = ("database_id", "disease_name", "qualifier", "hpo_id", "frequency", "aspect")
    for key, name, qualifier, term, frequency, aspect in _read_columns(path, columns):
        if key not in diseases:
            diseases[key] = _Disease(name)
        term = successors.get(term, term)
        if aspect == "P":
            diseases[key].frequencies[term].append(0.0 if qualifier == "NOT" else _parse_frequency(frequency))
        elif aspect == "I" and qualifier != "NOT":
            diseases[key].inheritance.add(term)
    return diseases


@cache
def _parse_frequency(text: str) -> float:
    """The share of a disease's patients who have a feature. A count is drawn toward a half."""
    if text in _BAND_MIDPOINTS:
        return _BAND_MIDPOINTS[text]
    try:
        if text.endswith("%"):
            return float(text[:-1]) / 100
        affected, examined = map(int, text.split("/"))
    except ValueError as error:
        raise MalformedInputError(f"{ANNOTATIONS_FILE}: {text!r} is not a frequency") from error
    if affected == 0:
        return 0.0
    return (affected + 1) / (examined + 2)


def _read_genes(path: Path, diseases: list[str]) -> dict[str, list[Any]]:
    """By NCBI's ID, each gene's symbol and the numbers of its diseases."""
    numbers = {key: number for number, key in enumerate(diseases)}
    genes: dict[str, list[Any]] = {}
    links = dict.fromkeys(map(tuple, _read_columns(path, ("ncbi_gene_id", "gene_symbol", "disease_id"))))
    for gene, symbol, disease in links:
        if disease in numbers and symbol != "-":
            genes.setdefault(gene.removeprefix("NCBIGene:"), [symbol, []])[1].append(numbers[disease])
    if not genes:
        raise MalformedInputError(f"{path} links no gene to a disease of {ANNOTATIONS_FILE}")
    return genes


def _propagate(
    diseases: list[_Disease], numbers: dict[str, int], ancestors: list[list[int]], source: Path
) -> Parts:
    """For each term, the diseases that have it or a term under it, each with its highest such frequency."""
    direct_diseases, direct_terms, direct_frequencies = [], [], []
    for number, disease in enumerate(diseases):
        for term, repeats in disease.frequencies.items():
            if term not in numbers:
                raise MalformedInputError(
                    f"{source} uses {term}, which {ONTOLOGY_FILE} lacks. Take both from one release"
                )
            if any(repeats) and ancestors[numbers[term]]:
                direct_diseases.append(number)
                direct_terms.append(numbers[term])
                direct_frequencies.append(sum(repeats) / len(repeats))
    if not direct_terms:
        raise MalformedInputError(f"{source} gives no disease a phenotype")

    ancestor_counts = np.array([len(above) for above in ancestors])
    ancestor_arrays = [np.array(above, np.int64) for above in ancestors]
    copies = ancestor_counts[direct_terms]
    terms = np.concatenate([ancestor_arrays[term] for term in direct_terms])
    pairs = terms * len(diseases) + np.repeat(direct_diseases, copies)
    order = np.argsort(pairs)
    pairs = pairs[order]
    firsts = np.flatnonzero(np.diff(pairs, prepend=-1))
    highest = np.maximum.reduceat(np.repeat(direct_frequencies, copies)[order], firsts)
    pair_terms, pair_diseases = np.divmod(pairs[firsts], len(diseases))
    return {
        "ancestor_starts": np.cumsum([0, *ancestor_counts], dtype=np.int32),
        "ancestors": np.concatenate(ancestor_arrays).astype(np.int32),
        "term_starts": np.searchsorted(pair_terms, np.arange(len(numbers) + 1)).astype(np.int32),
        "term_diseases": pair_diseases.astype(np.int32),
        "term_frequencies": highest.astype(np.float32),
        "frequency_sums": np.bincount(direct_diseases, direct_frequencies, len(diseases)),
    }
