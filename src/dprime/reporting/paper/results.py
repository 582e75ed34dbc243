"""The results paragraphs. They give numbers and their uncertainty, and leave the verdict to the author."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from dprime.data.account import counted
from dprime.errors import listing
from dprime.inference.measures import Measures
from dprime.reporting.analyses import Analyses
from dprime.reporting.findings import (
    classical_differences,
    condition_sizes,
    described_measure,
    key_measures,
    leading_estimates,
    statistics,
    unit,
)
from dprime.reporting.paper.conditions import across, quoted
from dprime.reporting.paper.posterior import posterior_sentences
from dprime.reporting.wording import degrees, interval, number, probability, series

_NAMES = {"area": "ROC area"}


def results(analyses: Analyses) -> list[Markup]:
    paragraphs = [
        [*_measures(analyses, analyses.measures), *_tests(analyses)] if analyses.measures is not None else [],
        [
            *ranking_sentences(analyses),
            *_doubtful_fits(analyses),
            *_estimates(analyses),
            *(_tests(analyses) if analyses.measures is None else ()),
        ],
        list(posterior_sentences(analyses, analyses.posterior)) if analyses.posterior else [],
    ]
    return [Markup(" ").join(sentences) for sentences in paragraphs if sentences]


def _weak_ratios(measures: Measures) -> int:
    near_zero = np.abs(measures["dprime"]) < 2 * measures["dprime_se"]
    return int((near_zero & np.isfinite(measures["mratio"])).sum())


def _measures(analyses: Analyses, measures: Measures) -> Iterator[Markup]:
    study, sizes = analyses.study, condition_sizes(analyses, measures)
    subject, spread = ("Mean", "SD") if study.participant else ("The estimate of", "SE")
    for name, symbol in key_measures(analyses, measures).items():
        rows, values = described_measure(analyses, measures, name), []
        for row, size in zip(rows.itertuples(), sizes, strict=True):
            fewer = Markup(", <i>n</i> = {}").format(row.n) if row.n < size else ""
            detail = Markup(" (<i>{}</i> = {}{})").format(spread, number(row.spread), fewer)
            value = number(row.mean) if row.n else "undefined"
            values.append(value + detail if np.isfinite(row.spread) else value)
        phrase = across(values, rows["mean"], list(rows["condition"]), study.columns())
        yield Markup("{} {} {}.").format(subject, _NAMES.get(symbol, symbol), phrase)
        if name == "mratio" and (weak := _weak_ratios(measures)):
            text = Markup(
                "In {:,} of {:,} tables d′ was within 2 <i>SE</i> of zero, where the M-ratio means little."
            )
            yield text.format(weak, len(measures))
    if changed := len(measures.corrected):
        where = f" in {changed:,} of {len(measures):,} tables" if len(measures) > 1 else ""
        yield Markup("Here d′ and c rest on corrected rates{}.").format(where)


def _tests(analyses: Analyses) -> Iterator[Markup]:
    found = classical_differences(analyses)
    if found is None:
        return
    # A test on a remnant of the participants stays in its table.
    remnant = found["column"].isin([f.column for f in analyses.study.factors if f.within_participants]) & (
        2 * (found["df"] + 1) < analyses.study.participants
    )
    for what, rows in quoted(found[~remnant]):
        parts = [
            Markup("{} in {}, 95% CI {}, {} = {}, <i>p</i> {}").format(
                number(row.difference),
                _NAMES.get(row.quantity, row.quantity),
                interval(row.lower, row.upper),
                Markup("<i>z</i>") if np.isnan(row.df) else Markup("<i>t</i>({})").format(degrees(row.df)),
                number(row.statistic),
                probability(row.p),
            )
            for row in rows.itertuples()
        ]
        yield Markup("The difference, {}, was {}.").format(what, Markup("; ").join(parts))


def _fit(row: pd.Series) -> Markup:
    if not row["df"]:
        return Markup("<i>G</i>² = {} with no degree of freedom").format(number(row["g2"]))
    return Markup("<i>G</i>²({}) = {}, <i>p</i> {}").format(
        row["df"], number(row["g2"]), probability(row["p"])
    )


def ranking_sentences(analyses: Analyses) -> list[Markup]:
    table, summed = statistics(analyses.comparison), "summed " * bool(analyses.comparison.by)
    best = table.iloc[0]
    if not analyses.has_contest:
        if len(table) > 1:
            return [
                Markup("With no degree of freedom left, the data cannot decide between {}.").format(
                    listing(analyses.ranking)
                )
            ]
        return [Markup("The {}fit of {} was {}.").format(summed, analyses.model, _fit(best))]
    lowest = {name: list(table.index[table[f"delta_{name}"] < 0.005]) for name in ("aic", "bic")}
    rest = table.iloc[len(lowest["aic"]) :].head(2)
    behind = series([f"{name} (ΔAIC = {number(delta, 1)})" for name, delta in rest["delta_aic"].items()])
    sentences = [
        Markup("The {}AIC was lowest for {}, {}{}.").format(
            summed,
            listing(lowest["aic"]),
            _fit(best),
            Markup(", followed by {}").format(behind) if len(rest) else "",
        ),
        Markup("BIC {} {}.").format(
            "also favoured" if lowest["aic"] == lowest["bic"] else "favoured", listing(lowest["bic"])
        ),
    ]
    if analyses.comparison.by:
        wins = table["aic_wins"]
        rival = wins.iloc[1:].idxmax()
        others = f", and {rival} in {wins[rival]:,}" if wins[rival] >= max(wins.iloc[0], 1) else ""
        text = Markup("By AIC, {} was best in {:,} of {:,} {}{}.")
        sentences.append(text.format(best["model"], wins.iloc[0], len(analyses.fits), unit(analyses), others))
    return sentences


def _doubtful_fits(analyses: Analyses) -> Iterator[Markup]:
    status = analyses.fits.status
    if len(status) > 1 and (open_ended := sum(s in ("no_finite_estimate", "not_identified") for s in status)):
        text = Markup("In {:,} of the {:,} fits of {}, a parameter had no finite or no unique estimate.")
        yield text.format(open_ended, len(status), analyses.model)
    if failed := int(analyses.comparison.values("failed").sum()):
        yield Markup("In all, {} did not converge.").format(counted(failed, "fit"))


def _estimates(analyses: Analyses) -> Iterator[Markup]:
    """Where there is no posterior to quote. Models that the data cannot rank have an equal claim."""
    comparison = analyses.pooled or analyses.comparison
    if analyses.posterior is not None or comparison.by:
        return
    parts = []
    for name in [analyses.model] if analyses.has_contest else comparison.names:
        found = comparison[name].estimates
        values = [
            f"{title} was {number(found.value[0, k])} {interval(found.lower[0, k], found.upper[0, k])}"
            for k, title in leading_estimates(comparison[name]).items()
            if np.isfinite(found.value[0, k])
        ]
        parts += [f"under {name}, {listing(values, len(values))}"] if values else []
    if parts:
        whose = " for the summed counts" if analyses.pooled else ""
        yield Markup("We give estimates{} with 95% confidence intervals: {}.").format(whose, "; ".join(parts))
