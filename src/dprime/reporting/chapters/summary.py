"""The first chapter: the finding, whatever casts doubt on it, and what was left out."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, compress

import numpy as np
from markupsafe import Markup

from dprime.data.account import counted
from dprime.data.findings import findings
from dprime.errors import listing
from dprime.inference.measures import Measures
from dprime.inference.measures.contrasts import RATES
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Block, Chapter, Facts, Figure, Heading, Items, Paragraph
from dprime.reporting.chapters.fitted import own_figures
from dprime.reporting.paper.posterior import sampling_sentence
from dprime.reporting.paper.results import finding, measure_doubts, model_doubts
from dprime.reporting.readers import case_counts
from dprime.reporting.wording import interval, joined_levels, number, spoken

_MOST_FACTS = 6


def _undefined(analyses: Analyses, measures: Measures) -> Iterator[str]:
    """Conditions that lack the main measure, with the notes that only their tables have."""
    for name, symbol in list(analyses.key_measures.items())[:1]:
        rows = analyses.described[RATES.get(name, name)]
        if lacking := list(rows["condition"][rows["n"] == 0]):
            is_lacking = np.isin(joined_levels(measures.table.cells, analyses.factors), lacking)
            others = set(chain(*compress(measures.notes, ~is_lacking)))
            why = dict.fromkeys(
                note for note in chain(*compress(measures.notes, is_lacking)) if note not in others
            )
            yield " ".join(
                [f"There is no {spoken(symbol)} for {' / '.join(analyses.factors)} {listing(lacking)}.", *why]
            )


def _flagged(analyses: Analyses) -> Iterator[str]:
    for name, fits in zip(analyses.comparison.names, analyses.comparison.fits, strict=True):
        is_flagged = len(fits) == 1 and fits.status[0] != "ok" and name == analyses.model
        if is_flagged or set(fits.status) == {"not_identified"}:
            yield f"{name}: {' '.join(fits.notes[0])}"


def cautions(analyses: Analyses) -> list[str]:
    found = list(findings(analyses.data))
    if (measures := analyses.measures) is not None:
        found += [*_undefined(analyses, measures), *measure_doubts(analyses, measures)]
    found += [
        *(analyses.differences.notes if analyses.differences else ()),
        *_flagged(analyses),
        *(() if analyses.is_reader_study else model_doubts(analyses)),  # its finding rests on no model
    ]
    if (posterior := analyses.posterior) is not None:
        found += [sampling_sentence(posterior).striptags()] if posterior.warnings else []
        found += [f"Hierarchical fit: {' '.join(doubts)}"] if (doubts := analyses.posterior_doubts) else []
        # A correlation's prior hardly moves the main estimates, so its conflict stays in the chapter.
        found += [str(one) for one in posterior.prior_conflicts if not one.name.startswith("cor(")]
    return found


def _measure_facts(analyses: Analyses, measures: Measures) -> Iterator[tuple[str, str, str]]:
    for name, symbol in list(analyses.key_measures.items())[:2]:
        row = analyses.described[name].iloc[0]
        ends = [measures.values.get(f"{name}_{end}", [np.nan])[0] for end in ("lower", "upper")]
        if analyses.is_individual:
            remark = f"mean; SD {number(row['spread'])}"
        elif measures.corrected:
            remark = "from corrected rates"
        else:
            remark = f"95% CI {interval(ends[0], ends[1])}" if np.isfinite(ends).all() else ""
        yield spoken(symbol), number(row["mean"], analyses.decimals(name)), remark


def _facts(analyses: Analyses) -> Iterator[tuple[str, str, str]]:
    data, study, table = analyses.data, analyses.study, analyses.statistics
    if study.participant:
        yield "Participants", f"{study.participants:,}", counted(data.trials, "trial")
    else:
        yield "Trials", f"{data.trials:,}", ""
    if study.item:
        yield "Items", f"{study.items:,}", case_counts(data) if analyses.is_reader_study else ""
    if analyses.is_reader_study and analyses.differences and analyses.key_measures:
        means = analyses.differences.means
        for row in means[means["measure"] == means["measure"].iloc[0]].iloc[:_MOST_FACTS].itertuples():
            where = f", {' / '.join(analyses.factors)} {row.condition}" * bool(analyses.factors)
            yield (
                spoken(row.measure) + where,
                number(row.estimate, 3),
                f"95% CI {interval(row.lower, row.upper, 3)}",
            )
        return
    if analyses.measures is not None and not study.factors:
        yield from _measure_facts(analyses, analyses.measures)
    if analyses.has_contest:
        yield "Lowest AIC", table.index[0], f"{number(table['delta_aic'].iloc[1], 1)} below {table.index[1]}"
    elif len(table) == 1 and table["df"].iloc[0]:
        yield f"G² of {analyses.model}", number(table["g2"].iloc[0]), f"{table['df'].iloc[0]:,} df"
    if (posterior := analyses.posterior) is not None and analyses.check is not None:
        faults = ["fails a predictive check"] * bool(analyses.check.failures)
        faults += ["leaves out an effect"] * bool(posterior.omissions)
        remark = (
            f"but {listing(faults)}" if faults else f"R-hat up to {posterior.coefficients['rhat'].max():.3f}"
        )
        yield "Hierarchical fit", posterior.status.replace("_", " "), remark


def _own_figures(analyses: Analyses) -> list[Figure]:
    """Of the data alone if they have any, as their measures show them."""
    for source in (analyses.measures, analyses.data):
        if source is not None and (
            own := own_figures(analyses, source, "observed", "Bars are 95% intervals.")
        ):
            return own
    return own_figures(analyses, (analyses.pooled or analyses.comparison)[analyses.model], "observed", "")


def figures(analyses: Analyses) -> list[Figure]:
    factors, own = analyses.factors, _own_figures(analyses)
    scope = f" for each level of {listing(factors)}" if factors else ""
    if analyses.data.task.has_roc:
        draw, note = partial(analyses.data.plot, "roc", by=factors), "Bars are 95% intervals of the rates."
        return [Figure("observed", f"The observed ROC and z-ROC{scope}.", draw, note), *own]
    caption = f"The observed answers{scope}, and the fit of {analyses.model}."
    return own or [Figure("observed", caption, partial(analyses.fits.plot, "bars", by=factors))]


def chapter(analyses: Analyses) -> Chapter:
    blocks: list[Block] = [Facts(tuple(_facts(analyses))), Paragraph(finding(analyses))]
    if found := cautions(analyses):
        blocks.append(Items(tuple(found), "caution"))
    blocks += figures(analyses)
    if analyses.left_out:
        reasons = (Markup("<b>{}.</b> {}").format(*entry) for entry in analyses.left_out.items())
        blocks += [Heading("Left out of this report"), Items(tuple(reasons))]
    return Chapter("summary", "Summary", tuple(blocks))
