"""Model mimicry: how well each rival fits the data of the others."""

import os
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any

import numpy as np

from dprime.engine.search import Guess
from dprime.errors import InputError, unknown
from dprime.inference.compare import compare
from dprime.inference.comparison.result import Comparison
from dprime.inference.setup import Texts
from dprime.planning.execution.jobs import Arrays, Job
from dprime.planning.execution.running import Running
from dprime.planning.execution.seeds import Purpose, Replicates
from dprime.planning.refitting import Analysis, analyses_of
from dprime.planning.results.mimicry import CRITERIA, Mimicry, penalties, shares_won, verdicts
from dprime.planning.results.tallies import tallies_by_row
from dprime.result import Result

MAX_SUMS = 50_000_000


def mimicry(
    models: Any = None,
    data: Any = None,
    by: Any = (),
    formulas: Any = (),
    restrict: Any = (),
    *,
    criterion: str = "aic",
    resample: bool = False,
    bias_by: Texts = (),
    strength_by: Texts = (),
    pool: bool = False,
    options: Any = None,
    replicates: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Mimicry:
    """Simulate from each fitted rival, fit them all, and see how often the right one wins.

    Takes what `compare` takes, or its result alone.

    Args:
        criterion: What decides the winner in the confusion matrix: "aic", "bic" or "g2".
        resample: Refit each rival to resampled trials before simulating, to allow for its estimates' error.
        replicates, seed, jobs, executor, scheduler, resume, progress: As in `recover`.
    """
    where = {"jobs": jobs, "executor": executor, "scheduler": scheduler, "resume": resume}
    running = Running.only({"replicates": replicates, "seed": seed, "progress": progress, **where})
    if (criterion := str(criterion).lower()) not in CRITERIA:
        raise unknown("criterion", criterion, CRITERIA)
    if isinstance(models, Result) and not isinstance(models, Comparison):
        raise InputError(
            f"mimicry takes rival models and data, or the result of compare, not a {type(models).__name__}."
        )
    if not isinstance(models, Comparison):
        models = compare(
            models,
            data,
            by,
            formulas,
            restrict,
            bias_by=bias_by,
            strength_by=strength_by,
            pool=pool,
            options=options,
        )
    elif data is not None or by or formulas or restrict or bias_by or strength_by or options:
        raise InputError(
            "This comparison is already made, so it takes no data, by, formulas or restrictions."
        )
    comparison, size = models, len(models.names)
    if size**2 * running.replicates > MAX_SUMS:
        raise InputError(f"Models² × replicates are beyond the limit of {MAX_SUMS:,}. Take fewer of either.")
    for name, fits in zip(comparison.names, comparison.fits, strict=True):
        if not np.isfinite(fits.g2).all():
            raise InputError(
                f"{name} gives some observed answer no probability, so it is no rival. Leave it out."
            )
    analyses = analyses_of(comparison.fits)
    fitted = tuple(a.shared(fits.probabilities) for a, fits in zip(analyses, comparison.fits, strict=True))
    guesses = tuple(fits.maxima.guess for fits in comparison.fits)
    job = _CrossFitting(analyses, comparison.fits[0].table.counts, fitted, guesses, resample)
    summed, observed = np.zeros((running.replicates, size, size)), comparison.values("g2")
    penalty = penalties(comparison)

    def summarise(group: int, arrays: Arrays) -> Arrays:
        summed[...] += arrays["g2"]
        return {
            "wins": shares_won(arrays["g2"], penalty[..., group]),
            "pairs": verdicts(arrays["g2"], observed[:, group]),
            "tallies": tallies_by_row(arrays["status"]).sum(axis=0),
        }

    rows = running.run([job], "Cross-fitting", summarise)
    wins, tallies = (np.sum([row[part] for row in rows], axis=0) for part in ("wins", "tallies"))
    pairs = np.array([row["pairs"] for row in rows])
    return Mimicry(comparison, criterion, resample, running.seed, summed, wins / len(rows), pairs, tallies)


@dataclass(frozen=True, eq=False)
class _CrossFitting(Job):
    analyses: tuple[Analysis, ...]
    counts: np.ndarray
    probabilities: tuple[np.ndarray, ...]  # as each rival was fitted
    guesses: tuple[Guess, ...]
    resample: bool

    @property
    def series(self) -> int:
        return self.analyses[0].groups

    @property
    def cells(self) -> int:
        effort = sum(analysis.effort for analysis in self.analyses) * (len(self.analyses) + self.resample)
        return -(-len(self.counts) // self.series) * effort

    def __call__(self, replicates: Replicates) -> Arrays:
        """G² is (replicates, true model, fitted model), and status (replicates, fitted model, fits)."""
        groups, first, size = replicates.series, self.analyses[0], len(self.analyses)
        cells = first.problem.cells_of(groups)
        observed, weights = self.counts[cells], [own[cells] for own in self.probabilities]
        rivals, sources = list(zip(self.analyses, self.guesses, strict=True)), []
        if self.resample:
            resampled = first.redraw(replicates, Purpose.RESAMPLING, observed, observed, groups)
            sources = [analysis.refit(groups, resampled, guess=own.of(groups)) for analysis, own in rivals]
            weights = [source.probabilities for source in sources]
        pairs = zip(self.analyses, weights, strict=True)
        counts = np.concatenate(
            [a.redraw(replicates, Purpose.RESPONSES, own, observed, groups) for a, own in pairs]
        )
        tiled = np.tile(groups, size)
        refits = [analysis.refit(tiled, counts, guess=own.of(tiled)) for analysis, own in rivals]
        status = np.array([own.status.reshape(size, -1) for own in refits])
        if sources:
            status = np.concatenate([status, [source.status[None] for source in sources]], axis=1)
        g2 = np.array([own.g2.reshape(size, -1) for own in refits])
        return {"g2": g2.transpose(2, 1, 0), "status": status.transpose(2, 0, 1)}
