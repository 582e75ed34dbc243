"""The `dprime` command: finds the subcommands, and turns bad input into a message and exit status 2."""

import gc
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

import dprime
from dprime.cli import commands
from dprime.cli.printing import InputKeepingCommand, with_keep
from dprime.cli.streams import steady_streams
from dprime.errors import InputError, on_command_line

_INTERRUPTED = 130  # the exit status after Ctrl-C


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"dprime {dprime.__version__}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Signal detection and threshold models: fit, compare, plan, report and explore."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_overview,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for module in pkgutil.iter_modules(commands.__path__):
        command = getattr(import_module(f"{commands.__name__}.{module.name}"), module.name)
        app.command(module.name, cls=InputKeepingCommand)(with_keep(command))
    return app


def run() -> None:
    """As a process of its own. Its objects are mostly modules, which the collector would scan in vain."""
    gc.set_threshold(100_000)
    try:
        with steady_streams():
            main()
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            from dprime.engine.machine import is_assembling

            if is_assembling():
                os._exit(_INTERRUPTED)  # Python would wait for that thread
        raise
    finally:
        gc.freeze()


def main(arguments: list[str] | None = None) -> None:
    before = on_command_line.set(True)
    try:
        build_app()(arguments, prog_name="dprime", windows_expand_args=False)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        on_command_line.reset(before)
