"""Reads a sheet as right and wrong answers, as forced-choice models need."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dprime.data import names
from dprime.data.counting.classes import right_answers
from dprime.data.counting.coding import Coding, from_columns, row_counts
from dprime.data.counting.counts import count_like
from dprime.data.counting.detection import find_confidence, find_stimulus
from dprime.data.counting.matching import ACCURACY
from dprime.data.counting.options import Options
from dprime.data.counting.scales import ordered
from dprime.data.counting.selection import drop_missing, refuse_gaps
from dprime.data.tables.labels import key
from dprime.data.tables.sheet import Sheet


def read_accuracy(sheet: Sheet, options: Options) -> Coding | None:
    """From counts of right and wrong, an accuracy column, or a response that should equal the stimulus."""
    if options.accuracy is None and options.response is None and (coding := _counted(sheet, options)):
        return coding
    columns = _deciding_columns(sheet, options)
    if not columns:
        return None
    confidence = find_confidence(sheet, options, columns)
    sheet = drop_missing(sheet, [*columns, confidence] if confidence else columns, options)
    if len(columns) == 1:
        split = right_answers(sheet, columns[0])
        right, sentence = split.rows, f'column "{columns[0]}", with {split.described("right", "wrong")}'
    else:
        for column in columns:
            refuse_gaps(sheet, column)
        index, pairs = sheet.pairs(*columns)
        if not {key(answer) for _, answer in pairs} <= {key(stimulus) for stimulus, _ in pairs}:
            return None
        right = np.array([key(stimulus) == key(answer) for stimulus, answer in pairs])[index]
        sentence = f'whether column "{columns[1]}" equals column "{columns[0]}"'

    roles, reading = dict.fromkeys(columns, "accuracy"), [f"Accuracy: {sentence}."]
    if confidence:
        roles[confidence] = "confidence"
    count = row_counts(sheet, options, roles, reading)
    coding = Coding(sheet, (~right).astype(np.int8), count, ACCURACY, roles, reading)
    if not confidence:
        return coding
    sure = ordered(sheet, confidence, options.confidence_scale, "confidence-scale", options.bins, count)
    reading.append(f'Confidence: column "{confidence}", {sure.described()}.')
    return replace(coding, confidence=sure.values.astype(float), bins=sure.cuts)


def _deciding_columns(sheet: Sheet, options: Options) -> list[str]:
    """The accuracy column, or the stimulus and the response."""
    preferred = options.accuracy is not None or options.response is None
    if preferred and (column := sheet.pick(options.accuracy, names.ACCURACY, "accuracy")):
        return [column]
    if options.yes is not None or options.scale is not None:
        return []
    stimulus = find_stimulus(sheet, options)
    response = sheet.pick(options.one_response, names.RESPONSE, "response")
    if response is None or (stimulus is None and options.response is None):
        return []
    return [stimulus, response] if stimulus else [response]


def _counted(sheet: Sheet, options: Options) -> Coding | None:
    right = names.usual([("correct", "ncorrect")], sheet.columns)
    wrong = names.usual([("incorrect", "nincorrect", "wrong", "errors", "nerrors")], sheet.columns)
    if len(right) == len(wrong) == 1:
        return from_columns(sheet, right + wrong, ACCURACY, options)
    total = names.usual(names.TOTAL, sheet.columns)
    if not len(right) == len(total) == 1 or right[0] not in count_like(sheet):
        return None
    coding = from_columns(sheet, right + total, ACCURACY, options)
    if coding.count[:, 0].max() <= 1 and names.plain(right[0]) == "correct":
        return None  # 1 and 0 for right and wrong, and how often each occurred
    count = np.diff(coding.count, prepend=0)
    if (count < 0).any():
        raise coding.sheet.error(
            f'column "{right[0]}" is larger than "{total[0]}" in {{rows}}.', count[:, 1] < 0
        )
    return replace(coding, count=count, reading=[f'Counts: "{right[0]}" right, out of "{total[0]}".'])
