"""Measures of lineups: the suspect ROC, its partial area, and the confidence–accuracy characteristic."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from dprime.checks import proportion, whole_number
from dprime.errors import InputError, unknown
from dprime.models.lineup import LARGEST
from dprime.tasks.measures.areas import normal_quantile
from dprime.tasks.measures.counted import MeasureColumns, with_error
from dprime.tasks.measures.intervals import wilson_interval
from dprime.tasks.task import task_option

_MOST_REPLICATES = 1_000_000


@dataclass(frozen=True)
class LineupOptions:
    base_rate: float = 0.5  # the share of lineups that hold the culprit
    false_rate: float | None = None  # where the partial area ends
    fair: bool = False
    size: int | None = None
    replicates: int = 2000
    seed: int = 0

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> LineupOptions:
        """Text from a command line stands for numbers and booleans too."""
        own = cls(**{name: _parsed(value) for name, value in given.items() if value is not None})
        proportion(own.base_rate, "base rate", 0.5)
        if own.false_rate is not None:
            proportion(own.false_rate, "false rate", 0.05)
        if own.size is not None:
            whole_number(own.size, "size", 1, LARGEST)
        if own.fair not in (True, False):
            raise unknown("fair", own.fair, ["true", "false"])
        whole_number(own.replicates, "replicates", 2, _MOST_REPLICATES)
        whole_number(own.seed, "seed", 0)
        return own

    def methods(self, is_fair: bool) -> tuple[str, ...]:
        false = (
            "the rate of any choice with the culprit absent, over the lineup's size"
            if is_fair or self.fair
            else "the rate at which the innocent suspect was chosen"
        )
        end = (
            f"a false ID rate of {self.false_rate:g}"
            if self.false_rate
            else "the lowest overall false ID rate"
        )
        return (
            f"The culprit is present in TP lineups and absent in TA lineups. The false ID rate is {false}.",
            f"The partial area under the suspect ROC (pAUC) is by trapezoids, up to {end}. Its "
            f"standard error comes from {self.replicates:,} bootstrap samples of each condition's "
            f"culprit-present and culprit-absent lineups (seed {self.seed}).",
            f"ID accuracy is the culprit's share of suspect IDs where {self.base_rate * 100:g}% of lineups "
            "hold the culprit, and the CAC is that at each level of confidence.",
        )


def _parsed(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    for kind in (int, float):
        with suppress(ValueError):
            return kind(value)
    return {"true": True, "false": False}.get(value.lower(), value)


@dataclass(frozen=True, eq=False)
class SuspectChoices:
    """The lineups with the culprit, or those without, as a suspect ROC counts them."""

    counts: (
        np.ndarray
    )  # (…, categories) of the choices that count, and in the last place of all other answers
    weights: np.ndarray  # (categories, levels): in a fair lineup of n, any choice is 1/n of a false ID

    @property
    def trials(self) -> np.ndarray:
        return self.counts.sum(axis=-1, keepdims=True)

    @property
    def rates(self) -> np.ndarray:
        """At each confidence, from the lowest."""
        return self.counts @ self.weights / self.trials

    @property
    def cumulated(self) -> np.ndarray:
        """From the highest confidence down."""
        return self.counts @ np.cumsum(self.weights[:, ::-1], axis=1) / self.trials

    @property
    def unit(self) -> np.ndarray:
        """The mean weight of a choice."""
        shares, weights = self.counts[..., :-1] + 1e-9, self.weights[:-1].sum(axis=1)
        return (shares @ weights / shares.sum(axis=-1))[..., None]

    def interval(self, level: float) -> list[np.ndarray]:
        """Of the cumulated rates."""
        ends = wilson_interval(np.minimum(self.cumulated / self.unit, 1), self.trials, level)
        return [end * self.unit for end in ends]

    def pooled(self) -> SuspectChoices:
        """Over all levels of confidence."""
        return replace(self, weights=self.weights.sum(axis=1, keepdims=True))

    def resampled(self, row: int, replicates: int, rng: np.random.Generator) -> SuspectChoices:
        own = self.counts[row]
        return replace(self, counts=rng.multinomial(own.sum(), own / own.sum(), replicates))


def suspect_choices(
    parts: np.recarray, counts: np.ndarray, options: LineupOptions
) -> tuple[SuspectChoices, SuspectChoices]:
    """The false and the correct ones. `parts` are the task's."""
    absent, suspect, faces = parts.culprit == "absent", parts.choice == "suspect", parts.faces
    if options.size and {*faces} - {0, options.size}:
        raise InputError(f"The data give the size of each lineup, so leave out {task_option('size')}.")
    faces = np.where(faces, faces, options.size or 0)
    false = (absent & suspect).astype(float)
    if options.fair or not (absent & suspect & (faces != 1)).any():
        if not faces.all():
            raise InputError(
                "In fair lineups the false ID rate depends on their size, which the data do not give. Add a "
                f'column "lineup_size", or pass {task_option("size", 6)}.'
            )
        false = absent * (parts.choice != "reject") / faces
    levels = parts.level[:, None] == np.arange(1, parts.level.max() + 1)

    def side(own: np.ndarray, weights: np.ndarray) -> SuspectChoices:
        chosen = weights > 0
        rest = counts[..., own & ~chosen].sum(axis=-1, keepdims=True)
        rows = np.vstack([(levels * weights[:, None])[chosen], np.zeros(levels.shape[1])])
        return SuspectChoices(np.concatenate([counts[..., chosen], rest], axis=-1), rows)

    return side(absent, false), side(~absent, ~absent & suspect)


def partial_area(false: np.ndarray, correct: np.ndarray, end: float) -> np.ndarray:
    """By trapezoids from the origin through cumulated rates. A curve that stops short goes on level."""
    widths, rises = np.diff(false, prepend=0), np.diff(correct, prepend=0)
    left = np.maximum(end - (false - widths), 0)  # from where each rise begins to the end
    within = np.minimum(left, widths)
    return (rises * (left - within + within**2 / (2 * np.maximum(widths, 1e-300)))).sum(axis=-1)


@np.errstate(all="ignore")
def chord_bias(false: np.ndarray, correct: np.ndarray, end: float) -> np.ndarray:
    """Roughly what `partial_area` is off by, for cutting across a curve that bends between its points.

    The curve is taken to rise as a power of the false rate, as it does from its first point to its last.
    """
    first = ((false > 0) & (correct > 0)).argmax(axis=-1)[..., None]
    x, y = (np.take_along_axis(rates, first, axis=-1) for rates in (false, correct))
    power = np.log(correct[..., -1:] / y) / np.log(false[..., -1:] / x)
    power = np.clip(np.where(false[..., -1:] > x, power, np.log(y) / np.log(x)), 0.01, 1)  # else on to (1, 1)
    widths, rises = np.diff(false, prepend=0), np.diff(correct, prepend=0)
    start = false - widths
    within = np.clip(end - start, 0, widths)
    bent = ((start + within) ** (power + 1) - start ** (power + 1)) / (power + 1) - within * start**power
    shares = within**2 / (2 * widths) - bent / (false**power - start**power)
    return np.nansum(rises * np.where(widths > 0, shares, 0), axis=-1)


def accuracy(false: SuspectChoices, correct: SuspectChoices, base_rate: float) -> np.ndarray:
    """The culprit's share of suspect choices, at each confidence."""
    guilty = base_rate * correct.rates
    return guilty / (guilty + (1 - base_rate) * false.rates)


def accuracy_interval(
    false: SuspectChoices, correct: SuspectChoices, base_rate: float, level: float
) -> list[np.ndarray]:
    """The score interval of the culprit's share of the choices as counted, moved to the base rate."""
    guilty, others = (side.rates * side.trials / side.unit for side in (correct, false))
    shift = logit(base_rate) + np.log(false.trials / false.unit / correct.trials)
    ends = wilson_interval(guilty / (guilty + others), guilty + others, level)
    return [expit(logit(end) + shift) for end in ends]


def _with_interval(name: str, value: np.ndarray, se: np.ndarray, ends: Any) -> dict[str, np.ndarray]:
    return with_error(name, value, se) | {f"{name}_lower": ends[0], f"{name}_upper": ends[1]}


def _rate(name: str, rate: np.ndarray, trials: np.ndarray, level: float, unit: Any = 1) -> dict[str, Any]:
    share = np.minimum(rate / unit, 1)
    ends = [unit * end for end in wilson_interval(share, trials, level)]
    return _with_interval(name, rate, unit * np.sqrt(share * (1 - share) / trials), ends)


def _accuracies(
    names: list[str], false: SuspectChoices, correct: SuspectChoices, base_rate: float, level: float
) -> dict[str, np.ndarray]:
    value, ends = accuracy(false, correct, base_rate), accuracy_interval(false, correct, base_rate, level)
    se = (ends[1] - ends[0]) / (2 * normal_quantile(level))  # the delta method's would vanish at 0 and 1
    found: dict[str, np.ndarray] = {}
    for k, name in enumerate(names):
        found |= _with_interval(name, value[:, k], se[:, k], [end[:, k] for end in ends])
    return found


def _area(false: SuspectChoices, correct: SuspectChoices, options: LineupOptions, z: float) -> MeasureColumns:
    x, y = false.cumulated, correct.cumulated
    is_whole = np.isfinite(x + y).all(axis=1)
    end = options.false_rate or (x[is_whole, -1].min() if is_whole.any() else 0)
    value, se = np.where(is_whole & (end > 0), partial_area(x, y, end), np.nan), np.full(len(x), np.nan)
    rng = np.random.default_rng(options.seed)
    for row in np.flatnonzero(np.isfinite(value)).tolist():
        drawn = [side.resampled(row, options.replicates, rng).cumulated for side in (false, correct)]
        se[row] = partial_area(drawn[0], drawn[1], end).std(ddof=1)
    notes = [
        (
            is_whole & (end > 0) & (not options.false_rate),
            f"The partial area ends at a false ID rate of {end:.4g}.",
        ),
        (~is_whole, "The partial area and accuracy need lineups with the culprit and without."),
        (
            is_whole & (end == 0),
            "Some row has no false ID, so there is no common range for a partial area. Set one with "
            f"{task_option('false_rate', 0.05)}.",
        ),
        (
            x[:, -1] < end - 1e-12,
            f"The ROC stops short of a false ID rate of {end:g}, and is continued level.",
        ),
    ]
    about = {
        "pauc_to": np.full(len(x), end),
        "pauc_bias": np.where(np.isnan(value), np.nan, chord_bias(x, y, end)),
    }
    return MeasureColumns(with_error("pauc", value, se, z) | about, notes)


def of_lineups(
    parts: np.recarray, counts: np.ndarray, options: LineupOptions, level: float
) -> MeasureColumns:
    false, correct = suspect_choices(parts, counts, options)
    values: dict[str, np.ndarray] = {}
    for name, side in (("correct_id", correct.pooled()), ("false_id", false.pooled())):
        values |= _rate(name, side.rates[:, 0], side.trials[:, 0], level, side.unit[:, 0])
    for choice in ("filler", "reject"):
        for culprit, side in (("present", correct), ("absent", false)):
            own, trials = (parts.culprit == culprit) & (parts.choice == choice), side.trials[:, 0]
            if own.any():
                values |= _rate(f"{choice}_{culprit}", counts[:, own].sum(axis=1) / trials, trials, level)
    values |= _accuracies(["suspect_accuracy"], false.pooled(), correct.pooled(), options.base_rate, level)
    if (levels := parts.level.max()) > 1:
        values |= _accuracies(
            [f"cac{k + 1}" for k in range(levels)], false, correct, options.base_rate, level
        )
    return _area(false, correct, options, normal_quantile(level)) | MeasureColumns(values)
