"""Variants as people and databases write them: the one parser. It raises ValueError, with the cause."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from vcf_esm.effects.codons import THREE_LETTERS

UNSTATED = "?"
"""Stands for a residue inside a range, of which HGVS names only the ends."""
_LONGEST_RANGE = 100_000
# A breakpoint somewhere in an intron is put this far in, so that the exon keeps its splice sites.
_PAST_SPLICE_SITE = 10
_ONE_LETTER = {name.upper(): letter for letter, name in THREE_LETTERS.items()}
_IN_THREE_LETTERS = re.compile(f"(?:{'|'.join(THREE_LETTERS.values())})+")
_RESIDUE = rf"{'|'.join(_ONE_LETTER)}|[A-Z*]"
_SITE = rf"({_RESIDUE})(\d{{1,9}})"
_SUBSTITUTION = re.compile(rf"{_SITE}({_RESIDUE}|=|STOP)")
_RANGE = re.compile(rf"{_SITE}(?:_{_SITE})?(?:(DEL|DUP)([A-Z]*?))??(?:(INS)([A-Z*]+)|(=))?", re.IGNORECASE)
_INSERTION = re.compile(r"INS([A-Z]+)(\d{1,9})", re.IGNORECASE)
FRAMESHIFT, UNCHANGED = "a frameshift", "no change of the protein"
_NO_NEW_SEQUENCE = {
    FRAMESHIFT: re.compile(r".*\d[A-Z*]{0,3}FS.*", re.IGNORECASE),
    "a lost stop or an extension": re.compile(r".*EXT.*|(?:TER|\*)\d+.*", re.IGNORECASE),
    UNCHANGED: re.compile(r"=|_?WT|_SY|WILD-?TYPE", re.IGNORECASE),
    "not one known protein": re.compile(
        r"0|.*\?|.*XAA.*|.*INS[X(\[\d].*|.*[\[\]^].*|.*\(;\).*", re.IGNORECASE
    ),
}

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
    | {"\u2192": ">"}
)
_SPDI = re.compile(r"(N[CTW]_\d+(?:\.\d+)?):(\d{1,10}):([ACGTN]*|\d{1,9}):([ACGTN]*)", re.IGNORECASE)
_LIKE_A_VCF = re.compile(
    r"(?!.*\bC\.)(\S+?)[-:_ ]+(?:G\.)?(\d[\d,]{0,13})[-:_ ]*([ACGTN]+) ?(?:->|[-:_>/ ]) ?([ACGTN]+)",
    re.IGNORECASE,
)
_ASSEMBLY_AT_END = re.compile(r"[ (\[]{1,3}((?:GRCh|hg)\d\d)[.p\d]*[)\]]?$", re.IGNORECASE)
_ZYGOSITY_AT_END = re.compile(r"[ ,;(]{1,3}(?:het|hom|hemi)(?:ero|o)?(?:zygo\w+)?\.?\)?$", re.IGNORECASE)
_BY_INTRON = re.compile(r"(?:c\.)?\bIVS ?\d+[a-z]? ?[-+]", re.IGNORECASE)
_PREFIX = re.compile(r"(?<![\w.-])([CGMP])\.", re.IGNORECASE)
_POSITION = r"[-*]?\d{1,10}(?:[-+](?:\d{1,9}|\?))?"
_BOUND = rf"{_POSITION}|\((?:{_POSITION}|\?)_(?:{_POSITION}|\?)\)"
_DNA = re.compile(
    rf"(?P<first>{_BOUND})(?:_(?P<last>{_BOUND}))?"
    r"(?:(?P<old>[ACGT]+)>(?P<new>[ACGT]+)|(?P<unit>[ACGT]{1,999})\[(?P<copies>\d{1,4})\]"
    r"|(?P<operation>DEL|DUP|INV|)(?P<ref>[ACGT]*|\d+)(?:INS(?P<alt>[ACGT]+))?)"
)


class NoProteinSequenceError(ValueError):
    """The name is a valid one, but gives no new protein that could be scored."""


class Replacement(NamedTuple):
    residue: int
    """The index of the first residue removed; an insertion goes before it."""
    removed: str
    added: str


class BasePosition(NamedTuple):
    """From 1. In `c.` names: below 0 before the start codon, and `offset` bases into an intron."""

    number: int
    offset: int = 0
    after_stop: bool = False


class DnaChange(NamedTuple):
    is_genomic: bool
    first: BasePosition
    last: BasePosition
    operation: str
    """`delins` (substitutions and deletions too), `dup`, `inv`, `ins` between the two positions, or
    `repeat`: the whole run of `ref` that starts here becomes `alt`."""
    ref: str = ""
    """As far as it was stated."""
    alt: str = ""
    is_exact: bool = True
    """False if the breakpoints are not known, and the positions are assumed."""


class VariantName(NamedTuple):
    names: tuple[str, ...]
    """The contig, accessions and symbols before the change."""
    dna: DnaChange | None
    protein: str
    """For `parse_mutant`; empty if only the DNA's change is given."""


def parse_variant(typed: str) -> VariantName:
    """`18-31592974-G-A`, SPDI, `m.8993T>G`, `TTR V50M`, `NM_000371.4(TTR):c.148G>A (p.Val50Met)`..."""
    text = _ZYGOSITY_AT_END.sub("", _tidy(typed))
    if assembly := _ASSEMBLY_AT_END.search(text):
        name = parse_variant(text[: assembly.start()])
        return name._replace(names=(*name.names, assembly[1]))
    if _BY_INTRON.search(text) and not _PREFIX.search(_BY_INTRON.sub("", text)):
        raise ValueError(
            "IVS names are not read, since introns are numbered in several ways: give the c. name"
        )
    if found := _SPDI.fullmatch(text):
        before, deleted, alt = int(found[2]), found[3].upper(), found[4].upper()
        length, ref = (int(deleted), "") if deleted.isdigit() else (len(deleted), deleted)
        span = (before + 1, before + length) if length else (before, before + 1)
        first, last = map(BasePosition, span)
        return VariantName(
            (found[1],), DnaChange(True, first, last, "delins" if length else "ins", ref, alt), ""
        )
    if found := _LIKE_A_VCF.fullmatch(text):
        position, ref, alt = int(found[2].replace(",", "")), found[3].upper(), found[4].upper()
        first, last = BasePosition(position), BasePosition(position + len(ref) - 1)
        return VariantName(split_names(found[1]), DnaChange(True, first, last, "delins", ref, alt), "")
    if re.fullmatch(r".*(?:[cm]\.[-*]?\d[-+\d]*|\d{5}|,\d{3})[-:_ ]*[ACGT]+-?", text, re.IGNORECASE):
        raise ValueError("it has no ALT. A shell takes > for a redirection: put the variant in quotes")
    names, system, dna, protein = _split(text)
    return VariantName(names or ("MT",) * (system == "M"), _dna_change(system, dna) if dna else None, protein)


def parse_protein_variant(typed: str) -> tuple[tuple[str, ...], str]:
    """The names before a table's change, and the text for `parse_mutant`. `A12V:G40S` has no name."""
    text = _tidy(typed)
    first = re.split("[: ]", text)[0].upper()
    if _SPDI.fullmatch(text) or _LIKE_A_VCF.fullmatch(text):
        return (), ""
    if not _PREFIX.search(text) and (_SUBSTITUTION.fullmatch(first) or first == text.upper()):
        return (), text
    names, _, _, protein = _split(text)
    return names, protein


def parse_mutant(text: str) -> tuple[Replacement, ...]:
    """`A12V`, `Q55*`, `K3del`, `insA5`, `A12V:G40S`, and HGVS's substitutions, ranges and alleles.

    The result is in order along the protein, and needs `checked_against` if it may be of a range.
    """
    bare = _unwrapped(text.replace(" ", ""))
    for meaning, pattern in _NO_NEW_SEQUENCE.items():
        if pattern.fullmatch(bare) and not _is_readable(bare):
            raise NoProteinSequenceError(meaning)
    replacements = sorted(_replacement(_unwrapped(part), text) for part in re.split("[:;]", bare))
    if any(one.residue + len(one.removed) > other.residue for one, other in pairwise(replacements)):
        raise ValueError(f"'{text[:40]}' changes one residue twice")
    return tuple(replacements)


def parse_span(start: str, ref: str, alt: str) -> tuple[Replacement, ...]:
    """The cells `start`, `ref_aa` and `alt_aa` of a table."""
    if not (found := re.fullmatch(r"(\d{1,9})(?:[.,]0{1,2})?", start)):
        raise ValueError(f"start '{start[:40]}' is not a whole number")
    if not (ref and alt):
        raise ValueError(f"{'alt_aa' if ref else 'ref_aa'} is empty: write - for no residue")
    removed, added = _residues(ref.strip("-")), _residues(alt.strip("-"))
    if removed and alt == "DEL":
        raise ValueError("alt_aa DEL would be Asp-Glu-Leu: write - for a deletion, or else AspGluLeu")
    if added.count("X") > removed.count("X"):
        raise ValueError("in alt_aa, X may mean a stop or a frameshift: write * for a stop")
    return (Replacement(int(found[1]) - 1, removed, added),)


def checked_against(protein: str, name: str, replacement: Replacement) -> Replacement:
    """With the residues inside a range filled in. Raises if a stated one is not the protein's."""
    index, removed, added = replacement
    if not 0 <= index <= len(protein) - len(removed):
        raise ValueError(f"position {index + 1} is outside {name}, which has {len(protein):,} residues")
    actual = protein[index : index + len(removed)]
    for position, (stated, residue) in enumerate(zip(removed, actual, strict=True), index + 1):
        if stated not in (residue, UNSTATED):
            raise ValueError(f"{name} has {residue} at position {position}, not {stated}")
    if UNSTATED in added:
        added = added.replace(removed, actual)
    if odd := set(added) - THREE_LETTERS.keys():
        raise ValueError(f"{min(odd)!r} is not an amino acid")
    return Replacement(index, actual, added)


def first_residue(text: str) -> Replacement | None:
    """The residue that a protein change starts at, unchanged: even a frameshift's name states one."""
    found = re.match(_SITE, _unwrapped(text).upper())
    return found and Replacement(int(found[2]) - 1, _letter(found[1]), _letter(found[1]))


def _tidy(typed: str) -> str:
    if not typed.isascii():
        typed = unicodedata.normalize("NFKC", typed).translate(_TYPOGRAPHY)
    return " ".join(typed.replace("%3D", "=").split()).strip("'\"")


def split_names(text: str) -> tuple[str, ...]:
    """Split `NM_000371.4(TTR)` into its names."""
    return tuple(re.findall(r"HGNC:\d+|[^\s:(),]+", text, re.IGNORECASE))


def _split(text: str) -> tuple[tuple[str, ...], str, str, str]:
    """Names; the letter of the DNA's numbering, and its change; the protein's change."""
    if not (prefix := _PREFIX.search(text)):
        found = re.fullmatch(r"(HGNC:\d+|[^\s:(]+(?: ?\([^\s:)]+\))?)(?: ?: ?| )(.+)", text, re.IGNORECASE)
        return (split_names(found[1]), "", "", found[2]) if found else ((), "", "", text)
    names, rest = split_names(text[: prefix.start()]), text[prefix.start() :]
    protein = re.search(r"(?<![\w.])p\..*", rest, re.IGNORECASE)
    change = protein[0] if protein else ""
    if change.count(")") > change.count("("):
        change = change.removesuffix(")")
    dna = rest[2 : protein.start() if protein else None].rstrip(" (,;:")
    return names, prefix[1].upper(), dna, change


def _dna_change(system: str, text: str) -> DnaChange:
    text = re.sub(r"[ ,]", "", text.upper())
    if text.startswith("["):
        # Reports give the other allele too: the same again, the reference, or none.
        text = re.sub(r"^\[([^;\]]*)\](?:;\[(?:\1|[^\]]*=|0)\])?$", r"\1", text)
    # ANNOVAR writes c.148G>A as c.G148A.
    text = re.sub(r"^([ACGT])(\d+)([ACGT])$", r"\2\1>\3", text)
    found = _DNA.fullmatch(text)
    if not found or not (
        found["new"] or found["unit"] or found["operation"] or (found["alt"] and not found["ref"])
    ):
        raise ValueError("write one change of DNA, like c.148G>A, c.200+1del, c.10_11insA or g.31592974G>A")
    bounds = found["first"], found["last"] or found["first"]
    first, last = _base_position(bounds[0], -1), _base_position(bounds[1], 0)
    if system != "C" and any(at.number < 0 or at.offset or at.after_stop for at in (first, last)):
        raise ValueError("only c. positions have a sign or a *")
    if unit := found["unit"]:
        return DnaChange(system != "C", first, last, "repeat", unit, unit * int(found["copies"]))
    operation, alt = found["operation"], found["new"] or found["alt"] or ""
    if alt and operation in ("DUP", "INV"):
        raise ValueError("write dup or inv with no insertion")
    ref = found["old"] or found["ref"]
    return DnaChange(
        is_genomic=system != "C",
        first=first,
        last=last,
        operation={None: "delins", "DEL": "delins", "": "ins"}.get(operation) or operation.lower(),
        ref="N" * min(int(ref), _LONGEST_RANGE) if ref.isdigit() else ref,
        alt=alt,
        is_exact=not re.search(r"[?(]", "".join(bounds)),
    )


def _base_position(bound: str, inner: int) -> BasePosition:
    """Of an uncertain bound like `(69+1_70-1)`, the `inner` end; of `70-?`, a place in the intron."""
    text = re.sub(r"(?<=[-+])\?", "1", bound.strip("()").split("_")[inner])
    if not (found := re.fullmatch(r"(\*?)(-?\d+)([-+]\d+)?", text)) or not int(found[2]):
        raise ValueError(f"{bound} is no position")
    offset = int(found[3] or 0)
    if text != bound and abs(offset) == 1:
        offset *= _PAST_SPLICE_SITE
    return BasePosition(int(found[2]), offset, bool(found[1]))


def _unwrapped(text: str) -> str:
    text = re.sub(r"^[pP]\.", "", text)
    while found := re.fullmatch(r"\(([^()]*)\)|\[([^\[\]]*)\]", text):
        text = found[1] or found[2] or ""
    return text


def _is_readable(bare: str) -> bool:
    """Inserted residues may spell `FS` or `EXT`."""
    return bool(re.fullmatch(r"(?:\w+\d(?i:(?:del)?ins)|(?i:ins))[A-WY]+\d*", bare)) and "fs" not in bare


def _replacement(part: str, whole: str) -> Replacement:
    if found := _SUBSTITUTION.fullmatch(part.upper()):
        ref = _letter(found[1])
        # R54X is how a stop was written before HGVS chose * and Ter.
        return Replacement(
            int(found[2]) - 1, ref, {"=": ref, "X": "*", "STOP": "*"}.get(found[3]) or _letter(found[3])
        )
    if found := _INSERTION.fullmatch(part):
        return Replacement(int(found[2]) - 1, "", _residues(found[1]))
    if not (found := _RANGE.fullmatch(part)) or not any(found.groups()[4:]):
        raise ValueError(
            f"'{whole[:40]}' is not a change like A12V, Q55*, K3del, p.Lys3_Ala5dup or A12V:G40S"
        )
    first_name, first, last_name, last, operation, spelt, _, inserted, _ = found.groups("")
    length = int(last or first) - int(first) + 1
    if not (1 if last else 0) < length <= _LONGEST_RANGE:
        raise ValueError("the range ends before it starts" if length < 2 else "the range is too long")
    removed = _letter(first_name.upper()) + UNSTATED * (length - 2) + _letter(last_name.upper())
    in_threes = len(first_name) == 3
    added = _residues(inserted, in_threes)
    if spelt:
        stated = _residues(spelt, in_threes)
        if not re.fullmatch(re.escape(removed).replace("\\" + UNSTATED, "."), stated):
            raise ValueError(f"'{whole[:40]}' lists other residues than its range has")
        removed = stated
    if operation.upper() == "DUP" and not added:
        added = removed * 2
    elif added and operation.upper() != "DEL":
        if length != 2 or operation:
            raise ValueError("an insertion lies between two neighbours, like p.Lys2_Gly3insAla")
        added = removed[0] + added + removed[1]
    return Replacement(int(first) - 1, removed, added if operation or added else removed)


def _letter(name: str) -> str:
    return _ONE_LETTER.get(name, name)


def _residues(text: str, in_threes: bool = False) -> str:
    """Case tells `Ala` from Ala-Leu-Ala, and words like `del` and `fs` from the residues that they spell."""
    threes = re.findall(".{1,3}", text.replace("*", "Ter"))
    if _IN_THREE_LETTERS.fullmatch("".join(map(str.title, threes)) if in_threes else text):
        return "".join(_letter(three.upper()) for three in threes)
    if len(text) > 1 and text != text.upper():
        raise ValueError(
            f"'{text[:40]}' is neither residues like AG or AlaGly, nor * for a stop, nor - for none"
        )
    return text.upper()
