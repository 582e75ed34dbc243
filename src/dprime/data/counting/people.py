"""Which columns name the participants and the items, judged by their names and their structure."""

from __future__ import annotations

import filecmp
import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from dprime.data import names
from dprime.data.counting.coding import Coding
from dprime.data.counting.options import Options
from dprime.data.counting.questions import Choice, ask, each
from dprime.data.tables.labels import coded, quoted
from dprime.data.tables.sheet import Sheet
from dprime.data.trials import varies
from dprime.errors import option, unknown

ROW = "row"  # as the participant: each row of counts is one
_FEWEST_ITEMS = 5
_JUDGED_ROWS = 200_000
_GROUP = re.compile(r"\b(\w*group|grp|gruppe|cohort|site|lab|school|diagnosis|population|experiment|exp)\b")
_TRAIT = re.compile(
    r"\b(age|sex|gender|study|sample|class)\b"
)  # of people, or as well of what they are shown
_OCCASION = re.compile(r"\b(ses|sess|session|day|week|visit|run|block|part|phase|pre|post|time|wave|test)\b")
_DESIGN = re.compile(
    r"cond|trial|stim|item|word|image|level|contrast|coheren|intensit|duration|delay|size|payoff|percent|prob"
    r"|strength|difficult|dataset|loop|\b(list|soa|lag|load|bias|rate|task|type|this\w*|cycle|round|rep\w*)\b"
)
_CODE = re.compile(r"(?i)(s|p|pp|ppt|vp|id|sub|subj|subject|participant|obs)[ _-]?\d+")


def is_by_row(sheet: Sheet, options: Options) -> bool:
    return options.participant == ROW and names.find_column(ROW, sheet.columns) is None


def named_participant(sheet: Sheet, options: Options, taken: Collection[str] = ()) -> list[str]:
    """The column that was named or made for participants; or else those with the most usual name."""
    if options.participant is False or is_by_row(sheet, options):
        return []
    if sheet.participant is not None:
        return [sheet.participant]
    if options.participant:
        return [sheet.column(",".join(options.participants))]
    return names.usual(names.PARTICIPANT, (name for name in sheet.columns if name not in taken))


def find_participant(coding: Coding, options: Options) -> str | None:
    sheet = coding.sheet
    found = named_participant(sheet, options, coding.roles)
    if options.participant is not None or sheet.participant is not None:
        return next(iter(found), None)
    found = [name for name in found if names.plain(name) != "id" or not _is_no_person(coding, name)]
    # Several such columns are no matter if they name the same people.
    if len(found) > 1 and len(sheet.frame[found].drop_duplicates()) > sheet.frame[found].nunique().min():
        choices = [choice for name in found for choice in _ways(coding, name)]
        raise ask(sheet, None, f"columns {quoted(found)} could each be the participant.", choices)
    if found:
        column = sheet.column(found[0])
        if groups := _groups_sharing(coding, column):
            raise ask(sheet, column, _sharing(column, groups), _ways(coding, column))
        return column
    if alike := [
        name for name in sheet.columns if name not in coding.roles and _is_like_people(coding, name)
    ]:
        alike.sort(key=sheet.levels, reverse=True)
        raise ask(
            sheet,
            None,
            f"no column has a usual name for participants, but {quoted(alike, 4)} "
            f"{'is' if len(alike) == 1 else 'are'} laid out like one. Unnamed, all would be pooled as "
            "one person.",
            [
                *(choice for name in alike[:3] for choice in _ways(coding, name)),
                Choice({"participant": False}, "all trials are one person's"),
            ],
        )
    return None


def _ways(coding: Coding, column: str) -> list[Choice]:
    if not (groups := _groups_sharing(coding, column)):
        return each("participant", [column])
    return [
        Choice({"participant": f"{groups},{column}"}, f"each {groups} has its own people"),
        Choice({"participant": column}, "the same people took part each time"),
    ]


def _runs(codes: np.ndarray) -> int:
    return int(np.count_nonzero(codes[1:] != codes[:-1])) + 1


def _with_both_classes(coding: Coding, column: str) -> float:
    """The share of a column's levels that have trials of several classes, among the first rows."""
    classes = np.unique(coding.task.class_of, return_inverse=True)[1]
    if coding.has_whole_rows or not classes.any():
        return 1
    category = coding.category[:_JUDGED_ROWS]
    of_row = pd.Series(classes[category if category.ndim == 1 else category[:, 0]])
    several = of_row.groupby(coding.sheet.labels(column)[0][:_JUDGED_ROWS]).nunique() > 1
    return float(several.mean()) if of_row.nunique() > 1 else 1


def _is_no_person(coding: Coding, column: str) -> bool:
    """Whether a column called "id" numbers the rows or the items."""
    sheet = coding.sheet
    if coding.count.ndim > 1 or "count" in coding.roles.values() or sheet.levels(column) <= _FEWEST_ITEMS:
        return False
    codes = sheet.labels(column)[0][:_JUDGED_ROWS]
    if 2 * _runs(codes) < len(codes):
        return False
    others = [name for name in sheet.columns if name != column and name not in coding.roles]
    return _with_both_classes(coding, column) < 0.5 or any(_is_like_people(coding, name) for name in others)


def _is_like_people(coding: Coding, column: str) -> bool:
    """Whether a column has codes such as S01, or divides the rows into whole sessions."""
    sheet, words = coding.sheet, names.spaced(column)
    known = (_GROUP, _TRAIT, _OCCASION, _DESIGN, names.FOLLOWS_RESPONSE)
    if not 2 <= sheet.levels(column) <= len(sheet.frame) or any(kind.search(words) for kind in known):
        return False
    codes, labels = sheet.labels(column)
    if len(labels) < 2 or _with_both_classes(coding, column) < 0.8:
        return False
    if len(labels) > 2 and all(_CODE.fullmatch(label) for label in labels[:20]):
        return True
    if _runs(codes[:_JUDGED_ROWS]) > len(labels) or _runs(codes) > len(labels):
        return False
    if coding.count.ndim > 1 or "count" in coding.roles.values():
        return len(labels) >= 8 and len(coding.task.classes) > 1
    trials = names.usual(names.TRIAL, sheet.columns)
    restarts = bool(trials) and sheet.levels(trials[0]) < len(codes)
    return len(codes) >= 8 * len(labels) and (restarts or len(labels) >= 4)


def _groups_sharing(coding: Coding, participant: str) -> str | None:
    """The column, or "file" or "folder", whose levels seem to be groups of people but have IDs in common."""
    sheet = coding.sheet
    person, people = sheet.labels(participant)
    if len(people) < 2:
        return None
    for column in sheet.columns:
        words = names.spaced(column)
        if column in (participant, *coding.roles) or sheet.levels(column) > 100:
            continue
        if _GROUP.search(words) or _TRAIT.search(words):
            codes, labels = sheet.labels(column)
            # What people are shown changes within a session. What they are changes only with the person.
            is_lasting = names.plain(column) in ("group", "grp", "cohort") or _runs(codes) <= len(labels)
            if is_lasting and varies(codes, person, len(people)) and _with_both_classes(coding, column) == 1:
                return column
    if len(sheet.parts) < 2:
        return None
    held = _people_in_files(sheet, participant)
    crowded = held[held.duplicated("file", keep=False)]
    if crowded.duplicated("person").any() and not _are_occasions(sheet.parts) and not _are_copies(sheet):
        return "file"
    if len(sheet.paths) == len(sheet.parts):
        folders = np.array([str(path.parent) for path in sheet.paths])
        spread = held.assign(file=folders[held["file"]]).drop_duplicates()
        if spread.duplicated("person").any() and not _are_occasions(
            [path.parent.name for path in sheet.paths]
        ):
            return "folder"
    return None


def _are_copies(sheet: Sheet) -> bool:
    return len(sheet.paths) > 1 and all(filecmp.cmp(sheet.paths[0], path, False) for path in sheet.paths[1:])


def _are_occasions(places: Collection[str]) -> bool:
    return all(_OCCASION.search(names.spaced(place)) for place in places)


def _people_in_files(sheet: Sheet, participant: str) -> pd.DataFrame:
    """The pairs of a person and a file that occur, each as its index."""
    person = sheet.labels(participant)[0]
    starts = np.searchsorted(sheet.frame.index, sheet.starts)
    rows = np.union1d(np.flatnonzero(person[1:] != person[:-1]) + 1, starts[starts < len(person)])
    pairs = pd.DataFrame({"person": person[rows], "file": np.searchsorted(starts, rows, side="right") - 1})
    return pairs[pairs["person"] >= 0].drop_duplicates()


def _sharing(participant: str, groups: str) -> str:
    where = f'levels of column "{groups}"' if groups not in ("file", "folder") else f"{groups}s"
    return f'the same IDs in column "{participant}" stand in several {where}, as if each had counted from 1.'


def shared_ids(coding: Coding, options: Options) -> list[str]:
    """A warning about a column that the user named, where it would have been a question about any other."""
    column = names.find_column(",".join(options.participants), coding.sheet.columns)
    if column is None or coding.sheet.participant or not (groups := _groups_sharing(coding, column)):
        return []
    return [
        f"Among the participants, {_sharing(column, groups)} Each ID is taken as one person. To tell them "
        f"apart, pass {option('participant', f'{groups},{column}')}."
    ]


def find_item(
    rows: pd.DataFrame, participant: str | None, options: Options, coding: Coding, category: np.ndarray
) -> str | None:
    """The column that was named, or one with a usual name whose levels recur over participants.

    Cases may also recur for one reader alone, so long as each has one truth.
    """
    if isinstance(options.item, str):
        if (found := names.find_column(options.item, rows.columns)) is None:
            raise unknown("column", options.item, rows.columns)
        return found
    if options.item is False:
        return None
    free = [name for name in rows.columns if name not in (participant, *coding.roles)]
    by_name = [*names.ITEM, ("id",) if names.plain(participant or "") == "file" else ()]
    for column in names.usual(by_name, free):
        is_case = names.plain(column) in names.CASE and coding.task.has_roc
        if participant is None and not is_case:
            continue
        item, items = coded(rows[column])
        if len(items) <= _FEWEST_ITEMS or item.min() < 0:
            continue
        if participant and varies(coded(rows[participant])[0], item, len(items)):
            return column
        truth = category >= len(coding.task.answers)
        if is_case and len(items) <= len(item) and not varies(truth, item, len(items)):
            return column
    return None
