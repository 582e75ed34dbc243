"""The classes that a saved file may hold, under names that never change.

A class may move or be renamed: mend its line here. To change its fields, raise VERSION and have `decoding`
fill in the new fields for files of the earlier versions.
"""

from pkgutil import resolve_name

VERSION = 1

CLASSES = {
    "account": "dprime.data.account:Account",
    "input_file": "dprime.data.account:InputFile",
    "data": "dprime.data.dataset:Data",
    "table": "dprime.data.trials:Table",
    "study": "dprime.data.study:Study",
    "factor": "dprime.data.study:Factor",
    "undecided": "dprime.data.dataset:Undecided",
    "sheet": "dprime.data.tables.sheet:Sheet",
    "fits": "dprime.inference.fits:Fits",
    "estimates": "dprime.inference.ml.estimates:Estimates",
    "measures": "dprime.inference.measures.result:Measures",
    "comparison": "dprime.inference.comparison.result:Comparison",
    "likelihood_ratio": "dprime.inference.comparison.ratios:LikelihoodRatio",
    "complexity": "dprime.inference.comparison.fia:Complexity",
    "posterior": "dprime.inference.posterior.result:Posterior",
    "report": "dprime.reporting.result:Report",
    "report_layout": "dprime.reporting.layout:Layout",
    "report_settings": "dprime.reporting.settings:Settings",
    "bootstrap": "dprime.planning.results.bootstrap:Bootstrap",
    "simulated_test": "dprime.planning.results.bootstrap:SimulatedTest",
    "mimicry": "dprime.planning.results.mimicry:Mimicry",
    "recovery": "dprime.planning.results.recovery:Recovery",
    "power": "dprime.planning.results.power:Power",
    "posterior_estimates": "dprime.inference.posterior.estimates:PosteriorEstimates",
    "contrasts": "dprime.inference.posterior.contrasts:Contrasts",
    "prior_summary": "dprime.inference.posterior.priors:PriorSummary",
    "predictions": "dprime.inference.posterior.predictions:Predictions",
    "predictive_check": "dprime.inference.posterior.checks:PredictiveCheck",
    "marginal_likelihood": "dprime.inference.posterior.marginal:MarginalLikelihood",
    "cross_validation": "dprime.inference.posterior.validation:CrossValidation",
    "posterior_comparison": "dprime.inference.posterior.comparison:PosteriorComparison",
}
# Cached properties that are stored too, since they cannot be worked out again on another machine.
REMEMBERED = {"input_file": ("sha256",)}

_NAMES = {place: name for name, place in CLASSES.items()}


def stored_name(kind: type) -> str | None:
    return _NAMES.get(f"{kind.__module__}:{kind.__qualname__}")


def stored_class(name: str) -> type:
    return resolve_name(CLASSES[name])
