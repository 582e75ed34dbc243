from pathlib import Path
from typing import Annotated

import typer

from dprime.errors import InputError
from dprime.shells import command_line


def example(path: Annotated[Path, typer.Argument(help="Where to write it.")] = Path("example.csv")) -> None:
    """Write a small simulated data set to try things on."""
    from dprime.data.example import example as shipped

    content = shipped().read_bytes()
    path = path / "example.csv" if path.is_dir() else path
    try:
        with path.open("xb") as file:
            file.write(content)
    except FileExistsError:
        if path.read_bytes() != content:
            raise InputError(
                f"{path} exists and was left as it is. Give another name: dprime example NAME."
            ) from None
    checking = command_line(["dprime", "check", str(path)])
    print(f"{path} holds simulated recognition ratings of 12 participants. Try: {checking}")
