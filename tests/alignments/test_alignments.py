"""Imported alignments, and PATH and POINTS with them."""

import gzip
import shutil
import sqlite3

import numpy as np
import pandas as pd
import pytest
from builders import ROOT, World, codons, drawn, run
from exon_files import random_protein, records, relatives

from vcf_esm import Scorer, score
from vcf_esm.alignments.mammals import ROW
from vcf_esm.alignments.second_stage import shipped_stage
from vcf_esm.alignments.store import FILE_NAME, AlignmentStore
from vcf_esm.alignments.ucsc import ExonAlignments
from vcf_esm.commands.alignments import import_alignments
from vcf_esm.commands.maintenance import info, merge, verify
from vcf_esm.errors import CacheError, MalformedInputError
from vcf_esm.method.matrix import COLUMN
from vcf_esm.method.mutation import mutation_of
from vcf_esm.model.heads import PATH, TrainingProteins, write_head
from vcf_esm.model.network import SAMPLE_PROTEINS
from vcf_esm.scoring.store import Row
from vcf_esm.scoring.table import ALIGNED, POINTS

FREE, FIXED, UNALIGNED = 20, 60, 110
PROTEIN = "".join("A" if i in (FREE, FIXED, UNALIGNED) else r for i, r in enumerate(random_protein(0)))
SKIPPING = PROTEIN[:30] + PROTEIN[50:]


def alignment_file(path, free=range(10, 30)):
    others = {name: row[:100] + "-" * 20 for name, row in relatives(PROTEIN, free).items()}
    path.write_bytes(gzip.compress(records("T", PROTEIN, others, (30, 50)).encode()))
    return path


def store_even_scores(cache, *proteins):
    """The heads then give every change a PATH of 0.5."""
    scorer = Scorer(cache=cache, cached_only=True)
    for protein in proteins:
        matrix = np.zeros((len(protein), 23), np.int16)
        scorer.store.add(
            [Row.of(scorer.model.identity, protein, k, "fp32", matrix) for k in scorer.protein_kinds]
        )


@pytest.fixture
def world(tmp_path):
    sequence, model = drawn(f"gccacc {codons(PROTEIN)} TAA ggctagcc")
    made = World(tmp_path / "world", "+", sequence, [model])
    store_even_scores(made.cache, PROTEIN, SKIPPING)
    made.file = alignment_file(tmp_path / "mammals.fa.gz")
    return made


def scores_at(cache, protein, index, **options):
    mutation = mutation_of(protein, protein[:index] + "D" + protein[index + 1 :])
    return Scorer(cache=cache, cached_only=True, **options).score([mutation])[0]


def annotated(world, index):
    return world.one(world.change(3 * index + 2, 1, "A"), scorer=world.scorer("esm2-650m"))


def test_covered_residues_get_the_second_stage_and_others_keep_their_scores(world):
    before = annotated(world, UNALIGNED)
    assert "alignments" not in world.output.read_text()
    imported = import_alignments(world.file, world.cache)
    assert "83.3% of the reporting transcripts' residues, in 1 of 1 genes" in str(imported)
    assert annotated(world, UNALIGNED) == before
    free, fixed = annotated(world, FREE), annotated(world, FIXED)
    assert free["Flags"] == fixed["Flags"] == "aligned"
    assert float(free["ESM_PATH"]) < float(fixed["ESM_PATH"]) - 0.2
    assert "alignments=mammals.fa.gz (hg38, 1 proteins, 64 mammals" in world.output.read_text()


def test_alignments_of_format_1_give_the_scores_that_version_0_2_gave(world):
    shutil.copy(ROOT / "tests/formats/alignments/format1.sqlite", world.cache / FILE_NAME)
    scores = [annotated(world, index)["ESM_PATH"] for index in (FREE, FIXED, UNALIGNED)]
    assert scores == ["0.001", "0.869", "0.500"]


def test_points_follow_the_stage_s_own_bands(world):
    import_alignments(world.file, world.cache)
    stage = Scorer(cache=world.cache).second_stage
    for index in range(1, 100, 3):
        if found := scores_at(world.cache, PROTEIN, index):
            assert found[POINTS] == stage.bands.points(found[PATH])
    assert stage.bands.cutoffs == {int(k): v for k, v in shipped_stage().settings["cutoffs"].items()}


def test_an_isoform_of_no_indexed_reference_is_served(world, tmp_path):
    assert "Once a reference is indexed" in str(import_alignments(world.file, world.cache))
    assert scores_at(world.cache, SKIPPING, FIXED - 20) == scores_at(world.cache, PROTEIN, FIXED)
    assert annotated(world, FIXED)["Flags"] == "aligned"
    (tmp_path / "p.fa").write_text(f">P\n{SKIPPING}\n")
    (tmp_path / "v.tsv").write_text(f"protein_id\tmutant\nP\tA{FIXED - 19}D\nP\tA{UNALIGNED - 19}D\n")
    score(tmp_path / "v.tsv", tmp_path / "p.fa", tmp_path / "out.tsv", world.scorer("esm2-650m"))
    table = pd.read_csv(tmp_path / "out.tsv", sep="\t")
    assert table.PATH.tolist() == [scores_at(world.cache, PROTEIN, FIXED)[PATH], 0.5]
    assert table[ALIGNED].tolist() == [1, 0]


def test_another_head_is_not_joined_to_the_alignments(world, tmp_path, caplog):
    import_alignments(world.file, world.cache)
    nothing = TrainingProteins(frozenset(), frozenset())
    write_head(tmp_path / "head", PATH, Scorer().model, {}, {}, {"cutoffs": {}}, nothing)
    assert Scorer(cache=world.cache, heads=[tmp_path / "head"]).second_stage is None
    assert "alignments are not used" in caplog.text


def test_a_failed_import_leaves_the_cache_as_it_was(world):
    import_alignments(world.file, world.cache)
    before = {path: path.read_bytes() for path in world.cache.iterdir()}
    world.file.write_bytes(world.file.read_bytes()[:-50])
    with pytest.raises(MalformedInputError, match="truncated"):
        import_alignments(world.file, world.cache)
    assert {path: path.read_bytes() for path in world.cache.iterdir()} == before


def test_the_best_aligned_copy_of_a_protein_is_kept(tmp_path):
    poor = {name: "-" * 100 + row[100:] for name, row in relatives(PROTEIN).items()}
    copies = (records("T", PROTEIN, others) for others in (poor, relatives(PROTEIN), poor))
    (tmp_path / "copies.fa").write_text("".join(copies))
    assert import_alignments(tmp_path / "copies.fa", tmp_path).origin.proteins == 1
    assert AlignmentStore(tmp_path / FILE_NAME).covered(PROTEIN) == len(PROTEIN)


def test_info_verify_and_merge(world, tmp_path, caplog):
    done = run("cache", "import-alignments", world.file, *world.options[:-2])
    assert (done.returncode, b"cover 83.3%" in done.stderr) == (0, True)
    assert "the alignments cover 83.3%" in info(world.cache)
    assert f"{FILE_NAME}: sound" in verify(world.cache)
    merge([world.cache], tmp_path / "new")
    assert scores_at(tmp_path / "new", PROTEIN, FREE) == scores_at(world.cache, PROTEIN, FREE)
    assert import_alignments(alignment_file(tmp_path / "other.fa.gz", ()), tmp_path / "new").replaced
    merge([world.cache], tmp_path / "new")
    assert "keeps its alignments from other.fa.gz" in caplog.text
    assert scores_at(tmp_path / "new", PROTEIN, FREE) != scores_at(world.cache, PROTEIN, FREE)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("UPDATE matrices SET data = zeroblob(length(data))", "fails its checksum"),
        ("DELETE FROM matrices", "is missing"),
        ("PRAGMA user_version = 2", "from a newer vcf-esm"),
    ],
)
def test_damage_never_becomes_a_score(world, damage, message):
    import_alignments(world.file, world.cache)
    with sqlite3.connect(world.cache / FILE_NAME) as database:
        database.execute(damage)
    for use in (lambda cache: scores_at(cache, PROTEIN, FREE), verify):
        with pytest.raises(CacheError, match=message):
            use(world.cache)


def test_the_shipped_network_is_the_one_that_users_have_imported_with():
    assert shipped_stage().kind.head == "b9ba58df6ee8e9dd"


def test_a_real_excerpt_of_ucscs_file_is_imported_whole(data, tmp_path):
    excerpt = data / "knowledge/ucsc_hg19_100way_excerpt.exonAA.fa.gz"
    origin = import_alignments(excerpt, tmp_path).origin
    assert (origin.assembly, origin.mammals, origin.proteins) == ("hg19", 60, 2)
    ubc, ppp5c = ExonAlignments(excerpt)
    assert ubc.protein.startswith(SAMPLE_PROTEINS[0] * 2)
    store = AlignmentStore(tmp_path / FILE_NAME)
    assert [store.covered(one.protein) for one in (ubc, ppp5c)] == [685, 499]
    # The mouse has Thr for Pro14. Asp242 holds the phosphatase's metal.
    assert (ppp5c.protein[13], ppp5c.residues[ROW["mm"], 13]) == ("P", COLUMN["T"])
    assert ppp5c.protein[241] == "D"
    tolerated = store.intolerance(ppp5c.protein, 13, COLUMN["T"])
    assert tolerated < 0 < store.intolerance(ppp5c.protein, 241, COLUMN["V"])
