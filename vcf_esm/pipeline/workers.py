"""Sharing the parts of a job among processes, with the results in order."""

import logging
import pickle
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack
from functools import lru_cache
from itertools import chain, islice
from typing import Any, Generic, NamedTuple, TypeVar

from vcf_esm.base.memory import rare_collection
from vcf_esm.base.progress import log
from vcf_esm.errors import VcfEsmError
from vcf_esm.pipeline.annotator import Annotator

# Fewer parts are done before another process would have started.
_PARTS_WORTH_SHARING = 8
# Each worker has its next parts ready, so that it never waits for this process.
_PARTS_PER_WORKER = 3
# Bounds the results that wait in memory for a slower part before them.
_PARTS_AHEAD = 16
# A worker whose parent was killed ends after this long.
_IDLE_SECONDS = 300
_WORKER_ENVIRONMENT = {
    # glibc would give large arrays back to the system at once, and every part would fault them in again.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
    "OPENBLAS_NUM_THREADS": "1",
}

Part = TypeVar("Part")
Task = TypeVar("Task")
Result = TypeVar("Result")


class _Pending(NamedTuple):
    part: Any
    result: Future[Any]
    model_runs: int
    """How often the model had run when the part was started."""


class SharedJob(ExitStack, Generic[Task, Result]):
    """A function of an annotator and a task, which this process and its workers all run.

    Workers only read the cache. Results and errors come in the order that one process would give.
    Leaving the `with` block ends the workers.
    """

    def __init__(
        self, annotator: Annotator, make_job: Callable[[Annotator], Callable[[Task], Result]], processes: int
    ) -> None:
        """`make_job` is called once in each process, so it must be fit to pickle."""
        super().__init__()
        self._run_here = make_job(annotator)
        self._annotator = annotator
        self._make_job = make_job
        self._workers = processes - 1
        self._pickled: dict[int, bytes] = {}

    def run(self, parts: Iterable[Part], task_of: Callable[[Part], Task]) -> Iterator[tuple[Part, Result]]:
        """Give each part with its result. Only the part's task is sent to another process."""
        failures: list[Exception] = []
        parts = _until_failure(parts, failures)
        first_parts = deque(islice(parts, _PARTS_WORTH_SHARING if self._workers else 0))
        is_worth_sharing = self._workers and len(first_parts) == _PARTS_WORTH_SHARING
        parts = chain((first_parts.popleft() for _ in range(len(first_parts))), parts)
        if is_worth_sharing:
            yield from self._run_shared(parts, task_of)
        else:
            for part in parts:
                yield part, self._run_here(task_of(part))
        if failures:
            raise failures[0]

    def _run_shared(
        self, parts: Iterator[Part], task_of: Callable[[Part], Task]
    ) -> Iterator[tuple[Part, Result]]:
        # Unlike the standard library's workers, loky's do not run the caller's script again.
        from joblib.externals.loky import ProcessPoolExecutor

        pool = ProcessPoolExecutor(
            self._workers, timeout=_IDLE_SECONDS, initializer=_start_worker, env=_WORKER_ENVIRONMENT
        )
        self.callback(pool.shutdown, kill_workers=True)
        pending: deque[_Pending] = deque()
        most_unfinished = _PARTS_PER_WORKER * self._workers
        try:
            for part in parts:
                if sum(not one.result.done() for one in pending) < most_unfinished:
                    result = pool.submit(_run_in_worker, self._pickled_job(), task_of(part))
                else:
                    result = self._finished_here(task_of(part))
                pending.append(_Pending(part, result, self._annotator.model_runs))
                while pending and (pending[0].result.done() or len(pending) > most_unfinished + _PARTS_AHEAD):
                    yield self._collect(pending.popleft(), task_of)
            while pending:
                yield self._collect(pending.popleft(), task_of)
        except BrokenExecutor as error:
            raise VcfEsmError("a worker process was killed, perhaps for lack of memory") from error

    def _finished_here(self, task: Task) -> Future[Result]:
        result: Future[Result] = Future()
        try:
            result.set_result(self._run_here(task))
        except VcfEsmError as error:
            result.set_exception(error)
        return result

    def _collect(self, pending: _Pending, task_of: Callable[[Part], Task]) -> tuple[Part, Result]:
        if pending.model_runs != self._annotator.model_runs:
            # The cache has gained scores since the part was started.
            return pending.part, self._run_here(task_of(pending.part))
        return pending.part, pending.result.result()

    def _pickled_job(self) -> bytes:
        """Describe the job. The description changes after the model runs, so workers open the cache anew."""
        runs = self._annotator.model_runs
        if runs not in self._pickled:
            self._pickled = {runs: pickle.dumps((self._make_job, self._annotator.for_reading(), runs))}
        return self._pickled[runs]


def _until_failure(parts: Iterable[Part], failures: list[Exception]) -> Iterator[Part]:
    """Keep an error in the input for later, since the parts before it may hold an earlier one."""
    try:
        yield from parts
    except VcfEsmError as error:
        failures.append(error)


def _start_worker() -> None:
    # The main process gives all messages, and ends its workers when it is interrupted.
    log.setLevel(logging.ERROR)
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_in_worker(pickled_job: bytes, task: object) -> object:
    with rare_collection():
        return _unpickled(pickled_job)(task)


@lru_cache(1)
def _unpickled(pickled_job: bytes) -> Callable[[object], object]:
    make_job, make_annotator, _ = pickle.loads(pickled_job)
    job: Callable[[object], object] = make_job(make_annotator())
    return job
