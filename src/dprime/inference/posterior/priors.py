"""A model's priors, and what they imply, before or after sampling."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dprime.checks import checked_count
from dprime.data.dataset import Data
from dprime.errors import listing
from dprime.formulas.specification import Specification
from dprime.inference.bayes.problem import BayesProblem, bayes_problem
from dprime.inference.description import describe_input, input_document
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.grid import covariates
from dprime.inference.posterior.prior_draws import draw_from_prior
from dprime.inference.posterior.queries import Queries
from dprime.inference.setup import ModelLike, Texts, set_up
from dprime.result import Section

_DRAWS = 4000
_MOST_VALUES = 8_000_000  # large designs get fewer draws


@dataclass(frozen=True, eq=False, repr=False)
class PriorSummary(Queries):
    specification: Specification
    data: Data
    prior_texts: tuple[str, ...]
    seed: int = 0
    level: float = 0.95

    @cached_property
    def problem(self) -> BayesProblem:
        return bayes_problem(self.specification, self.data, self.prior_texts)

    @cached_property
    def draw_set(self) -> DrawSet:
        draws = int(np.clip(_MOST_VALUES // self.problem.hierarchy.size, 500, _DRAWS))
        values = draw_from_prior(self.problem, draws, np.random.default_rng(self.seed))
        return DrawSet(self.problem, values, self.level, self.seed, "prior")

    def to_frame(self) -> pd.DataFrame:
        return self.problem.priors.to_frame()

    def to_dict(self) -> dict[str, Any]:
        return input_document(self.specification, self.data, self.specification.columns) | {
            "priors": self.to_frame().to_dict("records"),
            "level": self.level,
            "estimates": self.estimates().records(),
        }

    def sections(self) -> list[Section]:
        links = ", ".join(f"{p.name}: {p.link.name}" for p in self.specification.free)
        notes = [f"Links: {links}."]
        if numeric := [name for name in covariates(self.problem) if name != self.specification.intensity]:
            notes.append(f"A prior on an intercept holds at the mean of {listing(numeric)}.")
        return [
            describe_input(self.specification, self.data, self.specification.columns, "before sampling"),
            Section("Priors on the link scale", text=tuple(notes), table=in_brief(self.to_frame())),
            self._estimates_section(),
        ]


def in_brief(listed: pd.DataFrame) -> pd.DataFrame:
    """A table of priors, with one row for those of a parameter's terms that share one."""
    filled = listed.fillna({"term": "", "group": ""})
    alike = filled.groupby([name for name in filled if name != "term"], sort=False, as_index=False)
    return alike.agg({"term": lambda terms: listing(terms, most=3)})[listed.columns]


def priors(
    model: ModelLike,
    data: Any,
    formulas: Texts | Mapping[str, str] = (),
    restrict: Any = (),
    priors: Texts | Mapping[str, str] = (),
    *,
    bias_by: Texts = (),
    strength_by: Texts = (),
    intensity: str | None = None,
    seed: int | None = None,
    level: float = 0.95,
    pool: bool = False,
) -> PriorSummary:
    """The priors that `sample` would use with these arguments, and what they imply on the natural scale.

    The result has a posterior's `estimates`, `contrast`, `predict` and `plot`, all under the priors alone.
    """
    specification, data = set_up(
        model,
        data,
        formulas,
        restrict,
        bias_by=bias_by,
        strength_by=strength_by,
        intensity=intensity,
        pool=pool,
        hierarchical=True,
        has_priors=bool(priors),
    )
    problem = bayes_problem(specification, data, priors)
    summary = PriorSummary(
        specification, data, problem.priors.overrides, checked_count("seed", seed, 0, 0), level
    )
    vars(summary)["problem"] = problem  # what its cached property would build again
    return summary
