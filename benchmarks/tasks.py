"""The analyses of each kind of study, simulated at its usual size and at ten times that. Seconds.

A command's figure is its whole process. Python's is the same work and printing in a process that has done it
before.
"""

import io
import os
import shlex
import tempfile
import time
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass

from benchmarks.processes import run_command
from dprime.cli.app import main


@dataclass(frozen=True)
class Study:
    simulation: str  # `{n}` is what grows
    usual: int
    analyses: dict[str, str]


_PSYCHOMETRIC = "--model psychometric --intensity intensity --option m=2"
STUDIES = {
    "ratings with items": Study(
        "--model dpsd --ratings 6 --within depth=deep,shallow --set d[depth]=1.2,0.8 --set Ro=0.25 "
        "--sd d=0.4 --sd criterion=0.3 --items 240 --item-sd criterion=0.3 --trials 240 "
        "--participants {n}",
        30,
        {
            "measures": "--by depth --contrast dprime",
            "fit": "--model dpsd -f d~depth",
            "compare": "--by participant --by depth",
            "sample": "--model dpsd -f d~depth --contrast d --seed 1",
            "report": "--by depth -o report.html",
        },
    ),
    "confidence": Study(
        "--model ig --ratings 8 --within level=a,b,c --set d[level]=0.6,1.2,2 --set m=0.8 --set bias=0 "
        "--sd d=0.3 --trials 600 --participants {n}",
        20,
        {
            "measures": "--by participant --by level",
            "fit": "--model wev --strength-by level --by participant",
            "compare": "--model ig --model wev --model gn --model logn --strength-by level --by participant",
            "sample": "--model wev --strength-by level --seed 1",
            "report": "--strength-by level -o report.html",
        },
    ),
    "psychometric": Study(
        "--model psychometric --option m=2 --option levels=10,20,30,40,50,60,70 --within eye=left,right "
        "--set threshold[eye]=32,38 --set spread=10 --set lapse=0.02 --sd threshold=4 --trials 60 "
        "--participants {n}",
        12,
        {
            "fit": f"{_PSYCHOMETRIC} --by participant --by eye",
            "sample": f"{_PSYCHOMETRIC} -f threshold~eye --seed 1",
            "report": f"{_PSYCHOMETRIC} --by eye -o report.html",
        },
    ),
    "lineups": Study(
        "--model lineup --option size=6 --option n_confidence=5 --option fair=true --within delay=short,long "
        "--set d[delay]=1.9,1.5 --set criterion=1.3 --trials {n}",
        2000,
        {
            "measures": "--by delay --contrast pauc",
            "fit": "--model lineup -f d~delay",
            "compare": "--by delay",
            "sample": "--model lineup -f d~delay --seed 1",
            "report": "--by delay -o report.html",
        },
    ),
    "reader study": Study(
        "--model uvsd --ratings 7 --within treatment=old,new --set d[treatment]=1.5,1.7 --participants 8 "
        "--own-items stimulus --sd d[treatment]=0.2 --item-sd criterion=0.8 --trials {n} --items {half}",
        300,
        {
            "measures": "--by treatment --contrast auc",
            "fit": "--model proper_binormal --by participant --by treatment",
            "report": "--by treatment -o report.html",
        },
    ),
    "sensory": Study(
        "--model triangle --set d=1.2 --sd d=0.8 --trials 8 --participants {n}",
        40,
        {
            "measures": "--option protocol=triangle",
            "sample": "--model triangle --seed 1",
            "report": "--model triangle -o report.html",
        },
    ),
}


def _in_this_process(arguments: list[str]) -> float:
    began = time.perf_counter()
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), suppress(SystemExit):
        main(arguments)
    return time.perf_counter() - began


def run() -> list[dict]:
    rows: dict[tuple[str, str], dict] = {}
    for name in os.environ.get("DPRIME_WORKLOADS", ",".join(STUDIES)).split(","):
        study = STUDIES[name]
        for size, n in (("usual", study.usual), ("10×", 10 * study.usual)):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                design = shlex.split(study.simulation.format(n=n, half=n // 2))
                run_command("simulate", *design, "--seed", 11, "-o", "study.csv")
                for analysis, options in study.analyses.items():
                    arguments = [analysis, "study.csv", *shlex.split(options)]
                    if size == "usual":
                        _in_this_process(arguments)
                    row = rows.setdefault((name, analysis), {"study": name, "analysis": analysis})
                    row[f"Python, {size}"] = _in_this_process(arguments)
                    usage = run_command(*arguments)
                    row[f"command, {size}"] = usage.seconds
                    if size == "10×":
                        row["peak MB, 10×"] = usage.megabytes
    return list(rows.values())
