"""Reads a sheet as detection data: two stimulus classes, and answers from sure noise to sure signal."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dprime.checks import MAX_RATINGS
from dprime.data import names
from dprime.data.counting import columns, wide
from dprime.data.counting.classes import (
    MOST_CLASSES,
    Division,
    by_words,
    own_levels,
    signal_trials,
    yes_answers,
)
from dprime.data.counting.coding import Coding
from dprime.data.counting.counts import refuse_uncounted, row_counts
from dprime.data.counting.doubts import ASCENDING, DESCENDING, grid_of, written
from dprime.data.counting.options import Options
from dprime.data.counting.questions import Choice, ask, pick
from dprime.data.counting.scales import Scale, check_ratings, ordered, stated_points
from dprime.data.counting.selection import drop_missing, gaps_in, refuse_gaps, stray_question, trials_of
from dprime.data.tables.labels import key, quoted, values_of
from dprime.data.tables.sheet import Sheet
from dprime.data.trials import varies
from dprime.errors import option
from dprime.tasks.choice import CORRECT
from dprime.tasks.columns import Column
from dprime.tasks.detection import OUTCOME, detection_task

_JUDGED_ROWS = 1_000_000
_MODEL_BINS = 7  # odd, so that no model takes the median for the place where "yes" begins


def read_detection(sheet: Sheet, options: Options) -> Coding:
    """Finds the layout: counts side by side, count columns beside the stimulus, or rows of trials."""
    described = any(value is not None for value in (options.stimulus, options.response, options.accuracy))
    if options.accuracy is not None and options.response is not None:
        raise sheet.error(f"{option('accuracy')} stands in place of {option('response')}. Give one of them.")
    outcome, kind = _outcome_column(sheet, options)
    if outcome and (
        options.outcomes or names.find_column(options.accuracy or options.one_response or "", [outcome])
    ):
        return _trials(sheet, outcome, outcome, kind, options)
    if (options.outcomes or not described) and (coding := wide.in_one_row(sheet, options)):
        return coding
    stimulus, *others = columns.stimulus_candidates(sheet, options) or [""]
    if not stimulus:
        if outcome:
            return _trials(sheet, outcome, outcome, kind, options)
        raise wide.which_outcomes(sheet, options) or columns.which_stimulus(sheet, options)
    columns.refuse_unclear(sheet, stimulus, options)
    coding = _beside(sheet, stimulus, options)
    if coding is None:
        accuracy = outcome or pick(sheet, options.accuracy, CORRECT.tiers, "accuracy", [stimulus])
        if accuracy is None:
            raise columns.which_response(sheet, stimulus, options)
        if outcome and options.accuracy is None:
            return _trials(sheet, outcome, outcome, kind, options)
        coding = _trials(sheet, stimulus, sheet.column(options.accuracy or accuracy), CORRECT, options)
    if others := [name for name in others if name not in coding.roles]:
        note = f"{quoted(others, 4)} could also be the stimulus, with {option('stimulus', others[0])}."
        return replace(coding, reading=[coding.reading[0], f"Column {note}", *coding.reading[1:]])
    return coding


def _beside(sheet: Sheet, stimulus: str, options: Options) -> Coding | None:
    """From a column of answers, or from columns that count them."""
    if listed := wide.named_columns(sheet, options):
        return wide.by_stimulus(sheet, stimulus, {column: column for column in listed}, options)
    if options.accuracy is not None:
        return None
    answers = None if options.response else wide.answer_columns(sheet, stimulus)
    if not answers and (coding := wide.out_of_total(sheet, stimulus, options)):
        return coding
    if response := columns.find_response(sheet, options, [stimulus, *(answers or ())]):
        if response == stimulus:
            raise sheet.error(f'column "{response}" cannot be both the stimulus and the response.')
        if _holds_outcomes(sheet, response, OUTCOME):
            return _trials(sheet, response, response, OUTCOME, options)
        return _trials(sheet, stimulus, response, None, options)
    return wide.by_stimulus(sheet, stimulus, answers, options) if answers else None


def _holds_outcomes(sheet: Sheet, column: str, kind: Column) -> bool:
    places = by_words(list(columns.answers_in(sheet, column)), kind.words)
    return len(known := set(places) - {-1}) > 1 and len(known) > places.count(-1)


def _outcome_column(sheet: Sheet, options: Options) -> tuple[str | None, Column]:
    """A column of hits, misses, false alarms and correct rejections, and its labels for them."""
    kind = OUTCOME
    if listed := options.listed_outcomes:
        own = [names.plain(key(label)) for label in reversed(listed)]
        kind = replace(kind, levels=dict(zip(kind.levels, own, strict=True)))
        if all(names.find_column(name, sheet.columns) for name in listed):
            return None, kind
    named = names.find_column(options.accuracy or options.one_response or "", sheet.columns)
    found = [name for name in sheet.columns if _holds_outcomes(sheet, name, kind)]
    return named if named in found else next(iter(found), None), kind


def _trials(sheet: Sheet, stimulus: str, answer: str, kind: Column | None, options: Options) -> Coding:
    """A row per trial, or per kind of trial with a count. With `kind`, `answer` is accuracy or outcomes."""
    whole, confidence = sheet, columns.find_confidence(sheet, options, [stimulus, answer])
    sheet = drop_missing(whole, [stimulus, answer], options)
    binary = kind is not None or _is_binary(sheet, answer, options)
    if confidence and not binary and not options.confidence and _repeats_rating(sheet, answer, confidence):
        confidence = None
    if confidence and options.missing:
        sheet = drop_missing(whole, [stimulus, answer, confidence], options)
    roles = {stimulus: "stimulus", answer: "response"} | ({confidence: "confidence"} if confidence else {})
    count, tally = row_counts(sheet, options, roles)
    if stimulus == answer and kind is not None:
        outcomes = own_levels(sheet, answer, kind, options)
        classes = Division(outcomes.rows // 2, {"noise": [], "signal": []})
        scale, reading = (
            Scale(outcomes.rows % 2, ["no", "yes"]),
            [f'Outcomes: column "{answer}", with {outcomes.described()}.'],
        )
    else:
        classes = signal_trials(sheet, stimulus, options)
        scale, sentence = _answers(sheet, answer, kind, classes, confidence, count, options)
        reading = [f'Stimulus: column "{stimulus}", with {classes.described()}.', sentence]

    raw = scale.scores
    if confidence:
        scale, raw, sentence = _folded(sheet, scale, confidence, classes, count, options)
        reading.append(sentence)
    elif options.confidence_scale is not None or (options.bins is not None and not scale.cuts):
        raise sheet.error(
            f"there is no confidence column to order or bin. Name one with {option('confidence')}."
        )
    assert scale.points is not None
    check_ratings(len(scale.points))
    category = classes.rows * np.int16(len(scale.points)) + scale.values
    refuse_uncounted(sheet, category, roles, options)
    task = detection_task(scale.points, classes.spelt, has_confidence=bool(confidence))
    # Where a class has several labels, they are a condition of that class.
    return Coding(
        sheet, category, count, task, roles, reading + tally, scale.cuts, raw, (stimulus,) * classes.is_mixed
    )


def _answers(
    sheet: Sheet,
    column: str,
    kind: Column | None,
    classes: Division,
    confidence: str | None,
    count: np.ndarray,
    options: Options,
) -> tuple[Scale, str]:
    if kind is not None:
        right = own_levels(sheet, column, kind, options)
        scale = Scale((right.rows != classes.rows).astype(np.int16), ["no", "yes"])
        return scale, f'Answer: from the stimulus and column "{column}", with {right.described()}.'
    if options.scale is None:
        if _is_binary(sheet, column, options):
            said = yes_answers(sheet, column, classes, options, count)
            return Scale(
                said.rows, list(said.spelt.values())
            ), f'Answer: column "{column}", with {said.described()}.'
        _refuse_third_answer(sheet, column, classes, confidence, count)
    own = replace(options, bins=None) if confidence else options
    scale = ordered(sheet, column, "scale", own, count, classes.rows > 0, classes.sides)
    if scale.points is None:
        scale = scale.in_bins(_MODEL_BINS, count)
        return scale, (
            f'Scores: column "{column}", read as sure noise to sure signal. Measures use them as they are. '
            f"Models and counts use {scale.described()}, equally full. {option('bins')} sets others, "
            "which the measures then use too."
        )
    return scale, f'Ratings: column "{column}", {scale.described()}, read as sure noise to sure signal.'


def _is_binary(sheet: Sheet, column: str, options: Options) -> bool:
    if sheet.is_measured(column) or options.scale in (ASCENDING, DESCENDING):
        return False
    if options.scale is not None:
        return len(stated_points(options.scale, "scale")) == 2
    return options.yes is not None or len(sheet.labels(column)[1]) - len(gaps_in(sheet, column)) <= 2


def _repeats_rating(sheet: Sheet, rating: str, confidence: str) -> bool:
    """Whether confidence was worked out from the rating, so that nothing is lost without it."""
    codes, labels = sheet.labels(rating)
    return not varies(sheet.frame[confidence], codes, len(labels))


def _refuse_third_answer(
    sheet: Sheet, column: str, classes: Division, confidence: str | None, count: np.ndarray
) -> None:
    """Stops where two answers have company, such as stray keys or a code, and might pass for ratings."""
    alone = Choice({"confidence": False}, "these are ratings, and confidence is not needed")
    if sheet.levels(column) > MAX_RATINGS:
        labels = answers = []
    else:
        if confidence or not np.isfinite(values_of(gaps_in(sheet, column))).all():
            refuse_gaps(sheet, column)
        labels = sheet.labels(column)[1]
        answers = _two_answers(sheet, column, classes, count, surely=bool(confidence))
    if answers:
        values = values_of(labels)
        grid = grid_of(np.unique(values)) if np.isfinite(values).all() else None
        ratings = [] if grid is None else [Choice({"scale": written(grid)}, "all are ratings")]
        strays = [label for label in labels if label not in answers]
        others = f"all others are {quoted(answers)}"
        raise stray_question(sheet, column, strays, others, *([alone] if confidence else ratings))
    if confidence:
        found = f'column "{confidence}" goes with two answers, but column "{column}" has more.'
        raise ask(sheet, column, found, [alone])


def _two_answers(sheet: Sheet, column: str, classes: Division, count: np.ndarray, surely: bool) -> list[str]:
    """The two labels that seem to be yes and no; none if all seem to be ratings."""
    labels = sheet.labels(column)[1]
    values, name = values_of(labels), names.plain(column)
    stimuli = {key(label) for own in classes.labels.values() for label in own}
    answers = [label for label in labels if key(label) in stimuli]
    if len(answers) != 2:
        answers = [
            label for label in labels if names.plain(key(label)) in {*names.SIGNAL, *names.NOISE} - {"-1"}
        ]
    is_coded = len(labels) == 3 and "rating" not in name
    if len(answers) == 2 and (is_coded or answers[0].isalpha() or name.startswith(("said", "say"))):
        return answers
    is_plain_scale = np.isfinite(values).all() and not (values % 1).any() and np.abs(values).max() <= 10
    if len(labels) > MOST_CLASSES or (is_plain_scale and not surely):
        return []
    trials = trials_of(sheet, column, count)
    commonest = np.sort(np.argsort(-trials, kind="stable")[:2])
    return (
        [labels[place] for place in commonest]
        if trials[commonest].sum() > (0.8 if surely else 0.9) * trials.sum()
        else []
    )


def _folded(
    sheet: Sheet, answer: Scale, column: str, classes: Division, count: np.ndarray, options: Options
) -> tuple[Scale, np.ndarray | None, str]:
    """An answer and the confidence in it, on one scale; or the answer alone, and a slider's raw values."""
    assert answer.points is not None
    if len(answer.points) != 2:
        found = f'column "{column}" goes with two answers, but {option("scale")} gives {len(answer.points)}.'
        raise ask(sheet, column, found, [Choice({"confidence": False}, "confidence is not needed")])
    yes = answer.values > 0
    if options.confidence_scale is None:
        _refuse_whole_scale(sheet, column, yes, count)
    outcome = 2 * yes.astype(np.uint8) + (yes == (classes.rows > 0))
    misses, rejections, alarms, hits = np.bincount(outcome[:_JUDGED_ROWS], count[:_JUDGED_ROWS], 4)
    if hits * rejections < misses * alarms:  # with the keys reversed, errors are made with confidence
        outcome ^= 1
    sure = ordered(sheet, column, "confidence_scale", options, count, outcome)
    sentence = f'Confidence: column "{column}", {sure.described()}'
    if sure.points is None:
        return answer, sure.values, f"{sentence}."
    levels, (no, said) = len(sure.points), answer.points
    points = [f"{no} {point}" for point in reversed(sure.points)] + [
        f"{said} {point}" for point in sure.points
    ]
    scale = Scale(np.where(yes, levels + sure.values, levels - 1 - sure.values), points, sure.cuts)
    return (
        scale,
        None,
        f"{sentence}, read as least to most sure and folded with the answer into {2 * levels} ratings.",
    )


def _refuse_whole_scale(sheet: Sheet, column: str, yes: np.ndarray, count: np.ndarray) -> None:
    """Stops where each answer has its own half of the confidence values."""
    if sheet.is_measured(column):
        values = sheet.frame[column].to_numpy()
    else:
        codes, labels = sheet.labels(column)
        values = values_of(labels)[codes[:_JUDGED_ROWS]]
    yes, count = yes[: len(values)], count[: len(values)]
    said_no, said_yes = (values[side & (count > 0) & (values == values)] for side in (~yes, yes))
    if min(count[yes].sum(), count[~yes].sum()) < 10 or not (len(said_no) and len(said_yes)):
        return
    if said_no.max() < said_yes.min() or said_yes.max() < said_no.min():
        raise ask(
            sheet,
            column,
            f'column "{column}" is always lower for one answer than for the other, so it seems to be '
            "the whole "
            "scale and not confidence in the answer.",
            [
                Choice({"response": column, "confidence": False, "yes": None, "accuracy": None}, "it is"),
                Choice({"confidence_scale": ASCENDING}, "it is confidence"),
            ],
        )
