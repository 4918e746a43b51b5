"""No command replaces an input, a store, or a file that the user did not name and we did not write."""

import os
import shutil

import numpy as np
import pytest
from builders import ROOT, run
from safetensors.numpy import save_file

from vcf_esm import annotate, export
from vcf_esm.commands.score import score
from vcf_esm.errors import UsageError
from vcf_esm.evaluate import evaluate

HEAD = ROOT / "vcf_esm/heads/esm2-650m.path.safetensors"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def lab(world, monkeypatch):
    """A folder with one file of each kind."""
    monkeypatch.chdir(world.folder)
    world.annotate([world.change(5, 1, "T")])
    (world.folder / "variants.tsv").write_text("protein_id\tmutant\tlabel\nP\tA2V\t1\n")
    (world.folder / "proteins.fa").write_text(">P\nMAKQLWEDFGHIR\n")
    (world.folder / "weights").mkdir()
    save_file({"w": np.ones(2)}, "weights/model.safetensors")
    (world.folder / "weights/config.json").write_text("{}")
    shutil.copy(HEAD, "head.tsv")
    os.link("genes.gtf", "hard.vcf")
    os.link("proteins.fa", "hard.tsv")
    os.link("cache/scores.sqlite", "linked-cache.tsv")
    (world.folder / "soft.tsv").symlink_to("cache/scores.sqlite")
    return world


def commands(world):
    given = world.reference, world.scorer()
    return {
        "annotate": lambda output: annotate("in.vcf", output, *given),
        "stats": lambda output: annotate("in.vcf", "new.vcf", *given, stats=output),
        "export": lambda output: export(output, *given),
        "score": lambda output: score("variants.tsv", "proteins.fa", output, world.scorer()),
    }


def test_stores_and_compressions_that_we_do_not_write(lab):
    stores = "cache/scores.sqlite cache/new.sqlite soft.tsv linked-cache.tsv head.tsv"
    weights = "weights/model.safetensors weights/config.json"
    before = contents(lab.folder)
    for command in commands(lab).values():
        for output in [*stores.split(), *weights.split(), *lab.cache.glob("indexes/*")]:
            with pytest.raises(UsageError, match="would be overwritten"):
                command(output)
        for output in ("x.bz2", "x.XZ", "x.zst", "x.zip"):
            with pytest.raises(UsageError, match="cannot be written as"):
                command(output)
    assert contents(lab.folder) == before


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("annotate", "hard.vcf"),
        ("annotate", "genome.fa.fai"),
        ("annotate", "x.bcf.gz"),
        ("stats", "in.vcf"),
        ("stats", "new.vcf"),
        ("stats", "stats.json.gz"),
        ("export", "./genome.fa"),
        ("score", "variants.tsv"),
        ("score", "hard.tsv"),
    ],
)
def test_inputs_and_misleading_names(lab, command, output):
    before = contents(lab.folder)
    with pytest.raises(UsageError):
        commands(lab)[command](output)
    assert contents(lab.folder) == before


@pytest.mark.parametrize(
    "arguments",
    [
        "score - --proteins proteins.fa -o variants.tsv --cached-only",
        "train missense variants.tsv --proteins proteins.fa -o weights/model.safetensors",
        "train missense variants.tsv --proteins proteins.fa -o new.safetensors --held-out head.tsv",
        "train missense variants.tsv --proteins proteins.fa -o head.tsv",
        "train esmtherm variants.tsv --proteins proteins.fa -o weights",
    ],
)
def test_redirected_input_and_training(lab, arguments):
    before = contents(lab.folder)
    with (lab.folder / "variants.tsv").open() as stdin:
        result = run(*arguments.split(), stdin=stdin)
    assert result.returncode == 2 and b"would be overwritten" in result.stderr
    assert contents(lab.folder) == before


def test_evaluate_replaces_only_its_own_results(tmp_path):
    (table := tmp_path / "scored.tsv").write_text("label\tLLR\n1\t-9\n0\t-1\n")
    for _ in range(2):
        evaluate(table, tmp_path)
    (tmp_path / "genes.tsv").write_text("TTR\n")
    before = contents(tmp_path)
    with pytest.raises(UsageError, match=r"genes\.tsv would be overwritten"):
        evaluate(table, tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("arguments", "unnamed", "theirs"),
    [
        ("report out.vcf -o patients.html", "patients.tsv", b"list\trank\tgene\tmy notes\n"),
        ("plot GENE --model esm2-8m --cached-only", "GENE.png", b"\x89PNG from Matplotlib"),
    ],
)
def test_a_default_name_replaces_only_what_we_wrote(lab, arguments, unnamed, theirs):
    command = [*arguments.split(), "--cache", "cache"]
    assert [run(*command).returncode for _ in range(2)] == [0, 0]
    (lab.folder / unnamed).write_bytes(theirs)
    before = contents(lab.folder)
    assert f"{unnamed} would be overwritten".encode() in run(*command).stderr
    assert contents(lab.folder) == before


@pytest.mark.parametrize("output", ["all", "GENE", "20m"])
def test_an_options_value_is_no_file(lab, output):
    limits = {"isoforms": "all", "genes": "GENE", "time_limit": "20m"}
    annotate("in.vcf", output, lab.reference, lab.scorer(), **limits)
    assert "ESM_LLR=" in (lab.folder / output).read_text()
