"""The results that a report is written from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dprime.data.account import InputFile
from dprime.data.dataset import Data
from dprime.data.study import Study
from dprime.inference.comparison.result import Comparison
from dprime.inference.fits import Fits
from dprime.inference.measures import Measures
from dprime.inference.posterior.checks import PredictiveCheck
from dprime.inference.posterior.result import Posterior
from dprime.reporting.settings import Settings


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
    def fits(self) -> Fits:
        return self.comparison[self.model]

    @property
    def has_contest(self) -> bool:
        """Whether there are rivals, and the data can tell them apart."""
        testable = bool(self.settings.models) or bool(self.comparison.values("df").any())
        return testable and len(self.comparison.names) > 1

    @property
    def ranking(self) -> list[str]:
        """The models from the lowest summed AIC up; where there is no contest, as they were listed."""
        aic = self.comparison.values("aic").sum(axis=1).round(3) * self.has_contest
        return [self.comparison.names[place] for place in np.argsort(aic, kind="stable")]

    @cached_property
    def check(self) -> PredictiveCheck | None:
        """The posterior predictive check."""
        return None if self.posterior is None else self.posterior.check()
