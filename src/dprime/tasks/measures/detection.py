"""The measures of yes/no answers and ratings."""

from dataclasses import replace

import numpy as np

from dprime.errors import option
from dprime.tasks.measures import areas, counted, fitted, information
from dprime.tasks.measures.counted import MeasureColumns, MeasureSettings
from dprime.tasks.measures.ranked import Steps

# What is √2 smaller per interval than between two intervals.
_DISTANCES = ("dprime", "d_a", "metad", "metad_no", "metad_yes")


def of_detection(counts: np.ndarray, settings: MeasureSettings) -> MeasureColumns:
    """`counts` has the shape (rows, noise and signal, ratings)."""
    ratings, z, fit = counts.shape[2], settings.z, settings.fit
    found = _of_answers(counts, settings)
    found |= counted.empirical_roc(Steps.of_tables(counts), settings)
    folded = ratings > 2 and ratings % 2 == 0 and settings.yes_from in (None, ratings // 2 + 1)
    if folded:
        by_accuracy = np.stack(areas.confidence_counts(counts[:, 0], counts[:, 1]), axis=1)
        found |= counted.type2(Steps.of_tables(by_accuracy), settings.level)
        found |= information.meta_i(by_accuracy, found.values["dprime"])
    if fit and ratings > 2:
        found |= fitted.binormal(fit, counts, z)
    if fit and folded:
        convention, padded = settings.metad_criterion, settings.metad_padding
        found |= fitted.metacognitive(fit, counts, found.values, convention, padded, z)
        found |= fitted.for_each_answer(fit, counts, found.values, convention, padded, z)
    return _per_interval(found, settings)


def of_cut_scores(counts: np.ndarray, settings: MeasureSettings) -> MeasureColumns:
    """`counts` has the shape (rows, noise and signal, below the cut and from it on)."""
    return _per_interval(counted.yes_no(counts, settings.correction, settings.z), settings)


def of_binned_scores(counts: np.ndarray, settings: MeasureSettings) -> MeasureColumns:
    """The middle of such bins parts no answers, so they give the binormal ROC alone."""
    assert settings.fit
    return _per_interval(fitted.binormal(settings.fit, counts, settings.z), settings)


def _of_answers(counts: np.ndarray, settings: MeasureSettings) -> MeasureColumns:
    ratings, yes_from, answers = counts.shape[2], settings.yes_from, settings.answers
    if yes_from is None and ratings % 2:
        cuts = (option("yes_from", answer) for answer in answers[ratings // 2 :][:2])
        why = (
            f"The middle one of {ratings} ratings is neither yes nor no, so d′, c and the measures of "
            f"confidence are undefined. For d′ and c, pass {' or '.join(cuts)}."
        )
        undefined = np.full(len(counts), np.nan)
        return MeasureColumns({"dprime": undefined, "c": undefined}, [(np.ones(len(counts), bool), why)])
    cut = ratings // 2 if yes_from is None else int(yes_from) - 1
    return counted.yes_no(np.add.reduceat(counts, [0, cut], axis=2), settings.correction, settings.z)


def _per_interval(found: MeasureColumns, settings: MeasureSettings) -> MeasureColumns:
    scaled = {
        name: values / np.sqrt(settings.alternatives or 1)
        for name, values in found.values.items()
        if name in _DISTANCES or name.rpartition("_")[0] in _DISTANCES
    }
    return replace(found, values=found.values | scaled)
