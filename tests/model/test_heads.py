"""Head files, their place in the forward pass and the cache, and the scores read from their matrices."""

import random

import numpy as np
import pytest
import torch
from builders import plan_of

from vcf_esm import Scorer
from vcf_esm.errors import ModelError, UsageError
from vcf_esm.method.indel import indel_pair
from vcf_esm.method.matrix import AMINO_ACIDS
from vcf_esm.method.mutation import mutation_of
from vcf_esm.method.tiling import windows
from vcf_esm.model import heads
from vcf_esm.model.head_network import NETWORKS, load_network
from vcf_esm.model.heads import DDG, INDEL_PATH, PATH, TrainingProteins, read_head
from vcf_esm.model.keys import LLR
from vcf_esm.scoring.store import Row
from vcf_esm.training.features import FeatureStore
from vcf_esm.training.fitting import save

PROTEIN = "MKTAYIAKKKQISFVKSHFSRQLEERUGLIEVQ"
PAIR = indel_pair(PROTEIN, PROTEIN[:4] + PROTEIN[6:])
WORK = plan_of({PROTEIN}, {PAIR})
CHOICES = {PATH: 20, INDEL_PATH: 22, DDG: 23}
SETTINGS = {
    PATH: {"cutoffs": {}},
    INDEL_PATH: {"intercept": 0, "slopes": {"harm": 1, "pllr": 0.5}},
    DDG: {"further_share": 0.5},
}


@pytest.fixture
def untrained(tmp_path):
    """Writes a head of esm2-8m with random weights."""

    def write(field, seed=0, model="esm2-8m"):
        torch.manual_seed(seed)
        network = NETWORKS[field](inputs=378, choices=CHOICES[field], width=8, members=2)
        path = tmp_path / f"{field}{seed}.safetensors"
        seen = TrainingProteins(frozenset(), frozenset())
        save(path, field, Scorer(model).model, network, SETTINGS[field], seen)
        return path

    return write


def cached(scorer, index, removed, added):
    return scorer.reader().read(
        mutation_of(PROTEIN, PROTEIN[:index] + added + PROTEIN[index + len(removed) :])
    )[0]


def trained(scorer):
    return {score.name for score in scorer.scores if score.is_trained}


def predictions(scorer):
    missense, deletion = cached(scorer, 1, "K", "W"), cached(scorer, 4, "YI", "")
    return missense.get(PATH), missense.get(DDG), deletion.get(INDEL_PATH)


def test_heads_share_the_pass_and_the_cache(untrained, tmp_path):
    files = list(map(untrained, CHOICES))
    live, plain = Scorer("esm2-8m", heads=files), Scorer("esm2-8m", tmp_path / "plain")
    live.compute(WORK)
    plain.compute(WORK)
    assert live.residues_computed == plain.residues_computed == len(PROTEIN) + len(PAIR.mutant)
    assert np.array_equal(live.matrix(PROTEIN), plain.matrix(PROTEIN))
    assert None not in predictions(live)
    assert predictions(plain) == (None, None, None)
    assert predictions(Scorer("esm2-8m", heads=files, cached_only=True)) == predictions(live)


def test_other_weights_never_read_the_cached_matrices(untrained):
    Scorer("esm2-8m", heads=list(map(untrained, CHOICES))).compute(WORK)
    retrained = Scorer("esm2-8m", heads=[untrained(field, seed=1) for field in CHOICES])
    assert predictions(retrained) == (None, None, None)
    assert retrained.matrix(PROTEIN) is not None
    assert "PLLR" in cached(retrained, 4, "YI", "")
    assert list(retrained.missing(WORK)) == list(WORK)
    retrained.compute(WORK)
    assert None not in predictions(retrained)


def test_a_protein_scores_the_same_in_any_batch_and_as_in_training(untrained, tmp_path):
    long = "".join(random.Random(0).choices(AMINO_ACIDS, k=1030))
    files = [untrained(PATH), untrained(DDG)]
    alone, together = (Scorer("esm2-8m", tmp_path / name, precision="fp32", heads=files) for name in "ab")
    alone.compute(plan_of({PROTEIN}))
    together.compute(plan_of({"AAWWC", PROTEIN, long}))
    features = FeatureStore(alone.model, tmp_path / "states")
    features.extract([PROTEIN, *windows(long)])
    for head in alone.heads.values():
        assert abs(alone.matrix(PROTEIN, head.kind) - together.matrix(PROTEIN, head.kind)).max() <= 1
        for protein in (PROTEIN, long):
            # Training keeps its states in 16 bits.
            error = features.matrix(protein, load_network(head)) - together.matrix(protein, head.kind)
            assert abs(error).mean() < 10


def test_ddg_reads_the_right_cells(untrained):
    scorer = Scorer("esm2-8m", heads=[untrained(DDG)])
    matrix = -(1000 * np.arange(len(PROTEIN))[:, None] + 10 * np.arange(23))
    scorer.store.add(
        [Row.of(scorer.model.identity, PROTEIN, scorer.heads[DDG].kind, "fp32", matrix.astype("i4"))]
    )
    expected = {
        (1, "K", "C"): -1.01,
        (2, "T", ""): -2.2,
        (7, "K", ""): -9.2,
        (9, "K", ""): -9.2,
        (2, "", "A"): -1.21,
        (3, "", "A"): -3.21,
        (4, "", "A"): -3.21,
        (2, "", "G"): -1.22,
        (2, "", "W"): -1.215,
        (len(PROTEIN), "", "G"): -32.22,
        (1, "KT", ""): None,
        (1, "", "AA"): None,
        (1, "K", "AA"): None,
        (1, "K", "*"): None,
        (26, "U", "A"): None,
    }
    assert {change: cached(scorer, *change).get(DDG) for change in expected} == expected
    assert cached(scorer, 1, "KTAY", "ATAA")[DDG] == -4.5
    assert DDG not in cached(scorer, 1, PROTEIN[1:27], f"A{PROTEIN[2:26]}A")


def test_changes_that_a_head_never_saw_get_no_score(untrained):
    scorer = Scorer("esm2-8m", heads=[untrained(PATH), untrained(INDEL_PATH)])
    same_length = indel_pair(PROTEIN, "MWW" + PROTEIN[3:])
    scorer.compute(plan_of({PROTEIN}, {same_length}))
    assert trained(scorer) == {PATH, INDEL_PATH}
    assert cached(scorer, 1, "KT", "WW").keys() == {"LLR", "PLLR"}
    assert [cached(scorer, *change) for change in [(1, "K", "K"), (1, "K", "U"), (26, "U", "A")]] == [{}] * 3


def test_only_a_missing_matrix_is_blamed_on_the_cache(untrained, world):
    records = [world.change(7, 6, "TGGTGG"), world.change(7, 3, "")]
    scorer = world.scorer(cached_only=False, heads=list(map(untrained, CHOICES)))
    two_residues, deletion = world.annotate(records, scorer=scorer)
    assert ("ESM_INDEL_PATH" in two_residues, "ESM_INDEL_PATH" in deletion) == (False, True)
    assert world.summary.warnings == []
    world.annotate(records, scorer=world.scorer(heads=[untrained(DDG, seed=1)]))
    assert world.summary.warnings[0].startswith("1 scored entries lack")


def test_the_default_model_ships_with_all_heads():
    scorer = Scorer()
    assert trained(scorer) == {PATH, INDEL_PATH, DDG, "POINTS"}
    for field, head in scorer.heads.items():
        assert isinstance(load_network(head), NETWORKS[field])
        assert len(head.training_proteins.hashes) > 100
        assert PROTEIN not in head.training_proteins
        assert head.path.stat().st_size < 3 * 2**20


def test_a_cache_without_head_matrices_still_gives_the_llr():
    scorer = Scorer(cached_only=True)
    scorer.store.add([Row.of(scorer.model.identity, PROTEIN, LLR, "fp32", np.ones((len(PROTEIN), 20), "i2"))])
    scorer.compute(WORK)
    assert scorer.matrix(PROTEIN).sum() == 20 * len(PROTEIN)
    assert predictions(scorer) == (None, None, None)


def test_a_given_head_replaces_the_shipped_one_and_its_points(untrained):
    own = untrained(PATH, model="esm2-650m")
    scorer = Scorer(heads=[own])
    assert scorer.heads[PATH].path == own
    assert trained(scorer) == {PATH, INDEL_PATH, DDG}


def test_a_head_stored_only_in_a_refused_precision_is_missing_and_named(untrained):
    scorer = Scorer("esm2-8m", heads=[untrained(PATH), untrained(DDG)], cached_only=True)
    stored = [(LLR, "fp32", -1), (LLR, "bf16", -2), (scorer.heads[PATH].kind, "int8", 3)]
    stored.append((scorer.heads[DDG].kind, "bf16", -4))
    scorer.store.add(
        Row.of(scorer.model.identity, PROTEIN, kind, precision, np.full((len(PROTEIN), 23), value, np.int16))
        for kind, precision, value in stored
    )
    assert cached(scorer, 1, "K", "W") == {"LLR": -0.001, DDG: -0.004}
    assert ["give --precision int8" in hint for hint in scorer.hints()] == [True]


def test_heads_that_do_not_belong_are_refused(untrained, tmp_path):
    with pytest.raises(UsageError, match="was trained on esm2-8m, not esm2-650m"):
        Scorer(heads=[untrained(PATH)])
    with pytest.raises(UsageError, match="both give PATH"):
        Scorer("esm2-8m", heads=[untrained(PATH), untrained(PATH, seed=1)])
    with pytest.raises(UsageError, match="is not a file"):
        Scorer(heads=[tmp_path / "absent"])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-100], "cut short"),
        (lambda data: b"some text", "is not a head"),
        (lambda data: data[:-100] + bytes([data[-100] ^ 1]) + data[-99:], "weights fail their checksum"),
        (lambda data: data.replace(b"0.5", b"0.9", 1), "header fails its checksum"),
    ],
)
def test_a_damaged_head_gives_no_scores(untrained, damage, message):
    path = untrained(DDG)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match=message):
        Scorer("esm2-8m", heads=[path]).compute(WORK)


def test_a_head_of_another_format_is_refused(untrained, monkeypatch):
    path = untrained(PATH)
    monkeypatch.setattr(heads, "FORMAT_VERSION", 2)
    with pytest.raises(ModelError, match="has format 1, and this vcf-esm reads format 2"):
        read_head(path)
