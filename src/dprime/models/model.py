"""A model as users hold it: a family with its options, and what can be computed from parameter values."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from dprime import result
from dprime.checks import MAX_RATINGS
from dprime.engine.calculus import stable_logs
from dprime.engine.expression import Expr
from dprime.errors import InputError
from dprime.models import curves, multinomial
from dprime.models.declaration import Declaration
from dprime.models.definition import EVIDENCE, Definition
from dprime.models.parameters import Parameter
from dprime.models.values import as_numbers, checked_thresholds, evaluate_at, solve_thresholds

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Part = TypeVar("Part")
_stable_logs = lru_cache(maxsize=64)(stable_logs)


class Family(Declaration):
    """A kind of model. Calling it with options gives a Model."""

    def __call__(self, *arguments: Any, **options: Any) -> Model:
        return Model(self, self.checked_options(*arguments, **options))


@lru_cache(maxsize=256)
def _define(model: Model) -> Definition:
    return model.family.define(**dict(model.options))


@dataclass(frozen=True)
class Model:
    """A model with its options. Methods take natural parameter values as keywords, which broadcast.

    `thresholds=` may stand for the parameters that place them. `at=` takes values as a mapping, for a
    parameter with the name of one of the method's own arguments, such as `n`.
    """

    family: Family
    options: tuple[tuple[str, Any], ...] = ()

    @property
    def name(self) -> str:
        return self.family.name

    @property
    def unset(self) -> tuple[str, ...]:
        """The sizes of the task, such as `n_ratings` or `m`, that are yet to be given."""
        return tuple(name for name, value in self.options if value is None and name in self.family.sizes)

    @property
    def needs_ratings(self) -> bool:
        return "n_ratings" in self.unset

    @property
    def needs_categories(self) -> bool:
        """Whether `adapted` must see the names in the data before `data_categories` is known."""
        return bool(self.unset and self.family.from_categories)

    @property
    def definition(self) -> Definition:
        if self.unset:
            raise self.family.missing(self.unset)
        return _define(self)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.definition.parameters

    @property
    def data_categories(self) -> tuple[str, ...] | None:
        """The categories to read from data; None for yes/no answers or ratings of two classes."""
        return None if self.needs_ratings or self.definition.ratings else self.definition.categories

    def with_options(self, **options: Any) -> Model:
        """The same model with these options changed."""
        return self.family(**(dict(self.options) | options))

    def sized(self, sizes: Mapping[str, Any]) -> Model:
        """With those of a task's sizes that the model still lacks."""
        own = {name: sizes[name] for name in self.unset if name in sizes}
        return self.with_options(**own) if own else self

    def example(self) -> Model:
        """The model with a usual value for each size that is not set, for showing it without data."""
        return self.with_options(**{name: self.family.sizes[name].example for name in self.unset})

    def adapted(
        self, ratings: int | None = None, named: Collection[str] = (), categories: Collection[str] = ()
    ) -> Model:
        """The model for data with that many ratings or those column or category names, and with the
        parameters that the user has named."""
        options: dict[str, Any] = {"n_ratings": ratings} if self.needs_ratings and ratings else {}
        if categories and self.unset and self.family.from_categories:
            options |= dict(self.family.from_categories(categories)) | {
                name: value for name, value in self.options if name in self.family.sizes and value is not None
            }
        for name in named:
            options |= self.family.selected_by.get(name, {})
        return self.with_options(**options) if options else self

    def probabilities(self, **values: ArrayLike) -> np.ndarray:
        """Shape (…, classes, ratings); for a model of other categories, (…, categories)."""
        definition = self._at(values)
        return _by_class(definition, evaluate_at(definition, definition.probabilities, values))

    def log_probabilities(self, **values: ArrayLike) -> np.ndarray:
        """Accurate far into the tails, where the probabilities themselves underflow."""
        definition = self._at(values)
        return _by_class(definition, _logs(definition, values))

    def density(
        self,
        counts: ArrayLike,
        stimulus: ArrayLike | None = None,
        *,
        log: bool = False,
        at: Mapping[str, ArrayLike] | None = None,
        **values: ArrayLike,
    ) -> np.ndarray:
        """The multinomial probability of a table, as in `closed_form`, or of one class's counts."""
        values |= at or {}
        checked = np.atleast_1d(multinomial.checked_counts(counts, "counts"))
        if stimulus is None and checked.ndim == 1 and self._at(values, any_scale=True).ratings == 2:
            checked = _as_table(checked)
        definition = self.adapted(checked.shape[-1])._at(values)
        density = multinomial.log_density(definition, checked, _logs(definition, values), stimulus)
        return density if log else np.exp(density)

    def random(
        self,
        n: int | None,
        n_trials: ArrayLike,
        stimulus: ArrayLike | None = None,
        *,
        seed: int | np.random.Generator | None = None,
        at: Mapping[str, ArrayLike] | None = None,
        **values: ArrayLike,
    ) -> np.ndarray:
        """`n` tables of counts with `n_trials` in each class, or in the class that `stimulus` names."""
        values |= at or {}
        definition = self._at(values)
        flat = evaluate_at(definition, definition.probabilities, values)
        counts = multinomial.draw(definition, flat, n, n_trials, stimulus, np.random.default_rng(seed))
        return _by_class(definition, counts) if stimulus is None else counts

    def closed_form(self, counts: ArrayLike) -> dict[str, np.ndarray]:
        """Maximum-likelihood estimates by formula.

        The counts are hits, misses, false alarms and correct rejections, or shaped like `probabilities`.
        """
        estimate = self._part(self.family.closed_form, "closed-form estimates")
        checked = _as_table(multinomial.checked_counts(counts, "counts"))
        if checked.shape[-2:] != (2, self.definition.ratings):
            raise InputError("Give the counts as [hits, misses, false alarms, correct rejections].")
        with np.errstate(invalid="ignore", divide="ignore"):  # what the counts leave open is NaN
            return {name: values[()] for name, values in estimate(checked).items()}

    def thresholds(self, **values: ArrayLike) -> np.ndarray:
        """Their positions on the evidence axis, along the last axis."""
        definition = self._at(values)
        return evaluate_at(definition, self._part(definition.thresholds, "thresholds"), values)

    def parameters_for(self, thresholds: ArrayLike, **values: float) -> dict[str, float]:
        """The values of the parameters that place the thresholds there."""
        positions = checked_thresholds(thresholds)
        definition = self._at({"thresholds": positions, **values})
        self._part(definition.thresholds, "thresholds")
        return solve_thresholds(definition, positions, values)

    def mean_rating(self, **values: ArrayLike) -> np.ndarray:
        """The expected rating of noise and of signal trials, along the last axis."""
        ratings = self._part(self._at(values).ratings, "ratings")
        return self.probabilities(**values) @ np.arange(1, ratings + 1)

    def evidence(self, x: ArrayLike, /, **values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The densities of noise and of signal evidence at the places `x`, each of shape (…, places)."""
        definition = self._at(values, any_scale=True)
        places = np.ravel(as_numbers(x, "x"))
        both = evaluate_at(
            definition, self._part(definition.densities, "densities"), values, (EVIDENCE, places)
        )
        return both[..., 0], both[..., 1]

    def roc(self, points: int = 201, **values: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """False-alarm and hit rates over all criteria, each of shape (…, points)."""
        definition = self._at(values, any_scale=True)
        return curves.points(definition, self._part(definition.roc, "ROC curve"), values, points)

    def area(self, **values: ArrayLike) -> np.ndarray:
        """The area under the ROC curve, closed to the corners by straight lines."""
        definition = self._at(values, any_scale=True)
        return curves.area(definition, self._part(definition.roc, "ROC curve"), values)

    def plot(self, kind: str | None = None, /, **values: ArrayLike) -> Figure:
        """The "tree" of a processing tree, or the "predictions" of any model, at these parameter values."""
        return result.plot(self, kind, **values)

    def save(self, path: str | Path) -> None:
        """Write the model as `.eqn` or `.json`, which `get_model` reads, or draw it (.svg, .pdf, .png)."""
        is_figure = Path(path).suffix.lower() in (".svg", ".pdf", ".png")
        (result.save if is_figure else result.save_model)(self, path)

    def _at(self, values: Mapping[str, ArrayLike], *, any_scale: bool = False) -> Definition:
        """The definition that has these values' parameters, on the scale that they imply."""
        ratings = checked_thresholds(values["thresholds"]).shape[-1] + 1 if "thresholds" in values else None
        model = self.adapted(ratings, values)
        if not model.needs_ratings:
            return model.definition
        scales = list(model._scales(len(values) + 6))
        names = [{parameter.name for parameter in scale.parameters} for scale in scales]
        for scale, own in zip(scales, names, strict=True):
            if own >= set(values):
                return scale if any_scale or names.count(own) == 1 else model.definition
        return scales[-1]  # which then names the unknown parameter

    def _scales(self, most: int) -> Iterator[Definition]:
        for ratings in range(2, min(most, MAX_RATINGS) + 1):
            with suppress(InputError):  # not every model has every scale
                yield self.adapted(ratings).definition

    def _part(self, part: Part | None, what: str) -> Part:
        if not part:
            raise InputError(f"The model {self.name} has no {what}.")
        return part

    def __reduce__(self) -> tuple[Any, ...]:
        return result.model_for_pickle(self)

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(f'{name}={value!r}' for name, value in self.options)})"


def _as_table(counts: np.ndarray) -> np.ndarray:
    """Four counts in a row are hits, misses, false alarms and correct rejections, as for `fit`."""
    return counts[::-1].reshape(2, 2) if counts.shape == (4,) else counts


def _by_class(definition: Definition, flat: np.ndarray) -> np.ndarray:
    return flat.reshape(*flat.shape[:-1], 2, definition.ratings) if definition.ratings else flat


def _logs(definition: Definition, values: Mapping[str, ArrayLike]) -> np.ndarray:
    outputs: Sequence[Expr] = _stable_logs(definition.probabilities)
    stable = evaluate_at(definition, outputs, values)
    if not np.isnan(stable).any():
        return stable
    with np.errstate(divide="ignore", invalid="ignore"):
        plain = np.log(evaluate_at(definition, definition.probabilities, values))
    return np.where(np.isnan(stable), plain, stable)
