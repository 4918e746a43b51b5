"""Finding an index's genes and transcripts by any of their names."""

import re
from collections import defaultdict
from functools import cached_property

from vcf_esm.effects.transcript import Transcript
from vcf_esm.reference import mane
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.mane import name_key

TranscriptPlace = tuple[int, str]
"""The gene's number, and the annotation's own ID of the transcript."""
_PROTEIN = re.compile(r"ENSP\d+|[NXY]P_\d+")


def gene_numbers_by_name(index: TranscriptIndex) -> dict[str, list[int]]:
    """By `name_key` of symbol and of ID. A gene at two loci, or on both X and Y, has two numbers."""
    numbers = defaultdict(list)
    for number, (gene_id, symbol, *_) in enumerate(index.names()):
        for name in {name_key(gene_id), name_key(symbol)}:
            numbers[name].append(number)
    return dict(numbers)


class TranscriptLookup:
    def __init__(self, index: TranscriptIndex) -> None:
        self._index = index
        self._by_id: dict[str, list[TranscriptPlace]] = defaultdict(list)
        for number, (_, _, *transcripts) in enumerate(index.names()):
            for transcript in transcripts:
                self._by_id[name_key(transcript)].append((number, transcript))

    def find(self, name: str) -> list[TranscriptPlace]:
        """By the accession of a transcript or its protein, of any version, or by MANE's equal of it."""
        key = name_key(name)
        if key in self._by_id:
            return self._by_id[key]
        found = mane.find(key)
        if found and mane.counterpart(key):
            return self._by_id.get(name_key(found.ensembl)) or self._by_id.get(name_key(found.refseq), [])
        # Finding a protein reads every gene, which is in vain if the annotation is the other database's.
        if _PROTEIN.fullmatch(key) and _database_of(key) in self._databases:
            return self._by_protein.get(key, [])
        return []

    def transcript(self, place: TranscriptPlace) -> Transcript:
        return next(t for t in self._index.gene(place[0]).transcripts if t.id == place[1])

    @cached_property
    def _databases(self) -> set[str]:
        return set(map(_database_of, self._by_id))

    @cached_property
    def _by_protein(self) -> dict[str, list[TranscriptPlace]]:
        places = defaultdict(list)
        for number, gene in enumerate(self._index.genes()):
            for transcript in gene.transcripts:
                places[name_key(transcript.protein_accession)].append((number, transcript.id))
        return places


def _database_of(accession: str) -> str:
    return "Ensembl" if accession.startswith("ENS") else "other"


def is_same_version(name: str, transcript: Transcript) -> bool:
    """Whether the accession that found a transcript is sure to mean it. One without a version means any."""
    own = [transcript.accession, transcript.protein_accession]
    if name_key(name) in map(name_key, own):
        return mane.versioned(name) in ("", *map(mane.versioned, own))
    found = mane.find(name)
    return bool(found and found.has(transcript.accession) and (found.has(name) or not mane.versioned(name)))
