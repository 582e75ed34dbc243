"""How every command hands over its result."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from dprime.errors import InputError
from dprime.files import check_destination, same_file
from dprime.output.formats import EXTENSIONS, FIGURES, SAVED, TABLES
from dprime.output.strict_json import dumps
from dprime.output.text import as_text
from dprime.result import Result

_kept_columns: ContextVar[Sequence[str]] = ContextVar("kept_columns", default=())
_MOST_ROWS = 100  # of a table that is printed beside a saved one


def _checked(paths: list[Path] | None) -> list[Path] | None:
    for path in paths or ():
        check_destination(path.expanduser(), EXTENSIONS)
    return paths


JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document instead of tables.")]
OutputOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        callback=_checked,
        help=f"Also save the result ({SAVED}), table ({', '.join(TABLES)}) or figure ({', '.join(FIGURES)}). "
        "Repeatable.",
    ),
]
_KeepOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COL", help=f'A further column for the {SAVED} file, or "*" for all. Repeatable.'),
]


def _paths(value: Any) -> Iterator[Path]:
    for item in value if isinstance(value, list | tuple) else [value]:
        if isinstance(item, str | Path) and item:
            yield Path(item)


def with_keep(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command that has `--output` the option `--keep`, which `show` then follows."""
    signature = inspect.signature(command, eval_str=True)
    if "output" not in signature.parameters:
        return command

    @functools.wraps(command)
    def run(keep: list[str] | None, **arguments: Any) -> None:
        _kept_columns.set(keep or ())
        command(**arguments)

    keep = inspect.Parameter("keep", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=_KeepOption)
    run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), keep])  # type: ignore[attr-defined]
    run.__annotations__ = {**command.__annotations__, "keep": _KeepOption}
    return run


class InputKeepingCommand(TyperCommand):
    """Stops before any work if `--output` names a file that the command is also given to read."""

    def invoke(self, ctx: Any) -> Any:
        written = ("output", "save_draws")
        given = [path for name, value in ctx.params.items() if name not in written for path in _paths(value)]
        for target in (path for name in written for path in _paths(ctx.params.get(name))):
            if any(same_file(target, path) for path in given):
                raise InputError(
                    f'Writing "{target}" would replace an input of this command. Choose another name.'
                )
        return super().invoke(ctx)


def _save_all(result: Result, paths: Sequence[Path]) -> None:
    """One file that cannot be written does not cost the others."""
    failures = []
    for path in paths:
        try:
            result.save(path, **({"keep": keep} if (keep := _kept_columns.get()) else {}))
            print(f"Wrote {path}", file=sys.stderr)
        except (InputError, OSError) as error:
            failures.append(str(error))
    if failures:
        raise InputError("\n".join(failures))


def _in_brief(result: Result) -> str:
    """Without the long tables."""
    return as_text(
        [
            replace(
                own, text=(*own.text, f"Its {len(own.table):,} rows are printed only without -o."), table=None
            )
            if own.table is not None and len(own.table) > _MOST_ROWS
            else own
            for own in result.sections()
        ]
    )


def show(result: Result, as_json: bool, output: Sequence[Path] | None = None) -> None:
    is_kept = any(path.suffix.lower() in (SAVED, *TABLES) for path in output or ())
    try:
        print(dumps(result.to_dict()) if as_json else _in_brief(result) if is_kept else result, flush=True)
    finally:  # whatever stops the printing must not cost the files
        _save_all(result, output or ())
