"""The hierarchical fit: the model, its estimates and contrasts, and whether they can be trusted."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from markupsafe import Markup

from dprime.errors import listing
from dprime.formulas.grouping import leading_parameters
from dprime.formulas.writing import joined
from dprime.inference.bayes.convergence import coefficient_names
from dprime.inference.posterior.checks import PredictiveCheck
from dprime.inference.posterior.priors import in_brief
from dprime.inference.posterior.result import Posterior
from dprime.output.figures import kinds
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Block, Chapter, Code, Figure, Heading, Items, Paragraph, ReportTable
from dprime.reporting.chapters.differences import labelled
from dprime.reporting.chapters.fitted import own_figures
from dprime.reporting.paper.posterior import check_sentence, sampling_sentence, why_chosen
from dprime.reporting.parameters import leading_titles, titles
from dprime.reporting.wording import described, is_built_in, item_sentence, meaning

_MOST_COEFFICIENTS = 24
_MOST_PANELS = 9
_TRACES = 3
_TITLES = {"sd": "SD", "ess_bulk": "bulk ESS", "ess_tail": "tail ESS", "rhat": "R-hat"}


def _opening(analyses: Analyses, posterior: Posterior) -> Iterator[Block]:
    why = f", which {reason}" if (reason := why_chosen(analyses)) else ""
    yield Paragraph(
        f"The model is {described(analyses.model, posterior.model)}{why}. It was fitted to all the data at "
        f"once, with these formulas on the link scale."
    )
    specification = posterior.specification
    pooled = [str(formula) for formula in specification.formulas.values() if formula.is_constant]
    yield Code("\n".join([*joined(specification.formulas), *pooled, *specification.restriction_texts]))
    if specification.notes:
        yield Items(specification.notes, "remarks")
    yield Paragraph(Markup("<b>Status: {}.</b>").format(posterior.status.replace("_", " ")), "lead")
    if doubts := (*posterior.warnings, *analyses.posterior_doubts):
        yield Items(doubts, "caution")


def _estimates(analyses: Analyses, posterior: Posterior) -> Iterator[ReportTable]:
    names, model = leading_titles(posterior.specification), posterior.model
    (section,) = posterior.estimates(list(names)).sections()
    assert section.table is not None
    meanings = [
        f"{p.name}, {meaning(p, model)}" for p in model.parameters if p.name in names and is_built_in(model)
    ]
    note = " ".join([*section.text, *([f"Parameters: {'; '.join(meanings)}."] if meanings else [])])
    note = f"{note} {item_sentence(posterior)}".strip()
    frame = section.table.replace({"quantity": names}).rename(columns={"quantity": "parameter", "sd": "SD"})
    yield ReportTable(
        "posterior", "Posterior means on the natural scale, with 95% credible intervals.", frame, note
    )
    if (found := analyses.posterior_differences) is not None and len(found):
        numbers = found[["estimate", "lower", "upper", "direction"]].rename(
            columns={"direction": "P(direction)"}
        )
        note = "P(direction) is the share of draws in which the difference has its more probable sign."
        caption = "Posterior differences, the first condition minus the second, with 95% credible intervals."
        yield ReportTable("contrasts", caption, labelled(found, numbers), note)


def _labelled(frame: pd.DataFrame, posterior: Posterior) -> pd.DataFrame:
    """Coefficients with their kinds in words, and tied parameters under their titles."""
    words, title = (
        {"fixed": "population", "sd": "SD by ", "cor": "correlation by "},
        titles(posterior.specification),
    )
    names = [", ".join(title.get(name, name) for name in own.split(", ")) for own in frame["parameter"]]
    return frame.assign(parameter=names, kind=frame["kind"].map(words) + frame["group"].fillna(""))


def _coefficients(posterior: Posterior) -> Iterator[ReportTable]:
    """Of a great many, only those of the leading parameters are shown."""
    every = posterior.coefficients
    shown, note = every, ""
    if len(every) > _MOST_COEFFICIENTS:
        leading = [parameter.name for parameter in leading_parameters(posterior.specification)]
        shown = every[every["parameter"].isin(leading) & (every["kind"] != "cor")]
        note = f" The other {len(every) - len(shown):,} coefficients are in posterior-coefficients.csv."
    labels = _labelled(shown, posterior)[["parameter", "term", "kind"]]
    numbers = shown[["mean", "sd", "lower", "upper", "ess_bulk", "ess_tail", "rhat"]]
    numbers = numbers.round({"ess_bulk": 0, "ess_tail": 0}).astype({"ess_bulk": "Int64", "ess_tail": "Int64"})
    frame = pd.concat([labels, numbers.rename(columns=_TITLES)], axis=1).reset_index(drop=True)
    note = f"ESS is the effective number of draws.{note}"
    yield ReportTable("diagnostics", "Coefficients on the link scale, with their diagnostics.", frame, note)
    yield ReportTable("posterior-coefficients", "Every coefficient.", every, shown=False)


def _priors(posterior: Posterior) -> ReportTable:
    """Parameters that have the same prior on the same terms share a row."""
    brief = in_brief(posterior.problem.priors.to_frame())
    links = {parameter.name: parameter.link.name for parameter in posterior.specification.free}
    brief = _labelled(brief, posterior).assign(link=brief["parameter"].map(links).fillna(""))
    alike = brief.groupby(["link", "kind", "term", "prior", "source"], sort=False, as_index=False)
    frame = alike.agg({"parameter": ", ".join})[["parameter", "link", "kind", "term", "prior", "source"]]
    return ReportTable("priors", "Priors, on the link scale.", frame, look="wide")


def _check(check: PredictiveCheck) -> ReportTable:
    (section,) = check.sections()
    assert section.table is not None
    return ReportTable("predictive-check", f"{section.title}.", section.table, " ".join(section.text))


def _estimates_figure(analyses: Analyses, posterior: Posterior) -> Iterator[Figure]:
    """Of the conditions where the design has some, and otherwise of the participants."""
    names = list(leading_titles(posterior.specification))[:_MOST_PANELS]
    if analyses.factors:
        draw = partial(posterior.plot, "estimates", parameters=names)
        yield Figure("posterior", f"Posterior estimates by {listing(analyses.factors)}.", draw)
    elif "participants" in kinds(posterior):
        yield Figure("posterior", "Individual posterior estimates.", partial(posterior.plot, "participants"))


def _fit_figure(analyses: Analyses, posterior: Posterior, check: PredictiveCheck) -> Figure:
    factors = analyses.factors
    if "roc" in kinds(posterior):
        caption = f"The posterior ROC and z-ROC of {analyses.model} over the observed points."
        note = (
            "Judge the fit by the rings, which the model expects of these same participants and trials. The "
            "curve has no one's own effects, so it need not pass through the points."
        ) * bool(posterior.problem.design.groupings)
        return Figure("posterior-fit", caption, partial(posterior.plot, "roc", by=factors), note)
    caption = f"The observed answers, and what the posterior of {analyses.model} predicts."
    return Figure("posterior-fit", caption, partial(check.plot, "bars", by=factors))


def _traces(posterior: Posterior) -> Figure:
    worst = posterior.coefficients.sort_values("rhat", ascending=False, kind="stable").head(_TRACES)
    draw = partial(posterior.plot, "traces", parameters=coefficient_names(worst))
    return Figure("traces", "The chains of the coefficients with the highest R-hat.", draw)


def chapter(analyses: Analyses) -> Chapter | None:
    if (posterior := analyses.posterior) is None or analyses.check is None:
        return None
    blocks: list[Block] = [
        *_opening(analyses, posterior),
        *_estimates(analyses, posterior),
        *_estimates_figure(analyses, posterior),
    ]
    blocks += [
        Heading("Does the model fit?"),
        Paragraph(check_sentence(analyses.check), "lead"),
        *own_figures(analyses, posterior, "posterior", f"With the posterior of {analyses.model}."),
        *([] if analyses.study.intensity else [_fit_figure(analyses, posterior, analyses.check)]),
        _check(analyses.check),
        Heading("Diagnostics and priors"),
        Paragraph(sampling_sentence(posterior), "lead"),
        _traces(posterior),
        *_coefficients(posterior),
        _priors(posterior),
    ]
    if conflicts := tuple(map(str, posterior.prior_conflicts)):
        blocks.append(Items(conflicts, "caution"))
    return Chapter("hierarchical", "Hierarchical fit", tuple(blocks))
