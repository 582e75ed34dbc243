"""The peers' scripts, each run by the command in an environment variable."""

import json
import os
import shlex
import subprocess
import time
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = SHARED / "data"


class Unavailable(Exception):
    """A benchmark lacks its peer or its data."""


def command_of(variable: str) -> list[str]:
    if variable not in os.environ:
        raise Unavailable(f"set {variable} to the command that starts the peer's interpreter")
    return shlex.split(os.environ[variable])


def run_peer(variable: str, *arguments: object) -> dict:
    """The JSON line that a peer prints, and the seconds that its process took."""
    began = time.perf_counter()
    done = subprocess.run(
        [*command_of(variable), *map(str, arguments)],
        cwd=SHARED / "peers",
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1]) | {"process_s": time.perf_counter() - began}


def ordinal_seconds() -> tuple[int, float]:
    """How many of the Klauer participants R's ordinal::clm fits, and the seconds of its loop."""
    result = run_peer("DPRIME_RSCRIPT", "run_ordinal.R")
    return result["fits"], result["seconds"]
