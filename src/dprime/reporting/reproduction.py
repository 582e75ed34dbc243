"""The command and the code that make a report again, and the files that they read."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dprime.data.account import Account, InputFile
from dprime.data.names import plain
from dprime.errors import listing
from dprime.reporting.analyses import Analyses
from dprime.reporting.blocks import Block, Code, Paragraph
from dprime.shells import command_line, spellings
from dprime.tasks.task import Task

DATA_FILE = "report-data.csv"  # no table has this name
_PAGE = "report.html"
_WIDTH = 96
_FLAGS = {"models": "model", "formulas": "formula", "priors": "prior", "options": "option"}
_TYPED = {"counts": "counts", "noise_counts": "noise", "signal_counts": "signal"}


def _has_source(account: Account) -> bool:
    """Whether the data can be named again, which a data frame or standard input cannot."""
    return bool(_TYPED.keys() & account.options.keys() or (account.sources and "-" not in account.sources))


def _columns(analyses: Analyses) -> list[str]:
    """All that any analysis told apart."""
    data, specifications = analyses.data, [fits.specification for fits in analyses.comparison.fits]
    specifications += [analyses.posterior.specification] if analyses.posterior else []
    named = [data.participant] if data.participant else []
    named += [*filter(None, [analyses.study.item]), *analyses.factors]
    return list(dict.fromkeys([*named, *(column for one in specifications for column in one.columns)]))


def _own_copy(analyses: Analyses) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The trials that the analyses told apart, in the data's own labels, and the options that read them."""
    data, task, columns = analyses.data, analyses.data.task, _columns(analyses)
    keys = [*(data.rows[column] for column in columns), data.category]
    count = pd.Series(data.count).groupby(keys, observed=True, dropna=False).sum()
    *levels, category = (count.index.get_level_values(place) for place in range(len(keys)))
    frame, options = pd.DataFrame(dict(zip(columns, levels, strict=True))), dict[str, Any]()

    def add(role: str, values: Any) -> None:
        options[role] = role + "_" * (role in frame)
        frame[options[role]] = values

    if task.has_roc:
        is_signal, answer = np.divmod(category.to_numpy(), len(task.answers))
        if own := [column for column in columns if data.account.roles.get(column) == "stimulus"]:
            options["stimulus"] = own[0]
        else:
            add("stimulus", np.array([task.label(name) for name in task.classes])[is_signal])
        for name, labels in frame[options["stimulus"]].groupby(np.array(task.classes)[is_signal]):
            options[name] = labels.unique().tolist()
        for role, scale, labels in _answer_columns(task):
            add(role, np.array(labels)[answer])
            options[scale] = list(dict.fromkeys(labels[len(labels) // 2 * (role == "confidence") :]))
    elif task.usual_rivals:
        for name, (codes, spelt) in task.trial_columns(category.to_numpy()).items():
            if plain(name) not in map(plain, columns):
                frame[name] = codes if spelt is None else np.array(spelt)[codes]
    else:
        frame["category"] = np.array(task.categories)[category]
    add("count", count.to_numpy())
    units = {"participant": data.participant, "item": analyses.study.item}
    return frame, options | {role: column for role, column in units.items() if column}


def _answer_columns(task: Task) -> list[tuple[str, str, Sequence[str]]]:
    """Confidence that was given apart from the answer stays apart, since it decides the usual rivals."""
    if not (task.has_confidence and task.is_rated):
        return [("response", "scale", task.answers)]
    # Each label is the answer, a space and the confidence, and either may hold spaces of its own.
    words = [label.split(" ") for label in task.answers]
    sides = (words[: len(words) // 2], words[len(words) // 2 :])
    said = [" ".join(os.path.commonprefix(side)) for side in sides for _ in side]  # noqa: RUF071 - of words
    sure = [label.removeprefix(f"{answer} ") for answer, label in zip(said, task.answers, strict=True)]
    return [("response", "scale", said), ("confidence", "confidence_scale", sure)]


def enclosures(analyses: Analyses) -> dict[str, bytes]:
    """By name, the inputs that came from no file."""
    files = {name: text.encode() for name, text in analyses.enclosed.items()}
    if not _has_source(analyses.data.account):
        files[DATA_FILE] = _own_copy(analyses)[0].to_csv(index=False, lineterminator="\n").encode()
    return files


def _account(analyses: Analyses) -> Account:
    if _has_source(analyses.data.account):
        return analyses.data.account
    return Account(0, 0, sources=(DATA_FILE,), options=_own_copy(analyses)[1])


def _options(keywords: dict[str, Any]) -> Iterator[list[str]]:
    for name, value in keywords.items():
        flag = _FLAGS.get(name, name).replace("_", "-")
        if isinstance(value, bool):
            yield [f"--{flag}" if value else f"--no-{flag}"]
        elif isinstance(value, dict):
            yield from ([f"--{flag}", f"{key}={setting}"] for key, setting in value.items())
        else:
            yield from ([f"--{flag}", str(one)] for one in (value if isinstance(value, tuple) else [value]))


def _words(analyses: Analyses) -> list[str]:
    words = [word for option in _options(analyses.settings.given()) for word in option]
    return ["dprime", "report", *_account(analyses).arguments(), *words, "-o", _PAGE]


def command(analyses: Analyses) -> str:
    """On one line, since shells continue lines in different ways."""
    return command_line(_words(analyses))


def command_blocks(analyses: Analyses) -> list[Block]:
    """A page may be read on any system. So where shells differ, it has the command for each."""
    shells: dict[str, list[str]] = {}
    for shell, line in spellings(_words(analyses)).items():
        shells.setdefault(line, []).append(shell)
    blocks: list[Block] = []
    for line, names in shells.items():
        blocks += [Paragraph(f"In {listing(names)}:")] * (len(shells) > 1) + [Code(line)]
    return blocks


def _literal(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_literal(key)}: {_literal(item)}' for key, item in value.items())}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    text = repr(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and not set(value) & set("'\"") else text


def _call(start: str, arguments: list[str], keywords: dict[str, Any]) -> str:
    parts = [*arguments, *(f"{name}={_literal(value)}" for name, value in keywords.items())]
    line = f"{start}({', '.join(parts)})"
    return line if len(line) <= _WIDTH else "\n".join([f"{start}(", *(f"    {part}," for part in parts), ")"])


def code(analyses: Analyses) -> str:
    account = _account(analyses)
    if account.sources:
        source = account.sources[0] if len(account.sources) == 1 else account.sources
        reading = _call("data = dp.read", [_literal(source)], account.options)
    else:
        reading = _call("data = dp.from_counts", [], {_TYPED[name]: n for name, n in account.options.items()})
    reporting = _call("report = dp.report", ["data"], analyses.settings.given())
    return "\n".join(["import dprime as dp", "", reading, reporting, f'report.save("{_PAGE}")'])


def _names(files: tuple[InputFile, ...]) -> list[str]:
    """Each file's path below the folder that they share, which does not say whose machine this was."""
    paths = [Path(file.path) for file in files]
    if len({path.anchor for path in paths}) != 1:
        return [path.name for path in paths]
    shared = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(shared).as_posix() for path in paths]


def inputs(analyses: Analyses) -> pd.DataFrame:
    rows = [
        (name, file.size, file.sha256 or "changed since it was read")
        for files in (analyses.data.account.files, analyses.model_files)
        for name, file in zip(_names(files), files, strict=True)
    ]
    rows += [
        (name, len(text), hashlib.sha256(text).hexdigest()) for name, text in enclosures(analyses).items()
    ]
    return pd.DataFrame(rows, columns=["file", "bytes", "SHA-256"])
