"""A MkDocs hook that writes the reference pages from the program, so that they cannot go stale."""

import html
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import typer

import dprime
from dprime.cli.app import build_app
from dprime.cli.data_options import with_data
from dprime.models.family import Family
from dprime.result import Result

WIDTH = 100
DATA_OPTIONS = inspect.signature(with_data(lambda source: None)).parameters.keys()
TITLES = {  # by the package that a name comes from
    "data": "Data",
    "models": "Models",
    "inference": "Analysis",
    "planning": "Planning",
    "reporting": "Reports and files",
    "output": "Reports and files",
    "explorer": "The explorer",
    "errors": "Errors",
}


def on_page_markdown(markdown: str, **_: Any) -> str:
    writers = {"commands": commands, "api": api}
    markdown = re.sub(r"<!-- generated: (\w+) -->", lambda mark: "\n\n".join(writers[mark[1]]()), markdown)
    return re.sub(r"(?m)^\|.*", lambda row: _bare_bars(row[0]), markdown)


def _bare_bars(row: str) -> str:
    """GitHub needs a backslash before a bar in a table's code, and Python-Markdown would print it."""
    return re.sub(r"`[^`]*`", lambda code: code[0].replace(r"\|", "|"), row)


def _prose(text: str) -> str:
    """Outside code, signs such as < and * are meant as they stand."""
    parts = re.split(r"(`[^`]*`)", text)
    parts[::2] = [re.sub(r"[*|]", r"\\\g<0>", html.escape(part, quote=False)) for part in parts[::2]]
    return "".join(parts)


def commands() -> Iterator[str]:
    program: Any = typer.main.get_command(build_app())
    data_rows = {}
    for name, command in program.commands.items():
        context = typer.Context(command, info_name=name)
        rows = {p.name: record for p in command.params if (record := p.get_help_record(context))}
        yield f"## {name}"
        arguments = [
            p.metavar or f"[{p.name.upper()}]" for p in command.params if p.param_type_name == "argument"
        ]
        yield f"```text\ndprime {' '.join([name, *arguments])} [OPTIONS]\n```"
        yield _prose(inspect.cleandoc(command.help))
        if rows.keys() >= DATA_OPTIONS:
            data_rows = {option: rows.pop(option) for option in list(rows) if option in DATA_OPTIONS}
            yield "It takes the [data options](#data-options)."
        if rows:
            yield _options(rows)
    yield "## Data options"
    yield "[Data](data.md) says when each is needed."
    yield _options(data_rows)


def _options(rows: dict[str, tuple[str, str]]) -> str:
    lines = [f"| `{usage}` | {_prose(' '.join(meaning.split()))} |" for usage, meaning in rows.values()]
    return "\n".join(["| option | meaning |", "|---|---|", *lines])


def api() -> Iterator[str]:
    sections: dict[str, list[str]] = {package: [] for package in TITLES}
    for name in sorted(dprime.__all__, key=str.lower):
        value = getattr(dprime, name)
        module = value.__name__ if inspect.ismodule(value) else value.__module__
        sections[module.split(".")[1]] += _entry(name, value)
    for package, entries in sections.items():
        yield f"## {TITLES[package]}"
        yield from entries


def _entry(name: str, value: Any) -> Iterator[str]:
    yield f"### {name}"
    if callable(value) and not (inspect.isclass(value) and _is_returned(value)):
        yield f"```text\n{_signature(f'dp.{name}', value)}\n```"
    yield re.sub(r"(?m)^    ([\w, ]+):", r"- `\1`:", _prose(inspect.getdoc(value) or "").replace("Args:", ""))
    if isinstance(value, Family):
        yield f"Its registered name is `{value.name}`; see [Models](models.md)."
    elif members := list(_members(value)):
        yield "\n".join(["| member | meaning |", "|---|---|", *members])


def _is_returned(kind: type) -> bool:
    """Whether users get such objects from functions, and do not make them."""
    return issubclass(kind, Result | Exception | dprime.Model | dprime.Parameter)


def _members(owner: Any) -> Iterator[str]:
    """A module's functions, or the documented methods and properties of a class."""
    if inspect.ismodule(owner):
        members = {name: getattr(owner, name) for name in owner.__all__}
    else:
        bases = [base for base in getattr(owner, "__mro__", ()) if base is not Result]
        own = [base for base in reversed(bases) if base.__module__.startswith("dprime.")]
        members = {name: member for base in own for name, member in vars(base).items()}
    for name, member in members.items():
        is_property = isinstance(member, property | cached_property)
        if not name.startswith("_") and (is_property or inspect.isfunction(member)) and member.__doc__:
            usage = name if is_property else f"{name}({_arguments(member)})"
            yield f"| <span>`{usage}`</span> | {_prose(' '.join(member.__doc__.split()))} |"


def _arguments(function: Any) -> str:
    """As a call would give them: without `self` and the types."""
    parameters = inspect.signature(function).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(plain))[1:-1]


def _signature(name: str, function: Any) -> str:
    return textwrap.fill(f"{name}({_arguments(function)})", WIDTH, subsequent_indent="    ")
