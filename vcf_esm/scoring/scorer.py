"""Scores for protein sequences: from the cache, else from the model and into the cache."""

from __future__ import annotations

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

from vcf_esm.alignments.second_stage import second_stage_of
from vcf_esm.base.files import StrPath
from vcf_esm.base.folders import CacheFolders, CacheOption
from vcf_esm.base.progress import log, progress_bar
from vcf_esm.errors import UsageError
from vcf_esm.method.indel import IndelPair
from vcf_esm.method.matrix import Matrix
from vcf_esm.method.mutation import Mutation
from vcf_esm.model.heads import heads_of
from vcf_esm.model.identity import DEFAULT_MODEL, identify, name_of
from vcf_esm.model.keys import LLR, PLL, MatrixKind
from vcf_esm.scoring.job import Job
from vcf_esm.scoring.lookup import Lookup, bands_of
from vcf_esm.scoring.matrices import PRECISIONS, Matrices, stored_kind
from vcf_esm.scoring.plan import Need, Plan, ProteinWindow
from vcf_esm.scoring.store import Row, ScoreStore
from vcf_esm.scoring.table import POINTS, SCORES, Score, ScoreReader, Scores

if TYPE_CHECKING:
    from tqdm import tqdm

    from vcf_esm.model.engine import Engine, Results

# Below this size, scoring takes less time than estimating it.
_RESIDUES_WORTH_AN_ESTIMATE = 10_000


class Scorer:
    """Gives scores from the cache, and runs the model for those that the cache lacks.

    Each argument is the option of that name. The model is loaded only when a score is missing. Threads may
    share a scorer, and take turns at the model.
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
        self.matrices = self._open_matrices()
        self.scores = self._available_scores()
        self.protein_kinds = [LLR]
        """The matrices that are stored for a protein."""
        self.pair_kinds = [PLL]
        """The matrices that are stored for an indel's wild type and mutant."""
        for name, head in self.heads.items():
            if SCORES[name].needs_mutant:
                self.pair_kinds.append(head.kind)
            else:
                self.protein_kinds.append(head.kind)
        self._cache = cache
        self._device = device
        # An indel's score is a small difference of two long sums, which int8's rounding would hide.
        self._indel_precision = "auto" if precision == "int8" else precision
        self._engines: dict[str, Engine] = {}
        self._model_lock = threading.Lock()

    def with_model(self, model: str) -> Scorer:
        """Return a scorer of another model, with its shipped heads and this scorer's other options.

        If it is the model that this scorer already has, return this one, with any heads that it was given.
        """
        if model in (self.model.name, *self.model.identities):
            return self
        return Scorer(
            model, self._cache, cached_only=self.cached_only, precision=self.precision, device=self._device
        )

    def reader(self, names: Collection[str] = SCORES, *, ignore_cache: bool = False) -> ScoreReader:
        """Return a reader of the named scores in the cache, leaving out those that the model lacks."""
        unread = [head.kind for name, head in self.heads.items() if name not in names]
        kinds = [kind for kind in self.protein_kinds if kind not in unread]
        lookup = Lookup(
            self.matrices, self.heads, self.second_stage, cell_kinds=kinds, ignore_cache=ignore_cache
        )
        return ScoreReader(lookup, (score for score in self.scores if score.name in names))

    def for_reading(self) -> Callable[[], Scorer]:
        """Return a function that opens a cached-only copy of this scorer. It can go to another process."""
        model = str(self.model.path or self.model.identity)
        heads = [head.path for head in self.heads.values()]
        open_folders = [database.path.parent for database in self.store.databases]
        folders = dict.fromkeys([*open_folders, *self.folders.paths])
        cache = [folder for folder in folders if folder.is_dir()] or self.folders.paths
        return partial(Scorer, model, cache, cached_only=True, precision=self.precision, heads=heads)

    def score(self, mutations: Sequence[Mutation], names: Collection[str] = SCORES) -> list[Scores]:
        """Score each mutation. A score is left out if it does not apply, or if a cached-only run lacks it."""
        reader = self.reader(names)
        plan = Plan()
        found: list[Scores] = [{}] * len(mutations)
        # In this order each matrix is read once.
        rows_by_protein = sorted(range(len(mutations)), key=lambda row: hash(mutations[row].protein))
        incomplete = []
        for row in rows_by_protein:
            found[row], lacking = reader.read(mutations[row])
            if lacking:
                plan.add(lacking)
                incomplete.append(row)
        if plan and self.cached_only:
            log.warning(f"{_describe_missing(plan)}. Run without --cached-only to compute them.")
            for hint in self.hints():
                log.warning(hint)
        elif plan:
            self.compute(plan)
            for row in incomplete:
                found[row], _ = reader.read(mutations[row])
        return found

    def matrix(self, protein: str, kind: MatrixKind = LLR) -> Matrix | None:
        """Return a whole protein's matrix, if the cache has it. This never runs the model."""
        found = self.matrices.find(kind, protein, 0, len(protein))
        return None if found is None else found.values

    def missing(self, plan: Plan) -> Plan:
        """Return the part of a plan for which the cache lacks a matrix of the model or of a head."""
        return plan.where(lambda need: not self._is_cached(need))

    def job(self, missing: Plan, indels_run_in: str | None = None) -> Job:
        """List the sequences that the model must run for a plan.

        Half of an indel's pair may be stored already. It is reused only if it has the precision that the
        other half will run in; where that is not yet known, any will do.
        """
        job = Job()
        for need in missing:
            if isinstance(need, ProteinWindow):
                job.add_window(need.sequence, self.precision)
                continue
            if not self._has_half_of_pair(need.wild_type, indels_run_in):
                job.add_wild_type(need.wild_type, self._indel_precision)
            if not self._has_half_of_pair(need.mutant, indels_run_in):
                job.add_mutant(need.mutant, self._indel_precision)
        return job

    def seconds_for(self, job: Job, windows_in: str | None = None) -> float:
        """Estimate how long a job takes on this machine, or would with its windows in another precision."""
        from vcf_esm.model.speed import residues_per_second

        residues: Counter[str] = Counter()
        for sequence, precision in job.inputs(windows_in):
            residues[precision] += len(sequence)
        return sum(
            count / residues_per_second(self.model, self._device, precision)
            for precision, count in residues.items()
        )

    def compute(self, plan: Plan, deadline: float = math.inf, bar: tqdm[Any] | None = None) -> bool:
        """Run the model on what the cache lacks, store each batch as it ends, and say whether all was done.

        No batch starts after the `deadline`, by `time.monotonic`. A caller that gives its own progress `bar`
        must also announce the work itself.
        """
        with self._model_lock:
            return self._compute(plan, deadline, bar)

    def announce(self, missing: Plan, job: Job, *, with_time: bool = False) -> bool:
        """Log what the model has to do, and say whether that included an estimate of the time."""
        with_time = with_time or job.residues >= _RESIDUES_WORTH_AN_ESTIMATE
        message = f"{_describe_missing(missing)}: {job.residues:,} residues for {self.model.name}"
        if with_time:
            message += f", which take about {duration(self.seconds_for(job))} on this machine"
        log.info(f"{message}.")
        for hint in self.hints():
            log.warning(hint)
        return with_time

    def hints(self) -> Iterable[str]:
        """Explain why the cache may seem to lack scores that a user put in it."""
        models = self.store.models()
        if models and models.isdisjoint(self.model.identities):
            others = ", ".join(sorted(map(name_of, models)))
            yield f"The cache has no scores of {self.model.name}, only of {others}: see --model."
        refused = [precision for precision in PRECISIONS if precision in self.matrices.refused]
        if refused:
            yield (
                f"The cache has scores in {' and '.join(refused)}, which --precision {self.precision} does "
                f"not accept. To use them, give --precision {refused[-1]}."
            )

    def _open_matrices(self) -> Matrices:
        least_exact = "bf16" if self.precision == "auto" else self.precision
        accepted = PRECISIONS[: PRECISIONS.index(least_exact) + 1]
        former = self.model.former_identity
        if former and former not in self.store.models():
            former = None
        return Matrices(self.store, self.model.identity, accepted, former)

    def _available_scores(self) -> list[Score]:
        trained = set(self.heads)
        if bands_of(self.model.identity, self.heads):
            trained.add(POINTS)
        return [score for score in SCORES.values() if not score.is_trained or score.name in trained]

    def _is_cached(self, need: Need) -> bool:
        matrices = self.matrices
        if isinstance(need, IndelPair):
            return all(
                matrices.precisions(kind, need.mutant) & matrices.precisions(kind, need.wild_type)
                for kind in self.pair_kinds
            )
        return all(matrices.has_window(kind, need) for kind in self.protein_kinds)

    def _has_half_of_pair(self, sequence: str, precision: str | None) -> bool:
        by_kind = [self.matrices.precisions(kind, sequence) for kind in self.pair_kinds]
        stored = set.intersection(*by_kind)
        return precision in stored if precision else bool(stored)

    def _compute(self, plan: Plan, deadline: float, bar: tqdm[Any] | None) -> bool:
        # Another job may have stored what an earlier look-up missed.
        self.matrices.forget()
        plan = self.missing(plan)
        if not plan:
            return True
        if self.cached_only or time.monotonic() >= deadline:
            return False
        if bar is None:
            self.announce(plan, self.job(plan))
        indels_run_in = self._engine(self._indel_precision).precision if plan.indels else None
        job = self.job(plan, indels_run_in)
        before = self.residues_computed
        with progress_bar("Scoring", job.residues, "residues") if bar is None else nullcontext(bar) as shown:
            self._run(job, deadline, shown)
        self.matrices.forget()
        return self.residues_computed - before >= job.residues

    def _run(self, job: Job, deadline: float, bar: tqdm[Any]) -> None:
        for precision, inputs in groupby(job.inputs(), lambda one: one.precision):
            engine = self._engine(precision)
            if time.monotonic() >= deadline:
                return
            for results in engine.run(one.sequence for one in inputs):
                self.store.add(list(self._rows_to_store(job, results, precision, engine.precision)))
                residues = sum(map(len, results))
                self.residues_computed += residues
                bar.update(residues)
                if time.monotonic() >= deadline:
                    return

    def _rows_to_store(self, job: Job, results: Results, asked: str, ran_in: str) -> Iterator[Row]:
        # Keeping the matrices of an indel's wild type saves a pass for a later missense change. But an int8
        # run scores indels more exactly, and its missense scores must not depend on which came first.
        keeps_proteins = asked == self.precision
        for sequence, matrices in results.items():
            for kind in self.pair_kinds:
                if kind in matrices:
                    yield Row.of(self.model.identity, sequence, kind, ran_in, matrices[kind])
            if not (keeps_proteins and job.is_reference(sequence)):
                continue
            for kind in self.protein_kinds:
                stored_as = stored_kind(kind, sequence)
                if not self.matrices.precisions(stored_as, sequence):
                    yield Row.of(self.model.identity, sequence, stored_as, ran_in, matrices[kind])

    def _engine(self, asked: str) -> Engine:
        """Load the model on first use, in the precision that the device has for the one that is asked for."""
        from vcf_esm.model.device import choose_device, choose_precision
        from vcf_esm.model.engine import Engine

        device = choose_device(self._device)
        precision = choose_precision(device, asked)
        if precision not in self._engines:
            if asked not in ("auto", precision):
                log.info(f"There are no {asked} kernels for {device} here, so it runs in {precision}.")
            self._engines[precision] = Engine(self.model, self._device, precision, self.heads.values())
            log.info(f"Running {self.model.name} on {device} in {precision}.")
        return self._engines[precision]


def _describe_missing(plan: Plan) -> str:
    return f"The cache lacks scores of {len(plan.proteins):,} proteins and {len(plan.indels):,} indels"


def duration(seconds: float) -> str:
    """Write a rough length of time, in the unit that suits it."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds / 3600:,.1f} hours"
