"""Work that is repeated many times, and how it is cut into batches."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

import dprime
from dprime.engine.threads import thread_limit
from dprime.errors import InputError
from dprime.models.model import Model
from dprime.models.records import model_record
from dprime.planning.execution.seeds import Replicates

Arrays: TypeAlias = dict[str, np.ndarray]

MAX_REPLICATES = 1_000_000
_CELLS_A_BATCH = 4000
_LEAST_BATCHES = 8
_SMALL_BATCH = 200  # cells; below this, setting a batch up costs more than fitting it


class Job(ABC):
    """Subclasses are frozen dataclasses of plain values, so that they can be sent to other machines."""

    @property
    def series(self) -> int:
        """How many series of replicates there are: one for each participant, say."""
        return 1

    @property
    @abstractmethod
    def cells(self) -> int:
        """About how many cells one replicate fits, which decides the size of a batch."""

    @abstractmethod
    def __call__(self, replicates: Replicates) -> Arrays:
        """Arrays with one row for each replicate."""


@dataclass(frozen=True, eq=False)
class Batch:
    job: Job
    seed: int
    replicates: int  # in each series
    start: int  # counting through one series after another
    stop: int
    version: str = dprime.__version__

    def __len__(self) -> int:
        return self.stop - self.start


def batches(jobs: Sequence[Job], replicates: int, seed: int) -> Iterator[Batch]:
    """The cuts do not depend on the workers, so a run can be resumed with others."""
    for job in jobs:
        total = job.series * replicates
        cells = min(_CELLS_A_BATCH, max(total * job.cells // _LEAST_BATCHES, _SMALL_BATCH))
        size = max(cells // job.cells, 1)
        for start in range(0, total, size):
            yield Batch(job, seed, replicates, start, min(start + size, total))


def compute(batch: Batch) -> Arrays:
    """What a worker runs, on one core."""
    if batch.version != dprime.__version__:
        raise InputError(f"A worker has dprime {dprime.__version__}, not {batch.version}. Install the same.")
    series, number = np.divmod(np.arange(batch.start, batch.stop), batch.replicates)
    token = thread_limit.set(1)
    try:
        return batch.job(Replicates(batch.seed, series, number))
    finally:
        thread_limit.reset(token)


def digest(value: object) -> str:
    """A fingerprint of everything that a job's results depend on, the same in every process."""
    return hashlib.sha256(json.dumps(value, default=_described).encode()).hexdigest()


def _described(value: Any) -> Any:
    if isinstance(value, Model):
        return model_record(value)
    if isinstance(value, pd.DataFrame):
        return [
            list(value.columns),
            *(pd.util.hash_pandas_object(value[n], index=False).to_numpy() for n in value),
        ]
    if isinstance(value, np.ndarray | np.generic):
        return [value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    assert is_dataclass(value), value
    return [type(value).__name__, *(getattr(value, field.name) for field in fields(value))]
