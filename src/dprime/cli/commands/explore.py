"""`dprime explore`."""

from __future__ import annotations

import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dprime.cli.data_options import FLAGS, READING, REPEATABLE, Source, with_data
from dprime.cli.model_options import (
    DistOption,
    ModelOption,
    ModelSettingOption,
    ThresholdTypeOption,
    chosen_model,
)
from dprime.errors import InputError, listing

if TYPE_CHECKING:
    from dprime.explorer.reading import DataOption, Opening


def data_options() -> list[DataOption]:
    """The command line's own, for the page's dialog."""
    from dprime.explorer.reading import DataOption

    return [
        *(DataOption("text", name, text, word) for name, word, text in READING),
        *(DataOption("list", name, text, word) for name, word, text in REPEATABLE),
        *(DataOption("flag", name, text) for name, text in FLAGS),
    ]


def opening(source: Source, **grouping: Any) -> Opening | None:
    """Refuses at once what no data option could mend."""
    from dprime.data.tables.files import find_files
    from dprime.explorer.reading import Opening

    if not source.given:
        return None
    if "-" in source.paths:
        raise InputError(
            "The explorer reads its data more than once, so it needs a file, not standard input."
        )
    if source.counts:
        source.read()
    else:
        find_files(source.paths)
    return Opening(
        "Counts" if source.counts else listing([Path(path).name for path in source.paths], 3),
        lambda options, categories: replace(source, options=options).read(categories),
        source.options,
        grouping,
    )


@with_data
def explore(
    source: Source,
    model: ModelOption = None,
    dist: DistOption = None,
    threshold_type: ThresholdTypeOption = None,
    option: ModelSettingOption = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COL", help="Step through this column's levels, not the participants. Repeatable."
        ),
    ] = None,
    conditions: Annotated[
        str,
        typer.Option(
            metavar="COL", help="For yes/no data: give each level of this column its own criterion."
        ),
    ] = "",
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

    import webbrowser

    from dprime.explorer import app, server

    data = opening(source, by=",".join(by or ()), conditions=conditions, pool=pool)
    running = server.server_for(app.create_app(pages.pages(chosen, model), data_options(), data))
    with server.listen(port) as listener, suppress(KeyboardInterrupt):
        print(f"The explorer is at {server.address(listener)} (Ctrl-C stops it).", flush=True)
        if not no_browser:
            # A thread, because a browser that runs in the terminal would block the server that it waits for.
            Thread(target=webbrowser.open, args=[server.address(listener)], daemon=True).start()
        running.run([listener])
