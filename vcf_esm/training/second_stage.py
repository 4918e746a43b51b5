"""Training the second stage of PATH on clinical labels, and calibrating it for ACMG points."""

from collections import Counter
from collections.abc import Collection
from statistics import fmean
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from vcf_esm.acmg.points import Bands
from vcf_esm.alignments.intolerance import STEPS
from vcf_esm.base.files import StrPath
from vcf_esm.base.progress import log
from vcf_esm.errors import UsageError
from vcf_esm.method.matrix import COLUMN, SCALE
from vcf_esm.model.heads import DDG, PATH, write_head
from vcf_esm.model.keys import sequence_hash
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.training.aligned_variants import AlignedProteins, Missense, ModelValues, draw_windows
from vcf_esm.training.alignment_network import fit_network
from vcf_esm.training.calibration import Numbers, calibrate_by_curve
from vcf_esm.training.fitting import require_folds
from vcf_esm.training.labels import Labelled, require_both_labels, seen_in
from vcf_esm.training.selection import FOLDS, fold_of, is_test

# The inputs are PATH, the LLR, DDG, the alignment's intolerance, and the log odds of the two residues
# alone. Both PATH and the intolerance hold the last, so their sum would count it twice.
_UNITS = np.array([SCALE, 3 * SCALE, SCALE, STEPS, 1])
# The labels are few, so the weights stay near an even sum of PATH and the alignment's log odds. Each row
# is a direction in which they may move, and the longer it is, the more freely.
_EVEN_SUM = np.array([1, 0, 0, 1, 0])
_DIRECTIONS = np.vstack([3 * _EVEN_SUM, np.diag([0.15, 0.2, 0.2, 0.15, 0.4])]) / _UNITS
_HEAVIEST = 20


class Fitted(NamedTuple):
    """The variants that the regression learns from."""

    inputs: Numbers
    labels: Numbers
    stands_for: Numbers
    genes: np.ndarray
    pathogenic_share: float
    """Of the whole table. The genes that PATH has not seen have a lower one."""

    def regression(self) -> tuple[Numbers, float]:
        """Its weights and offset."""
        weights = self._weights(np.full(len(self.labels), True))
        rescaling = self._rescaling(self.inputs @ weights)
        return weights * rescaling.coef_.item(), rescaling.intercept_.item()

    def held_out(self) -> Numbers:
        """Each variant's log odds, with weights from the other folds."""
        folds, raw = np.array(list(map(fold_of, self.genes))), np.zeros(len(self.labels))
        centred = self.inputs - self.inputs.mean(0)
        for fold in range(FOLDS):
            raw[folds == fold] = centred[folds == fold] @ self._weights(folds != fold)
        log_odds: Numbers = self._rescaling(raw).decision_function(raw[:, None])
        return log_odds

    def cutoffs(self, of_head: Bands) -> dict[int, float]:
        """A curve may promise too much at its ends, so none is milder than the head's, from more labels."""
        own = calibrate_by_curve(self.held_out(), self.labels, self.stands_for, self.genes)
        return {
            points: (max if points > 0 else min)(cutoff, of_head.cutoffs[points])
            for points, cutoff in own.items()
            if points in of_head.cutoffs
        }

    def _weights(self, rows: np.ndarray) -> Numbers:
        classes = np.char.add(self.genes, self.labels.astype(str))
        _, class_of, alike = np.unique(classes, return_inverse=True, return_counts=True)
        # Full weights would leave the fit to a few variants; none would leave it to a few genes.
        counts = (np.minimum(self.stands_for, _HEAVIEST) / alike[class_of]) ** 0.5
        model = LogisticRegression(max_iter=1000)
        model.fit(self.inputs[rows] @ _DIRECTIONS.T, self.labels[rows], counts[rows] / counts.mean())
        weights = model.coef_[0] @ _DIRECTIONS
        # One scale for all folds, so that their scores can be pooled.
        scaled: Numbers = weights / (weights @ (_UNITS * _EVEN_SUM))
        return scaled

    def _rescaling(self, raw: Numbers) -> LogisticRegression:
        """To the mix of labels of the whole table, so that PATH has one scale with alignments and without."""
        share = np.average(self.labels, weights=self.stands_for)
        mix = np.where(self.labels, self.pathogenic_share / share, (1 - self.pathogenic_share) / (1 - share))
        return LogisticRegression().fit(raw[:, None], self.labels, self.stands_for * mix)


def aligned_missense(labelled: Labelled, proteins: AlignedProteins) -> dict[int, Missense]:
    """By row."""
    variants = {
        example.row: Missense(example.group, example.change.protein, *substitutions[0], example.value)
        for example in labelled.examples
        if len(substitutions := example.change.substitutions) == 1
    }
    return {row: variant for row, variant in variants.items() if proteins.covers(variant)}


def unseen_by_path(variants: dict[int, Missense], scorer: Scorer) -> dict[int, Missense]:
    seen = scorer.heads[PATH].training_proteins
    return {
        row: one
        for row, one in variants.items()
        if one.gene not in seen.genes and sequence_hash(one.protein) not in seen.hashes
    }


def residue_log_odds(variants: Collection[Missense]) -> Numbers:
    """By old and new residue, against the odds of all. A pair with few labels stays near 0."""
    alike, counts = (
        Counter((one.gene, one.value) for one in variants),
        np.zeros((2, len(COLUMN), len(COLUMN))),
    )
    for one in variants:
        counts[int(one.value), *one.cell] += alike[one.gene, one.value] ** -0.3
    shares = counts.sum((1, 2), keepdims=True) / counts.sum()
    benign, pathogenic = np.log(counts / shares + 5)
    log_odds: Numbers = pathogenic - benign
    return log_odds


def train_second_stage(
    labelled: Labelled,
    alignments: StrPath,
    scorer: Scorer,
    output: StrPath,
    *,
    budget: int,
    values: StrPath | None = None,
) -> None:
    """The network learns from all genes but the test's. The regression needs those that PATH has not seen."""
    if not {PATH, DDG} <= scorer.heads.keys():
        raise UsageError(
            f"the second stage follows the heads {PATH} and {DDG}, which {scorer.model.name} lacks"
        )
    proteins = AlignedProteins(alignments)
    variants = {
        row: one for row, one in aligned_missense(labelled, proteins).items() if not is_test(one.gene)
    }
    drawn = draw_windows(unseen_by_path(variants, scorer), budget)
    require_folds((fold_of(one.variant.gene) for one in drawn.values()), labelled.table.path)
    require_both_labels((one for one in labelled.examples if one.row in drawn), labelled.table.path)
    network = fit_network(list(variants.values()), proteins)
    chosen, in_windows, stands_for = zip(*drawn.values(), strict=True)
    of_residues = residue_log_odds(variants.values())
    fitted = Fitted(
        np.column_stack(
            [
                ModelValues(scorer, values).of(in_windows),
                proteins.intolerance(network, chosen, by_fold=True),
                [of_residues[one.cell] for one in chosen],
            ]
        ),
        np.array([one.value for one in chosen]),
        np.array(stands_for),
        np.array([one.gene for one in chosen]),
        fmean(one.value for one in variants.values()),
    )
    cutoffs = fitted.cutoffs(Bands.of_head(scorer.heads[PATH].settings["cutoffs"]))
    weights, offset = fitted.regression()
    settings = {
        "heads": {name: scorer.heads[name].digest for name in (PATH, DDG)},
        "weights": weights[:-1].tolist(),
        "offsets": (offset + weights[-1] * of_residues).round(3).tolist(),
        "cutoffs": cutoffs,
        "budget": budget,
    }
    seen = seen_in(example for example in labelled.examples if example.row in variants)
    write_head(output, "second stage", scorer.model, {}, network._asdict(), settings, seen)
    with_it, without = (
        roc_auc_score(fitted.labels, scores, sample_weight=fitted.stands_for)
        for scores in (fitted.held_out(), fitted.inputs[:, 0])
    )
    log.info(
        f"On {len(chosen):,} variants of unseen genes, the AUC is {with_it:.3f}; PATH's is {without:.3f}."
    )
    log.info(f"Cut-offs by ACMG points: {cutoffs}." if cutoffs else "The labels support no ACMG points.")
