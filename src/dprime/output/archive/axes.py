"""The labels of those axes whose order is dprime's own. A file holds them, so that the order may change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dprime.output.archive.records import Record

Label = str | tuple[str, ...]


def _values(posterior: Any) -> dict[Label, int]:
    """Coefficients; each factor's SDs and correlations; then each factor's effects, level by level."""
    design, hierarchy = posterior.problem.design, posterior.problem.hierarchy
    parts = hierarchy.split(np.arange(hierarchy.size))
    labels: list[Label] = [("fixed", fixed.parameter, term) for fixed in design.fixed for term in fixed.terms]
    places, of_levels = [parts.coefficients], []
    for g, (grouping, factor) in enumerate(zip(design.groupings, hierarchy.factors, strict=True)):
        effects = [(effect.parameter, effect.term) for effect in grouping.effects]
        labels += [("sd", grouping.name, *effect) for effect in effects]
        labels += [("cor", grouping.name, *effects[i], *effects[j]) for i, j in factor.pairs]
        places += [parts.sds[g], parts.correlations[g]]
        of_levels += [("effect", grouping.name, *own, level) for own in effects for level in grouping.levels]
    every = np.concatenate([*places, *(effects.ravel() for effects in parts.effects)])
    return dict(zip([*labels, *of_levels], every.tolist(), strict=True))


def _statuses(_: Any) -> dict[Label, int]:
    from dprime.inference.ml.status import STATUSES

    return {status: place for place, status in enumerate(STATUSES)}


# Each label's place today. They are listed in the order of format 1, which had no labels.
_PLACES: Mapping[str, Callable[[Any], dict[Label, int]]] = {"value": _values, "status": _statuses}


def _labelled(record: Record) -> list[str]:
    return [axis for axis in _PLACES if any(axis in field.axes for field in record.fields.values())]


def labels_of(result: object, record: Record) -> dict[str, list[Label]]:
    found = {axis: _PLACES[axis](result) for axis in _labelled(record)}
    return {axis: sorted(places, key=places.__getitem__) for axis, places in found.items()}


def in_todays_order(result: Any, record: Record, stored: Mapping[str, Sequence[Any]]) -> Any:
    for axis in _labelled(record):
        places = _PLACES[axis](result)
        labels = [tuple(label) if isinstance(label, list) else label for label in stored.get(axis, places)]
        if len(labels) != len(places) or set(labels) != set(places):
            raise ValueError(f'the labels of the axis "{axis}" are not those of its model')
        if (np.diff(order := np.argsort([places[label] for label in labels])) < 0).any():
            arrays = {
                field.attribute: getattr(result, field.attribute).take(order, field.axes.index(axis))
                for field in record.fields.values()
                if axis in field.axes
            }
            result = replace(result, **arrays)
    return result
