"""What formulas become once they are bound to a table's cells."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class FixedEffects:
    """One parameter's design matrix, which is `patterns[codes]`."""

    parameter: str
    terms: tuple[str, ...]  # "Intercept", "lag", "condition=deep", "condition=deep:lag"
    patterns: np.ndarray  # (distinct rows, terms), in the covariates' own units
    codes: np.ndarray  # (cells,)
    settings: pd.DataFrame  # the values of the formula's columns in each distinct row
    per_level: bool  # each row is a single 1, as for `1`, `0 + factor` and `0 + a:b`
    has_covariate: bool  # some column is a slope, so the distinct rows are not conditions
    to_raw: np.ndarray  # (terms, terms); `patterns @ to_raw` has its covariates centred and scaled over cells
    is_mean: tuple[bool, ...]  # for each term: an intercept or a cell mean, not a difference or a slope


@dataclass(frozen=True, eq=False)
class Effect:
    """A term that varies over a grouping factor's levels."""

    parameter: str
    term: str
    values: np.ndarray | None  # (cells,); None for an intercept
    scale: float = 1.0  # the SD of its covariate, if it has one


@dataclass(frozen=True, eq=False)
class Grouping:
    """All the effects of one grouping factor, whichever formulas they come from."""

    name: str  # "participant", or "study:participant"
    columns: tuple[str, ...]
    levels: tuple[str, ...]
    codes: np.ndarray  # (cells,)
    effects: tuple[Effect, ...]
    blocks: tuple[tuple[int, ...], ...]  # a partition of the effects; those in one block are correlated


@dataclass(frozen=True, eq=False)
class Design:
    fixed: tuple[FixedEffects, ...]  # one for each free parameter, in their order
    groupings: tuple[Grouping, ...]
    intensity: np.ndarray | None = None  # (cells,), where the model takes one
