"""The results paragraphs. They give numbers and their uncertainty, and leave the verdict to the author."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from dprime.data.account import counted
from dprime.data.study import BIAS, STRENGTH
from dprime.errors import listing
from dprime.inference.differences import Differences
from dprime.inference.measures import Measures
from dprime.reporting.analyses import ALPHA, Analyses
from dprime.reporting.paper.conditions import across, overall_sentences, tested_pairs
from dprime.reporting.paper.posterior import estimate_sentences, posterior_sentences
from dprime.reporting.parameters import leading_estimates
from dprime.reporting.wording import criterion_sentence, estimate, number, probability, series, spoken

_FEW_PAIRS = 3
_UNMOVED = ((BIAS, "dprime", "the bias"), (STRENGTH, "c", "sensitivity"))


def results(analyses: Analyses) -> list[Markup]:
    measures, posterior = analyses.measures, analyses.posterior
    paragraphs: list[list[str]] = [
        [sentence for name in analyses.key_measures for sentence in _measure(analyses, name)],
        [
            *ranking_sentences(analyses),
            *model_doubts(analyses),
            *_doubtful_fits(analyses),
            *_estimates(analyses),
        ],
        list(posterior_sentences(analyses, posterior)) if posterior else [],
    ]
    if measures is not None:
        paragraphs[0] += [*_own_tests(analyses), *measure_doubts(analyses, measures)]
        if "dprime" in analyses.key_measures and (
            posterior or not (analyses.pooled or analyses.comparison).by
        ):
            paragraphs[1 + bool(posterior)].append(
                criterion_sentence((posterior or analyses.fits).specification)
            )
    return [Markup(" ").join(filter(None, sentences)) for sentences in paragraphs if sentences]


def finding(analyses: Analyses) -> Markup:
    """The part of the results that answers the study's question."""
    if analyses.key_measures:
        sentences = [one for name in _main_measures(analyses) for one in _measure(analyses, name, brief=True)]
        sentences += _own_tests(analyses)
        if analyses.is_reader_study:  # which asks about treatments, and not about models
            return Markup(" ").join(sentences)
    elif analyses.posterior is not None:
        sentences = list(estimate_sentences(analyses, analyses.posterior))
    else:
        sentences = list(_estimates(analyses))
    return Markup(" ").join([*sentences, *ranking_sentences(analyses)[: 2 * analyses.is_tested]])


def _main_measures(analyses: Analyses) -> list[str]:
    """Sensitivity; and the criterion, where the study set out to move it."""
    names = list(analyses.key_measures)
    return [name for name in names if name == names[0] or (name == "c" and analyses.study.columns(BIAS))]


def _measure(analyses: Analyses, name: str, *, brief: bool = False) -> Iterator[Markup]:
    symbol, found = analyses.key_measures[name], analyses.differences
    subject = "Mean" if analyses.is_individual else "The estimate of"
    least = analyses.decimals(name) if analyses.is_reader_study else 2
    if found is not None and analyses.is_reader_study:
        phrase = _with_intervals(analyses, found, symbol, ", 95% CI ", least)
    else:
        phrase = _with_spreads(analyses, name)
    yield Markup("{} {} {}.").format(subject, spoken(symbol), phrase)
    if found is not None:
        yield from overall_sentences(found, symbol)
        is_few = (found.pairs["measure"] == symbol).sum() <= _FEW_PAIRS
        if found.overall.empty or is_few or (not brief and name in _main_measures(analyses)):
            yield from tested_pairs(found, symbol, analyses.study, least)


def _with_intervals(
    analyses: Analyses, found: Differences, symbol: str, joint: str = " ", least: int = 2
) -> Markup:
    rows = found.means[found.means["measure"] == symbol]
    ends = [estimate(row.estimate, row.lower, row.upper, joint, least) for row in rows.itertuples()]
    return across(ends, rows["estimate"], list(rows["condition"]), analyses.factors)


def _with_spreads(analyses: Analyses, name: str) -> Markup:
    study, rows, spread = analyses.study, analyses.described[name], "SD" if analyses.is_individual else "SE"
    values, decimals = [], analyses.decimals(name)
    for row in rows.itertuples():
        lacks_some = analyses.is_individual and row.n < study.participants
        size = Markup(", <i>n</i> = {}").format(row.n) if lacks_some else ""
        detail = Markup(" (<i>{}</i> = {}{})").format(spread, number(row.spread, decimals), size)
        value = number(row.mean, decimals) if row.n else "undefined"
        values.append(value + detail if np.isfinite(row.spread) else value)
    return across(values, rows["mean"], list(rows["condition"]), analyses.factors)


def _own_tests(analyses: Analyses) -> Iterator[Markup]:
    if (measures := analyses.measures) is not None and len(measures) == 1:
        for symbol, p in measures.p_values.items():
            yield Markup("The {} was {}.").format(symbol, probability(p.iloc[0]).removeprefix("= "))


def _differs(analyses: Analyses, symbol: str, column: str) -> bool:
    if (found := analyses.differences) is None:
        return False
    tests = (
        found.overall
        if len(found.overall)
        else found.pairs.assign(effect=found.pairs["column"], p=found.pairs["p_holm"])
    )
    return bool((tests["p"][(tests["measure"] == symbol) & (tests["effect"] == column)] < ALPHA).any())


def measure_doubts(analyses: Analyses, measures: Measures) -> Iterator[str]:
    def share(tables: int) -> str:
        return f" in {tables:,} of {len(measures):,} tables" if len(measures) > 1 else ""

    for role, name, moved in _UNMOVED:
        for column in analyses.study.columns(role):
            if name in analyses.key_measures and _differs(analyses, analyses.key_measures[name], column):
                symbol = analyses.key_measures[name]
                yield (
                    f"The models take {column} to move only {moved}, yet {symbol} differs with it, as it "
                    "also would under unequal variances."
                )
    if "metad" in analyses.key_measures:
        weak = share(measures["dprime_near_zero"].sum())
        yield f"Since d′ was within 2 SE of zero{weak}, meta-d′ stands in place of the M-ratio."
    if measures.corrected and not analyses.is_reader_study:
        rest = "d′ and c rest" if "c" in measures.values else "d′ rests"
        yield f"Here {rest} on corrected rates{share(len(measures.corrected))}."


def _fit(analyses: Analyses, row: pd.Series) -> Markup:
    if not row["df"]:
        return Markup("<i>G</i>² = {} with no degree of freedom").format(number(row["g2"]))
    how = "simulated " * analyses.comparison[row["model"]].is_sum_simulated
    text = Markup("<i>G</i>²({}) = {}, {}<i>p</i> {}")
    return text.format(row["df"], number(row["g2"]), how, probability(row["p"]))


def ranking_sentences(analyses: Analyses) -> list[Markup]:
    table, summed = analyses.statistics, "summed " * bool(analyses.comparison.by)
    best = table.iloc[0]
    if not analyses.has_contest:
        if len(table) > 1:
            return [
                Markup("With no degree of freedom left, the data cannot decide between {}.").format(
                    listing(analyses.ranking)
                )
            ]
        return [Markup("The {}fit of {} was {}.").format(summed, analyses.model, _fit(analyses, best))]
    lowest = {name: list(table.index[table[f"delta_{name}"] < 0.005]) for name in ("aic", "bic")}
    rest = table.iloc[len(lowest["aic"]) :].head(2)
    behind = series([f"{name} (ΔAIC = {number(delta, 1)})" for name, delta in rest["delta_aic"].items()])
    sentences = [
        Markup("The {}AIC was lowest for {}, {}{}.").format(
            summed,
            listing(lowest["aic"]),
            _fit(analyses, best),
            Markup(", followed by {}").format(behind) if len(rest) else "",
        ),
        Markup("BIC {} {}.").format(
            "also favoured" if lowest["aic"] == lowest["bic"] else "favoured", listing(lowest["bic"])
        ),
    ]
    if analyses.comparison.by and len(lowest["aic"]) == 1:
        wins = table["aic_wins"]
        rival = wins.iloc[1:].idxmax()
        others = f", and {rival} in {wins[rival]:,}" if wins[rival] >= max(wins.iloc[0], 1) else ""
        text = Markup("By AIC, {} was best in {:,} of {:,} {}{}.")
        sentences.append(text.format(best["model"], wins.iloc[0], len(analyses.fits), analyses.unit, others))
    return sentences


def model_doubts(analyses: Analyses) -> Iterator[str]:
    table, name = analyses.statistics, analyses.model
    if table.loc[name, "p"] < ALPHA:
        yield f"By its G², the data depart from {name}, so it is only an approximation."
    if (analyses.has_contest or analyses.posterior) and (close := analyses.close_rivals(name)):
        yield (
            f"The data do not clearly favour {name} over {listing(close)}, and what its parameters show need "
            "not hold under another model."
        )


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
    if (tests := analyses.estimate_differences) is not None:
        for title in tests.pairs["measure"].unique():
            yield Markup("Under {}, {} {}.").format(
                analyses.model, title, _with_intervals(analyses, tests, title)
            )
            yield from (*overall_sentences(tests, title), *tested_pairs(tests, title, analyses.study))
    if analyses.posterior is not None or comparison.by:
        return
    parts = []
    for name in [analyses.model] if analyses.has_contest else comparison.names:
        found = comparison[name].estimates
        values = [
            f"{title} was {estimate(found.value[0, k], found.lower[0, k], found.upper[0, k])}"
            for k, title in leading_estimates(comparison[name]).items()
            if np.isfinite(found.value[0, k])
        ]
        parts += [f"under {name}, {listing(values, len(values))}"] if values else []
    if parts:
        whose = " for the summed counts" if analyses.pooled else ""
        yield Markup("We give estimates{} with 95% confidence intervals: {}.").format(whose, "; ".join(parts))
