"""The records of a saved file: their names, fields and arrays' axes, none of which ever changes.

A class may move, and an attribute be renamed ("stored=attribute"), by mending its line here. A field may be
added if its attribute has a default, under which earlier files keep their meaning.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import NamedTuple

VERSION = 2


class Field(NamedTuple):
    attribute: str
    axes: tuple[str, ...]  # of an array, or of each array in a mapping


@dataclass(frozen=True)
class Record:
    place: str  # as text, so that saving a fit imports no other result
    listed: str

    @cached_property
    def fields(self) -> dict[str, Field]:
        found = re.findall(r"(\w+)(?:=(\w+))?(?:\[([\w,]+)\])?", self.listed)
        return {name: Field(own or name, tuple(filter(None, axes.split(",")))) for name, own, axes in found}

    @property
    def kind(self) -> type:
        return resolve_name(f"dprime.{self.place}")


_ESTIMATES = "names settings summary by level source notes warnings"
RECORDS = {
    "input_file": Record("data.account:InputFile", "path size modified sha256"),
    "account": Record(
        "data.account:Account",
        "rows_read rows_used left_out unread reading sources files options roles scale bins warnings "
        "ordered factors",
    ),
    "factor": Record("data.study:Factor", "column role levels within_participants within_items unlabelled"),
    "study": Record("data.study:Study", "participant participants item items factors intensity"),
    "data": Record(
        "data.dataset:Data",
        "rows category[row] count[row] confidence[row] task participant item study account withheld "
        "open_reading=undecided",
    ),
    "open_reading": Record("data.dataset:Undecided", "table=sheet reason=not_detection"),
    "source_table": Record(
        "data.tables.sheet:Sheet",
        "rows=frame files=parts starts[file] first_rows[file] count_columns=counts value_labels "
        "declared_missing weights participant lacking repeated joined left_out unread notes ordered factors",
    ),
    "table": Record("data.trials:Table", "cells counts[cell,category]"),
    "estimates": Record(
        "inference.ml.estimates:Estimates",
        "names value[fit,name] se[fit,name] lower[fit,name] upper[fit,name] present[fit,name] "
        "profiled[fit,name]",
    ),
    "fits": Record(
        "inference.fits:Fits",
        "specification data by table group[cell] estimates thresholds status notes "
        "probabilities[cell,category] kernel[fit] g2[fit] df[fit] n_parameters[fit] intervals level seconds "
        "pooled_over seed dispersion[fit] p[fit] summed_p",
    ),
    "measures": Record(
        "inference.measures.result:Measures", "data by table values[cell] notes settings seconds"
    ),
    "measure_contrasts": Record(
        "inference.measures.contrasts:MeasureContrasts",
        "source study symbols level pairs overall means notes",
    ),
    "likelihood_ratio": Record(
        "inference.comparison.ratios:LikelihoodRatio",
        "smaller larger statistic[fit] df[fit] p[fit] summed_p on_bound notes",
    ),
    "complexity": Record(
        "inference.comparison.fia:Complexity", "penalty[fit] error[fit] source[fit] reasons"
    ),
    "comparison": Record(
        "inference.comparison.result:Comparison",
        "names fits tests complexity effective_parameters[model,fit] pooled left_out notes seconds",
    ),
    "posterior": Record(
        "inference.posterior.result:Posterior",
        "specification data prior_texts draws[chain,draw,value] statistics[chain,draw] warmup seed "
        "interrupted level seconds withholds_unidentified check_failures dispersion",
    ),
    "prior_summary": Record(
        "inference.posterior.priors:PriorSummary", "specification data prior_texts seed level"
    ),
    "posterior_estimates": Record("inference.posterior.estimates:PosteriorEstimates", _ESTIMATES),
    "contrasts": Record("inference.posterior.contrasts:Contrasts", _ESTIMATES),
    "predictions": Record(
        "inference.posterior.predictions:Predictions",
        "model data groups observed[group,category] expected[draw,group,category] "
        "counts[draw,group,category] new level source warnings",
    ),
    "predictive_check": Record(
        "inference.posterior.checks:PredictiveCheck", "predictions statistics settings summary participants"
    ),
    "marginal_likelihood": Record(
        "inference.posterior.marginal:MarginalLikelihood", "model log_value error stages priors warnings"
    ),
    "cross_validation": Record(
        "inference.posterior.validation:CrossValidation",
        "model unit pointwise highest_good_k doubtful refitted notes cautions",
    ),
    "posterior_comparison": Record(
        "inference.posterior.comparison:PosteriorComparison", "names marginals validations conflicts"
    ),
    "simulated_test": Record(
        "planning.results.bootstrap:SimulatedTest", "observed[fit] p[fit] simulated[replicate] drift"
    ),
    "bootstrap": Record(
        "planning.results.bootstrap:Bootstrap",
        "fits kind level seed bias[fit,name] se[fit,name] lower[fit,name] upper[fit,name] "
        "undefined[fit,name] tallies[fit,status] draws[replicate,name] fit_test null null_fits ratio_test",
    ),
    "mimicry": Record(
        "planning.results.mimicry:Mimicry",
        "comparison criterion resampled seed g2[replicate,true_model,model] "
        "group_wins[criterion,true_model,model] group_verdicts[fit,pair,verdict] tallies[model,status]",
    ),
    "recovery": Record(
        "planning.results.recovery:Recovery",
        "study participants trials estimator pooled formulas level seed names true[replicate,fit,name] "
        "estimates[replicate,fit,name] lower[replicate,fit,name] upper[replicate,fit,name] "
        "status[replicate,fit] formula_notes",
    ),
    "power": Record(
        "planning.results.power:Power",
        "study null formulas formula_notes analysis measure alpha target replicates seed designs "
        "trials_needed trials_first",
    ),
    "report_settings": Record(
        "reporting.settings:Settings",
        "by bias_by strength_by models options restrict hierarchical formulas priors draws correction "
        "yes_from metad_padding pool title seed fixed",
    ),
    "report": Record(
        "reporting.result:Report",
        "data settings measures comparison pooled model posterior left_out model_files enclosed",
    ),
}
_NAMES = {f"dprime.{record.place}": name for name, record in RECORDS.items()}


def record_name(kind: type) -> str | None:
    return _NAMES.get(f"{kind.__module__}:{kind.__qualname__}")
