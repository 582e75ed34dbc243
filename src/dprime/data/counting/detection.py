"""Reads a sheet as detection data: two stimulus classes, and answers from sure noise to sure signal."""

from __future__ import annotations

import numpy as np

from dprime.data import names
from dprime.data.counting import wide
from dprime.data.counting.classes import Dichotomy, right_answers, signal_trials, two_valued, yes_answers
from dprime.data.counting.coding import Coding, row_counts
from dprime.data.counting.counts import count_like
from dprime.data.counting.options import MAX_RATINGS, Options
from dprime.data.counting.scales import Scale, check_ratings, ordered, stated_points
from dprime.data.counting.selection import drop_missing, stray_error
from dprime.data.tables.labels import key, means_no_value, quoted
from dprime.data.tables.sheet import Sheet
from dprime.tasks.detection import detection_categories

_MOST_CLASSES = 12


def find_stimulus(sheet: Sheet, options: Options) -> str | None:
    taken = [names.find_column(name, sheet.columns) for name in options.columns]
    # A column called "stimulus" often holds the word or picture that was shown, and another one its class.
    shown = [name for name in sheet.columns if sheet.levels(name) > _MOST_CLASSES]
    of_few = sheet.pick(options.stimulus, names.STIMULUS, "stimulus", taken + shown)
    return of_few or sheet.pick(None, names.STIMULUS, "stimulus", taken)


def find_confidence(sheet: Sheet, options: Options, taken: list[str]) -> str | None:
    if options.confidence is False:
        return None
    given = options.confidence if isinstance(options.confidence, str) else None
    return sheet.pick(given, names.CONFIDENCE, "confidence", taken)


def read_detection(sheet: Sheet, options: Options) -> Coding:
    described = any(value is not None for value in (options.stimulus, options.response, options.accuracy))
    if not described and (coding := wide.in_one_row(sheet, options)):
        return coding
    stimulus = find_stimulus(sheet, options)
    if stimulus is None and not described and len(some := names.spelt_out_outcomes(sheet.columns)) > 1:
        raise sheet.error(
            f"there are the columns {quoted(some)}, but counts in one row need one column each for hits, "
            "misses, false_alarms and correct_rejections. Misses are the signal trials minus the hits, and "
            "correct rejections the noise trials minus the false alarms."
        )
    if stimulus is None:
        raise _not_found(sheet, "the stimulus (signal or noise)", "--stimulus", [])
    if listed := wide.named_columns(sheet, options):
        return wide.by_stimulus(sheet, stimulus, {column: column for column in listed}, options)
    if options.accuracy is not None:
        if options.response is not None:
            raise sheet.error("--accuracy stands in place of --response. Give one of them.")
        return _trials(sheet, stimulus, sheet.column(options.accuracy), True, options)

    answers = None if options.response else wide.answer_columns(sheet, stimulus)
    coding = None if answers else wide.out_of_total(sheet, stimulus, options)
    if coding:
        return coding
    response = _find_response(sheet, options, [stimulus, *(answers or ())])
    if response is not None:
        return _trials(sheet, stimulus, response, False, options)
    if answers:
        return wide.by_stimulus(sheet, stimulus, answers, options)
    if (accuracy := sheet.pick(None, names.ACCURACY, "accuracy", [stimulus])) is not None:
        return _trials(sheet, stimulus, accuracy, True, options)
    raise _not_found(sheet, "the answer or rating", "--response", [stimulus])


def _find_response(sheet: Sheet, options: Options, taken: list[str]) -> str | None:
    if isinstance(options.confidence, str):
        taken = [*taken, sheet.column(options.confidence)]
    if options.one_response is not None:
        return sheet.column(options.one_response)
    found = names.usual(names.RESPONSE, (name for name in sheet.columns if name not in taken))
    if len(found) == 2 and (rating := names.usual([("rating",)], found)):
        answer = next(name for name in found if name not in rating)
        raise sheet.error(
            f'there are the columns {quoted(found)}. If "{rating[0]}" runs from sure noise to sure signal, '
            f"pass --response {rating[0]}. If it is confidence in the answer, pass --response {answer} "
            f"--confidence {rating[0]}."
        )
    return sheet.pick(None, names.RESPONSE, "response", taken)


def _not_found(sheet: Sheet, job: str, option: str, taken: list[str]) -> Exception:
    if all(name.startswith("column ") for name in sheet.columns):
        return sheet.error(
            "the columns have no names. Add a header row, such as: participant,stimulus,response."
        )
    others = two_valued(sheet, [*taken, *names.usual(names.PARTICIPANT, sheet.columns)])
    offer = (
        f" Of these, {quoted(others, 8)} {'has' if len(others) == 1 else 'have'} two values."
        if others
        else ""
    )
    return sheet.error(
        f"no column is recognised as {job}. Name it with {option}. "
        f"The columns are {quoted(sheet.columns, 20)}.{offer}"
    )


def _trials(sheet: Sheet, stimulus: str, answer: str, is_accuracy: bool, options: Options) -> Coding:
    """One row per trial, or per kind of trial with a count."""
    if stimulus == answer:
        raise sheet.error(f'column "{answer}" cannot be both the stimulus and the response.')
    confidence = find_confidence(sheet, options, [stimulus, answer])
    sheet = drop_missing(sheet, [stimulus, answer], options)
    binary = is_accuracy or _is_binary(sheet, answer, options)
    if confidence and not binary and not isinstance(options.confidence, str):
        confidence = None
    if confidence:
        sheet = drop_missing(sheet, [stimulus, answer, confidence], options)
    classes = signal_trials(sheet, stimulus, options)
    roles = {stimulus: "stimulus", answer: "response"}
    if confidence:
        roles[confidence] = "confidence"
    reading = [classes.as_stimulus(stimulus)]
    tally: list[str] = []
    count = row_counts(sheet, options, roles, tally)

    if is_accuracy:
        right = right_answers(sheet, answer)
        scale = Scale(right.rows == classes.rows, ["no", "yes"])
        reading.append(
            f'Answer: from the stimulus and column "{answer}", with {right.described("right", "wrong")}.'
        )
    elif options.scale is None and (binary or confidence):
        said = yes_answers(sheet, answer, classes, options)
        scale = Scale(said.rows, ["/".join(said.negative) or "no", "/".join(said.positive) or "yes"])
        reading.append(f'Answer: column "{answer}", with {said.described("yes", "no")}.')
    else:
        if options.scale is None:
            _refuse_third_answer(sheet, answer, classes)
        scale = _ratings(sheet, answer, None if confidence else options.bins, count, options)
        reading.append(f'Ratings: column "{answer}", {scale.described()}, read as sure noise to sure signal.')

    raw = None
    if confidence:
        scale, raw = _folded(sheet, scale, confidence, count, options, reading)
    elif options.confidence_scale is not None or (options.bins is not None and not scale.cuts):
        raise sheet.error("there is no confidence column to order or bin. Name one with --confidence.")
    assert scale.points is not None
    ratings = len(scale.points)
    check_ratings(ratings)
    category = classes.rows * np.int16(ratings) + scale.values.astype(np.int16)
    _refuse_uncounted(sheet, category, roles)
    categories = detection_categories(ratings)
    return Coding(
        sheet,
        category,
        count,
        categories,
        roles,
        reading + tally,
        ratings,
        tuple(scale.points),
        scale.cuts,
        raw,
        classes.classes,
    )


def _is_binary(sheet: Sheet, column: str, options: Options) -> bool:
    if sheet.is_measured(column):
        return False
    if options.scale is not None:
        return len(stated_points(options.scale, "scale")) == 2
    answers = [label for label in sheet.labels(column)[1] if not means_no_value(label)]
    return options.yes is not None or len(answers) <= 2


def _ratings(
    sheet: Sheet, column: str, bins: str | list[str] | None, count: np.ndarray, options: Options
) -> Scale:
    scale = ordered(sheet, column, options.scale, "scale", bins, count)
    if scale.points is None:
        raise sheet.error(
            f'column "{column}" looks like a slider, with values from {scale.values.min():g} to '
            f"{scale.values.max():g}; a scale may have up to {MAX_RATINGS} ratings. Cut it into bins, as "
            "with --bins 6, or list its points in --scale."
        )
    return scale


def _refuse_third_answer(sheet: Sheet, column: str, classes: Dichotomy) -> None:
    """Stops where two answers have company, such as "timeout" or a code, and might pass for ratings."""
    if sheet.is_measured(column):
        return
    labels = sheet.labels(column)[1]
    stimuli = {key(label) for label in (*classes.positive, *classes.negative)}
    answers = [label for label in labels if key(label) in stimuli]
    if len(answers) != 2:
        words = {*names.SIGNAL, *names.NOISE} - {"-1"}
        answers = [label for label in labels if names.plain(key(label)) in words]
    coded = len(labels) == 3 and "rating" not in names.plain(column)
    if len(answers) == 2 and (
        coded or answers[0].isalpha() or names.plain(column).startswith(("said", "say"))
    ):
        advice = "If these are ratings, list them from sure noise to sure signal in --scale."
        strays = [label for label in labels if label not in answers]
        raise stray_error(sheet, column, strays, f"all others are {quoted(answers)}", advice)


def _refuse_uncounted(sheet: Sheet, category: np.ndarray, roles: dict[str, str]) -> None:
    """Stops at a table of counts whose count column has no usual name, which would give a flat table."""
    if "count" in roles.values() or len(category) > 100_000 or np.ptp(np.bincount(category)):
        return
    for column in count_like(sheet, roles):
        others = [name for name in sheet.columns if name != column]
        if sheet.levels(column) > 2 and not sheet.frame.duplicated(others).any():
            raise sheet.error(
                f'every answer stands once for each stimulus, so column "{column}" seems to count trials. '
                f"If it does, pass --count {column}; if not, remove it."
            )


def _folded(
    sheet: Sheet, answer: Scale, column: str, count: np.ndarray, options: Options, reading: list[str]
) -> tuple[Scale, np.ndarray | None]:
    """An answer and the confidence in it, on one scale; or the answer alone, and a slider's raw values."""
    assert answer.points is not None
    if len(answer.points) != 2:
        raise sheet.error(f"--confidence goes with two answers, but --scale lists {len(answer.points)}.")
    sure = ordered(sheet, column, options.confidence_scale, "confidence-scale", options.bins, count)
    yes = answer.values.astype(bool)
    said_no, said_yes = sure.values[~yes & (count > 0)], sure.values[yes & (count > 0)]
    if (
        min(count[yes].sum(), count[~yes].sum()) >= 10
        and options.confidence_scale is None
        and (said_no.max() < said_yes.min() or said_yes.max() < said_no.min())
    ):
        raise sheet.error(
            f'column "{column}" is always lower for one answer than for the other, so it seems to be the '
            f"whole scale and not confidence in the answer. If so, pass --response {column}; if not, list "
            "its values in --confidence-scale."
        )
    if sure.points is None:
        reading.append(f'Confidence: column "{column}", {sure.described()}.')
        return answer, sure.values
    levels = len(sure.points)
    reading.append(
        f'Confidence: column "{column}", {sure.described()}, read as least to most sure and folded with the '
        f"answer into {2 * levels} ratings."
    )
    no, said = answer.points
    points = [f"{no} {point}" for point in reversed(sure.points)] + [
        f"{said} {point}" for point in sure.points
    ]
    return Scale(np.where(yes, levels + sure.values, levels - 1 - sure.values), points, sure.cuts), None
