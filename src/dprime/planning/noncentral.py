"""The power of a likelihood-ratio test from the noncentral χ², and where that applies."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, chndtr, chndtrinc

from dprime.errors import listing
from dprime.inference.comparison.nesting import nesting
from dprime.planning.hypotheses import ratio
from dprime.planning.refitting import Analysis, ranges
from dprime.planning.results.tallies import TIE
from dprime.planning.studies.layout import probabilities_at
from dprime.planning.studies.scenario import Scenario

# Cochran's rule: no expected count below 1, and at most a fifth below 5.
_LEAST, _AMPLE, _SHARE_AMPLE = 1, 5, 0.8


@dataclass(frozen=True)
class Noncentral:
    df: int
    noncentrality: float
    obstacle: str  # why χ² is no guide in this design; empty if it is

    def critical(self, alpha: float) -> float:
        return float(chdtri(self.df, alpha))

    def power(self, alpha: float) -> float:
        return float(1 - chndtr(self.critical(alpha), self.df, self.noncentrality))

    def growth_for(self, target: float, alpha: float) -> float:
        """The factor by which all trials must grow to reach that power."""
        needed = chndtrinc(self.critical(alpha), self.df, 1 - target)
        return float(needed / self.noncentrality) if self.noncentrality > TIE else math.inf


def lasting_obstacle(study: Scenario, full: Analysis, null: Analysis) -> str:
    """Why χ² applies at no number of trials."""
    if not study.is_uniform:
        return "participants or items differ"
    found = nesting(
        null.problem, full.problem, np.argsort(null.order or range(len(study.model.definition.categories)))
    )
    if found is None:
        return "the null hypothesis is no special case of the model"
    if found.unidentified:
        return f"the null hypothesis leaves {listing(found.unidentified)} undetermined"
    if found.on_bound or not found.is_uniform:
        return "the null hypothesis lies on a bound"
    return ""


def noncentral(study: Scenario, full: Analysis, null: Analysis, trials: np.ndarray) -> Noncentral:
    """From both models' fits to the expected counts of `trials` (conditions, trees)."""
    trials = trials[:, study.model.definition.tree_of_category]
    truth = np.maximum(probabilities_at(study, study.values), 0)
    fits = [analysis.refit_all((trials * truth)[None], level=0.95) for analysis in (null, full)]
    df = int(fits[1].n_parameters[0] - fits[0].n_parameters[0])
    expected = (trials * fits[0].probabilities)[trials > 0]
    obstacle = ""
    for analysis, own in zip((null, full), fits, strict=True):
        least, most = ranges(analysis.model, analysis.names)
        if own.status[0] or (own.lower <= least).any() or (own.upper >= most).any():
            obstacle = "an estimate is likely to lie on a bound"
    if expected.min() < _LEAST or (expected >= _AMPLE).mean() < _SHARE_AMPLE:
        obstacle = "the tables are sparse"
    if df < 1:
        obstacle = "the null hypothesis only narrows the parameters' range"
    return Noncentral(df, max(float(ratio(*fits)[0]), 0.0), obstacle)
