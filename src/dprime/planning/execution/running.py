"""Running jobs: in parallel, with a progress bar, and from where an earlier run stopped."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

import dprime
from dprime.checks import chosen_seed, whole_number
from dprime.engine.threads import cores
from dprime.errors import InputError
from dprime.planning.execution.checkpoints import Checkpoints, stored_settings
from dprime.planning.execution.cluster import cluster
from dprime.planning.execution.jobs import MAX_REPLICATES, Arrays, Batch, Job, batches, digest
from dprime.planning.execution.workers import LocalWorkers, Workers
from dprime.progress import progress_bar

MAX_JOBS = 1024
_REPLICATES, _SAMPLED_REPLICATES = 1000, 100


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
    def of(cls, options: dict[str, Any], *, sampled: bool = False) -> tuple["Running", dict[str, Any]]:
        """The checked settings, and those of the options that are not about running."""
        names = [field.name for field in fields(cls)]
        own = {name: options[name] for name in names if options.get(name) is not None}
        if len(own.keys() & {"jobs", "executor", "scheduler"}) > 1:
            raise InputError("Give only one of jobs, executor and scheduler: each says where the work runs.")
        if not (isinstance(address := own.get("scheduler", "address"), str) and address.strip()):
            raise InputError(
                "scheduler is the address that `dask scheduler` prints, which begins with tcp://."
            )
        whole_number(own.get("jobs", 1), "The number of jobs", 1, MAX_JOBS)
        if "executor" in own and not isinstance(own["executor"], Executor):
            raise InputError(
                "executor is a concurrent.futures.Executor. For Dask, pass client.get_executor()."
            )
        if "seed" not in own and "resume" in own:
            own["seed"] = stored_settings(Path(own["resume"])).get("seed")
        own["seed"] = chosen_seed(own.get("seed"))
        replicates = own.get("replicates", _SAMPLED_REPLICATES if sampled else _REPLICATES)
        own["replicates"] = whole_number(replicates, "The number of replicates", 2, MAX_REPLICATES)
        return cls(**own), {name: value for name, value in options.items() if name not in names}

    @classmethod
    def only(cls, options: dict[str, Any]) -> "Running":
        running, others = cls.of(options)
        if others:
            raise TypeError(f"unexpected keyword argument {next(iter(others))!r}")
        return running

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
        with ExitStack() as stack:
            if self.scheduler is not None:
                workers = stack.enter_context(cluster(self.scheduler))
            elif self.executor is not None:
                workers = Workers(self.executor)
            else:
                work = sum(job.series * job.cells for job in jobs) * self.replicates
                workers = LocalWorkers(self.jobs or cores(), work, max(job.cells for job in jobs), stack)
            report = stack.enter_context(progress_bar(self.progress))
            report(title, done := 0, total)
            queue = _Queue(workers, checkpoints)
            stack.callback(queue.cancel)
            for batch, arrays in queue.results(batches(jobs, self.replicates, self.seed)):
                report(title, done := done + len(batch), total)
                yield batch, arrays


class _Queue:
    """Hands batches to the workers a few at a time, keeps each as it ends, and returns them in order."""

    def __init__(self, workers: Workers, checkpoints: Checkpoints | None) -> None:
        self.workers, self.checkpoints = workers, checkpoints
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
            while self.open and (
                len(self.open) >= self.workers.window or next(iter(self.open)) in self.ready
            ):
                yield self._oldest()
        while self.open:
            yield self._oldest()

    def cancel(self) -> None:
        for future in self.running:
            future.cancel()

    def _submit(self, index: int) -> None:
        try:
            self.running[self.workers.submit(self.open[index])] = index
        except self.workers.failures as error:
            self._begin_again(error)
        self._collect(0)

    def _collect(self, seconds: float) -> None:
        """Takes in every batch that has ended, before any failure is dealt with."""
        failure = None
        for future in wait(self.running, seconds, FIRST_COMPLETED).done:
            index = self.running.pop(future)
            try:
                self.ready[index] = future.result()
            except self.workers.failures as error:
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

    def _begin_again(self, error: BaseException) -> None:
        if not self.workers.revive():
            kept = "Run it again to go on." if self.checkpoints else "--resume FOLDER keeps finished batches."
            raise InputError(
                f"The workers stopped before the run was finished ({type(error).__name__}). They may have "
                f"run out of memory or time. {kept}"
            ) from error
        self.running = {
            self.workers.submit(b): index for index, b in self.open.items() if index not in self.ready
        }
