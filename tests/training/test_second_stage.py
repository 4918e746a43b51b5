"""Training the second stage, on made-up labels that follow the alignments."""

import numpy as np
import pytest
from exon_files import random_protein, records, relatives
from sklearn.metrics import roc_auc_score

from vcf_esm import Scorer
from vcf_esm.alignments.intolerance import AlignmentNetwork
from vcf_esm.alignments.second_stage import shipped_stage
from vcf_esm.commands.alignments import import_alignments
from vcf_esm.errors import UsageError
from vcf_esm.method.mutation import mutation_of
from vcf_esm.model.heads import read_head
from vcf_esm.scoring.store import Row
from vcf_esm.training.aligned_variants import AlignedProteins, Missense, ModelValues
from vcf_esm.training.labels import read_clinical
from vcf_esm.training.second_stage import train_second_stage
from vcf_esm.training.selection import is_test

PROTEINS = {f"G{number}": random_protein(number, 40) for number in range(40)}
FREE = range(0, 40, 2)
VARIANTS = [
    Missense(gene, protein, place, "D" if protein[place] != "D" else "K", place not in FREE)
    for gene, protein in PROTEINS.items()
    for place in range(10, 30)
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The model's scores are noise."""
    folder, chance = tmp_path_factory.mktemp("second_stage"), np.random.default_rng(0)
    (folder / "proteins.fa").write_text("".join(f">{name}\n{text}\n" for name, text in PROTEINS.items()))
    (folder / "mammals.fa").write_text(
        "".join(records(n, p, relatives(p, FREE)) for n, p in PROTEINS.items())
    )
    rows = (f"{v.gene}\t{v.protein[v.place]}{v.place + 1}{v.alt}\t{v.value:d}\n" for v in VARIANTS)
    (folder / "labels.tsv").write_text("protein_id\tmutant\tlabel\n" + "".join(rows))
    scorer = Scorer(cache=folder)
    scorer.store.add(
        Row.of(scorer.model.identity, protein, kind, "fp32", chance.integers(-300, 300, (40, 23), np.int16))
        for protein in PROTEINS.values()
        for kind in scorer.protein_kinds
    )
    return folder


def test_it_learns_without_the_test_genes_and_is_refitted_without_passes(folder, tmp_path):
    labelled = read_clinical(folder / "labels.tsv", folder / "proteins.fa")
    for cache, name in ((folder, "first"), (tmp_path, "again")):
        scorer, options = (
            Scorer(cache=cache, cached_only=True),
            {"budget": 9999, "values": tmp_path / "v.tsv"},
        )
        train_second_stage(labelled, folder / "mammals.fa", scorer, tmp_path / name, **options)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "again").read_bytes()
    stage, tested = read_head(tmp_path / "first"), [one for one in VARIANTS if is_test(one.gene)]
    assert stage.training_proteins.genes == PROTEINS.keys() - {one.gene for one in tested}
    network = AlignmentNetwork.of(stage.weights())
    inputs = AlignedProteins(folder / "mammals.fa").intolerance(network, tested, by_fold=False)
    assert roc_auc_score([one.value for one in tested], inputs * stage.settings["weights"][-1]) > 0.95
    with pytest.raises(UsageError, match="--head does not take"):
        Scorer(heads=[tmp_path / "first"])


def test_the_benchmarks_inputs_give_the_products_scores(folder):
    import_alignments(folder / "mammals.fa", folder)
    scorer, stage, variants = Scorer(cache=folder, cached_only=True), shipped_stage(), VARIANTS[::7]
    network = AlignmentNetwork.of(stage.weights())
    aligned = AlignedProteins(folder / "mammals.fa").intolerance(network, variants, by_fold=False)
    inputs = np.column_stack([ModelValues(scorer).of(variants), aligned])
    offsets = [np.array(stage.settings["offsets"])[one.cell] for one in variants]
    expected = 1 / (1 + np.exp(-(inputs @ stage.settings["weights"] + offsets)))
    mutations = [
        mutation_of(v.protein, v.protein[: v.place] + v.alt + v.protein[v.place + 1 :]) for v in variants
    ]
    assert [found["PATH"] for found in scorer.score(mutations)] == pytest.approx(expected, abs=0.015)
