"""Bars of the share of each answer: observed, with what a model expects marked over them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from dprime.output.figures.style import (
    BLACK,
    BLUE,
    PAGE_WIDTH,
    VERMILION,
    StyledFigure,
    legend,
    name_ticks,
    panels,
    shortened,
)
from dprime.tasks.detection import CLASSES
from dprime.tasks.task import Task

_CLASS_LOOKS = ((BLUE, None, -0.2), (VERMILION, "////", 0.2))
_TREE_GAP = 0.7


@dataclass(frozen=True, eq=False)
class CategoryLayout:
    """How the categories are laid out: as two classes side by side, or tree after tree."""

    labels: tuple[str, ...]  # of one class's answers, or of all categories
    tree: np.ndarray  # of each category
    classes: tuple[str, ...] = ()  # the names of two that are side by side
    title: str = ""

    @classmethod
    def of(cls, task: Task) -> "CategoryLayout":
        tree = np.array([task.classes.index(name) for name in task.class_of])
        if task.classes != CLASSES or 2 * len(task.answers) != len(tree):
            return cls(task.categories, tree)
        labels = task.answers if task.is_rated or not task.has_roc else task.answer_labels or ("no", "yes")
        title = "Answer and confidence" if task.has_confidence else "Rating"
        title = f"{title}, from sure noise to sure signal" if task.is_rated else "Answer"
        return cls(labels, tree, tuple(map(task.label, CLASSES)), title)

    @property
    def paired(self) -> bool:
        return bool(self.classes)

    def totals(self, counts: np.ndarray) -> np.ndarray:
        """The trials of each category's class or tree."""
        return counts @ (self.tree[:, None] == self.tree)

    def shares(self, counts: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):
            return counts / self.totals(counts)

    @property
    def places(self) -> np.ndarray:
        if self.paired:
            return np.concatenate([np.arange(len(self.labels)) + look[2] for look in _CLASS_LOOKS])
        return np.arange(len(self.tree)) + _TREE_GAP * self.tree

    def name_axis(self, axes: Axes, inches: float) -> None:
        name_ticks(axes, self.labels, inches, None if self.paired else self.places)


def draw_bars(axes: Axes, answers: CategoryLayout, shares: np.ndarray) -> dict[str, Artist]:
    """Returns the entries for a legend."""
    sides = zip(CLASSES, answers.classes, strict=False)
    names = [name.capitalize() + f" ({label})" * (label != name) for name, label in sides]
    looks = dict(zip(names, _CLASS_LOOKS, strict=False)) or {"Observed": (BLUE, None, 0)}
    parts = zip(
        looks.items(), np.split(answers.places, len(looks)), np.split(shares, len(looks)), strict=True
    )
    return {
        name: axes.bar(
            places,
            np.nan_to_num(heights),
            0.38 if answers.paired else 0.8,
            facecolor=to_rgba(colour, 0.12 if hatch else 0.45),
            edgecolor=colour,
            linewidth=0.7,
            hatch=hatch,
        )[0]
        for (name, (colour, hatch, _)), places, heights in parts
    }


def draw_expected(
    axes: Axes, answers: CategoryLayout, shares: np.ndarray, interval: Sequence[np.ndarray] | None = None
) -> Artist:
    if interval is not None:
        axes.vlines(answers.places, interval[0], interval[1], color=BLACK, linewidth=0.9, zorder=3)
    look = {"markersize": 3.8, "markerfacecolor": "white", "markeredgewidth": 0.9}
    return axes.plot(answers.places, shares, "D", color=BLACK, zorder=4, clip_on=False, **look)[0]  # type: ignore[arg-type]


def bar_figure(
    answers: CategoryLayout,
    titles: Sequence[str],
    observed: np.ndarray,
    expected: np.ndarray | None = None,
    interval: Sequence[np.ndarray] | None = None,
    expected_label: str = "Expected",
) -> StyledFigure:
    """A panel for each title. The arrays are shares, (panels, categories); `interval` is (lower, upper)."""
    wanted = 0.7 + len(answers.tree) * (0.135 if answers.paired else 0.24)
    columns = int(np.clip(PAGE_WIDTH // wanted, 1, min(len(titles), 5)))
    width = PAGE_WIDTH / columns if len(titles) > 1 else float(np.clip(1.8 * wanted, 3.4, PAGE_WIDTH))
    figure, grid = panels(
        len(titles), columns=columns, size=(width, 2.6 if len(titles) < 3 else 2), sharey=True
    )
    for k, (axes, title) in enumerate(zip(grid, shortened(titles, int(width * 13)), strict=True)):
        entries = draw_bars(axes, answers, observed[k])
        if expected is not None:
            ends = None if interval is None else [end[k] for end in interval]
            entries[expected_label] = draw_expected(axes, answers, expected[k], ends)
        answers.name_axis(axes, width - 0.5)
        axes.set_title(title)
        if k >= len(grid) - columns:
            axes.set_xlabel(answers.title if width > 2.6 else answers.title.partition(",")[0])
    grid[0].set_ylim(bottom=0)
    figure.supylabel("Share of trials")
    if len(entries) > 1:
        legend(figure, entries)
    return figure
