"""A page's model as JSON. One bundle holds the variants that differ only in the inner options."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

from dprime.engine.calculus import symbols_in
from dprime.engine.evaluation import evaluate
from dprime.engine.expression import as_expr
from dprime.errors import InputError
from dprime.explorer.graphs import GraphWriter
from dprime.explorer.pages import FREE_THRESHOLDS, Option, Page
from dprime.models.branches import Fork, forks
from dprime.models.definition import Definition, Step
from dprime.models.model import Model
from dprime.models.parameters import LOG, Parameter
from dprime.models.thresholds import SPACING, place
from dprime.output.strict_json import plain
from dprime.tasks.registry import task_for

_STARTING_CRITERION = 0.5
_MOST_BRANCHES = 120  # a larger tree cannot be read on a screen


def _name(options: Sequence[Option], values: Sequence[Any]) -> str:
    return "-".join(["v", *(option.token(value) for option, value in zip(options, values, strict=True))])


def _combinations(options: Sequence[Option]) -> Iterator[tuple[str, dict[str, Any]]]:
    for values in product(*(option.choices for option in options)):
        yield (
            _name(options, values),
            {option.name: value for option, value in zip(options, values, strict=True)},
        )


def bundle_names(page: Page) -> list[str]:
    """Of every bundle that the page's menus can ask for."""
    return [name for name, _ in _combinations([option for option in page.options if not option.inner])]


def bundle(page: Page, name: str) -> dict[str, Any] | None:
    """None if the page has no bundle of that name."""
    outer = [option for option in page.options if not option.inner]
    prefix, *tokens = name.split("-")
    if prefix != "v" or len(tokens) != len(outer):
        return None
    shared = {option.name: option.values().get(token) for option, token in zip(outer, tokens, strict=True)}
    if None in shared.values():
        return None
    writer, variants = _BundleWriter(page), {}
    for key, inner in _combinations([option for option in page.options if option.inner]):
        try:
            variants[key] = writer.variant(page.model(shared | inner))
        except InputError as error:
            variants[key] = {"error": str(error)}
    return writer.document() | {"variants": variants}


@lru_cache(maxsize=64)
def _starting_thresholds(ratings: int) -> list[float]:
    thresholds = place("parsimonious", as_expr(_STARTING_CRITERION), ratings).thresholds
    return evaluate(thresholds, {SPACING.symbol: 0.0}).round(2).tolist()


def _parameter(parameter: Parameter) -> dict[str, Any]:
    return {
        "name": parameter.name,
        "meaning": parameter.meaning,
        "start": parameter.initial,
        "startsAtPriorMean": parameter.held_at is not None or parameter.initial == parameter.typical,
        "heldAt": parameter.held_at,
        "bounds": plain(parameter.bounds),
        "slider": parameter.slider,
        "isLogScale": parameter.link is LOG and parameter.slider[0] > 0,
        "isPositive": parameter.link is LOG and parameter.bounds[0] == 0,
        "isLogWidth": parameter.is_log_width,
        "mapsResponses": parameter.maps_responses,
    }


def _index(table: dict[Any, int], entry: Any) -> int:
    return table.setdefault(entry, len(table))


class _BundleWriter:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._graph = GraphWriter()
        self._parameters: dict[Parameter, int] = {}
        self._trees: dict[tuple[str, tuple[str, ...]], int] = {}
        self._idle: list[str] | None = None

    def document(self) -> dict[str, Any]:
        return self._graph.document() | {
            "parameters": [_parameter(parameter) for parameter in self._parameters],
            "trees": [{"name": name, "categories": categories} for name, categories in self._trees],
            "idleOptions": self._idle,
        }

    def variant(self, model: Model) -> dict[str, Any]:
        definition, add = model.definition, self._graph.add
        if self._idle is None:
            self._idle = [option.name for option in self._page.options if _is_idle(model, option)]
        return {
            "parameters": [_index(self._parameters, parameter) for parameter in definition.parameters],
            "trees": [_index(self._trees, (tree.name, tree.categories)) for tree in definition.trees],
            "ratings": len(task.answers) if (task := task_for(definition.categories)).has_roc else None,
            "probabilities": add(definition.probabilities),
            "densities": add(definition.densities or ()),
            "roc": add(definition.roc or ()),
            "derivedNames": [name for name, _ in definition.derived],
            "derived": add(expression for _, expression in definition.derived),
            **self._thresholds(definition, dict(model.options)),
            **self._forks(definition),
        }

    def _thresholds(self, definition: Definition, options: Mapping[str, Any]) -> dict[str, Any]:
        involved, count = symbols_in(definition.thresholds), len(definition.thresholds)
        placing = [
            i for i, p in enumerate(definition.parameters) if p.maps_responses and p.symbol in involved
        ]
        # Free thresholds get a slider each, in place of the criterion and the logs of their gaps.
        are_free = (
            count > 1 and len(placing) == count and options.get("threshold_type") in (None, FREE_THRESHOLDS)
        )
        # Those sliders keep their order, but a signed distance among the gaps lets thresholds cross.
        are_free &= sum(definition.parameters[i].is_log_width for i in placing) in (0, count - 1)
        return {
            "thresholds": self._graph.add(definition.thresholds),
            "placing": placing,
            "startingThresholds": _starting_thresholds(count + 1) if are_free else None,
        }

    def _forks(self, definition: Definition) -> dict[str, Any]:
        sizes = [len(tree.branches) for tree in definition.trees]
        is_tree = all(sizes) and all(parameter.bounds == (0, 1) for parameter in definition.parameters)
        if not is_tree or sum(sizes) > _MOST_BRANCHES:
            return {}
        steps: dict[Step, int] = {}

        def written(onward: Sequence[Fork]) -> list[dict[str, Any]]:
            return [
                {"step": _index(steps, fork.step), "onward": written(fork.onward), "category": fork.category}
                for fork in onward
            ]

        return {
            "forks": [written(forks(tree.branches)) for tree in definition.trees],
            "stepLabels": [step.label for step in steps],
            "steps": self._graph.add(step.probability for step in steps),
        }


def _is_idle(model: Model, option: Option) -> bool:
    """Whether the option makes no difference here, as the threshold type makes none to one criterion."""
    try:
        others = (model.with_options(**{option.name: choice}).definition for choice in option.choices)
        return option.name not in model.family.sizes and all(other == model.definition for other in others)
    except InputError:
        return False
