"""Scores for protein sequences: from the cache, else from the model and into the cache."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from vcf_esm.alignments.second_stage import second_stage_of
from vcf_esm.base.files import StrPath
from vcf_esm.base.folders import CacheFolders, CacheOption
from vcf_esm.base.progress import log, progress_bar
from vcf_esm.errors import UsageError
from vcf_esm.method.indel import IndelPair
from vcf_esm.method.matrix import Matrix
from vcf_esm.method.mutation import Mutation
from vcf_esm.method.tiling import WINDOW
from vcf_esm.model.heads import heads_of
from vcf_esm.model.identity import DEFAULT_MODEL, identify, name_of
from vcf_esm.model.keys import LLR, PLL, MatrixKind
from vcf_esm.scoring.lookup import Lookup, bands_of
from vcf_esm.scoring.matrices import PRECISIONS, Matrices, stored_kind
from vcf_esm.scoring.plan import Need, Plan, ProteinWindow
from vcf_esm.scoring.store import Row, ScoreStore
from vcf_esm.scoring.table import POINTS, SCORES, ScoreReader, Scores

if TYPE_CHECKING:
    from tqdm import tqdm

    from vcf_esm.model.engine import Engine

# Less is over before an estimate would be.
_RESIDUES_WORTH_AN_ESTIMATE = 10_000


class Job(NamedTuple):
    """The distinct sequences that a plan still needs, in its order."""

    sequences: list[str]
    windows: set[str]
    of_indels: set[str]
    mutants: set[str]

    @property
    def residues(self) -> int:
        return sum(map(len, self.sequences))


class Scorer:
    """One model, its heads, one precision and the cache. The model is loaded only for a missing score.

    Each argument is the option of that name. Threads may share one, and take turns at the model.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        cache: CacheOption = None,
        *,
        cached_only: bool = False,
        precision: str = "auto",
        device: str = "auto",
        heads: Sequence[StrPath] = (),
    ) -> None:
        if precision not in ("auto", *PRECISIONS):
            raise UsageError(f"unknown precision '{precision}': use auto, {', '.join(PRECISIONS)}")
        self.folders = CacheFolders(cache)
        self.model = identify(model, self.folders)
        self.heads = heads_of(self.model, heads)
        self.store = ScoreStore(self.folders)
        self.second_stage = second_stage_of(self.heads, self.folders)
        self.cached_only = cached_only
        self.precision = precision
        self.residues_computed = 0
        least_exact = "bf16" if precision == "auto" else precision
        former = self.model.former_identity
        self.matrices = Matrices(
            self.store,
            self.model.identity,
            PRECISIONS[: PRECISIONS.index(least_exact) + 1],
            former if former and former in self.store.models() else None,
        )
        trained = {*self.heads, *([POINTS] if bands_of(self.model.identity, self.heads) else [])}
        self.scores = [score for score in SCORES.values() if not score.is_trained or score.name in trained]
        self.protein_kinds, self.pair_kinds = [LLR], [PLL]
        for name, head in self.heads.items():
            (self.pair_kinds if SCORES[name].needs_mutant else self.protein_kinds).append(head.kind)
        self._device = device
        # An indel's score is a small difference of two long sums, which int8 would drown.
        self._indel_precision = "auto" if precision == "int8" else precision
        self._engines: dict[str, Engine] = {}
        self._turn = threading.Lock()

    def reader(self, names: Collection[str] = SCORES, *, ignore_cache: bool = False) -> ScoreReader:
        """Reads these scores, as far as the model has them, from the cache."""
        unread = [head.kind for name, head in self.heads.items() if name not in names]
        kinds = [kind for kind in self.protein_kinds if kind not in unread]
        lookup = Lookup(
            self.matrices, self.heads, self.second_stage, cell_kinds=kinds, ignore_cache=ignore_cache
        )
        return ScoreReader(lookup, (score for score in self.scores if score.name in names))

    def for_reading(self) -> Callable[[], Scorer]:
        """Makes a cached-only scorer of the same scores, in any process."""
        model, heads = (
            str(self.model.path or self.model.identity),
            [head.path for head in self.heads.values()],
        )
        folders = dict.fromkeys(
            [*(database.path.parent for database in self.store.databases), *self.folders.paths]
        )
        cache = [folder for folder in folders if folder.is_dir()] or self.folders.paths
        return partial(Scorer, model, cache, cached_only=True, precision=self.precision, heads=heads)

    def score(self, mutations: Sequence[Mutation], names: Collection[str] = SCORES) -> list[Scores]:
        """Each mutation's scores, without those that it cannot have or that a cached-only run lacks."""
        reader, plan = self.reader(names), Plan()
        found: list[Scores] = [{}] * len(mutations)
        # In this order each matrix is read once.
        waiting = sorted(range(len(mutations)), key=lambda row: hash(mutations[row].protein))
        incomplete = []
        for row in waiting:
            found[row], lacking = reader.read(mutations[row])
            if lacking:
                plan.add(lacking)
                incomplete.append(row)
        if plan and self.cached_only:
            log.warning(
                f"The cache lacks scores of {len(plan.proteins):,} proteins and {len(plan.indels):,} "
                "indels. Run without --cached-only to compute them."
            )
            for hint in self.hints():
                log.warning(hint)
        elif plan:
            self.compute(plan)
            for row in incomplete:
                found[row], _ = reader.read(mutations[row])
        return found

    def matrix(self, protein: str, kind: MatrixKind = LLR) -> Matrix | None:
        """A whole protein's stored matrix. `compute` is what runs the model."""
        found = self.matrices.find(kind, protein, 0, len(protein))
        return None if found is None else found.values

    def missing(self, plan: Plan) -> Plan:
        """What lacks a score of the model or of one of its heads."""
        return plan.where(lambda need: not self._has(need))

    def job(self, missing: Plan, precision: str | None = None) -> Job:
        """A stored half of an indel's pair serves only if it has the `precision` that the other will have."""
        job, sequences = Job([], set(), set(), set()), []
        for need in missing:
            if isinstance(need, ProteinWindow):
                job.windows.add(need.sequence)
                sequences.append(need.sequence)
                continue
            job.mutants.add(need.mutant)
            for sequence in need:
                stored = set.intersection(*(self.matrices.precisions(k, sequence) for k in self.pair_kinds))
                if precision not in stored if precision else not stored:
                    job.of_indels.add(sequence)
                    sequences.append(sequence)
        job.sequences.extend(dict.fromkeys(sequences))
        return job

    def seconds_for(self, job: Job, precision: str | None = None) -> float:
        """An estimate for this machine."""
        from vcf_esm.model.speed import residues_per_second

        of_indels = sum(map(len, job.of_indels))
        parts = (self._indel_precision, of_indels), (precision or self.precision, job.residues - of_indels)
        return sum(size / residues_per_second(self.model, self._device, own) for own, size in parts if size)

    def compute(self, plan: Plan, deadline: float = math.inf, bar: tqdm[Any] | None = None) -> bool:
        """Run the model on what the cache lacks, and store each batch as it ends.

        No batch starts after the `deadline`, by `time.monotonic`. Returns whether all was done. A caller that
        gives its own `bar` also says itself what is to be done.
        """
        with self._turn:
            return self._compute(plan, deadline, bar)

    def _compute(self, plan: Plan, deadline: float, bar: tqdm[Any] | None) -> bool:
        # Another job may have stored what an earlier look-up missed.
        self.matrices.forget()
        if not (plan := self.missing(plan)):
            return True
        if self.cached_only or time.monotonic() >= deadline:
            return False
        if bar is None:
            self.announce(plan, self.job(plan))
        job = self.job(plan, self._engine(self._indel_precision).precision if plan.indels else None)
        before = self.residues_computed
        with progress_bar("Scoring", job.residues, "residues") if bar is None else nullcontext(bar) as shown:
            self._run(job, deadline, shown)
        self.matrices.forget()
        return self.residues_computed - before >= job.residues

    def announce(self, missing: Plan, job: Job, *, with_time: bool = False) -> bool:
        """Say what the model has to do. Returns whether that was worth an estimate of the time."""
        with_time = with_time or job.residues >= _RESIDUES_WORTH_AN_ESTIMATE
        log.info(
            f"The cache lacks scores of {len(missing.proteins):,} proteins and {len(missing.indels):,} "
            f"indels: {job.residues:,} residues for {self.model.name}"
            + (f", which take about {duration(self.seconds_for(job))} on this machine." if with_time else ".")
        )
        for hint in self.hints():
            log.warning(hint)
        return with_time

    def hints(self) -> Iterable[str]:
        """Why the cache may seem to lack what a user put in it."""
        models = self.store.models()
        if models and models.isdisjoint(self.model.identities):
            others = ", ".join(sorted(map(name_of, models)))
            yield f"The cache has no scores of {self.model.name}, only of {others}: see --model."
        if refused := sorted(self.matrices.refused.intersection(PRECISIONS), key=PRECISIONS.index):
            yield (
                f"The cache has scores in {' and '.join(refused)}, which --precision {self.precision} does "
                f"not accept. To use them, give --precision {refused[-1]}."
            )

    def _has(self, need: Need) -> bool:
        matrices = self.matrices
        if isinstance(need, IndelPair):
            return all(
                matrices.precisions(kind, need.mutant) & matrices.precisions(kind, need.wild_type)
                for kind in self.pair_kinds
            )
        return all(matrices.has_window(kind, need) for kind in self.protein_kinds)

    def _run(self, job: Job, deadline: float, bar: tqdm[Any]) -> None:
        for precision, sequences in groupby(
            job.sequences, lambda one: self._indel_precision if one in job.of_indels else self.precision
        ):
            engine = self._engine(precision)
            if time.monotonic() >= deadline:
                return
            for results in engine.run(sequences):
                self.store.add(
                    [
                        Row.of(self.model.identity, sequence, name, engine.precision, matrices[kind])
                        for sequence, matrices in results.items()
                        for kind, name in self._worth_storing(job, sequence, matrices).items()
                    ]
                )
                residues = sum(map(len, results))
                self.residues_computed += residues
                bar.update(residues)
                if time.monotonic() >= deadline:
                    return

    def _worth_storing(
        self, job: Job, sequence: str, given: Collection[MatrixKind]
    ) -> dict[MatrixKind, MatrixKind]:
        """The kinds of a pass to keep, each with the kind that it is kept under."""
        kept = {kind: kind for kind in self.pair_kinds if kind in given}
        # A later missense change in an indel's wild type then needs no second pass.
        if sequence in job.windows or (len(sequence) < WINDOW and sequence not in job.mutants):
            for kind in self.protein_kinds:
                if not self.matrices.precisions(stored_kind(kind, sequence), sequence):
                    kept[kind] = stored_kind(kind, sequence)
        return kept

    def _engine(self, precision: str) -> Engine:
        from vcf_esm.model.engine import Engine

        if precision not in self._engines:
            self._engines[precision] = new = Engine(self.model, self._device, precision, self.heads.values())
            log.info(f"Running {self.model.name} on {new.device} in {new.precision}.")
        return self._engines[precision]


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 90 * 60 else f"{seconds / 3600:,.1f} hours"
