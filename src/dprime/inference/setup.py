"""What the estimators share: turning a user's arguments into checked input."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from dprime.data.counting.questions import OpenQuestions
from dprime.data.counting.reading import as_data, category_names, to_data
from dprime.data.dataset import Data
from dprime.data.pooling import check_pooling
from dprime.data.roles import with_intensity, with_study
from dprime.errors import InputError, option
from dprime.formulas.defaults import follow_study
from dprime.formulas.specification import Specification, specify
from dprime.formulas.syntax import listed
from dprime.formulas.terms import columns_of
from dprime.inference.ml.identification import unidentified
from dprime.models.family import Family
from dprime.models.model import Model
from dprime.models.psychometric import INTENSITY, RIGHT_WRONG, YES_NO, psychometric, span_of
from dprime.models.registry import get_model

ModelLike: TypeAlias = Model | Family | str | os.PathLike[str]
Texts: TypeAlias = str | Sequence[str] | None


def sorted_out(by: Any, formulas: Any) -> tuple[Texts, Any]:
    """`by` and `formulas`, where formulas may stand in the place of `by`, as they do in `sample`."""
    is_formula = isinstance(by, Mapping) or (bool(listed(by)) and all("~" in str(one) for one in listed(by)))
    if is_formula and formulas:
        raise InputError("Formulas were given twice. To give columns as well, name them: by=….")
    return ((), by) if is_formula else (by, formulas)


def along(model: ModelLike, intensity: str | None) -> Model:
    """The model, taking its intensities from this column if one is named."""
    model = get_model(model)
    if intensity is not None and INTENSITY.name not in dict(model.options):
        raise InputError(
            f"{model.name} is no function of an intensity, so it takes no {option('intensity')}. For a "
            f"sensitivity at each level, use {option('strength_by', intensity)}."
        )
    return model if intensity is None else model.with_options(intensity=intensity)


def lacks_intensity(model: Model) -> bool:
    """Whether it is a function of an intensity, and has neither a column nor levels of its own."""
    options = dict(model.options)
    return INTENSITY.name in options and not (options[INTENSITY.name] or options.get("levels"))


def read_as(source: Any, categories: Sequence[str] | None) -> Data:
    return to_data(source) if categories is None else as_data(source, categories)


def opened(read: Callable[[Sequence[str] | None], Data], options: Mapping[str, Any]) -> Data:
    """The data as they read by themselves; or, for a model with these options, as answers along an intensity.

    Without a model, answers that lack a class of stimulus more likely have one under an unusual name.
    """
    try:
        return read(None)
    except InputError:
        if INTENSITY.name not in options:
            raise
    answers = YES_NO if str(options.get("m") or 1) == "1" else RIGHT_WRONG
    try:
        return read(answers)
    except OpenQuestions:
        if options.get("m"):
            raise
        raise psychometric.missing(["m"]) from None


def matched(model: ModelLike, source: Any) -> tuple[Model, Data]:
    """The model sized for the data, and the data in the model's categories."""
    model = get_model(model)
    try:
        model, data = _sized(model, source)
    except InputError:
        if lacks_intensity(model) and opened(partial(read_as, source), dict(model.options)):
            raise InputError(
                f"{model.name} needs the column that holds the stimulus's intensity: for example "
                f"{option('intensity', 'contrast')}."
            ) from None
        raise
    options = dict(model.options)
    if not options.get(INTENSITY.name):
        return model, data
    data, values = with_intensity(data, str(options[INTENSITY.name]))
    span = span_of(values, options["axis"], str(data.study.intensity))
    return model.with_options(intensity=data.study.intensity, span=options["span"] or span), data


def _sized(model: Model, source: Any) -> tuple[Model, Data]:
    if model.needs_categories:
        source = opened(partial(read_as, source), dict(model.options))
        model = model.adapted(categories=category_names(source))
    data = as_data(source, model.data_categories)
    model = model.sized(data.task.model_options)
    if not model.unset and len(model.definition.trees) > len(data.task.classes):
        trees = [tree.name for tree in model.definition.trees for _ in tree.categories]
        data = replace(data, task=data.task.with_trees(trees))
    return model, data


def set_up(
    model: ModelLike,
    source: Any,
    formulas: Texts | Mapping[str, str],
    restrict: Any,
    *,
    by: Texts = (),
    crossed: Texts = (),
    bias_by: Texts = (),
    strength_by: Texts = (),
    intensity: str | None = None,
    pool: bool,
    hierarchical: bool,
    has_priors: bool = False,
) -> tuple[Specification, Data]:
    """The model with the formulas that the study calls for, and the data with that study.

    The levels of `by` are fitted apart, and every parameter may vary with those of `crossed`. The user's own
    priors may identify what the design does not.
    """
    model, data = matched(along(model, intensity), source)
    written = specify(model, data, formulas or (), restrict or (), hierarchical=hierarchical)
    data = with_study(
        data, [*data.columns(by), *data.columns(crossed), *conditions_in([written])], bias_by, strength_by
    )
    specification = follow_study(
        written,
        data,
        crossed=[*data.columns(crossed), *jointly(data, by)],
        unidentified=None if has_priors else partial(unidentified, data=data),
    )
    if not pool:
        check_pooling(data, [*data.columns(by), *specification.columns])
    return specification, data


def conditions_in(specifications: Iterable[Specification]) -> list[str]:
    return columns_of(term for one in specifications for f in one.formulas.values() for term in f.fixed)


def jointly(data: Data, by: Texts) -> list[str]:
    """Those of `by` whose levels share a class, and so cannot be fitted apart."""
    return [column for column in data.columns(by) if column in data.study.shared]


def apart(data: Data, by: Texts) -> list[str]:
    return [column for column in data.columns(by) if column not in data.study.shared]
