"""Numbers and names as journals print them."""

import math
import re
from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from dprime.data.dataset import Data
from dprime.errors import listing
from dprime.formulas.grouping import leading_parameters
from dprime.formulas.specification import Specification
from dprime.inference.posterior.result import Posterior
from dprime.models.family import MIDWAY
from dprime.models.model import Model
from dprime.models.parameters import Parameter
from dprime.models.registry import FAMILIES
from dprime.tasks.task import Task

_NARROW = (0.05, *(10.0**-power for power in range(2, 9)))  # below each width, a further decimal


def number(value: float, decimals: int = 2) -> str:
    if not math.isfinite(value):
        return "–"
    return f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−")


def _decimals(lower: float, upper: float) -> int:
    return 2 + sum(0 < upper - lower < width for width in _NARROW)


def interval(lower: float, upper: float, least: int = 2) -> str:
    decimals = max(_decimals(lower, upper), least)
    return f"[{number(lower, decimals)}, {number(upper, decimals)}]"


def estimate(value: float, lower: float, upper: float, joint: str = " ", least: int = 2) -> str:
    """With its interval, and with more decimals where that is narrow."""
    return joint.join([number(value, max(_decimals(lower, upper), least)), interval(lower, upper, least)])


def probability(value: float) -> str:
    """With its sign of relation, as in "< .001" or "= .042"."""
    if value < 0.001:
        return "< .001"
    return "> .999" if value > 0.999 else f"= {number(value, 3).removeprefix('0')}"


def degrees(df: float) -> str:
    return f"{df:.1f}".removesuffix(".0")


def series(parts: Sequence[str]) -> Markup:
    """ "a, b and c", whole, and keeping the parts' markup."""
    return Markup(listing((Markup.escape(part) for part in parts), most=len(parts)))


def spoken(symbol: str) -> str:
    """A measure's symbol in running text."""
    return "ROC area" if symbol == "area" else symbol


def joined_levels(cells: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """Each row's levels, as "deep" or "deep / short"."""
    return [" / ".join(map(str, row)) for row in cells[list(columns)].to_numpy(object)]


def meaning(parameter: Parameter, model: Model) -> str:
    if not _resembles_c(parameter, model):
        return parameter.meaning
    return f"{parameter.meaning}, whereas c is measured from midway (d′/2 away, under equal variances)"


def _resembles_c(parameter: Parameter, model: Model) -> bool:
    return parameter.maps_responses and parameter.name != MIDWAY and MIDWAY in model.family.selected_by


def criterion_sentence(specification: Specification) -> str:
    """Readers take a model's criterion for the classical c."""
    model = specification.model
    alike = [p for p in leading_parameters(specification) if _resembles_c(p, model)]
    return "".join(f"The parameter {p.name} is {meaning(p, model)}." for p in alike)


def item_sentence(posterior: Posterior) -> str:
    """Readers wonder why sensitivity can be much larger here than in the other fits."""
    item, specification = posterior.data.study.item, posterior.specification
    if item not in specification.columns or not specification.model.definition.densities:
        return ""
    return "The unit is the noise that is left once items are modelled, unlike in fits that sum over items."


def class_name(task: Task, name: str) -> str:
    """As the data spell it; a code such as 0 is given its meaning."""
    label = task.label(name)
    return label if any(map(str.isalpha, label)) else f"{name} ({label})"


def scale_sentence(data: Data) -> str:
    """What the answers of an ROC mean, in the data's own labels."""
    if not (task := data.task).is_rated:
        return ""
    if data.scores is not None:
        return (
            f"Empirical areas and rates use the scores as they are. Counts, figures and models use "
            f"{len(task.answers)} bins of them, cut at {cuts(data)}."
        )
    noise, signal = (class_name(task, name) for name in task.classes)
    ends = f"from “{task.answers[0]}” for sure {noise} to “{task.answers[-1]}” for sure {signal}"
    made = "The answer and the confidence in it were folded into" if task.has_confidence else "The scale had"
    return f"{made} {len(task.answers)} ratings, {ends}."


def cuts(data: Data) -> str:
    return listing((f"{cut:g}" for cut in data.account.bins or ()), 100)


def is_built_in(model: Model) -> bool:
    return FAMILIES.get(model.name) == model.family


def own_options(model: Model, called: str = "") -> list[str]:
    """Those that differ from the model's defaults and do not follow from the data or show in a parameter."""
    usual, implied = model.family().options, {*model.family.sizes, "location", "span", "intensity"}
    if model.family.from_categories:
        implied |= {*model.family.from_categories(model.definition.categories)}
    return [
        f"{name} = {value}"
        for name, value in model.options
        if (name, value) not in usual and name not in implied and value != called
    ]


def described(name: str, model: Model) -> str:
    """ "unequal-variance signal detection (uvsd)", or the name alone for a user's own model."""
    return f"{lower_first(model.family.title)} ({name})" if is_built_in(model) else name


def lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def cited(reference: str) -> str:
    """From "Green, D. M., & Swets, J. A. (1966). …" to "Green & Swets, 1966"."""
    authors, year = re.split(r" \((\d{4})\)", reference, maxsplit=1)[:2]
    names = re.findall(r"([^,&\s][^,&]*), (?:[A-Z]\.[ -]?)+", authors)
    return f"{' & '.join(names) if len(names) < 3 else f'{names[0]} et al.'}, {year}"
