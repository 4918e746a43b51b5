"""Find the HPO terms in a line or a cell, as a person wrote them."""

import re
from dataclasses import dataclass, replace

from vcf_esm.knowledge.hpo import Hpo
from vcf_esm.knowledge.hpo_files import term_key

HPO_ID = re.compile(r"(?:https?://\S+/)?(?<![^\W_])HPO?(?:\s?:\s?|[_ ]?(?=\d{7}))(\d+)", re.IGNORECASE)
_SEPARATOR = re.compile(r"[,;|\t\n]")
_COMMENT = re.compile(r"(^|\s)#.*")
_NEGATION_BEFORE = re.compile(r"\W*(?:(?:no|not|without|excluded?|absent|negated)\b|!)", re.IGNORECASE)
# With a space after it, a minus is a list's bullet.
_MARKED_ABSENT = re.compile(r"(?<![^\s,;|])(?:[-!]|NOT )(HP:\d+)(?=\s*$|\s*[,;|]|\s+\W?HP:)", re.IGNORECASE)
_NEGATION_AFTER = re.compile(r"\b(?:excluded|absent|negated|not present|not observed)\W*$", re.IGNORECASE)
_NEGATIONS = frozenset({"no", "not", "excluded", "absent", "negated", "not present", "not observed"})
# As in "Intellectual disability, severe". No name in HPO has more parts than this.
_MAX_PARTS_OF_NAME = 5


@dataclass(frozen=True)
class Mention:
    text: str
    id: str
    """The ID that the text gives or names, which may be obsolete or unknown; empty for an unknown name."""
    is_excluded: bool = False
    label: str = ""
    """The words beside an ID, unless they name that same term."""


def find_mentions(text: str, hpo: Hpo, *, is_excluded: bool = False) -> list[Mention]:
    """Everything that the text lists, known or not. Commas both separate terms and occur in their names."""
    text = _MARKED_ABSENT.sub(r",not \1,", _COMMENT.sub("", text))
    pieces = [piece.strip(' "') for piece in _SEPARATOR.split(text)]
    pieces = [piece for piece in pieces if term_key(piece)]
    # In a row such as "HP:0001250, Seizure, excluded", the last word is about the whole row.
    if len(pieces) > 1 and term_key(pieces[-1]) in _NEGATIONS:
        is_excluded = True
        pieces.pop()
    mentions = []
    while pieces:
        count = _parts_of_first_name(pieces, hpo)
        mentions += _read_piece(", ".join(pieces[:count]), hpo)
        del pieces[:count]
    if is_excluded:
        return [replace(mention, is_excluded=True) for mention in mentions]
    return mentions


def _parts_of_first_name(pieces: list[str], hpo: Hpo) -> int:
    """How many pieces make up the longest name that starts the list."""
    for count in range(min(len(pieces), _MAX_PARTS_OF_NAME), 1, -1):
        labels = [HPO_ID.sub("", piece) for piece in pieces[:count]]
        if all(map(term_key, labels)) and _read_name(" ".join(labels), hpo).id:
            return count
    return 1


def _read_piece(piece: str, hpo: Hpo) -> list[Mention]:
    """A name, or IDs with or without their labels."""
    ids = [f"HP:{digits.zfill(7)}" for digits in HPO_ID.findall(piece)]
    if not ids:
        return [_read_name(piece, hpo)]
    label = _read_name(HPO_ID.sub("", piece).strip(" ()[]:-"), hpo)
    is_own_label = bool(label.id) and hpo.term(label.id) in map(hpo.term, ids)
    other_words = label.text
    if is_own_label or label.is_excluded or not re.search(r"[^\W\d_]", label.text):
        other_words = ""
    return [Mention(term_id, term_id, label.is_excluded, other_words) for term_id in ids]


def _read_name(text: str, hpo: Hpo) -> Mention:
    # Names such as "Absent speech" start with a negation.
    if not text.startswith("!") and (term_id := hpo.id_named(text)):
        return Mention(text, term_id)
    negation = _NEGATION_BEFORE.match(text) or _NEGATION_AFTER.search(text)
    if negation:
        return Mention(text, hpo.id_named(text.replace(negation[0], "", 1)), is_excluded=True)
    return Mention(text, "")
