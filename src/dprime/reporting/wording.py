"""Numbers and names as journals print them."""

import math
import re
from collections.abc import Sequence

from markupsafe import Markup

from dprime.errors import listing
from dprime.models.model import Model
from dprime.models.registry import FAMILIES


def number(value: float, decimals: int = 2) -> str:
    if not math.isfinite(value):
        return "–"
    return f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−")


def interval(lower: float, upper: float) -> str:
    return f"[{number(lower)}, {number(upper)}]"


def probability(value: float) -> str:
    """With its sign of relation, as in "< .001" or "= .042"."""
    if value < 0.001:
        return "< .001"
    return "> .999" if value > 0.999 else f"= {number(value, 3).removeprefix('0')}"


def degrees(df: float) -> str:
    return number(df, 0 if float(df).is_integer() else 1).replace(",", "")


def series(parts: Sequence[str]) -> Markup:
    """ "a, b and c", whole, and keeping the parts' markup."""
    return Markup(listing((Markup.escape(part) for part in parts), most=len(parts)))


def is_built_in(model: Model) -> bool:
    return FAMILIES.get(model.name) == model.family


def own_options(model: Model) -> list[str]:
    """Those that differ from the model's defaults and do not follow from the data."""
    usual, sizes = model.family().options, model.family.sizes
    return [
        f"{name} = {value}"
        for name, value in model.options
        if (name, value) not in usual and name not in sizes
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
