"""The chapters of a report. Each module gives one, or nothing where its analysis was left out."""

from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Chapter, reworded
from dprime.reporting.chapters import (
    classical,
    data,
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
