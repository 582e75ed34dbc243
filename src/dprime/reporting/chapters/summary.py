"""The first chapter: the main numbers, what to check before trusting them, and what was left out."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from markupsafe import Markup

from dprime.data.account import counted
from dprime.data.findings import findings
from dprime.errors import listing
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Block, Chapter, Facts, Figure, Heading, Items
from dprime.reporting.findings import described_measure, key_measures, statistics
from dprime.reporting.paper.posterior import sampling_sentence
from dprime.reporting.wording import interval, number


def cautions(analyses: Analyses) -> list[str]:
    found = list(findings(analyses.data))
    if (posterior := analyses.posterior) is not None:
        found += [sampling_sentence(posterior).striptags()] if posterior.warnings else []
        # A correlation's prior hardly moves the main estimates, so its conflict stays in the chapter.
        found += [
            str(conflict) for conflict in posterior.prior_conflicts if not conflict.name.startswith("cor(")
        ]
    for name, fits in zip(analyses.comparison.names, analyses.comparison.fits, strict=True):
        if set(fits.status) == {"not_identified"} or (
            len(fits) == 1 and fits.status[0] != "ok" and name == analyses.model
        ):
            found.append(f"{name}: {' '.join(fits.notes[0])}")
    return found


def _measure_facts(analyses: Analyses) -> Iterator[tuple[str, str, str]]:
    if (measures := analyses.measures) is None:
        return
    for name, symbol in key_measures(analyses, measures).items():
        if name == "mratio" or (name == "c" and analyses.data.ratings != 2):
            continue
        rows, title = described_measure(analyses, measures, name), "ROC area" if name == "auc" else symbol
        lowest, highest = number(rows["mean"].min()), number(rows["mean"].max())
        if len(rows) > 1:
            yield title, f"{lowest} to {highest}", f"over {len(rows)} conditions"
        elif analyses.study.participant:
            yield title, lowest, f"mean; SD {number(rows['spread'].iloc[0])}"
        else:
            ends = [measures[f"{name}_{end}"][0] for end in ("lower", "upper")]
            remark = f"95% CI {interval(*ends)}" if np.isfinite(ends).all() else ""
            yield title, lowest, "from corrected rates" if measures.corrected and name != "auc" else remark


def _facts(analyses: Analyses) -> Iterator[tuple[str, str, str]]:
    data, study = analyses.data, analyses.study
    if study.participant:
        yield "Participants", f"{study.participants:,}", counted(data.trials, "trial")
    else:
        yield "Trials", f"{data.trials:,}", ""
    yield from _measure_facts(analyses)
    table = statistics(analyses.comparison)
    if analyses.has_contest:
        yield "Lowest AIC", table.index[0], f"{number(table['delta_aic'].iloc[1], 1)} below {table.index[1]}"
    elif len(table) == 1 and table["df"].iloc[0]:
        yield f"G² of {analyses.model}", number(table["g2"].iloc[0]), f"{table['df'].iloc[0]:,} df"
    if (posterior := analyses.posterior) is not None:
        rhat = np.max(posterior.coefficients["rhat"])
        yield "Hierarchical fit", "doubtful" if posterior.warnings else "converged", f"R-hat up to {rhat:.3f}"


def chapter(analyses: Analyses) -> Chapter:
    blocks: list[Block] = [Facts(tuple(_facts(analyses)))]
    if found := cautions(analyses):
        blocks.append(Items(tuple(found), "caution"))
    factors = analyses.factors
    scope = f" for each level of {listing(factors)}" if factors else ""
    if analyses.data.ratings:
        note = "Bars are 95% intervals of the rates."
        draw = partial(analyses.data.plot, "roc", by=factors)
        blocks.append(Figure("observed", f"The observed ROC and z-ROC{scope}.", draw, note))
    else:
        draw = partial(analyses.fits.plot, "bars", by=factors)
        blocks.append(
            Figure("observed", f"The observed answers{scope}, and the fit of {analyses.model}.", draw)
        )
    if analyses.left_out:
        reasons = (Markup("<b>{}.</b> {}").format(*entry) for entry in analyses.left_out.items())
        blocks += [Heading("Left out of this report"), Items(tuple(reasons))]
    return Chapter("summary", "Summary", tuple(blocks))
