"""A prior or a posterior over the data: the ROC with its band, and predictive bars."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from scipy.special import ndtr

from dprime.inference.posterior.checks import PredictiveCheck
from dprime.inference.posterior.curves import hit_rates
from dprime.inference.posterior.predictions import Predictions
from dprime.inference.posterior.priors import PriorSummary
from dprime.inference.posterior.queries import Queries
from dprime.inference.posterior.result import Posterior
from dprime.output.figures.bars import CategoryLayout, bar_figure
from dprime.output.figures.registry import draws
from dprime.output.figures.roc import draw_band, draw_curve, draw_expected_points, draw_points, roc_pair
from dprime.output.figures.selection import Columns, Partition, Selection, Where, select
from dprime.output.figures.style import BLACK, GREY, OBSERVED, Mark, caption, legend, mark

_FALSE_ALARMS = ndtr(np.linspace(-3.6, 3.6, 121))
_DRAWS_FOR_A_MEAN = 100


def has_roc(source: Queries) -> bool:
    return source.draw_set.problem.data.task.has_roc


def predicted(source: Queries, by: Columns, where: Where, count: int | None) -> tuple[Predictions, Selection]:
    data = source.draw_set.problem.data
    is_lone = 1 < data.study.participants == data.trials  # one trial each, as witnesses give
    columns = [
        *data.columns(by),
        *data.columns(where),
        *filter(None, [None if is_lone else data.participant]),
    ]
    found = source.predict(by=columns, draws=count)
    return found, select(data, found.groups, by, where)


def _captioned(figure: Figure, found: Predictions, words: str) -> Figure:
    caption(figure, " · ".join(filter(None, [found.model.name, words])))
    return figure


def _bands(source: Queries, found: Predictions, series: Partition) -> list[np.ndarray]:
    """The lower edge, median and upper edge of each series' curve; none if the model has no curve."""
    shares, bands = [(1 - found.level) / 2, 0.5, (1 + found.level) / 2], []
    for k in range(len(series) if found.model.definition.roc else 0):
        groups = found.groups.iloc[series.cells[series.part == k]]
        at = {name: str(groups[name].iloc[0]) for name in groups if groups[name].nunique() == 1}
        bands.append(np.quantile(hit_rates(source.draw_set, at, _FALSE_ALARMS), shares, axis=0))
    return bands


@draws(PriorSummary, "roc", when=has_roc)
@draws(Posterior, "roc", when=has_roc)
def banded_roc(source: Queries, *, by: Columns = None, where: Where = None) -> Figure:
    found, chosen = predicted(source, by, where, _DRAWS_FOR_A_MEAN)
    series, alone, percent = chosen.series, len(chosen.series) == 1, f"{found.level * 100:g}%"
    observed, expected = series.summed(found.observed), series.summed(found.expected.mean(axis=0))
    bands = _bands(source, found, series)
    shared = not alone and all(np.array_equal(band, bands[0]) for band in bands)
    person = found.data.participant
    is_typical = person in source.draw_set.problem.specification.columns and person in chosen.units.columns
    whose = "Typical participant" if is_typical else found.source.capitalize()
    figure, pair = roc_pair(observed)
    entries: dict[str, list[Artist]] = {}
    for axes, z in pair:
        drawn: dict[int, list[Artist]] = {}
        for k, band in enumerate(bands[:1] if shared else bands):
            look = Mark(GREY) if shared else mark(k)
            region = draw_band(axes, _FALSE_ALARMS, (band[0], band[2]), look, z=z)
            drawn[k] = [region, draw_curve(axes, _FALSE_ALARMS, band[1], look, z=z)]
        for k, label in enumerate(series.labels):
            points = draw_points(
                axes, observed[k], z=z, mark=OBSERVED if alone else mark(k), level=found.level
            )
            own = [] if alone or shared else drawn.get(k, [])
            entries[f"Observed, {percent} interval" if alone else label] = [*own, points]
        if drawn and alone:
            entries[f"{whose}, {percent} band"] = drawn[0]
        for k in range(len(series) if found.source == "posterior" else 0):
            rings = draw_expected_points(axes, expected[k], mark(k), z=z)
            entries["Expected"] = [rings if alone else draw_expected_points(axes, expected[:0], Mark(BLACK))]
    legend(figure, entries, title=series.title or None)
    explained = "" if alone or not bands else f"Curve{'' if shared else 's'}: {whose.lower()}, {percent} band"
    words = ["Prior" if found.source == "prior" else "", chosen.caption, explained]
    return _captioned(figure, found, " · ".join(filter(None, words)))


def _bars(found: Predictions, chosen: Selection) -> Figure:
    answers, series = CategoryLayout.of(found.data.task), chosen.series
    shares = answers.shares(series.summed(found.counts))
    interval = np.quantile(shares, [(1 - found.level) / 2, (1 + found.level) / 2], axis=0)
    label = f"{found.source.capitalize()} prediction, {found.level * 100:g}% interval"
    observed = answers.shares(series.summed(found.observed))
    figure = bar_figure(answers, series.headings, observed, shares.mean(axis=0), list(interval), label)
    return _captioned(figure, found, chosen.caption)


@draws(PriorSummary, "bars")
@draws(Posterior, "bars")
def predictive_bars(source: Queries, *, by: Columns = None, where: Where = None) -> Figure:
    return _bars(*predicted(source, by, where, None))


@draws(Predictions, "bars")
def predicted_bars(found: Predictions, *, by: Columns = None, where: Where = None) -> Figure:
    return _bars(found, select(found.data, found.groups, by, where))


@draws(PredictiveCheck, "bars")
def checked_bars(check: PredictiveCheck, *, by: Columns = None, where: Where = None) -> Figure:
    return predicted_bars(check.predictions, by=by, where=where)
