"""The bootstrap: intervals, and p values for G² and likelihood ratios."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from dprime.checks import checked_level
from dprime.data.dataset import Data
from dprime.data.study import BIAS, STRENGTH
from dprime.engine.search import Guess
from dprime.errors import InputError, unknown
from dprime.inference.compare import fitted_alike
from dprime.inference.comparison.ratios import adjusted_ratio
from dprime.inference.comparison.rivals import Entry, Rival, entered, with_defaults
from dprime.inference.fits import Fits
from dprime.inference.ml.status import STATUSES
from dprime.inference.setup import Texts, along, apart, opened, read_as, set_up, sorted_out
from dprime.planning.execution.jobs import Arrays, Job
from dprime.planning.execution.running import Running
from dprime.planning.execution.seeds import Purpose, Replicates
from dprime.planning.hypotheses import Test, null_hypothesis, ratio, require_difference
from dprime.planning.refitting import Analysis, analyses_of, ranges
from dprime.planning.resampling import Participants
from dprime.planning.results.bootstrap import Bootstrap, SimulatedTest
from dprime.planning.results.tallies import tallies_by_row, upper_tail
from dprime.planning.statistics import Statistic, mean_drift
from dprime.result import Result

KINDS = ("auto", "parametric", "nonparametric", "trials", "participants")
_NO_SIDE = [STATUSES.index("not_identified"), STATUSES.index("not_converged")]


def bootstrap(
    model: Any,
    data: Any = None,
    by: Any = (),
    formulas: Any = (),
    restrict: Any = (),
    *,
    bias_by: Texts = (),
    intensity: str | None = None,
    strength_by: Texts = (),
    kind: str = "auto",
    test: Any = (),
    null: Any = None,
    level: float = 0.95,
    pool: bool = False,
    independent_trials: bool = False,
    replicates: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    resume: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Bootstrap:
    """Percentile intervals, and p values that rest on simulation and not on χ².

    Takes what `fit` takes, or its result alone. The p values always come from the fitted models' own data.

    Args:
        kind: For the intervals: "parametric" simulates from the fit; "participants" and "trials" resample
            those. Where the fit sums over several participants, "auto" and "nonparametric" resample them.
            Elsewhere "auto" is parametric, and "nonparametric" resamples trials.
        test: A null hypothesis to test by likelihood ratio, such as "sdratio = 1" or "d ~ 1".
        null: Another model as the null hypothesis, in any form that `compare` takes.
        replicates, seed, jobs, executor, scheduler, resume, progress: As in `recover`.
    """
    where = {"jobs": jobs, "executor": executor, "scheduler": scheduler, "resume": resume}
    running = Running.only({"replicates": replicates, "seed": seed, "progress": progress, **where})
    checked_level(level)
    if kind not in KINDS:
        raise unknown("kind of bootstrap", kind, KINDS)
    if isinstance(model, Fits):
        if data is not None or by or formulas or restrict or bias_by or strength_by or intensity:
            raise InputError(
                "These fits are already made, so they take no data, by, formulas or restrictions."
            )
        rival, data = Entry("full", model.specification, model.data), model.data
        by, independent_trials = (
            model.by,
            independent_trials
            or (model.seed is not None and not model.pooled_over and model.dispersion is None),
        )
    elif data is None or isinstance(model, Result):
        raise InputError("bootstrap takes a model and data, or the result of fit.")
    else:
        (by, formulas), model = sorted_out(by, formulas), along(model, intensity)
        data = opened(partial(read_as, data), dict(model.options))
        roles: dict[str, Any] = {"by": by, "bias_by": bias_by, "strength_by": strength_by}
        rival = Entry(
            "full", *set_up(model, data, formulas, restrict, **roles, pool=pool, hierarchical=False)
        )
        by = apart(rival.data, by)
    entries = [rival, *([_null(rival, data, Test.read(test), null)] if test or null is not None else [])]
    rivals = fitted_alike(entries, by, independent_trials, level=level)
    fits, analyses = rivals[0], analyses_of(rivals)
    observed, adjusted = {"g2": fits.g2}, {"g2": fits.adjusted_g2}
    if name := entries[1].name if entries[1:] else "":
        _require_difference(name, rivals, analyses)
        observed["ratio"] = ratio(rivals[1], fits)
        order = np.argsort(analyses[1].order or range(len(fits.data.categories)))
        adjusted["ratio"] = adjusted_ratio(observed["ratio"], rivals[1], fits, order)
    allows_for_people = bool(fits.pooled_over) and kind not in ("parametric", "trials")
    kind, participants = _source(fits, kind)
    probabilities = tuple(a.shared(own.probabilities) for a, own in zip(analyses, rivals, strict=True))
    guesses = tuple(own.maxima.guess for own in rivals)
    job = _Bootstrapping(analyses, fits.table.counts, probabilities, guesses, kind, participants)
    bounds = ranges(fits.model, fits.estimates.names)
    summed = {statistic: np.zeros(running.replicates) for statistic in observed}
    drift = dict.fromkeys(observed, 0.0)

    def summarise(group: int, arrays: Arrays) -> Arrays:
        for statistic, total in summed.items():
            total += arrays[statistic]
            drift[statistic] += mean_drift(arrays[f"{statistic}_fall"]) if len(fits) > 1 else 0
        tails = {part: upper_tail(arrays[part], each[group]) for part, (each, _) in adjusted.items()}
        kept = {"draws": arrays["value"]} if len(fits) == 1 else {}
        return (
            _spread(fits, group, arrays, level, bounds)
            | tails
            | kept
            | {"tallies": arrays["tallies"].sum(axis=0)}
        )

    rows = running.run([job], "Bootstrapping", summarise)
    found = {part: np.array([row[part] for row in rows]) for part in rows[0]}
    # Percentiles of a few participants are too narrow, and know nothing of items or of blocks that vary.
    if allows_for_people or fits.dispersion is not None:
        found["lower"] = np.fmin(
            found["lower"], np.where(np.isnan(found["se"]), np.nan, fits.estimates.lower)
        )
        found["upper"] = np.fmax(
            found["upper"], np.where(np.isnan(found["se"]), np.nan, fits.estimates.upper)
        )
    tests = {}
    for part, own in observed.items():
        total = adjusted[part][1]
        inflation = 1 if total <= 0 or np.isinf(total) else own.sum() / total
        tests[part] = SimulatedTest(
            own, found[part], (summed[part] + drift[part]) * inflation, drift[part] * inflation
        )
    return Bootstrap(
        fits=fits,
        kind=kind,
        level=level,
        seed=running.seed,
        **{part: found[part] for part in ("bias", "se", "lower", "upper", "undefined", "tallies")},
        draws=found["draws"][0] if len(fits) == 1 else None,
        fit_test=tests["g2"],
        null=name,
        null_fits=rivals[1] if name else None,
        ratio_test=tests.get("ratio"),
    )


def _source(fits: Fits, kind: str) -> tuple[str, Participants | None]:
    """What the intervals' replicates come from."""
    if kind in ("participants", "nonparametric") or (kind == "auto" and fits.pooled_over):
        if participants := Participants.of(fits):
            return "participants", participants
        if kind == "participants":
            raise InputError(
                "Resampling participants needs fits that each sum over several participants, and a "
                "participant on every trial. These lack that, so resample trials."
            )
    return {"auto": "parametric", "nonparametric": "trials"}.get(kind, kind), None


def _null(full: Entry, data: Data, test: Test, null: Any) -> Entry:
    """With the terms of the full model, wherever the test leaves them open."""
    name, own = null_hypothesis(full.specification, full.data if null is None else data, test, null)
    entry = entered(Rival(own.model, own.formula_texts, own.restriction_texts), name, data, {})
    study = full.data.study
    return with_defaults([full, entry], (), study.columns(BIAS), study.columns(STRENGTH))[0][1]


def _require_difference(name: str, rivals: Sequence[Fits], analyses: Sequence[Analysis]) -> None:
    cells = rivals[0].data.tabulate([c for fits in rivals for c in fits.specification.columns]).cells
    full, null = (
        Analysis.of(f.specification, cells, (), a.order) for f, a in zip(rivals, analyses, strict=True)
    )
    require_difference(name, null, full)


@dataclass(frozen=True, eq=False)
class _Bootstrapping(Job):
    analyses: tuple[Analysis, ...]  # the model, and any null hypothesis
    counts: np.ndarray
    probabilities: tuple[np.ndarray, ...]  # as each was fitted
    guesses: tuple[Guess, ...]
    kind: str
    participants: Participants | None

    @property
    def series(self) -> int:
        return self.analyses[0].groups

    @property
    def cells(self) -> int:
        fits = (self.kind != "parametric") + 2 * len(self.analyses) - 1
        return -(-len(self.counts) // self.series) * fits * max(analysis.effort for analysis in self.analyses)

    def __call__(self, replicates: Replicates) -> Arrays:
        model, groups = self.analyses[0], replicates.series
        cells = model.problem.cells_of(groups)
        observed, arrays, found = self.counts[cells], {}, []
        tests = [("g2", Statistic(model), Purpose.RESPONSES)]
        tests += [("ratio", Statistic(null, model), Purpose.NULL_RESPONSES) for null in self.analyses[1:]]
        tallies = np.zeros((len(groups), len(STATUSES)), np.int8)
        for (name, statistic, purpose), fitted, guess in zip(
            tests, self.probabilities, self.guesses, strict=True
        ):
            values = statistic.simulated(
                replicates, purpose, fitted[cells], observed, groups, guess.of(groups)
            )
            found.append(values)
            arrays[name] = values.statistic
            tallies += values.tallies
            if self.series > 1:
                arrays[f"{name}_fall"], further = statistic.drift(
                    replicates, purpose, values, observed, groups
                )
                tallies += further
        refits = found[0].refits
        if self.kind != "parametric":
            refits = model.refit(
                groups, self._resampled(replicates, observed), guess=self.guesses[0].of(groups)
            )
            tallies += tallies_by_row(refits.status[:, None])
        ran_away = np.isnan(refits.value) & ~np.isin(refits.status, _NO_SIDE)[:, None]
        side = np.where(ran_away, _side(model, refits.reached), 0).astype(np.int8)
        return arrays | {"value": refits.value, "side": side, "tallies": tallies}

    def _resampled(self, replicates: Replicates, observed: np.ndarray) -> np.ndarray:
        if self.participants:
            return self.participants.draw(replicates)
        return self.analyses[0].redraw(replicates, Purpose.RESAMPLING, observed, observed, replicates.series)


def _side(analysis: Analysis, reached: np.ndarray) -> np.ndarray:
    """−1 or 1 for the end of its range to which a value has run; 0 for one that is merely undetermined."""
    least, most = ranges(analysis.model, analysis.names)
    centre = np.where(least == 0, 1, 0)  # a scale runs to 0 or to infinity
    return np.where(np.isinf(most), np.sign(np.nan_to_num(reached - centre)), 0)


def _spread(fits: Fits, group: int, arrays: Arrays, level: float, bounds: np.ndarray) -> Arrays:
    """A replicate without a value lies beyond the limit on its side, or beyond both if it has none."""
    value, side = arrays["value"].T, arrays["side"].T
    missing, size = np.isnan(value), value.shape[1]
    rank = max(int((size + 1) * (1 - level) / 2 + 1e-9) - 1, 0)
    lower = np.partition(np.where(missing, np.where(side > 0, np.inf, -np.inf), value), rank)[:, rank]
    upper = np.partition(np.where(missing, np.where(side < 0, -np.inf, np.inf), value), -1 - rank)[
        :, -1 - rank
    ]
    estimate, known = fits.estimates.value[group], size - missing.sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        errors = np.where(missing, 0, value - estimate[:, None])
        bias = errors.sum(axis=1) / known
        se = np.sqrt(np.maximum((errors**2).sum(axis=1) - known * bias**2, 0) / (known - 1))
    parts = np.array([bias, np.where(known > 1, se, np.nan), *np.clip([lower, upper], *bounds)])
    parts[:, np.isnan(estimate)] = np.nan  # the replicates have no centre to spread about
    found = dict(zip(("bias", "se", "lower", "upper"), parts, strict=True))
    return found | {"undefined": (size - known) * fits.estimates.present[group]}
