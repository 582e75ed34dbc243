"""Empirical and partial areas from ranks, with what each is without any one trial, in linear time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dprime.errors import InputError

PARTIAL_OPTIONS = ("min_specificity", "min_sensitivity")


class PartialRange(NamedTuple):
    rate: str  # specificity or sensitivity
    least: float

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "PartialRange | None":
        names = [name for name in PARTIAL_OPTIONS if name in options]
        if not names:
            return None
        if len(names) > 1:
            raise InputError(f"A partial area has one range. Give {' or '.join(names)}, not both.")
        try:
            least = float(options[names[0]])
        except (TypeError, ValueError):
            least = np.nan
        if not 0 <= least < 1:
            raise InputError(f"{names[0]} is a rate from 0 to below 1, such as 0.8, not {options[names[0]]}.")
        return cls(names[0].removeprefix("min_"), least)


class RankedArea(NamedTuple):
    value: np.ndarray  # of each row
    se: np.ndarray  # by a jackknife within each class, which for the whole area is DeLong's
    change: np.ndarray  # (2, steps): in the row's area, without one of a step's lower or upper trials


@dataclass(frozen=True, eq=False)
class Steps:
    """The ROCs of many rows, end to end. A step is the trials of one value, from a row's highest down."""

    row: np.ndarray
    counts: np.ndarray  # (2, steps): of the class that should lie lower, and of the other

    @classmethod
    def of_tables(cls, counts: np.ndarray) -> "Steps":
        """From (rows, classes, ratings)."""
        row = np.arange(len(counts)).repeat(counts.shape[2])
        return cls(row, counts[..., ::-1].swapaxes(0, 1).reshape(2, -1))

    @classmethod
    def of_trials(
        cls, row: np.ndarray, is_upper: np.ndarray, value: np.ndarray, count: np.ndarray
    ) -> tuple["Steps", np.ndarray]:
        """With each trial's step."""
        order = np.lexsort((-value, row))
        begins = np.r_[True, (np.diff(row[order]) != 0) | (np.diff(value[order]) != 0)]
        step = np.empty(len(row), np.int64)
        step[order] = np.cumsum(begins) - 1
        counts = [np.bincount(step, count * (is_upper == upper)) for upper in (False, True)]
        return cls(row[order][begins], np.array(counts)), step

    @property
    def sizes(self) -> np.ndarray:
        """(2, rows): each class's trials."""
        return np.array([self._summed(own) for own in self.counts])

    def _summed(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.row, values)

    def _before(self, values: np.ndarray) -> np.ndarray:
        """The sum over the row's earlier steps."""
        totals = self._summed(values)
        return np.cumsum(values) - values - (np.cumsum(totals) - totals)[self.row]

    def equal_bins(self, number: int) -> np.ndarray:
        """Each step's bin, where every row has its own equally full ones, counted from its lowest."""
        trials = self.counts.sum(axis=0)
        above = (self._before(trials) + trials / 2) / self._summed(trials)[self.row]
        return number - 1 - (above * number).astype(np.int64)

    def partial_area(self, within: PartialRange) -> RankedArea:
        if within.rate == "specificity":
            return self.area(1 - within.least)
        mirrored = Steps(self.row[-1] - self.row[::-1], self.counts[::-1, ::-1]).area(1 - within.least)
        return RankedArea(*map(np.flip, mirrored))

    @np.errstate(all="ignore")
    def area(self, limit: float = 1.0) -> RankedArea:
        """By trapezoids, up to a false rate of `limit`. The curve is drawn in trials, and scaled at last."""
        row, (across, up), sizes = self.row, self.counts, self.sizes
        x, y, (width, height) = self._before(across), self._before(up), sizes[:, row]

        def under(end: np.ndarray, across: np.ndarray = across, y: Any = y, up: Any = up) -> np.ndarray:
            part = np.minimum((end - x).clip(0), across)
            return part * (y + up * part / (2 * np.maximum(across, 1)))

        end, shorter = limit * width, limit * (width - 1)
        whole = self._summed(under(end))
        # Without an upper trial, the curve is lower by one from its step on.
        lowered = whole[row] - under(end, y=0, up=1) - (end - x - across).clip(0)
        # Without a lower trial, its step is narrower by one, and the later ones move to the left.
        later = under(shorter + 1)
        narrowed = self._before(under(shorter)) + under(shorter, across - 1)
        narrowed += self._summed(later)[row] - self._before(later) - later
        value = whole / sizes.prod(axis=0)
        without = np.array([narrowed / ((width - 1) * height), lowered / (width * (height - 1))])
        change = np.where((self.counts > 0) & np.isfinite(without), without - value[row], 0)
        sums, squares = (np.array([*map(self._summed, self.counts * change**power)]) for power in (1, 2))
        variance = ((squares - sums**2 / sizes) * (sizes - 1) / sizes).sum(axis=0)
        has_spread = (sizes.min(axis=0) > 1) & (variance > 1e-24)
        return RankedArea(value, np.sqrt(np.where(has_spread, variance, np.nan)), change)
