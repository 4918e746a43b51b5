"""The score store under real processes, damage and other releases; import, merge and shards."""

import gzip
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
import zipfile
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from builders import EXAMPLE_VCF, ROOT, SHIPPED_CACHE, plan_of, read_fields, run

from vcf_esm import Reference, Scorer, annotate, precompute
from vcf_esm.commands import maintenance
from vcf_esm.commands.catalogue import import_catalogue
from vcf_esm.errors import CacheError, MalformedInputError, UsageError
from vcf_esm.method.indel import indel_pair
from vcf_esm.method.matrix import AMINO_ACIDS, substitution_score
from vcf_esm.model.engine import Engine
from vcf_esm.model.keys import LLR
from vcf_esm.pipeline.variant_table import read_proteins
from vcf_esm.scoring.plan import sequences_of
from vcf_esm.scoring.store import Row

PROTEIN = "MAKQLWEDFGHIR"
WRITER = """
import sys, numpy as np
from vcf_esm import Scorer
from vcf_esm.scoring.store import Row
from vcf_esm.model.keys import LLR
scorer = Scorer("esm2-8m", sys.argv[1])
for batch in range(int(sys.argv[2]), int(sys.argv[3])):
    matrix = np.full((2000, 20), batch, np.int16)
    scorer.store.add(Row.of(scorer.model.identity, f"{batch} {n}", LLR, "fp32", matrix) for n in range(40))
    print(batch, flush=True)
"""


def writer(cache, first, past):
    return subprocess.Popen(
        [sys.executable, "-c", WRITER, cache, str(first), str(past)], stdout=subprocess.PIPE
    )


def random_proteins(lengths):
    return [
        "M" + "".join(random.Random(n).choices(AMINO_ACIDS, k=length - 1)) for n, length in enumerate(lengths)
    ]


def change_scores(world, sql):
    with closing(sqlite3.connect(world.cache / "scores.sqlite")) as connection, connection:
        connection.execute(sql)


def test_kill_9_in_mid_write_loses_only_that_batch(tmp_path):
    with writer(tmp_path, 0, 1000) as process:
        finished = int(process.stdout.readline()) + 1
        while not (tmp_path / "scores.sqlite-journal").exists():
            time.sleep(0.001)
        process.kill()
        finished += len(process.stdout.readlines())
    assert any(
        f" {40 * batches} matrices, all sound" in maintenance.verify(tmp_path)
        for batches in (finished, finished + 1)
    )
    assert Scorer("esm2-8m", tmp_path).matrix(f"{finished - 1} 39")[0, 0] == finished - 1


def test_several_jobs_write_at_once(tmp_path):
    processes = [writer(tmp_path / "new", first, first + 4) for first in (0, 2, 4, 0)]
    assert [process.communicate() and process.returncode for process in processes] == [0] * 4
    assert "320 matrices, all sound" in maintenance.verify(tmp_path / "new")


def test_an_interrupted_run_resumes_even_within_a_long_protein(tmp_path, monkeypatch):
    work = plan_of(set(random_proteins([3000])))
    real = Engine.run

    def interrupted(engine, sequences):
        yield next(real(engine, sequences))
        raise KeyboardInterrupt

    first, whole = (Scorer("esm2-8m", tmp_path / name, precision="fp32", device="cpu") for name in "ab")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Engine, "run", interrupted)
        first.compute(work)
    second = Scorer("esm2-8m", tmp_path / "a", precision="fp32", device="cpu")
    second.compute(work)
    whole.compute(work)
    assert 0 < second.residues_computed == whole.residues_computed - first.residues_computed
    assert np.abs(second.matrix(*work.proteins) - whole.matrix(*work.proteins)).max() <= 2


def annotate_read_only(world, vcf):
    for path in [*world.cache.rglob("*"), world.cache]:
        path.chmod(0o555)
    # Root writes anywhere, unless it gives up that right.
    humble = (
        [shutil.which("setpriv") or pytest.skip("needs setpriv"), "--bounding-set=-dac_override"]
        if os.getuid() == 0
        else []
    )
    command = [*humble, sys.executable, "-m", "vcf_esm", "annotate", vcf, *world.options]
    result = subprocess.run(command, capture_output=True)
    for path in [*world.cache.rglob("*"), world.cache]:
        path.chmod(0o755)
    return result


KILLED_WRITER = """
import os, sqlite3, sys
connection = sqlite3.connect(sys.argv[1], isolation_level=None)
connection.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE scores SET data = zeroblob(3000000)")
os._exit(9)
"""


def test_after_a_killed_writer_a_read_only_user_is_told_the_remedy_and_it_works(world):
    vcf = world.vcf([world.change(5, 1, "T")])
    world.annotate(vcf)
    subprocess.run([sys.executable, "-c", KILLED_WRITER, world.cache / "scores.sqlite"])
    message = annotate_read_only(world, vcf).stderr.decode()
    assert f"`vcf-esm cache info --cache {world.cache}`" in message and "damaged" not in message
    maintenance.info(world.cache)
    assert b"ESM_LLR=-5.000" in annotate_read_only(world, vcf).stdout


def test_a_read_only_cache_is_read_and_left_alone(world):
    vcf = world.vcf([world.change(5, 1, "T"), world.change(7, 3, "")])
    world.annotate(vcf)
    before = {path: path.read_bytes() for path in world.cache.rglob("*.sqlite")}
    result = annotate_read_only(world, vcf)
    assert b"ESM_LLR=-5.000" in result.stdout and b"ESM_INDEL=" in result.stdout
    assert b"is read-only, so what this run computes is not kept" in result.stderr
    assert {path: path.read_bytes() for path in world.cache.rglob("*") if path.is_file()} == before


def test_later_caches_are_read_and_only_the_first_is_written(world, tmp_path):
    scorer = Scorer("esm2-8m", [tmp_path / "first", world.cache])
    before = (world.cache / "scores.sqlite").read_bytes()
    scorer.compute(plan_of({PROTEIN, "MAK"}))
    assert scorer.residues_computed == 3 and (world.cache / "scores.sqlite").read_bytes() == before


def test_scores_of_another_model_method_or_precision_are_never_returned(tmp_path):
    scorer, matrix = Scorer("esm2-8m", tmp_path), np.ones((3, 20), np.int16)
    identity = scorer.model.identity
    scorer.store.add(
        [
            Row.of(identity, "MAK", LLR, "bf16", matrix),
            Row.of(identity, "MAQ", LLR._replace(method=0), "fp32", matrix),
        ]
    )
    assert Scorer("esm2-8m", tmp_path).matrix("MAK") is not None
    assert Scorer("esm2-8m", tmp_path).matrix("MAQ") is None
    assert Scorer("esm2-35m", tmp_path).matrix("MAK") is None
    assert Scorer("esm2-8m", tmp_path, precision="fp32").matrix("MAK") is None


def test_a_cache_of_another_model_is_pointed_out(world):
    world.annotate([world.change(5, 1, "T")], scorer=world.scorer("esm2-650m"))
    assert "only of esm2-8m" in world.summary.warnings[-1]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("UPDATE scores SET data = zeroblob(length(data))", "is damaged .a matrix fails its checksum"),
        ("UPDATE scores SET rows = 20, columns = 13", "is damaged"),
        ("PRAGMA user_version = 2", "format 2, from a newer vcf-esm"),
        ("PRAGMA application_id = 7", "is not a vcf-esm score cache"),
    ],
)
def test_a_damaged_or_newer_cache_is_refused(world, sql, message):
    change_scores(world, sql)
    with pytest.raises(CacheError, match=rf"scores\.sqlite.* {message}"):
        world.annotate([world.change(5, 1, "T")])
    with pytest.raises(CacheError, match=r"scores\.sqlite"):
        maintenance.verify(world.cache)


@pytest.mark.parametrize("name", ["scores.sqlite", "indexes/*"])
def test_no_flipped_byte_changes_a_result_silently(world, name):
    vcf = world.vcf([world.change(5, 1, "T")])
    expected = world.annotate(vcf)
    (path,) = world.cache.glob(name)
    original = path.read_bytes()
    refused = 0
    for place in random.Random(0).sample([n for n, byte in enumerate(original) if byte], 200):
        path.write_bytes(original[:place] + bytes([original[place] ^ 0x55]) + original[place + 1 :])
        try:
            (found,) = world.annotate(vcf)
            assert [found] == expected or found["ESM_STATUS"] == "not_cached"
        except CacheError:
            refused += 1
    assert refused > 100


def test_merge_saves_what_is_sound_and_reports_the_rest(world, tmp_path):
    world.annotate([])
    world.store("MAK", -1)
    change_scores(world, "UPDATE scores SET checksum = 0 WHERE rows = 3")
    with pytest.raises(CacheError, match="1 matrices could not be read"):
        maintenance.merge([world.cache], tmp_path / "saved")
    assert "1 matrices, all sound" in maintenance.verify(tmp_path / "saved")
    assert (
        "esm2-8m covers 1 of 1 distinct proteins"
        in run("cache", "info", "--cache", tmp_path / "saved", text=True).stdout
    )
    assert maintenance.merge([tmp_path / "saved"], tmp_path / "saved") == 0
    with pytest.raises(UsageError, match="is not a cache"):
        maintenance.merge([tmp_path], tmp_path / "saved")


def test_a_cache_of_format_1_opens_whole(tmp_path):
    stored = ROOT / "tests/formats/1"
    assert maintenance.verify(stored).count("sound") == 2
    annotate(
        stored / "annotated.vcf", tmp_path / "again.vcf", scorer=Scorer("esm2-8m", stored, cached_only=True)
    )
    before, after = read_fields(stored / "annotated.vcf"), read_fields(tmp_path / "again.vcf")
    assert any("ESM_INDEL" in fields for fields in before)
    for old, new in zip(before, after, strict=True):
        for old_entry, new_entry in zip(old.pop("ESM", []), new.get("ESM", []), strict=True):
            assert old_entry.items() <= new_entry.items()
        assert old.items() <= new.items()


def test_the_shipped_cache_scores_all_of_the_example(tmp_path):
    scorer = Scorer(cache=SHIPPED_CACHE, cached_only=True)
    annotate(EXAMPLE_VCF, tmp_path / "out.vcf", scorer=scorer)
    header, _, records = (tmp_path / "out.vcf").read_text().partition("#CHROM")
    keys = [line[11:].partition(",")[0] for line in header.splitlines() if line.startswith("##INFO")]
    for shown in [
        *(f"{key}=" for key in keys if key != "ESM_MORE_GENES"),
        "ESM_ISV=1",
        "ESM_NMD=trigger",
        "ESM_NMD=escape",
    ]:
        assert shown in records
    assert not scorer.missing(
        plan_of({t.protein for gene in Reference().open(scorer.folders).genes() for t in gene.transcripts})
    )
    assert "not_cached" not in records


def catalogue_file(protein, score):
    header = ",".join(["", *(f"{residue} {n}" for n, residue in enumerate(protein, 1))])
    rows = [
        ",".join(
            [alt, *("0.000" if alt == ref else f"{score - n / 1000:.3f}" for n, ref in enumerate(protein))]
        )
        for alt in "KRHEDNQTSCGAVLIMPYFW"
    ]
    return "\n".join([header, *rows, ""])


def test_the_published_zip_is_matched_by_sequence(world, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("content/ALL_hum_isoforms_ESM1b_LLR/P1_LLR.csv", catalogue_file(PROTEIN, -40))
        archive.writestr(
            "content/ALL_hum_isoforms_ESM1b_LLR/P2_LLR.csv", catalogue_file("MUK", -1).replace("\n", "\r\n")
        )
        archive.writestr("__MACOSX/._P1_LLR.csv", "\0")
    result = import_catalogue(tmp_path / "all.zip", world.cache, world.reference)
    assert (result.new, result.coverages["genes.gtf"].scored_genes) == (2, 1)
    missense, indel = world.annotate(
        [world.change(5, 1, "T"), world.change(7, 3, "")], scorer=world.scorer("esm1b")
    )
    assert (missense["ESM_LLR"], missense["ESM_POINTS"], indel["ESM_STATUS"]) == (
        "-40.001",
        "4",
        "not_cached",
    )
    assert not world.scorer("esm1b").matrix("MUK")[1].any()
    (tmp_path / "all.zip").write_bytes((tmp_path / "all.zip").read_bytes()[:-30])
    with pytest.raises(MalformedInputError, match="cut short"):
        import_catalogue(tmp_path / "all.zip", world.cache)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-30],
        lambda text: text.replace("A 2", "A 3"),
        lambda text: text.replace("-1.001", "nan"),
        lambda text: text.replace("0.000", "1.000"),
        lambda text: "",
    ],
)
def test_a_damaged_matrix_is_named_and_the_others_are_kept(tmp_path, damage):
    (tmp_path / "GOOD_LLR.csv").write_text(catalogue_file("MQK", -1))
    (tmp_path / "BAD_LLR.csv").write_text(damage(catalogue_file("MAK", -1)))
    with pytest.raises(MalformedInputError, match=r"1 of the 2 .*BAD_LLR"):
        import_catalogue(tmp_path)
    assert Scorer("esm1b").matrix("MQK") is not None and Scorer("esm1b").matrix("MAK") is None


def test_real_published_matrices(data):
    folder = data / "protein/esm1b_portal"
    assert import_catalogue(folder).matrices == 36
    scorer = Scorer("esm1b")
    for name, protein in read_proteins(folder / "proteins.fa.gz").items():
        *_, tryptophan = (
            gzip.decompress((folder / f"matrices/{name}_LLR.csv.gz").read_bytes()).decode().split()
        )
        assert substitution_score(scorer.matrix(protein), len(protein) - 1, "W") == float(
            tryptophan.split(",")[-1]
        )


def test_shards_cover_the_work_once_and_evenly():
    proteins = random_proteins([50 + 37 * n for n in range(60)])
    work = plan_of(
        {*proteins, proteins[-1] + "A"}, {indel_pair(p, p[:20] + "W" + p[20:]) for p in proteins[::3]}
    )
    shards = [work.shard(number, 4) for number in range(1, 5)]
    passes = [{sequence for need in shard for sequence in sequences_of(need)} for shard in shards]
    assert Counter(need for shard in shards for need in shard) == Counter(work)
    assert sum(map(len, passes)) == len(set().union(*passes))
    costs = [sum(map(len, sequences)) for sequences in passes]
    assert max(costs) < 1.02 * min(costs)


def test_precompute_does_just_what_a_vcf_lacks(world):
    vcf = world.vcf([world.change(5, 1, "T"), world.change(7, 3, "")])
    first, again = (
        precompute(world.reference, world.scorer(cached_only=False), vcfs=[vcf]) for _ in range(2)
    )
    assert (first, again) == ((1, 1, 2 * len(PROTEIN) - 1), (1, 1, 0))
    assert [fields["ESM_STATUS"] for fields in world.annotate(vcf)] == ["scored", "scored"]


def test_merge_saves_most_of_a_truncated_cache_and_goes_on(world, tmp_path):
    writer(tmp_path / "cut", 0, 1).communicate()
    path = tmp_path / "cut/scores.sqlite"
    os.truncate(path, path.stat().st_size * 3 // 4)
    with pytest.raises(CacheError, match="could not be read"):
        maintenance.merge([tmp_path / "cut", world.cache], tmp_path / "saved")
    saved = Scorer("esm2-8m", tmp_path / "saved")
    assert saved.matrix("0 25") is not None and saved.matrix(PROTEIN) is not None
