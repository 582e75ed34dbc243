"""The result of sampling."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dprime.data.account import counted
from dprime.data.dataset import Data
from dprime.errors import listing, option
from dprime.formulas.specification import Specification
from dprime.inference.bayes.convergence import cautions, summarise
from dprime.inference.bayes.problem import BayesProblem, bayes_problem
from dprime.inference.bayes.ridges import moves, ridge_of
from dprime.inference.bayes.run import run_chains
from dprime.inference.description import describe_input, input_document, legible
from dprime.inference.ml.dispersion import about_blocks
from dprime.inference.posterior.conflicts import Conflict, conflicts
from dprime.inference.posterior.draws import DrawSet
from dprime.inference.posterior.estimates import NOT_IDENTIFIED, SUMMARY, Names, evaluated, with_reasons
from dprime.inference.posterior.omissions import omissions
from dprime.inference.posterior.queries import Queries
from dprime.models.model import Model
from dprime.result import Section, save_draws

if TYPE_CHECKING:
    from xarray import DataTree

    from dprime.inference.posterior.checks import PredictiveCheck
    from dprime.inference.posterior.marginal import MarginalLikelihood
    from dprime.inference.posterior.priors import PriorSummary
    from dprime.inference.posterior.validation import CrossValidation


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Queries):
    """The draws that `sample` made, and the estimates, contrasts and checks that follow from them."""

    specification: Specification
    data: Data
    prior_texts: tuple[str, ...]  # the user's own priors
    # (chains, draws, values) on the link scale, in the covariates' own units; see `Hierarchy.split`.
    draws: np.ndarray
    statistics: Mapping[str, np.ndarray]  # the sampler's, each (chains, draws), under ArviZ's names
    warmup: int
    seed: int
    interrupted: bool
    level: float
    seconds: Mapping[str, float]
    withholds_unidentified: bool = False  # whether what the data do not inform is given as missing
    check_failures: tuple[str, ...] = ()  # see `with_check`
    dispersion: float = 1.0  # what the counts were divided by, as blocks vary more than their trials explain

    @property
    def model(self) -> Model:
        return self.specification.model

    @cached_property
    def problem(self) -> BayesProblem:
        return bayes_problem(self.specification, self.data, self.prior_texts, self.dispersion)

    @property
    def divergences(self) -> int:
        return int(self.statistics["diverging"].sum())

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """Population coefficients, group-level SDs and correlations on the link scale, with diagnostics."""
        table = summarise(self.problem, self.draws, self.level)
        if self.withholds_unidentified and self._ridge is not None:
            table.loc[moves(self._ridge.T[: len(table)]), ["mean", "sd", "lower", "upper"]] = np.nan
        return table

    @cached_property
    def _ridge(self) -> np.ndarray | None:
        return ridge_of(self.problem)

    def _moved_by(self, ridge: np.ndarray | None) -> tuple[str, ...]:
        if ridge is None:
            return ()
        ends = DrawSet(self.problem, ridge, self.level, self.seed)
        return tuple(own.name for own, _, draws in evaluated(ends, None, (), {}) if moves(draws).any())

    @cached_property
    def unidentified(self) -> tuple[str, ...]:
        """The quantities that, in some condition, neither the design nor the user's priors determine."""
        return self._moved_by(self._ridge)

    @cached_property
    def omissions(self) -> tuple[str, ...]:
        """Group-level effects that the data show and a formula leaves out, with the formula to use."""
        return omissions(self.draw_set)

    @property
    def status(self) -> str:
        """One of "converged", "doubtful" and "not_identified"."""
        return NOT_IDENTIFIED if self.unidentified else "doubtful" if self.warnings else "converged"

    @property
    def caveats(self) -> tuple[str, ...]:
        found = list(self.omissions)
        if self.unidentified:
            outcome = "they have no estimate" if self.withholds_unidentified else "do not report them"
            found.append(
                f"This design cannot identify {listing(self.unidentified)}: other values predict the same "
                f"data. The draws show only the default priors, so {outcome}. Use a simpler model, a "
                f"restriction or a richer design; or state what you know with {option('priors')}."
            )
        return (*found, *self.check_failures)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Why the draws should not be trusted yet; empty when they can be."""
        return cautions(self.coefficients, self.statistics, self.interrupted)

    @cached_property
    def draw_set(self) -> DrawSet:
        values = self.draws.reshape(-1, self.draws.shape[-1])
        ridge = self._ridge if self.withholds_unidentified else None
        return DrawSet(self.problem, values, self.level, self.seed, warnings=self.warnings, ridge=ridge)

    @cached_property
    def prior_conflicts(self) -> tuple[Conflict, ...]:
        """The priors that the data contradict."""
        return conflicts(self.draw_set)

    @cached_property
    def priors(self) -> PriorSummary:
        """The priors, and what they alone imply."""
        from dprime.inference.posterior.priors import PriorSummary

        return PriorSummary(self.specification, self.data, self.prior_texts, self.seed, self.level)

    def check(
        self, *, by: Names = None, draws: int | None = None, seed: int | None = None
    ) -> PredictiveCheck:
        """Posterior predictive p values: T1 and T2, overall and per condition, and one for each participant.

        `by` names further columns to tell conditions apart by, whether or not a formula uses them.
        """
        from dprime.inference.posterior.checks import check

        return check(self.draw_set, by, draws, seed)

    def with_check(self, check: PredictiveCheck) -> Posterior:
        """The same posterior, which shows and saves that check's failures beside its status."""
        checked = copy(self)  # unlike `replace`, it keeps what has been worked out
        vars(checked)["check_failures"] = check.failures
        return checked

    def with_dispersion(self, dispersion: float) -> Posterior:
        """Sampled again, unless the counts were divided by that already."""
        if dispersion == self.dispersion:
            return self
        other = replace(self, dispersion=dispersion)
        chains, draws, _ = self.draws.shape
        result = run_chains(other.problem, self.seed, chains, draws)
        statistics = {name: result.statistic(name) for name in self.statistics}
        return replace(other, draws=result.values, statistics=statistics)

    def marginal_likelihood(self, *, draws: int | None = None, seed: int | None = None) -> MarginalLikelihood:
        """By bridge sampling. Four times the `draws`, which are 750 by default, about halve the error."""
        from dprime.inference.posterior.marginal import marginal_likelihood

        return marginal_likelihood(self.draw_set, draws, seed)

    def cross_validate(
        self, leave_out: str | None = None, *, refits: int | None = None, seed: int | None = None
    ) -> CrossValidation:
        """The expected log predictive density of what is left out: the levels of a column, or each "trial".

        By default it is participants; in crossed designs and without participants, trials. If importance
        sampling fails for no more than `refits` of them (20), the model is sampled again without each;
        by default not for a negligible share of trials.
        """
        from dprime.inference.posterior.validation import cross_validate

        return cross_validate(self.with_dispersion(1).draw_set, leave_out, refits, seed)

    def to_draws(self, *, effects: bool = True) -> pd.DataFrame:
        """A row for each draw, as R's posterior package takes it. `effects` includes each level's own."""
        from dprime.inference.posterior.datatree import to_draws

        return to_draws(self.draw_set, self.statistics, effects)

    def save_draws(self, path: str | Path, *, effects: bool = True) -> None:
        """Write `to_draws` as .csv or .parquet, or `to_datatree` as NetCDF (.nc) for ArviZ."""
        save_draws(self, path, effects)

    def to_datatree(self, *, effects: bool = True, predictive: bool = False) -> DataTree:
        """In ArviZ's layout. `effects` includes each level's own; `predictive` adds simulated counts."""
        from dprime.inference.posterior.datatree import to_datatree

        return to_datatree(self.draw_set, self.statistics, effects, predictive)

    def to_arviz(self, *, effects: bool = True, predictive: bool = False) -> Any:
        """What the installed ArviZ takes: the DataTree, or before its version 1 an InferenceData."""
        import arviz

        tree = self.to_datatree(effects=effects, predictive=predictive)
        return arviz.from_datatree(tree) if arviz.__version__.startswith("0.") else tree

    def to_frame(self) -> pd.DataFrame:
        return self.coefficients.copy()

    def to_dict(self) -> dict[str, Any]:
        chains, draws, _ = self.draws.shape
        return input_document(self.specification, self.data, self.specification.columns) | {
            "status": self.status,
            "unidentified": list(self.unidentified),
            "omissions": list(self.omissions),
            "check_failures": list(self.check_failures),
            "chains": chains,
            "draws": draws,
            "warmup": self.warmup,
            "seed": self.seed,
            "level": self.level,
            "divergences": self.divergences,
            "dispersion": self.dispersion,
            "warnings": list(self.warnings),
            "seconds": dict(self.seconds),
            "coefficients": with_reasons(self.coefficients.to_dict("records")),
            "estimates": self.estimates().records(),
            "priors": self.problem.priors.to_frame().to_dict("records"),
            "prior_conflicts": [asdict(c) | {"note": str(c)} for c in self.prior_conflicts],
        }

    @property
    def run_length(self) -> str:
        chains, draws, _ = self.draws.shape
        thinning = np.max(self.statistics.get("thinning", 1))
        kept = f", one in {thinning:.0f} kept," if thinning > 1 else ""
        return (
            f"{counted(chains, 'chain')} of {counted(draws, 'draw')}{kept} after {self.warmup:,} of warm-up"
        )

    def status_section(self) -> Section:
        text = [
            f"{self.run_length}, seed {self.seed}, {self.divergences:,} divergent.",
            *about_blocks(np.array([self.dispersion])),
        ]
        by_design = self._moved_by(ridge_of(self.problem, with_priors=False)) if self.prior_texts else ()
        if assumed := [name for name in by_design if name not in self.unidentified]:
            text.append(f"The design alone cannot identify {listing(assumed)}: they rest on your priors.")
        faults = ["a formula leaves out an effect"] * bool(self.omissions)
        faults += ["the predictive check failed"] * bool(self.check_failures)
        title = "; ".join([f"Status: {self.status}", *faults])
        return Section(title, (*self.caveats, *self.warnings), tuple(text))

    def sections(self) -> list[Section]:
        is_spacing = [bool({*names.split(", ")} & {*self._spacings}) for names in self.coefficients.parameter]
        table = self.coefficients[~np.array(is_spacing)].fillna({"group": ""})
        for name in ("ess_bulk", "ess_tail"):
            table[name] = table[name].round().astype("Int64")
        table = legible(table, SUMMARY, table["mean"], table["sd"])
        opening = [
            describe_input(self.specification, self.data, self.specification.columns, "by Bayesian sampling"),
            self.status_section(),
        ]
        return [
            *(reversed(opening) if self.caveats else opening),
            *([Section("Priors", notes)] if (notes := tuple(map(str, self.prior_conflicts))) else []),
            self._estimates_section(),
            Section(f"Coefficients on the link scale, with {self.level * 100:g}% intervals", table=table),
        ]
