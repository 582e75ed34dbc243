"""The models by maximum likelihood: how they rank, how they fit, and their estimates."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd
from markupsafe import Markup

from dprime.errors import listing
from dprime.formulas.writing import joined
from dprime.inference.comparison.result import Comparison
from dprime.inference.fits import about_p
from dprime.reporting.analyses import Analyses, by_aic
from dprime.reporting.blocks import (
    Block,
    Chapter,
    Code,
    Heading,
    Items,
    Paragraph,
    ReportTable,
)
from dprime.reporting.chapters.differences import difference_blocks
from dprime.reporting.chapters.fitted import (
    condition_table,
    estimates_table,
    fit_figures,
    tree_figure,
)
from dprime.reporting.paper.results import ranking_sentences
from dprime.reporting.parameters import leading_titles
from dprime.reporting.wording import cited, is_built_in, own_options

_STATUSES = {
    "boundary": "on a bound",
    "no_finite_estimate": "without a finite estimate",
    "not_identified": "not identified",
    "not_converged": "not converged",
}
_COLUMNS = {
    "model": "model",
    "n_parameters": "parameters",
    "g2": "G²",
    "df": "df",
    "p": "p",
    "delta_aic": "ΔAIC",
    "aic_weight": "AIC weight",
    "aic_wins": "AIC wins",
    "delta_bic": "ΔBIC",
    "bic_weight": "BIC weight",
    "bic_wins": "BIC wins",
}


def _listed(analyses: Analyses) -> ReportTable:
    rows = []
    for name, fits in zip(analyses.comparison.names, analyses.comparison.fits, strict=True):
        family, specification = fits.model.family, fits.specification
        terms = [*own_options(fits.model), *specification.restriction_texts]
        source = cited(family.citation) if is_built_in(fits.model) and family.citation else ""
        rows.append(
            (
                name,
                "; ".join([family.title, *terms]),
                ", ".join(leading_titles(specification).values()),
                source,
            )
        )
    frame = pd.DataFrame(rows, columns=["model", "description", "main parameters", "source"])
    reasons = defaultdict(list)
    for name, reason in analyses.comparison.left_out.items():
        reasons[reason].append(name)
    note = " ".join(f"Left out {listing(names)}: {reason}" for reason, names in reasons.items())
    return ReportTable(
        "models", "The models." if len(rows) > 1 else "The model.", frame.loc[:, frame.ne("").any()], note
    )


def _formulas(comparison: Comparison) -> list[Block]:
    alike = defaultdict(list)
    for name, fits in zip(comparison.names, comparison.fits, strict=True):
        alike["; ".join(joined(fits.specification.formulas))].append(name)
    lines = [f"{', '.join(names)}: {formulas}" for formulas, names in alike.items() if formulas]
    lead = Paragraph("Within one fit, these parameters vary and each of the others has one value:")
    return [lead, Code("\n".join(lines))] if lines else []


def _flagged(comparison: Comparison) -> Iterator[str]:
    for name, fits in zip(comparison.names, comparison.fits, strict=True):
        tally = Counter(_STATUSES[status] for status in fits.status if status != "ok")
        if tally and len(fits) == 1:
            yield f"{name}, {_STATUSES[fits.status[0]]}"
        elif tally:
            yield f"{name}, {listing(f'{count:,} {status}' for status, count in tally.most_common())}"


def _statistics(analyses: Analyses, comparison: Comparison, name: str, scope: str) -> ReportTable:
    frame, own = by_aic(comparison), comparison is analyses.comparison
    wanted = list(_COLUMNS)[: None if analyses.has_contest else 5]
    wanted = [column for column in wanted if column in frame and (own or not column.endswith("wins"))]
    notes = []
    if analyses.has_contest and own and comparison.by:
        notes.append(f"Wins count the {analyses.unit} for which a model alone is best.")
    if flags := list(_flagged(comparison)):
        notes.append(f"Flagged fits, all included: {'; '.join(flags)}.")
    if analyses.study.item and analyses.study.item not in comparison.fits[0].pooled_over:
        notes.append("These fits sum over items, and so take them as fixed.")
    if comparison.effective_parameters is not None:
        notes.append("In AIC and BIC, a parameter counts by how far pooling raises its variance.")
    notes += about_p(comparison.fits)
    if any(fits.is_sparse for fits in comparison.fits):
        notes.append("The counts are sparse, so the p of G² is rough.")
    frame = frame[wanted].rename(columns=_COLUMNS).reset_index(drop=True)
    return ReportTable(name, f"Goodness of fit{scope}.", frame, " ".join(notes))


def _tests(analyses: Analyses, scope: str) -> Iterator[ReportTable]:
    """Of sums over the fits and against the best models only, since a p may have to be simulated."""
    tests, rows, concerned = analyses.comparison.tests, [], defaultdict(list)
    for test in tests:
        if test.larger in analyses.contenders:
            rows.append((test.smaller, test.larger, test.statistic.sum(), test.df.sum(), test.summed_p))
            for note in test.notes:
                concerned[note].append(f"{test.smaller} against {test.larger}")
    notes = [f"{listing(pairs)}: {note}" for note, pairs in concerned.items()]
    if len(rows) < len(tests):
        notes.append(f"These are the tests against {listing(analyses.contenders)}; compare gives the others.")
    if rows:
        frame = pd.DataFrame(rows, columns=["smaller", "larger", "ΔG²", "df", "p"])
        caption = f"Likelihood-ratio tests of nested models{scope}."
        yield ReportTable("likelihood-ratios", caption, frame, " ".join(notes))


def chapter(analyses: Analyses) -> Chapter:
    comparison, pooled = analyses.comparison, analyses.pooled
    blocks: list[Block] = [
        Paragraph(Markup(" ").join(ranking_sentences(analyses))),
        _listed(analyses),
        *_formulas(comparison),
        *tree_figure(analyses),
    ]
    tested = analyses.is_tested
    if tested:
        scope = f", summed over {len(analyses.fits):,} {analyses.unit} fitted apart" if comparison.by else ""
        blocks += [_statistics(analyses, comparison, "fit", scope), *_tests(analyses, scope)]
    if comparison.notes:
        blocks.append(Items(comparison.notes, "remarks"))

    overall, scope = pooled or comparison, ", for the counts summed over participants" if pooled else ""
    if pooled:
        warning = "Summing blurs the differences between people, which can distort both fit and estimates."
        warning += " Intervals and tests allow for those differences." * bool(pooled.fits[0].pooled_over)
        blocks += [Heading("Summed over participants"), Paragraph(warning, "lead")]
    if pooled and tested and (analyses.has_contest or not pooled.by):
        blocks.append(_statistics(analyses, pooled, "fit-pooled", scope))
    is_short = pooled or not analyses.is_individual
    if is_short and tested and overall.by:
        blocks.append(condition_table(analyses, overall[analyses.model], scope))
    if is_short:
        blocks.append(estimates_table(analyses, overall, scope))
    blocks += fit_figures(analyses, overall)
    blocks += difference_blocks(analyses.estimate_differences, "estimate-" * (analyses.measures is not None))
    title = "Rival models" if len(comparison.names) > 1 else "Maximum-likelihood fit"
    return Chapter("models", title, tuple(blocks))
