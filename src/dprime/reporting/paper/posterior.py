"""The sentences about the hierarchical fit."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from markupsafe import Markup

from dprime.errors import listing
from dprime.inference.posterior.checks import MISFIT, PredictiveCheck
from dprime.inference.posterior.result import Posterior
from dprime.reporting.analyses import Analyses
from dprime.reporting.paper.conditions import across, pair_sentences
from dprime.reporting.parameters import leading_titles
from dprime.reporting.wording import estimate, item_sentence, joined_levels, number, probability, series

_CHECKED = {"T1": "the mean counts", "T2": "their covariance over participants"}


def why_chosen(analyses: Analyses) -> str:
    """What follows "which", where the report chose the model by itself."""
    settings = analyses.settings
    if isinstance(settings.hierarchical, str) or not analyses.has_contest:
        return ""
    return (
        "had the lowest AIC"
        if analyses.model == analyses.ranking[0]
        else "has the parameters that were named"
    )


def sampling_sentence(posterior: Posterior) -> Markup:
    table, divergent = posterior.coefficients, posterior.divergences
    return Markup(
        "{}: R-hat was at most {}, the bulk effective sample size was at least {}, and {} diverged."
    ).format(
        "The posterior is not yet reliable" if posterior.warnings else "The chains converged",
        number(table["rhat"].max(), 3),
        number(table["ess_bulk"].min(), 0),
        f"{divergent:,} of {posterior.statistics['diverging'].size:,} draws" if divergent else "no draw",
    )


def check_sentence(check: PredictiveCheck) -> Markup:
    verdicts = [
        Markup("{} {} ({}, <i>p</i> {})").format(
            "did not reproduce" if p < MISFIT else "reproduced", _CHECKED[name], name, probability(p)
        )
        for name, p in check.p.items()
    ]
    in_part = len(check.failures) > sum(p < MISFIT for p in check.p.values())
    exception = ", though it missed in single conditions" * in_part
    return Markup("In posterior predictive checks, the model {}{}.").format(series(verdicts), exception)


def estimate_sentences(analyses: Analyses, posterior: Posterior) -> Iterator[Markup]:
    parts = []
    for name, title in leading_titles(posterior.specification).items():
        found = posterior.estimates(name)
        values = [
            estimate(row.mean, row.lower, row.upper) if np.isfinite(row.mean) else "not identified"
            for row in found.summary.itertuples()
        ]
        columns = tuple(found.settings.columns)
        phrase = across(values, found.summary["mean"], joined_levels(found.settings, columns), columns)
        parts.append(Markup("{} {}").format(title, phrase))
    whose = "the typical participant’s " if analyses.study.participant else ""
    text = Markup("We give {}posterior means under {}, with 95% credible intervals: {}.")
    yield text.format(whose, analyses.model, Markup("; ").join(parts))

    def numbers(row: Any) -> str:
        direction = f"probability of direction {probability(row.direction)}"
        return f"{estimate(row.estimate, row.lower, row.upper)} ({direction})"

    assert analyses.posterior_differences is not None
    for title, pairs in analyses.posterior_differences.groupby("measure", sort=False):
        is_clear = pairs["lower"] * pairs["upper"] > 0
        yield from pair_sentences(
            pairs, is_clear, "an interval without zero", f"the posterior of {title}", numbers
        )


def posterior_sentences(analyses: Analyses, posterior: Posterior) -> Iterator[Markup]:
    yield sampling_sentence(posterior)
    if posterior.unidentified:
        yield Markup("The design does not identify {}.").format(listing(posterior.unidentified))
    if posterior.omissions:
        yield Markup("The formulas leave out variation that the data show, so intervals may be too narrow.")
    yield from map(check_sentence, filter(None, [analyses.check]))
    yield from estimate_sentences(analyses, posterior)
    yield Markup.escape(item_sentence(posterior))
