"""Running jobs: in parallel, with a progress bar, and from where an earlier run stopped."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Executor, Future, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import dprime
from dprime.checks import chosen_seed, whole_number
from dprime.engine.threads import cores
from dprime.errors import InputError, listing, option
from dprime.planning.execution.checkpoints import Checkpoints, stored_settings
from dprime.planning.execution.cluster import cluster
from dprime.planning.execution.jobs import MAX_REPLICATES, Arrays, Batch, Job, batches, compute, digest
from dprime.planning.execution.workers import LocalWorkers
from dprime.progress import progress_bar

MAX_JOBS = 1024
_REMOTE_WINDOW = 256
_REPLICATES = 1000


@dataclass(frozen=True)
class Running:
    """The keywords that every simulation study takes. Only the first two change its result."""

    replicates: int
    seed: int
    jobs: int | None = None
    executor: Executor | None = None
    scheduler: str | None = None
    resume: str | os.PathLike[str] | None = None
    progress: bool = True

    @classmethod
    def only(cls, options: dict[str, Any]) -> "Running":
        """The checked settings, where None stands for the default."""
        own = {name: value for name, value in options.items() if value is not None}
        if len(own.keys() & {"jobs", "executor", "scheduler"}) > 1:
            given = listing(option(name) for name in ("jobs", "executor", "scheduler") if name in own)
            raise InputError(f"Give only one of {given}: each says where the work runs.")
        if not (isinstance(address := own.get("scheduler", "address"), str) and address.strip()):
            raise InputError(
                f"{option('scheduler')} takes the address that `dask scheduler` prints, as in tcp://…."
            )
        whole_number(own.get("jobs", 1), "The number of jobs", 1, MAX_JOBS)
        if "executor" in own and not isinstance(own["executor"], Executor):
            raise InputError(
                "executor is a concurrent.futures.Executor. For Dask, pass client.get_executor()."
            )
        if "seed" not in own and "resume" in own:
            own["seed"] = stored_settings(Path(own["resume"])).get("seed")
        own["seed"] = chosen_seed(own.get("seed"))
        replicates = own.get("replicates", _REPLICATES)
        own["replicates"] = whole_number(replicates, "The number of replicates", 2, MAX_REPLICATES)
        return cls(**own)

    def run(
        self,
        jobs: Sequence[Job],
        title: str,
        summarise: Callable[[int, Arrays], Arrays] = lambda _, arrays: arrays,
    ) -> list[Arrays]:
        """Each series in turn, summarised as it ends. So memory holds one, and the batches under way."""
        summaries: list[Arrays] = []
        parts: list[Arrays] = []
        with closing(self._batches(jobs, title)) as finished:
            for batch, arrays in finished:
                at = batch.start
                while at < batch.stop:
                    end = min(batch.stop, (at // self.replicates + 1) * self.replicates)
                    parts.append(
                        {name: a[at - batch.start : end - batch.start] for name, a in arrays.items()}
                    )
                    if end % self.replicates == 0:
                        whole = {name: np.concatenate([part[name] for part in parts]) for name in arrays}
                        summaries.append(summarise(len(summaries), whole))
                        parts = []
                    at = end
        return summaries

    def _batches(self, jobs: Sequence[Job], title: str) -> Generator[tuple[Batch, Arrays], None, None]:
        total = sum(job.series for job in jobs) * self.replicates
        if not total:
            return
        checkpoints = None
        if self.resume is not None:
            settings = {"version": dprime.__version__, "replicates": self.replicates, "seed": self.seed}
            checkpoints = Checkpoints.open(Path(self.resume), settings | {"task": digest(list(jobs))})
        try:
            with self._workers(jobs) as (executor, window), progress_bar(self.progress) as report:
                report(title, done := 0, total)
                with closing(_Queue(executor, window, checkpoints)) as queue:
                    for batch, arrays in queue.results(batches(jobs, self.replicates, self.seed)):
                        report(title, done := done + len(batch), total)
                        yield batch, arrays
        except (BrokenExecutor, CancelledError) as error:
            keeping = f"{option('resume', 'FOLDER')} keeps finished batches."
            raise InputError(
                "The workers stopped before the run was finished. They, or their scheduler, may have run out "
                f"of memory or time. {'Run it again to go on.' if checkpoints else keeping}"
            ) from error

    @contextmanager
    def _workers(self, jobs: Sequence[Job]) -> Iterator[tuple[Executor, int]]:
        """An executor, and how many batches may be under way or yet to be read."""
        if self.executor is not None:
            yield self.executor, _REMOTE_WINDOW
        elif self.scheduler is not None:
            with cluster(self.scheduler) as (executor, count):
                yield executor, max(_REMOTE_WINDOW, 4 * count)
        else:
            count, cells = self.jobs or cores(), sum(job.series * job.cells for job in jobs) * self.replicates
            with LocalWorkers(count, cells) as executor:
                yield executor, 4 * count


class _Queue:
    """Hands batches to the workers a few at a time, keeps each as it ends, and returns them in order."""

    def __init__(self, executor: Executor, window: int, checkpoints: Checkpoints | None) -> None:
        self.executor, self.window, self.checkpoints = executor, window, checkpoints
        self.open: dict[int, Batch] = {}
        self.ready: dict[int, Arrays] = {}
        self.running: dict[Future[Arrays], int] = {}

    def results(self, wanted: Iterator[Batch]) -> Iterator[tuple[Batch, Arrays]]:
        for index, batch in enumerate(wanted):
            self.open[index] = batch
            if self.checkpoints and (kept := self.checkpoints.load(index)):
                self.ready[index] = kept
            else:
                self._submit(index)
            while self.open and (len(self.open) >= self.window or next(iter(self.open)) in self.ready):
                yield self._oldest()
        while self.open:
            yield self._oldest()

    def close(self) -> None:
        """Local workers drop their batches as they shut down, and loky would trip over cancelled ones."""
        if not isinstance(self.executor, LocalWorkers):
            for future in self.running:
                future.cancel()

    def _submit(self, index: int) -> None:
        try:
            self.running[self.executor.submit(compute, self.open[index])] = index
        except BrokenExecutor as error:
            self._begin_again(error)
        self._collect(0)

    def _collect(self, seconds: float) -> None:
        """Takes in every batch that has ended, before any failure is dealt with."""
        failure = None
        for future in wait(self.running, seconds, FIRST_COMPLETED).done:
            index = self.running.pop(future)
            try:
                self.ready[index] = future.result()
            except Exception as error:
                failure = error
            if self.checkpoints and index in self.ready:
                self.checkpoints.keep(index, self.ready[index])
        if failure:
            self._begin_again(failure)

    def _oldest(self) -> tuple[Batch, Arrays]:
        oldest = next(iter(self.open))
        while oldest not in self.ready:
            self._collect(0.2)  # on Windows, only a wait that times out lets Ctrl-C through
        return self.open.pop(oldest), self.ready.pop(oldest)

    def _begin_again(self, error: Exception) -> None:
        workers = self.executor
        if not (isinstance(error, BrokenExecutor) and isinstance(workers, LocalWorkers) and workers.revive()):
            raise error
        lost = {index: batch for index, batch in self.open.items() if index not in self.ready}
        self.running = {workers.submit(compute, batch): index for index, batch in lost.items()}
