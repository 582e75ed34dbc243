"""Large models and long jobs, as whole commands, beside an earlier version of dprime. Medians over seeds."""

import os
import subprocess
import sys
import tempfile
import time
from statistics import median

from benchmarks.peers import DATA, command_of

_KLAUER = DATA / "klauer2015_roc6.csv"
_REPORT = ["report", _KLAUER, "-o", "report.html"]
_WIDE = "* ~ C(soa_ms) + (C(soa_ms) || participant)"
_CROSSED = "d + Ro + criterion ~ 1 + (1 | participant) + (1 | item); * ~ 1 + (1 | participant)"
JOBS = {
    "wide": [
        *("sample", DATA / "hellmann2023_confidence_trials.csv", "--signal", 90),
        *("--model", "metad", "--option", "location=bias", "-f", _WIDE),
    ],
    "crossed": ["sample", DATA / "pratte2010_rating_trials.csv", "--model", "dpsd", "-f", _CROSSED],
    "marginal likelihood": ["sample", _KLAUER, "--model", "dpsd", "--marginal-likelihood"],
    "bootstrap": ["bootstrap", _KLAUER, "--model", "uvsd", "--by", "participant"],
    "report": _REPORT,
}
SEEDS = (1, 2, 3)


def _seconds(python: list[str], arguments: list, seed: int, cache: str) -> float:
    """`cache` holds compiled code and Matplotlib's list of fonts."""
    command = [*python, "-m", "dprime", *map(str, arguments), "--seed", str(seed)]
    environment = os.environ | {"DPRIME_CACHE": cache, "MPLCONFIGDIR": cache}
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
        return time.perf_counter() - began


def _first_run_extra(python: list[str], seed: int) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return _seconds(python, _REPORT, seed, cache) - _seconds(python, _REPORT, seed, cache)


def _row(job: str, pairs: list[list[float]]) -> dict:
    now, before = map(median, zip(*pairs, strict=True))
    return {"job": job, "seconds": now, "earlier": before, "ratio": before / now}


def run() -> list[dict]:
    pythons, rows = ([sys.executable], command_of("DPRIME_EARLIER_PYTHON")), []
    with tempfile.TemporaryDirectory() as cache:
        for python in pythons:
            _seconds(python, _REPORT, 0, cache)
        for job in os.environ.get("DPRIME_WORKLOADS", ",".join(JOBS)).split(","):
            rows.append(_row(job, [[_seconds(p, JOBS[job], seed, cache) for p in pythons] for seed in SEEDS]))
    extra = [[_first_run_extra(python, seed) for python in pythons] for seed in SEEDS]
    return [*rows, _row("the first report, over a later one", extra)]
