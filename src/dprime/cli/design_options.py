"""The options that say how a model is laid over the data."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from dprime.cli.data_options import Source
    from dprime.data.dataset import Data
    from dprime.models.model import Model

ByOption = Annotated[
    list[str] | None,
    typer.Option("--by", metavar="COL", help="Treat each level of this column apart. Repeatable."),
]
BiasByOption = Annotated[
    list[str] | None,
    typer.Option(
        "--bias-by", metavar="COL", help="It moves only the response bias, as payoffs do. Repeatable."
    ),
]
StrengthByOption = Annotated[
    list[str] | None,
    typer.Option(
        "--strength-by",
        metavar="COL",
        help="It moves only sensitivity, as intermixed difficulty does. Repeatable.",
    ),
]
IntensityOption = Annotated[
    str | None,
    typer.Option("--intensity", metavar="COL", help="The stimulus's strength, for a psychometric function."),
]
FormulaOption = Annotated[
    list[str] | None,
    typer.Option("--formula", "-f", metavar="TEXT", help='Such as "d ~ condition". Repeatable.'),
]
RestrictOption = Annotated[
    list[str] | None,
    typer.Option(
        "--restrict", metavar="TEXT|FILE", help='Such as "g = 0.5", "a = b" or "a < b". Repeatable.'
    ),
]
PoolOption = Annotated[
    bool, typer.Option("--pool", help="Sum over conditions even if their base rates differ.")
]
LevelOption = Annotated[float, typer.Option("--level", help="The coverage of intervals.")]
SeedOption = Annotated[int | None, typer.Option("--seed", min=0, help="The same seed gives the same result.")]


def read_for(model: Model, source: Source) -> Data:
    """A model that takes its size from the data's categories leaves the reading open."""
    from dprime.inference.setup import lacks_intensity, opened

    if model.needs_categories or lacks_intensity(model):
        return opened(source.read, dict(model.options))
    return source.read(model.data_categories)
