"""`dprime explore`."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dprime.cli.data_options import Source, with_data
from dprime.cli.design_options import StrengthByOption
from dprime.cli.model_options import (
    DistOption,
    ModelOption,
    ModelSettingOption,
    ThresholdTypeOption,
    chosen_model,
)
from dprime.errors import InputError
from dprime.shells import command_line

if TYPE_CHECKING:
    from dprime.explorer.answers import Opening


def opening(source: Source, **study: Any) -> Opening | None:
    """Refuses at once what no data option could mend."""
    from dprime.data.tables.files import find_files
    from dprime.explorer.answers import Opening
    from dprime.explorer.sources import DataSource

    if not source.given:
        return None
    if "-" in source.paths:
        raise InputError(
            "The explorer reads its data more than once, so it needs a file, not standard input."
        )
    if source.counts:
        return Opening(DataSource(source.read()), study)
    find_files(source.paths)
    return Opening(DataSource(list(source.paths)), {"reading": source.options, **study})


@with_data
def explore(
    source: Source,
    model: ModelOption = None,
    dist: DistOption = None,
    threshold_type: ThresholdTypeOption = None,
    option: ModelSettingOption = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="A condition, whose levels can be stepped through. Repeatable."),
    ] = None,
    bias_by: Annotated[
        list[str] | None,
        typer.Option(
            "--bias-by",
            "--conditions",
            metavar="COL",
            help="It moves only the response bias. With yes/no answers, one table holds its levels.",
        ),
    ] = None,
    strength_by: StrengthByOption = None,
    pool: Annotated[bool, typer.Option("--pool", help="Sum over a column of unequal base rates.")] = False,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="The port; by default 8350 if it is free."),
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
    export: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write a static site in place of serving one.")
    ] = None,
) -> None:
    """See what a model predicts, and fit your own data, in the browser."""
    from dprime.explorer import pages, site

    if model is None and (dist or threshold_type or option):
        model, threshold_type = pages.FIRST, threshold_type or pages.FREE_THRESHOLDS
    chosen = chosen_model(model, dist, threshold_type, option) if model else None
    if export is not None:
        if source.given:
            raise InputError(
                "An exported site holds no data. Leave out DATA; a link can carry a table of counts."
            )
        # Where the model's file lies on this computer is not for a public site.
        site.export(pages.pages(chosen, model and Path(model).name), export)
        print(f"Wrote {export}. Put it on any web host.", file=sys.stderr)
        return

    from dprime.explorer import app, server

    data = opening(source, by=by or [], bias_by=bias_by or [], strength_by=strength_by or [], pool=pool)
    offered = pages.pages(chosen, model)
    with server.listen(port) as listener, suppress(KeyboardInterrupt):
        # An open page can go on only with a server on its own port.
        taken = server.port_of(listener)
        own_port = [] if taken == (port or server.USUAL_PORT) else ["--port", str(taken)]
        restart = command_line(["dprime", *sys.argv[1:], *own_port])
        running = server.server_for(app.create_app(offered, data, restart))
        print(f"The explorer is at {server.address(listener)} (Ctrl-C stops it).", flush=True)
        if not no_browser:
            server.show_in_browser(listener)
        running.run([listener])
