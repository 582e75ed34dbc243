"""Figures of a model without data."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dprime.engine.calculus import symbols_in
from dprime.errors import InputError
from dprime.models.model import Model
from dprime.models.values import as_numbers, checked_thresholds
from dprime.output.figures.bars import CategoryLayout, draw_bars
from dprime.output.figures.registry import draws
from dprime.output.figures.roc import draw_curve, draw_expected_points, roc_axes
from dprime.output.figures.style import BLACK, GREY, PAGE_WIDTH, Mark, caption, legend, mark, new_figure
from dprime.output.figures.tree import tree_figure
from dprime.tasks.registry import task_for

_EVIDENCE = np.linspace(-30, 30, 6001)
_VISIBLE = 0.004  # of a density's peak


def _sized(model: Model, values: Mapping[str, Any]) -> Model:
    for name, value in values.items():
        if as_numbers(value, name).ndim > (name == "thresholds"):
            raise InputError(f"A figure shows one value of each parameter, but {name} has several.")
    ratings = len(checked_thresholds(values["thresholds"])) + 1 if "thresholds" in values else None
    return model.adapted(ratings, values).example()


@draws(Model, "tree", when=lambda model: all(tree.branches for tree in model.example().definition.trees))
def model_tree(model: Model, /, **values: Any) -> Figure:
    return tree_figure(_sized(model, values), values)


def _draw_evidence(axes: Axes, model: Model, values: Mapping[str, Any]) -> None:
    densities = np.array(model.evidence(_EVIDENCE, **values))
    thresholds = model.thresholds(**values) if model.definition.thresholds else np.empty(0)
    visible = (densities > _VISIBLE * densities.max(axis=1, keepdims=True)).any(axis=0)
    for k, density in enumerate(densities):
        axes.plot(_EVIDENCE[visible], density[visible], **mark(k).line)
        axes.fill_between(_EVIDENCE[visible], density[visible], color=mark(k).colour, alpha=0.1, linewidth=0)
    for threshold in thresholds[np.isfinite(thresholds)]:
        axes.axvline(threshold, color=GREY, linewidth=0.7)
    axes.set(xlabel="Evidence", ylabel="Density", ylim=(0, None))


@draws(Model, "predictions")
def model_predictions(model: Model, /, **given: Any) -> Figure:
    """Parameters that are not given take their starting values."""
    model = _sized(model, given)
    definition = model.definition
    trees = [tree.name for tree in definition.trees for _ in tree.categories]
    task = task_for(definition.categories).with_trees(trees)
    placed = symbols_in(definition.thresholds) if "thresholds" in given else ()
    wanted = [
        p for p in model.parameters if p.held_at is None and not (p.maps_responses and p.symbol in placed)
    ]
    values = {p.name: p.initial for p in wanted} | given
    probabilities, answers = model.probabilities(**values).ravel(), CategoryLayout.of(task)
    parts = (
        ["evidence"] * bool(definition.densities) + ["bars"] + ["roc"] * bool(definition.roc or task.has_roc)
    )
    figure = new_figure(PAGE_WIDTH if len(parts) > 1 or len(probabilities) > 8 else 4, 2.8)
    panel = dict(zip(parts, figure.subplots(1, len(parts), squeeze=False).flat, strict=True))
    if "evidence" in panel:
        _draw_evidence(panel["evidence"], model, values)
    entries = draw_bars(panel["bars"], answers, probabilities)
    answers.name_axis(panel["bars"], figure.get_figwidth() / len(parts) - 0.5)
    panel["bars"].set(xlabel=answers.title.partition(",")[0], ylabel="Probability")
    if "roc" in panel:
        roc_axes(panel["roc"])
    if definition.roc:
        draw_curve(panel["roc"], *model.roc(100 * len(task.answers) + 1, **values), Mark(BLACK))
    if task.has_roc:
        draw_expected_points(panel["roc"], probabilities, Mark(BLACK))
    if answers.paired:
        legend(figure, entries)
    shown = [p.name for p in model.parameters if p.name in values and (p.name in given or not p.is_log_width)]
    caption(figure, ", ".join([model.name, *(f"{name} = {float(values[name]):.3g}" for name in shown)]))
    return figure
