"""Reading UCSC's exon alignments."""

import gzip
import re

import numpy as np
import pytest
from exon_files import random_protein, records, relatives

from vcf_esm.alignments.conservation import GAP, encode
from vcf_esm.alignments.mammals import ROW
from vcf_esm.alignments.ucsc import ExonAlignments
from vcf_esm.errors import MalformedInputError

PROTEIN = random_protein(0)
OTHERS = relatives(PROTEIN, range(40, 60)) | {"mm4": "-" * 30 + PROTEIN[30:]}
PLAIN = records("ENST1.2", PROTEIN, OTHERS, (30, 70))


@pytest.fixture
def read(tmp_path):
    def read(text):
        (path := tmp_path / "file.fa").write_bytes(text if isinstance(text, bytes) else text.encode())
        return list(ExonAlignments(path))

    return read


def test_exons_join_into_the_protein_without_its_stop(read):
    (alignment,) = read(PLAIN)
    assert alignment.protein == PROTEIN
    for assembly, sequence in OTHERS.items():
        assert (alignment.residues[ROW[assembly[:-1]]] == encode(sequence)).all()


@pytest.mark.parametrize(
    "text",
    [
        records("one_exon", PROTEIN, OTHERS),
        records("NM_000371.4", PROTEIN, OTHERS, (30, 70), human="hg19", blanks=False),
        records("uc001aal.1", PROTEIN, OTHERS | dict.fromkeys(["galGal4", "ornAna1", "fr3"], "W" * 120)),
        PLAIN.replace("panTro4", "panTro6").replace("papAnu4", "papHam1"),
        PLAIN.replace("_3_3 ", "_4_3 "),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.rstrip(),
        gzip.compress(PLAIN.encode()),
        re.sub(r"(?m)^[^>\n]+", lambda line: line[0].lower(), PLAIN),
        PLAIN.lower(),
        PLAIN.upper(),
    ],
    ids=[
        *("one exon", "RefSeq", "non-mammals", "assemblies", "one-base exon", "CRLF", "no end", "gzip"),
        *("lower-case residues", "all lower case", "all upper case"),
    ],
)
def test_layouts_give_the_same_alignment(read, text):
    (alignment,), (expected,) = read(text), read(PLAIN)
    assert alignment.protein == expected.protein
    assert np.array_equal(alignment.residues, expected.residues)


def test_an_inner_stop_is_selenocysteine_and_has_no_alignment(read):
    protein = PROTEIN[:50] + "Z" + PROTEIN[51:]
    (alignment,) = read(records("SEL", protein, relatives(protein)))
    assert alignment.protein[50] == "U"
    assert (alignment.residues[:, 50] == GAP).all()
    assert np.flatnonzero(~alignment.covered).tolist() == [50]


def test_a_transcript_at_two_places_is_two_and_a_mitochondrial_one_none(read):
    found = read(PLAIN + PLAIN + records("MT", PROTEIN, OTHERS, contig="chrM"))
    assert [alignment.protein for alignment in found] == [PROTEIN] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("##maf version=1\n", "not a FASTA file"),
        (f">sp|P02766|TTHY_HUMAN Transthyretin OS=Homo\n{PROTEIN}\n", "not a file of exon alignments"),
        (records("T", "ATGC" * 30, relatives("ATGC" * 30)).replace("Z", "A"), "holds nucleotides"),
        (records("T", "atgc" * 30, relatives("atgc" * 30)).replace("Z", "a"), "holds nucleotides"),
        (records("T", PROTEIN, {"hg38": PROTEIN}, human="mm39"), "genes of mm39, not of hg19 or hg38"),
        (records("T", PROTEIN, {"mm10": PROTEIN, "galGal4": PROTEIN}), "has 1 of the 64 mammals"),
        (gzip.compress(PLAIN.encode())[:-100], "truncated or damaged"),
        (PLAIN[:-20], "has 34 residues, and its header says 51"),
        (PLAIN[: PLAIN.rindex(">") + 12], "truncated or damaged"),
        (PLAIN[: PLAIN.rindex(">")], "truncated: it ends in exon 3 of 3"),
        (PLAIN[: PLAIN.index(">ENST1.2_hg38_3")], "truncated: it ends in exon 2 of 3"),
        (PLAIN.replace(">ENST1.2_hg38_2", ">ENST1.2_galGal4_2"), "follows another exon"),
        (">chr1\n" + "ACGT\n" * 500_000, "too long for an exon"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "gzip",
)
def test_a_wrong_or_truncated_file_is_refused(read, text, message):
    with pytest.raises(MalformedInputError, match=message):
        read(text)
