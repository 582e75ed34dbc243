"""Data to what the page shows of them: the reading, the study, and the tables of counts to step through."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.counting.options import Options
from dprime.data.counting.questions import Choice, OpenQuestions, Question, each
from dprime.data.counting.reading import as_data
from dprime.data.dataset import Data
from dprime.data.findings import findings
from dprime.data.pooling import base_rates, likely_conditions
from dprime.data.roles import possible_conditions, with_study
from dprime.data.study import BIAS
from dprime.data.tables.options import FileOptions
from dprime.data.tables.reading import read_sheet
from dprime.data.tables.sheet import Sheet
from dprime.errors import InputError, listing
from dprime.explorer.fitting import numbered
from dprime.explorer.pages import MAX_DRAWN_RATINGS, Page
from dprime.explorer.requests import MAX_CONDITIONS, ModelRequest, ReadRequest, StudySettings
from dprime.explorer.sources import DataSource
from dprime.inference.comparison.rivals import entered
from dprime.inference.ml.clusters import pooled_columns
from dprime.inference.setup import matched
from dprime.models.model import Model

MAX_GROUPS = 10_000
_MOST_VALUES = 50  # in a menu


def described(asked: ReadRequest, pages: Mapping[str, Page], source: DataSource) -> dict[str, Any]:
    """As much as can be told. Where that is not all, `questions` or a `problem` say why."""
    found: dict[str, Any] = {"columns": [], "questions": [], "isRead": source.is_read}
    model, settings, sheet = asked.model_for_data(pages), asked.study, None
    try:
        data = _read(model, source, settings)
        sheet = data.undecided and data.undecided.sheet
        chosen = _page_for(data, asked, pages)
        model, data = _matched(chosen.model_for_data(pages), data)
        found["study"] = _study(data)
        data = with_study(data, settings.by, settings.bias_by, settings.strength_by)
        found["study"]["sentences"] = data.study.sentences()
        _check_base_rates(data, settings)
        found["reading"] = _reading(data, settings.pool) | {
            "page": chosen.model,
            "options": {} if data.task.has_roc else chosen.page(pages).changes_to(model),
            "usualRivals": [(name, one.model_dump()) for name, one in _usual_rivals(data, pages).items()],
        }
    except OpenQuestions as stop:
        # A later question may rest on a guess at the first one's answer.
        found["questions"] = [_question(one, source) for one in stop.questions if not one.assumes]
    except InputError as error:
        found["problem"] = source.without_folder(str(error))
    if not source.is_read:
        with suppress(InputError):
            found["columns"] = _columns(sheet or _sheet(source, settings.reading))
    return found


def _read(model: Model, source: DataSource, settings: StudySettings) -> Data:
    return source.read(settings.reading, None if model.needs_categories else model.data_categories)


def trials_of(group: Mapping[str, str], model: Model, source: DataSource, settings: StudySettings) -> Data:
    """The trials that one of the tables sums: their participants, items and the table's own conditions."""
    data = _matched(model, _read(model, source, settings))[1]
    data = with_study(data, settings.by, settings.bias_by, settings.strength_by)
    kept = np.ones(len(data.count), bool)
    for column, level in group.items():
        levels, place = data.locate(column)
        is_shared = data.unlabelled(column)[data.category] & (column in data.study.shared)
        kept &= (levels.iloc[:, 0].astype(str) == level).to_numpy()[place] | is_shared
    if not kept.any():
        raise InputError(f"The data no longer hold {group_name(group)}.")
    units = {"participant": data.participant, "item": data.study.item}
    columns = {role: data.rows[column].array[kept] for role, column in units.items() if column}
    levels, place = data.locate(_side_by_side(data))
    rows = pd.DataFrame(columns | {"condition": numbered(len(levels))[place[kept]]})
    participant, item = (role if column else None for role, column in units.items())
    return Data(rows, data.category[kept], data.count[kept], data.task, participant, item=item)


def _sheet(source: DataSource, options: Options) -> Sheet:
    of_files = FileOptions(
        options.sheet, options.separator, options.encoding, options.header, bool(options.skip_empty)
    )
    return read_sheet(source.located(), of_files)


def _columns(sheet: Sheet) -> list[dict[str, Any]]:
    return [
        {"name": name, "values": sheet.labels(name)[1] if sheet.levels(name) <= _MOST_VALUES else []}
        for name in sheet.columns
    ]


def _question(question: Question, source: DataSource) -> dict[str, Any]:
    choices = [_settings_for(choice.options) | {"when": choice.when} for choice in question.choices]
    return {"found": source.without_folder(question.found), "column": question.column, "choices": choices}


def _settings_for(options: Mapping[str, Any]) -> dict[str, Any]:
    """In the form of the page's own settings."""
    of_study = {name: value for name, value in options.items() if name in StudySettings.model_fields}
    reading = Options.of({name: value for name, value in options.items() if name not in of_study})
    return {"study": of_study, "reading": reading.given()}


def _takes_any_scale(model: Model) -> bool:
    return not model.needs_categories and model.data_categories is None


def _page_for(data: Data, asked: ModelRequest, pages: Mapping[str, Page]) -> ModelRequest:
    """The one in view; but data of a task of their own, such as rankings, bring their usual model."""
    if data.task.has_roc or not _takes_any_scale(asked.model_for_data(pages)):
        return asked
    return next(iter(_usual_rivals(data, pages).values()), asked)


def _usual_rivals(data: Data, pages: Mapping[str, Page]) -> dict[str, ModelRequest]:
    """By the names that they have in a comparison."""
    found = {}
    for text in data.task.usual_rivals:
        if text in pages:
            found[text] = ModelRequest(model=text)
            continue
        entry = entered(text, None, data, {})
        model, page = entry.specification.model, pages[entry.specification.model.name]
        own = {
            name: value for name, value in page.changes_to(model).items() if name not in model.family.sizes
        }
        found[entry.name] = ModelRequest(model=page.id, options=own)
    return found


def _matched(model: Model, data: Data) -> tuple[Model, Data]:
    if not _takes_any_scale(model):
        return matched(model, data)
    _check_scale(data)
    return model, as_data(data)  # the page finds a model for any scale


def _check_scale(data: Data) -> None:
    if data.confidence is not None:
        choices = (*each("bins", [2, 3, 4]), Choice({"confidence": False}))
        found = "Confidence comes from a slider, and a rating model needs it in bins."
    elif data.task.has_roc and len(data.task.answers) > MAX_DRAWN_RATINGS:
        choices = tuple(each("bins", [4, 6, 8]))
        found = f"The data have {data.task.description}, and the explorer draws up to {MAX_DRAWN_RATINGS}."
    else:
        return
    raise OpenQuestions([Question(found, choices)])


def _check_base_rates(data: Data, settings: StudySettings) -> None:
    if not settings.pool and (differing := base_rates(data, [*data.study.people, *data.study.columns()])):
        column, found = differing
        choices = (
            Choice({"bias_by": [column]}, "that is all that it changes"),
            Choice({"by": [column]}, "it may move sensitivity too"),
            Choice({"pool": True}, "you accept the bias"),
        )
        found += " Summing over base rates biases the estimate of sensitivity."
        raise OpenQuestions([Question(found, choices, column)])


def _study(data: Data) -> dict[str, Any]:
    """What the menus show as found, and the columns that could be conditions."""
    roles = {role: name for name, role in data.account.roles.items()}
    study = with_study(data).study
    return {
        "found": roles | {"participant": data.participant, "item": study.item},
        "labels": dict(data.task.class_labels),
        "participants": study.participants,
        "items": study.items,
        "candidates": likely_conditions(data),
        "others": [name for name in possible_conditions(data) if name not in (data.participant, data.item)],
        "account": data.account.sentences(),
        "sentences": (),
    }


def _reading(data: Data, pool: bool) -> dict[str, Any]:
    task, study = data.task, data.study
    biases = _side_by_side(data)
    by = [column for column in study.columns() if column not in biases]
    groupings = [[], by, [*study.people, *by]]
    if by and len(data.locate(groupings[-1])[0]) > MAX_GROUPS:
        groupings.pop()
    tables = [
        table
        for columns in dict.fromkeys(map(tuple, groupings))
        if pool or not base_rates(data, [*columns, *biases])
        for table in _tables(data, list(columns), biases)
    ]
    levels = data.locate(biases)[0]
    return {
        "ratings": len(task.answers) if task.has_roc else None,
        "categories": data.categories,
        "conditions": [", ".join(map(str, row)) for row in levels.to_numpy()],
        "tables": tables,
        "warnings": findings(data),
    }


def _side_by_side(data: Data) -> list[str]:
    """The bias conditions, where one table can hold them. Otherwise each has a table of its own."""
    biases = list(data.study.columns(BIAS))
    is_yes_no = data.task.has_roc and not data.task.is_rated
    are_few = len(data.locate(biases)[0]) <= MAX_CONDITIONS
    return biases if is_yes_no and are_few and not data.study.shared.keys() & biases else []


def group_name(labels: Mapping[str, Any]) -> str:
    return ", ".join(f"{column} {value}" for column, value in labels.items()) or "All data, summed"


def _tables(data: Data, by: list[str], biases: list[str]) -> list[dict[str, Any]]:
    (groups, group), (levels, level) = data.locate(by), data.locate(biases)
    if len(groups) > MAX_GROUPS:
        raise InputError(f"The data have {len(groups):,} groups; the explorer takes up to {MAX_GROUPS:,}.")
    counts = np.zeros((len(groups), len(levels), len(data.categories)), np.int64)
    np.add.at(counts, (group, level, data.category), data.count)
    counts = data.with_shared(groups, counts.swapaxes(0, 1)).swapaxes(0, 1)
    summed = data.summed_over(by + biases)
    about = {
        "summed": f"Summed over {listing(summed)}." if summed else "",
        "sumsPeople": bool(pooled_columns(data, by + biases)),
    }
    return [
        {"label": group_name(labels), "group": labels, "counts": table} | about
        for labels, table in zip(groups.astype(str).to_dict("records") or [{}], counts.tolist(), strict=True)
    ]
