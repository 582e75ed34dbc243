"""From files, frames and typed counts to `Data`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from numbers import Number
from typing import Any

import numpy as np

from dprime.data import names
from dprime.data.account import Account, InputFile
from dprime.data.counting import typed
from dprime.data.counting.assembly import assembled
from dprime.data.counting.detection import read_detection
from dprime.data.counting.layouts import read_any, read_categories
from dprime.data.counting.matching import in_categories
from dprime.data.counting.options import Options
from dprime.data.counting.questions import OpenQuestions, read_or_ask
from dprime.data.counting.selection import choose_rows
from dprime.data.counting.typed import from_counts as from_counts
from dprime.data.dataset import Data, Undecided
from dprime.data.tables.labels import quoted
from dprime.data.tables.reading import FileOptions, read_sheet, source_names
from dprime.data.tables.sheet import Sheet
from dprime.errors import InputError, option
from dprime.tasks.columns import CONFIDENCE, RESPONSE, STIMULUS
from dprime.tasks.registry import TASKS, task_for

Values = str | float | Sequence[str | float | None] | None


def read(
    source: Any,
    *,
    stimulus: str | None = None,
    signal: Values = None,
    noise: Values = None,
    response: str | Sequence[str] | None = None,
    yes: Values = None,
    accuracy: str | None = None,
    confidence: str | bool | None = None,
    confidence_scale: Values = None,
    scale: Values = None,
    bins: Values = None,
    outcomes: str | Sequence[str] | None = None,
    count: str | bool | None = None,
    participant: str | Sequence[str] | bool | None = None,
    item: str | bool | None = None,
    missing: Values = None,
    where: str | Sequence[str] | Mapping[str, Values] | None = None,
    keep_practice: bool = False,
    sheet: str | None = None,
    header: int | None = None,
    skip_empty: bool = False,
    separator: str | None = None,
    encoding: str | None = None,
    categories: Sequence[str] | None = None,
) -> Data:
    """Read trials or counts from files, a folder, "-" (standard input), or a pandas or Polars frame.

    Each keyword is the command-line option of the same name, and may be left out where there is one reading.
    Where there are several, the `InputError` has them in its `questions`.

    Args:
        stimulus: The column that says whether a trial was signal or noise.
        signal, noise: Its value, or values, for each class.
        response: The column of answers or ratings, or a list of count columns from sure noise to sure signal.
        yes: The answer, or answers, that mean "signal".
        accuracy: A column of right and wrong, in place of `response`.
        confidence: The column of confidence in the answer, or False to ignore one.
        confidence_scale: Its values, from least to most sure.
        scale: The ratings, from sure noise to sure signal.
        bins: For a slider, a number of equally full bins or a list of cuts.
        outcomes: The count columns, or labels, for hits, misses, false alarms and correct rejections.
        count: The column that says how many trials a row stands for, or False if each is one.
        participant: The column that names participants, or several; "file", "folder" or a pattern of the
            files' names; "row" for a row each; or False if all trials are one person's.
        item: The column that names items, such as words or cases, or False to ignore one.
        missing: Values of the stimulus, answer or confidence whose rows are left out; "" for blanks.
        where: Rows to keep: "phase=test", "phase!=practice", "rt>0.2", "loop.thisN" (filled), or a dict.
        keep_practice: Use rows that look like practice trials.
        sheet: The sheet of a workbook.
        header: The row that holds the columns' names, counted from 1.
        skip_empty: Leave out, and count, the files that hold no trials.
        separator: What separates a text file's columns: a character, "tab" or "space".
        encoding: The encoding of a text file that is neither Unicode nor Windows-1252.
        categories: A tree's categories. Fitting a tree supplies them, so they are rarely needed here.
    """
    options = Options.of({name: value for name, value in locals().items() if name in Options.__annotations__})
    wanted = None if categories is None else tuple(map(str, categories))
    if wanted is not None and len(set(wanted)) < max(len(wanted), 2):
        raise InputError(f"A model has two or more different categories, not {list(wanted)}.")
    source = list(source) if isinstance(source, Iterator) else source
    found = read_sheet(source, _file_options(options, wanted or ()))
    origin = Account(
        len(found.frame) + sum(found.left_out.values()),
        0,
        sources=source_names(source),
        files=tuple(map(InputFile.at, found.paths)),
        options=options.given(),
        unread=found.unread,
        ordered=found.ordered,
        factors=found.factors,
    )
    return read_or_ask(
        lambda tried: _counted(choose_rows(found, tried), tried, origin, wanted), options, origin.sources
    )


def _file_options(options: Options, categories: Sequence[str]) -> FileOptions:
    declared = [
        STIMULUS,
        RESPONSE,
        CONFIDENCE,
        *(column for kind in TASKS for column in chain(*kind.layouts)),
    ]
    tiers = [*names.PARTICIPANT, *names.COUNT, *names.CATEGORY, *names.OUTCOMES, names.DESIGN]
    usual = chain(*tiers, *(tier for column in declared for tier in column.tiers))
    scales = [*RESPONSE.tiers[0], *CONFIDENCE.tiers[0], options.one_response, options.confidence]
    return FileOptions(
        sheet=options.sheet,
        separator=options.separator,
        encoding=options.encoding,
        header=options.header,
        skip_empty=bool(options.skip_empty),
        participant=options.participants,
        is_one_person=options.participant is False,
        known_columns={name for name in usual if len(name) > 2} - {*names.SIGNAL, "hit", "miss"},
        expected_columns={*categories, *options.columns, *options.listed_outcomes},
        participant_names=names.PARTICIPANT,
        scale_columns={names.plain(name) for name in scales if isinstance(name, str)},
        keep_case=categories,
    )


def _counted(sheet: Sheet, options: Options, origin: Account, wanted: tuple[str, ...] | None) -> Data:
    if wanted is not None:
        return assembled(read_categories(sheet, task_for(wanted), options), options, origin)
    coding, not_detection = read_any(sheet, options)
    return replace(assembled(coding, options, origin), undecided=Undecided(sheet, not_detection))


def to_data(source: Any) -> Data:
    """Whatever the user passed as `Data`, in the reading that it has by itself."""
    if isinstance(source, Data):
        return source
    return from_counts(source) if _is_counts(source) else read(source)


def _is_counts(source: Any) -> bool:
    if isinstance(source, np.ndarray) or getattr(source, "ndim", None) == 1:
        return True
    return isinstance(source, list | tuple) and any(isinstance(one, Number | list | tuple) for one in source)


def as_data(source: Any, categories: Sequence[str] | None = None, *, sliders: bool = False) -> Data:
    """A `Data`, path, frame or flat list of counts, as the data that a model needs.

    With `categories`, the result has exactly these, in this order. Without, it is detection data or those
    of another task with models of its own, with confidence from a slider in bins; `sliders` asks only for
    what classical measures need.
    """
    wanted = None if categories is None else tuple(map(str, categories))
    if wanted is not None and not isinstance(source, Data) and not _is_counts(source):
        return read(source, categories=wanted)
    data = to_data(source)
    if wanted is not None:
        data = _in_categories(data, wanted)
    elif not (data.task.has_measures if sliders else data.task.usual_rivals):
        raise _why_not_detection(data)
    elif data.confidence is not None and data.scores is None and not sliders:
        raise InputError(
            "Confidence comes from a slider, and a rating model needs it in bins. Pass "
            f"{option('bins', 3)} for "
            f"three equally full bins, or the cuts, as in {option('bins', [33, 67])}. To use the "
            "answers alone, "
            f"pass {option('confidence', False)}."
        )
    return data if data.undecided is None else replace(data, undecided=None)


def _why_not_detection(data: Data) -> InputError:
    if "counts" in data.account.options:
        return InputError(typed.not_detection(data))
    found = f"Signal and noise trials are needed, but the data have the categories {quoted(data.categories)}."
    if data.undecided is None or not data.undecided.not_detection:
        return InputError(found)
    sheet, account = data.undecided.sheet, data.account
    try:
        read_or_ask(
            lambda tried: assembled(read_detection(sheet, tried), tried, account),
            Options.of(account.options),
            account.sources,
        )
    except OpenQuestions as stop:
        stop.preface = found
        return stop
    except InputError:
        pass
    return InputError(f"{found}\n{data.undecided.not_detection}")


def _in_categories(data: Data, wanted: tuple[str, ...]) -> Data:
    if data.categories == wanted:
        return data
    matched, given = in_categories(data.task, wanted), data.account.options
    if "counts" in given and (matched is None or not data.task.has_roc):
        return from_counts(given["counts"], categories=wanted)
    if matched is not None and (category := matched[0][data.category]).min() >= 0:
        task = matched[1]
        confidence = data.confidence if data.scores is None or task.is_rated else None
        reading = [one for one in data.account.reading if one not in data.task.reading]
        account = replace(data.account, reading=(*reading, *task.reading))
        data = replace(data, category=category, task=task, confidence=confidence, account=account)
        return (
            data
            if data.account.rows_read or not given
            else replace(data, account=typed.in_model_order(data, wanted))
        )
    if data.undecided is not None:
        sheet, origin = data.undecided.sheet, data.account
        return read_or_ask(
            lambda tried: _counted(sheet, tried, origin, wanted), Options.of(given), origin.sources
        )
    if "noise_counts" in given and wanted[0].startswith("noise:"):
        return from_counts(data.tabulate().counts[0], categories=wanted)
    raise InputError(
        f"The model has the categories {quoted(wanted, 20)}, but the data have {quoted(data.categories, 20)}."
    )


def category_names(source: Any) -> tuple[str, ...]:
    """The count columns or labels that could be a model's categories, with no "noise:" or "signal:"."""
    categories = to_data(source).categories
    return tuple(dict.fromkeys(name.removeprefix("noise:").removeprefix("signal:") for name in categories))
