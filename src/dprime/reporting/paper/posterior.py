"""The sentences about the hierarchical fit."""

from collections.abc import Iterator

from markupsafe import Markup

from dprime.inference.posterior.checks import MISFIT, PredictiveCheck
from dprime.inference.posterior.result import Posterior
from dprime.reporting.analyses import Analyses
from dprime.reporting.findings import (
    condition_names,
    leading_titles,
    posterior_differences,
)
from dprime.reporting.paper.conditions import across, quoted
from dprime.reporting.wording import interval, number, probability, series

_CHECKED = {"T1": "the mean counts", "T2": "their covariance over participants"}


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
    return Markup("In posterior predictive checks, the model {}.").format(series(verdicts))


def posterior_sentences(analyses: Analyses, posterior: Posterior) -> Iterator[Markup]:
    yield sampling_sentence(posterior)
    yield from map(check_sentence, filter(None, [analyses.check]))
    parts = []
    for name, title in leading_titles(posterior.specification).items():
        found = posterior.estimates(name)
        values = [
            f"{number(row.mean)} {interval(row.lower, row.upper)}" for row in found.summary.itertuples()
        ]
        columns = tuple(found.settings.columns)
        phrase = across(values, found.summary["mean"], condition_names(found.settings, columns), columns)
        parts.append(Markup("{} {}").format(title, phrase))
    whose = "the typical participant’s " if analyses.study.participant else ""
    text = Markup("We give {}posterior means under {}, with 95% credible intervals: {}.")
    yield text.format(whose, analyses.model, Markup("; ").join(parts))
    for what, rows in quoted(posterior_differences(posterior)):
        differences = [
            Markup("{} {} in {} (probability of direction {})").format(
                number(row.difference),
                interval(row.lower, row.upper),
                row.quantity,
                probability(row.direction),
            )
            for row in rows.itertuples()
        ]
        yield Markup("The posterior difference, {}, was {}.").format(what, series(differences))
