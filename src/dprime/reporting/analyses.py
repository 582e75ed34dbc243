"""The results that a report is written from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dprime.data.account import InputFile
from dprime.data.dataset import Data
from dprime.data.roles import with_study
from dprime.data.study import Study
from dprime.inference.comparison.result import Comparison
from dprime.inference.conditions import combinations
from dprime.inference.differences import Differences, differences, paired_t
from dprime.inference.fits import Fits
from dprime.inference.measures import Measures
from dprime.inference.measures.contrasts import contrasted, rows_for, with_rates
from dprime.inference.posterior.checks import PredictiveCheck
from dprime.inference.posterior.result import Posterior
from dprime.reporting.parameters import leading_estimates, posterior_differences
from dprime.reporting.readers import in_own_words, is_reader_study
from dprime.reporting.settings import Settings
from dprime.reporting.wording import joined_levels

ALPHA = 0.05
_CONTENDERS = 4
_SMALL = 0.1
_CLOSE_AIC = 10  # by Burnham and Anderson's rule of thumb, a model further behind has no support


@dataclass(frozen=True, eq=False, repr=False)
class Analyses:
    """A part that the data do not support is None, and `left_out` says why."""

    data: Data  # with the study
    settings: Settings
    measures: Measures | None  # of each participant in each condition
    comparison: Comparison  # the models, fitted to each participant in each condition
    pooled: Comparison | None  # the same, fitted to the sum over participants
    model: str  # the name of the one that is looked at closely
    posterior: Posterior | None
    left_out: Mapping[str, str]
    model_files: tuple[InputFile, ...]
    enclosed: Mapping[str, str]  # by file name, the models that came from no file

    @property
    def study(self) -> Study:
        return self.data.study

    @property
    def factors(self) -> tuple[str, ...]:
        return self.study.columns()

    @property
    def is_reader_study(self) -> bool:
        return is_reader_study(self.data)

    @cached_property
    def in_own_words(self) -> Callable[[str], str]:
        return in_own_words(self.data, *self.comparison.names)

    @property
    def is_individual(self) -> bool:
        """Whether each participant has measures and fits of their own."""
        return self.study.participant in self.comparison.by

    @property
    def fits(self) -> Fits:
        return self.comparison[self.model]

    @property
    def is_tested(self) -> bool:
        """Whether the data leave any model a degree of freedom, or the user set models against each other."""
        return bool(self.comparison.values("df").any()) or len(self.settings.models) > 1

    @property
    def has_contest(self) -> bool:
        """Whether there are rivals, and the data can tell them apart."""
        return self.is_tested and len(self.comparison.names) > 1

    @property
    def ranking(self) -> list[str]:
        """The models from the lowest summed AIC up; where there is no contest, as they were listed."""
        aic = self.comparison.values("aic").sum(axis=1).round(3) * self.has_contest
        return [self.comparison.names[place] for place in np.argsort(aic, kind="stable")]

    @property
    def contenders(self) -> list[str]:
        """The model that is looked at closely, and the best few others."""
        return list(dict.fromkeys([self.model, *self.ranking]))[:_CONTENDERS]

    def close_rivals(self, name: str) -> list[str]:
        """Those that it does not clearly beat: by a margin in summed AIC, and across participants."""
        groups, people = self.comparison[name].groups, self.study.people * self.is_individual
        aic = pd.DataFrame(self.comparison.values("aic").T, columns=self.comparison.names)
        each = aic.groupby(combinations(groups, people)[0]).sum()
        return [
            other
            for other in self.ranking
            if other != name
            and (
                (each[other] - each[name]).sum() < _CLOSE_AIC
                or paired_t(*each[[other, name]].to_numpy().T).p >= ALPHA
            )
        ]

    @cached_property
    def check(self) -> PredictiveCheck | None:
        """The posterior predictive check."""
        return None if self.posterior is None else self.posterior.check()

    @cached_property
    def statistics(self) -> pd.DataFrame:
        return by_aic(self.comparison)

    @property
    def unit(self) -> str:
        """What one fit is of, in the plural."""
        if not self.is_individual:
            return "conditions"
        is_split = any(f.within_participants for f in self.study.factors if f.column in self.comparison.by)
        return "participant-by-condition cells" if is_split else "participants"

    @cached_property
    def key_measures(self) -> dict[str, str]:
        """Those that a paper quotes, with their symbols; the main one first."""
        if (measures := self.measures) is None:
            return {}
        known = [name for name in measures.quantities if np.isfinite(measures[name]).any()]
        task, symbols = self.data.task, with_rates(measures.symbols)
        if self.is_reader_study:
            wanted = ["auc", "a_z", "partial_auc"] * task.is_rated + ["sensitivity", "specificity"]
            known = list(with_rates({name: name for name in known}))
        elif not task.has_roc:
            wanted = list(task.key_measures or [*known[:1], "dprime"])
        else:
            wanted = ["dprime", "c", *["auc"] * task.is_rated] if "dprime" in known else ["auc", "d_a"]
            wanted.append("partial_auc")
        if self.factors and set(self.factors) <= set(self.study.shared):
            known = [name for name in known if name != "c"]  # with one criterion, c only mirrors d′
        if task.has_confidence and not self.is_reader_study:
            wanted.append("metad" if np.any(measures.values.get("dprime_near_zero")) else "mratio")
        return {name: symbols[name] for name in wanted if name in known}

    @cached_property
    def described(self) -> dict[str, pd.DataFrame]:
        """Each measure's mean, n and `spread` by condition: the SD, or one observer's standard error."""
        if (measures := self.measures) is None:
            return {}
        found = {}
        for name, rows in measures.summary().groupby("measure", sort=False):
            spread = rows["sd"] if self.is_individual else measures.values.get(f"{name}_se", np.nan)
            found[name] = rows[["mean", "n"]].assign(
                spread=spread, condition=joined_levels(rows, self.factors)
            )
        return found

    def decimals(self, name: str) -> int:
        """For a measure; more for one that is as small as a partial area, or whose error would read as 0."""
        if self.is_reader_study:
            return 3
        rows = self.described[name]
        if rows["mean"].abs().max() < _SMALL and rows["spread"].max() < _SMALL / 10:
            return 4
        return 2 + bool(rows["spread"].between(0, 0.005, inclusive="neither").any())

    @cached_property
    def estimate_differences(self) -> Differences | None:
        """Classical tests of the model's estimates, where neither d′ and c nor a posterior stand for them."""
        fits = self.fits
        if self.data.task.has_roc or self.posterior is not None or not set(self.factors) & set(fits.by):
            return None
        value, se = fits.estimates.value, fits.estimates.se
        values = {title: (value[:, k], se[:, k]) for k, title in leading_estimates(fits).items()}
        study = self.study if self.is_individual else replace(self.study, participant=None, participants=1)
        return differences(fits.groups, values, study)

    @cached_property
    def differences(self) -> Differences | None:
        """Classical tests of the key measures; without those, of the model's estimates."""
        measures, symbols = self.measures, self.key_measures
        if measures is None:
            return self.estimate_differences
        if not (symbols and (self.factors or self.is_reader_study)):
            return None
        if "contrast" not in measures.settings:  # a report that was saved with plain tests keeps them
            values = {symbol: (measures[name], measures[f"{name}_se"]) for name, symbol in symbols.items()}
            return differences(measures.table.cells, values, self.study)
        data = self.data
        if self.study.participant and not self.is_individual:  # then they are left out in turn, as items are
            data = replace(data, participant=None, item=data.participant)
        rows = rows_for(symbols, with_study(data, measures.by), measures.settings)
        found = contrasted(rows, symbols, (), self.settings.fixed)
        tables = {name: getattr(found, name) for name in ("pairs", "overall", "means")}
        return replace(found, **{name: one.replace({"measure": symbols}) for name, one in tables.items()})

    @cached_property
    def posterior_differences(self) -> pd.DataFrame | None:
        return None if self.posterior is None else posterior_differences(self.posterior)

    @property
    def posterior_doubts(self) -> tuple[str, ...]:
        """What stands beside the posterior's status, whether or not the chains converged."""
        return (*self.posterior.caveats, *self.check.failures) if self.posterior and self.check else ()


def by_aic(comparison: Comparison) -> pd.DataFrame:
    """Each model's row of sums, by name, from the lowest AIC up."""
    frame = comparison.to_frame().set_index("model", drop=False)
    return frame.sort_values("aic", key=lambda aic: aic.round(3), kind="stable")
