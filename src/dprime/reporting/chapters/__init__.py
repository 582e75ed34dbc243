"""The chapters of a report. Each module gives one, or nothing where its analysis was left out."""

from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Chapter, Figure, reworded
from dprime.reporting.chapters import (
    classical,
    data,
    fitted,
    hierarchical,
    models,
    participants,
    reproducing,
    summary,
    write_up,
)


def chapters(analyses: Analyses) -> list[Chapter]:
    modules = (summary, data, classical, models, hierarchical, participants, write_up, reproducing)
    return [
        reworded(chapter, analyses.in_own_words)
        for module in modules
        if (chapter := module.chapter(analyses))
    ]


def early_figures(analyses: Analyses) -> list[Figure]:
    """Those that need no posterior, and that measures which are yet to come would not change."""
    blocks = [*fitted.fit_figures(analyses, analyses.pooled or analyses.comparison)]
    if analyses.is_individual:
        blocks += [block for block in participants.rocs(analyses) if isinstance(block, Figure)]
    if analyses.measures is not None:
        blocks += [*summary.figures(analyses), *classical.figures(analyses, analyses.measures)]
    return blocks
