"""Evidence that a column's numbers are not simply a scale from their lowest to their highest."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from dprime.checks import MAX_RATINGS
from dprime.data import names
from dprime.data.counting.questions import Choice, ask
from dprime.data.counting.selection import is_gap, stray_question
from dprime.data.tables.labels import values_of
from dprime.data.tables.sheet import Sheet

ASCENDING, DESCENDING = "ascending", "descending"
ORDERS = {"scale": "sure noise to sure signal", "confidence_scale": "least to most sure"}
_FINE_STEPS = 21  # a scale with more points, most of them unused, is a slider
_CLEAR = 2.8  # standard errors; a clean study strays so far once in 400 times
_SURENESS = (
    ("guess", "guessing", "unsure", "uncertain", "not", "maybe", "perhaps", "low", "least", "slightly"),
    ("probably", "fairly", "somewhat", "quite", "rather", "medium", "moderate", "moderately", "likely"),
    ("very", "definitely", "absolutely", "completely", "most"),
    ("sure", "certain", "confident", "high", "surely", "certainly"),
)


def grid_of(distinct: np.ndarray) -> np.ndarray | None:
    """The evenly spaced scale that holds the values, unused points included; None for a slider."""
    if len(distinct) == 1:
        return distinct
    if len(distinct) > MAX_RATINGS or np.abs(distinct).max() > 1e9:
        return None
    ticks = np.round(distinct * 1e6).astype(np.int64)
    step = int(np.gcd.reduce(np.diff(ticks))) or 1
    if step % 10**6 == 0 and ticks[0] % 10**6 == 0 and distinct[0] >= 0 and distinct[-1] <= 10:
        step = 10**6  # 1, 3 and 5 are three of five ratings
    size = (ticks[-1] - ticks[0]) // step + 1
    if size > MAX_RATINGS or (size > _FINE_STEPS and len(distinct) < 0.9 * size):
        return None
    grid = np.arange(ticks[0], ticks[-1] + 1, step) / 1e6
    # Scales such as -3 to 3 often have no 0.
    return grid[grid != 0] if distinct[0] == -distinct[-1] and 0 not in distinct else grid


def written(points: np.ndarray) -> str:
    """Points as the scale options take them."""
    if len(points) > 2 and (np.abs(np.diff(points)) == 1).all() and points[0] % 1 == 0:
        return f"{points[0]:.0f}..{points[-1]:.0f}"
    return ",".join(f"{point:.10g}" for point in points)


def place_by_words(label: str, sides: Sequence[Collection[str]]) -> float:
    """Roughly where a label such as "probably old" lies on its scale. `sides` has each class's words."""
    words = set(names.spaced(label).split())
    kind = next((kind for kind, usual in enumerate(_SURENESS) if words & set(usual)), None)
    sureness = 2.5 if kind is None else (1, 2, 4, 3)[kind]
    return sureness * (bool(words & set(sides[1])) - bool(words & set(sides[0]))) if sides else sureness


@dataclass(frozen=True, eq=False)
class ScaleEvidence:
    """A column of numbers, and how its values go with what should rise along it."""

    sheet: Sheet
    column: str
    option: str  # the one that states this scale
    values: np.ndarray  # those that occur, in rising order
    # (values, 2, 2): their trials of noise and signal, in the first place of the middle axis. For confidence,
    # those after "no" and after "yes" that were wrong and right.
    tables: np.ndarray
    sides: Sequence[Collection[str]]  # for ratings, the words that name noise and signal
    is_binned: bool

    def points(self) -> np.ndarray | None:
        """The scale's points, or None for a slider. Stops wherever there is another reading."""
        self._refuse_strays()
        grid = grid_of(self.values)
        if grid is not None and len(self._labelled) > 1:
            grid = grid_of(np.union1d(self.values, list(self._labelled)))
        if grid is not None and not self.is_binned:
            self._refuse_fractions()
            self._refuse_odd_ends(grid)
        self._refuse_reversal(grid)
        if grid is not None and self.option == "scale" and not self.is_binned and len(self._labelled) < 2:
            self._refuse_unused_ends(grid)
        return grid

    @property
    def _labelled(self) -> dict[float, str]:
        """The file's own labels for points of the scale, in rising order."""
        texts = self.sheet.value_labels.get(self.column, {})
        codes = [code for code in texts if not is_gap(self.sheet, self.column, code)]
        pairs = sorted(zip(values_of(codes), codes, strict=True))
        return {value: texts[code] for value, code in pairs if value == value}

    @property
    def _trend(self) -> float:
        """How clearly the higher values go with signal or right trials, in standard errors."""
        trials = self.tables.sum(axis=2)
        total = np.maximum(trials.sum(axis=0), 1)
        rank, share = (
            (np.cumsum(trials, axis=0) - trials / 2) / total - 0.5,
            self.tables[..., 1].sum(0) / total,
        )
        spread = np.sqrt((share * (1 - share) * trials * rank**2).sum())
        return float((rank * self.tables[..., 1]).sum() / spread) if spread else 0

    def _stated(self, grid: np.ndarray | None, reverse: bool = False) -> dict[str, str]:
        if grid is None or self.is_binned:
            return {self.option: DESCENDING if reverse else ASCENDING}
        return {self.option: written(grid[::-1] if reverse else grid)}

    def _stop_at(self, kept: np.ndarray, others: str = "") -> None:
        """Asks about the values that are not among `kept`."""
        if len(kept) in (0, len(self.values)):
            return
        labels = self.sheet.labels(self.column)[1]
        odd = np.setdiff1d(self.values, kept)
        strays = np.array(labels)[np.isclose(values_of(labels)[:, None], odd, rtol=1e-12).any(axis=1)]
        reverse = self.option != "scale" and self._trend < -_CLEAR
        rating = Choice(self._stated(grid_of(self.values), reverse), "all are points of the scale")
        others = f"all others are {kept[0]:g} to {kept[-1]:g}{others}"
        raise stray_question(self.sheet, self.column, strays.tolist(), others, rating)

    def _refuse_strays(self) -> None:
        """Codes such as 99 or -1, which lie apart from the scale or beyond its labelled ends."""
        rest = self.values
        below, above = rest[rest < 0], rest[rest >= 0]
        if 0 < len(below) <= 3 and len(above) > 1 and not (below % 1).any():
            is_lone = len(below) == 1 and -below[0] != rest[-1]
            if is_lone or -below[-1] > rest[-1] or (above > 0).sum() > 2 * len(below):
                rest = above
        for size in range(max(2, len(rest) - 3), len(rest)):
            span, gap = rest[size - 1] - rest[0], rest[size] - rest[size - 1]
            grid = grid_of(rest[:size]) if size > 2 or gap > 6 * span else None
            on_scale = grid is not None and 1 < len(grid) <= size + 2 and gap > 2.5 * (grid[1] - grid[0])
            if (on_scale and (size == len(rest) - 1 or gap > span)) or (size > _FINE_STEPS and gap > span):
                rest = rest[:size]
                break
        # A few trials leave gaps in a short scale, but then much of the study lies beyond the gap.
        is_sparse = 0 <= self.values[0] <= self.values[-1] <= 10
        if not (is_sparse and self.tables[self.values > rest[-1]].sum() > 0.2 * self.tables.sum()):
            self._stop_at(rest)
        if len(ends := list(self._labelled)) > 1 and len(rest) <= MAX_RATINGS:
            self._stop_at(rest[(rest >= ends[0]) & (rest <= ends[-1])], ", as far as the file's labels go")

    def _refuse_fractions(self) -> None:
        """A 3.5 among whole ratings would double the scale's points."""
        whole = self.values[self.values % 1 == 0]
        if 3 * (len(self.values) - len(whole)) < len(whole):
            self._stop_at(whole, ", in whole numbers")

    def _refuse_odd_ends(self, grid: np.ndarray) -> None:
        """A code for "no answer" has both classes alike, whereas a scale's end has the most of one."""
        used = self.tables.any(axis=(1, 2))
        values, table = self.values[used], self.tables[used].sum(axis=1)
        rising = 1 if self._trend > -max(2, 0.15 * np.sqrt(table.sum())) else -1
        for side, size in ((1, 1), (-1, 1), (1, 2)):
            if len(values) < size + 2 or (side < 0 and values[0] > 0):
                continue
            inward, rows = values[::-side], table[::-side]
            end, beside = rows[:size].sum(axis=0), rows[size]
            pooled = (end[1] + beside[1]) / (end.sum() + beside.sum())
            error = np.sqrt(pooled * (1 - pooled) * (1 / end.sum() + 1 / beside.sum()))
            at_end, at_next, overall = (
                side * rising * one[1] / one.sum() for one in (end, beside, table.sum(0))
            )
            fall = (at_next - at_end) / error if error else 0
            share, rest = end.sum() / table.sum(), np.sort(inward[size:])

            # The less evidence is needed, the more the value itself looks like a code.
            steps = np.abs(np.searchsorted(grid, inward[size - 1]) - np.searchsorted(grid, inward[size]))
            is_apart = steps > 1 and len(rest) > 3 and len(grid) == len(values) + steps - 1
            is_extra = (
                self.option == "scale" and rest[0] == 1 and rest[-1] == len(rest) and len(rest) % 2 == 0
            )
            is_rare = share < 0.02 and end.sum() < 0.2 * beside.sum()
            # Unequal variances bend a weak observer's lowest ratings back by themselves.
            least = 0.03 if is_extra or side > 0 else 0.15
            falls_back = at_next - overall > least and at_end - overall < 0.6 * (at_next - overall)
            if share < 0.15 and (
                (falls_back and fall > (2 if is_extra and size == 1 else _CLEAR + 0.4))
                or (is_apart and fall > 0 and rows[size:].sum(axis=1).min() >= 10)
                or (is_extra and is_rare and size == 1 and fall > (0 if side < 0 else 1))
            ):
                what = "signal trials" if self.option == "scale" else "right answers"
                self._stop_at(
                    self.values[~np.isin(self.values, inward[:size])],
                    f". Its share of {what} is {abs(at_end):.0%}, beside {abs(at_next):.0%} at "
                    f"{inward[size]:g}, which is unlike the end of a scale",
                )

    def _refuse_reversal(self, grid: np.ndarray | None) -> None:
        labels = list(self._labelled.items())
        ends = [place_by_words(text, self.sides) for _, text in labels[:1] + labels[-1:]]
        if ends and ends[0] > ends[1]:
            found = "labels " + " and ".join(
                f'{code:g} as "{text}"' for code, text in (labels[0], labels[-1])
            )
        elif self.option != "scale" and self._trend < -_CLEAR and not (ends and ends[0] < ends[1]):
            found = "is clearly higher after errors than after right answers"
        else:
            return
        raise ask(
            self.sheet,
            self.column,
            f'column "{self.column}" {found}, so it seems to be reversed.',
            [
                Choice(self._stated(grid, True), f"its numbers fall from {ORDERS[self.option]}"),
                Choice(self._stated(grid), "they rise"),
            ],
        )

    def _refuse_unused_ends(self, grid: np.ndarray) -> None:
        """The middle of the scale parts yes from no, and it moves with an end that nobody used."""
        low, high = grid[0], grid[-1]
        if len(grid) < 2 or (grid % 1).any() or max(high, -low) > 10 or low in (0, 1, -high):
            return
        if low > 1:
            wholes = [np.arange(1, high + 1), *([np.arange(1, high + 2)] if high % 2 else [])]
            wholes.sort(key=lambda points: len(points) % 2)
        else:
            points = np.arange(-max(high, -low), max(high, -low) + 1)
            wholes = [points] if 0 in self.values else [points[points != 0], points]
        raise ask(
            self.sheet,
            self.column,
            f'column "{self.column}" runs from {low:g} to {high:g}, so an end of the scale may be unused.',
            [
                *(Choice(self._stated(whole), "it is") for whole in wholes),
                Choice(self._stated(grid), "this is the whole scale"),
            ],
        )
