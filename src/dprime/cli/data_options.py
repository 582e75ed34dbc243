"""The arguments that describe data, written once for every command that reads some."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dprime.errors import InputError
from dprime.shells import command_line

if TYPE_CHECKING:
    from dprime.data.dataset import Data

# Option, placeholder, help. Each is a keyword of `dprime.read`.
READING = [
    ("stimulus", "COL", "The column that says whether a trial was signal or noise."),
    ("signal", "VALUE", "The stimulus value, or values, that mean signal."),
    ("noise", "VALUE", "The stimulus values that mean noise, if there are several."),
    ("response", "COL", "The column of answers or ratings; or the count columns, as A,B,…."),
    ("yes", "VALUE", 'The answer, or answers, that mean "signal".'),
    ("accuracy", "COL", "A column of right and wrong, in place of the answer."),
    ("confidence", "COL", "Confidence in the answer, to be folded with it into one scale."),
    ("confidence_scale", "V1,V2,…", "The confidence values, from least to most sure."),
    ("scale", "V1,V2,…", "The ratings, from sure noise to sure signal. 6..1 is a reversed scale."),
    ("bins", "N|CUT,CUT,…", "Cut a slider into N equally full bins, or at these values."),
    (
        "outcomes",
        "H,M,FA,CR",
        "The columns, or labels, for hits, misses, false alarms and correct rejections.",
    ),
    ("count", "COL", "The column that says how many trials a row stands for."),
    ("participant", "COL", 'The column, or columns, that name participants; or "file", "folder" or "row".'),
    ("item", "COL", "The column that names items, such as words, images or cases."),
    ("header", "ROW", "The row that holds the columns' names, if it is misjudged."),
    ("sheet", "NAME", "The sheet of a workbook."),
    ("separator", "NAME", "What separates the columns, if it is misjudged: a character, tab or space."),
    ("encoding", "NAME", "The encoding of a text file, if not Unicode or Windows-1252."),
]
REPEATABLE = [
    ("missing", "[COL=]VALUE", 'Leave out rows with this stimulus, answer or confidence; "" for blanks.'),
    ("where", "COL=VALUE", "Keep only these rows. Also COL!=VALUE, COL>NUMBER, and COL for filled."),
]
_COUNTS = [
    ("counts", "N N …", "In place of DATA: hits, misses, false alarms, correct rejections; or a tree's."),
    ("noise_counts", "N,N,…", "In place of DATA: the noise trials' ratings, sure noise first."),
    ("signal_counts", "N,N,…", "The signal trials' ratings, sure noise first."),
]
FLAGS = [
    ("no_confidence", "Read the answers alone, although there is a confidence column."),
    ("no_count", "Take each row as one trial, although a column may count trials."),
    ("no_participant", "Take all trials as one person's."),
    ("no_item", "Do not treat any column as items."),
    ("skip_empty", "Leave out, and count, the files that hold no trials."),
    ("keep_practice", "Use rows that look like practice trials."),
]
_SWITCHES = [name.removeprefix("no_") for name, _ in FLAGS if name.startswith("no_")]


@dataclass(frozen=True)
class Source:
    """The data as the command line describes them, not yet read."""

    paths: tuple[str, ...]
    counts: dict[str, str]  # the count options that were given
    options: dict[str, Any]  # the keywords for `dprime.read` that were given

    @property
    def given(self) -> bool:
        return bool(self.paths or self.counts)

    def read(self, categories: Sequence[str] | None = None) -> Data:
        """The data, in a model's `categories` if it has its own. Pass the result on to `fit` and the like."""
        from dprime.data.counting.reading import read

        if not self.given:
            raise InputError("No data were given. Name a file or a folder, or pass --counts 75 25 30 20.")
        if self.counts:
            return self._typed(categories)
        return read(list(self.paths), categories=categories, **self.options)

    def _typed(self, categories: Sequence[str] | None) -> Data:
        from dprime.data.counting.reading import as_data, from_counts

        if self.options:
            option = next(iter(self.options)).replace("_", "-")
            raise InputError(f"--{option} describes a file, so it does not go with typed counts.")
        # An option takes one word, so the further numbers of "--counts 75 25 30 20" arrive as DATA.
        if self.paths and "counts" not in self.counts:
            raise InputError(
                "Give either DATA or counts, with commas between ratings: --noise-counts 40,30,20,10."
            )
        if files := [word for word in self.paths if any(letter.isalpha() for letter in word)]:
            raise InputError(f'Give either DATA or --counts, not both: "{files[0]}" is not a count.')
        typed = {
            name: " ".join([text, *self.paths]).replace(",", " ").split()
            for name, text in self.counts.items()
        }
        data = from_counts(
            typed.get("counts"), noise=typed.get("noise_counts"), signal=typed.get("signal_counts")
        )
        return data if categories is None else as_data(data, categories)


def _option(name: str, kind: Any, default: object, **settings: Any) -> inspect.Parameter:
    annotation = Annotated[kind, typer.Option("--" + name.replace("_", "-"), show_default=False, **settings)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _parameters() -> list[inspect.Parameter]:
    argument = typer.Argument(metavar="[DATA]...", help="Files, a folder, or - for standard input.")
    return [
        inspect.Parameter(
            "data_paths",
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[list[str] | None, argument],
        ),
        *(_option(name, str | None, None, metavar=word, help=text) for name, word, text in _COUNTS + READING),
        *(_option(name, list[str] | None, None, metavar=word, help=text) for name, word, text in REPEATABLE),
        *(_option(name, bool, False, help=text) for name, text in FLAGS),
    ]


def _add_command(
    error: InputError, context: typer.Context, paths: Sequence[str], own: Collection[str]
) -> None:
    """Ends open questions with the user's command, as it would be with each first choice."""
    from dprime.data.account import option_words
    from dprime.data.counting.questions import OpenQuestions

    if not isinstance(error, OpenQuestions):
        return
    words = ["dprime", str(context.info_name), *paths]
    for parameter in context.command.params:
        value = context.params.get(str(parameter.name))
        if parameter.name not in own or value in (None, (), [], parameter.default):
            continue
        flag = max(parameter.secondary_opts if value is False else parameter.opts, key=len)
        for one in value if isinstance(value, list | tuple) else [value]:
            words += [flag] if isinstance(one, bool) else [flag, str(one)][not flag.startswith("-") :]
    error.call = command_line([*words, *option_words(error.options)])


def with_data(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command DATA and every data option, which it receives as its parameter `source: Source`."""
    signature = inspect.signature(command, eval_str=True)
    own = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in signature.parameters.values()
        if parameter.name != "source"
    ]
    # A command's own option wins over a data option of the same name.
    added = [parameter for parameter in _parameters() if parameter.name not in signature.parameters]

    @functools.wraps(command)
    def run(context: typer.Context, **arguments: Any) -> None:
        values = {parameter.name: arguments.pop(parameter.name) for parameter in added}
        options = {name: value for name, value in values.items() if value not in (None, False, [])}
        paths = tuple(options.pop("data_paths", ()))
        counts = {name: options.pop(name) for name, _, _ in _COUNTS if name in options}
        options |= {name: False for name in _SWITCHES if options.pop(f"no_{name}", False)}
        try:
            command(source=Source(paths, counts, options), **arguments)
        except InputError as error:
            _add_command(error, context, paths, arguments)
            raise

    own.append(inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context))
    run.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
    return run
