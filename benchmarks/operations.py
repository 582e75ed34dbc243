"""Every public operation on simulated ratings: small, usual and ten times usual. Seconds, and peak memory.

Python's figure is that of a second call, after imports and compiling. A command's is its whole process.
The explorer's runs from the click to the redrawn page.
"""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import dprime as dp
from benchmarks.explorer import round_trips
from benchmarks.processes import run_command, run_python
from benchmarks.workloads import simulated_trials

SIZES = {"small": (4, 100), "usual": (40, 400), "10×": (400, 400)}  # participants, and trials each
FORMULA = "d ~ condition"
BY = "--by participant"
DESIGN = "--model uvsd --ratings 6 --participants {participants} --trials {trials} --seed 1"


@dataclass(frozen=True)
class Inputs:
    design: dict
    data: dp.Data
    fits: dp.Fits
    posterior: dp.Posterior


# Each operation in Python, and as a command.
OPERATIONS: dict[str, tuple[Callable[[Inputs], object], str]] = {
    "read": (lambda x: dp.read("trials.csv"), "check trials.csv"),
    "measures": (lambda x: dp.measures(x.data, by="participant"), f"measures trials.csv {BY}"),
    "fit": (lambda x: dp.fit("uvsd", x.data, by="participant"), f"fit trials.csv --model uvsd {BY}"),
    "compare": (lambda x: dp.compare(None, x.data, by="participant"), f"compare trials.csv {BY}"),
    "sample": (
        lambda x: dp.sample("uvsd", x.data, FORMULA, seed=1, progress=False),
        f"sample trials.csv --model uvsd -f {FORMULA.replace(' ', '')} --seed 1",
    ),
    "estimates": (lambda x: x.posterior.estimates(by="participant"), f"posterior posterior.dprime {BY}"),
    "contrast": (lambda x: x.posterior.contrast("d"), "posterior posterior.dprime --contrast d"),
    "predictive check": (lambda x: x.posterior.check(), "posterior posterior.dprime --check"),
    "marginal likelihood": (
        lambda x: x.posterior.marginal_likelihood(),
        "posterior posterior.dprime --marginal-likelihood",
    ),
    "cross-validation": (
        lambda x: x.posterior.cross_validate(),
        "posterior posterior.dprime --cross-validate",
    ),
    "simulate": (lambda x: dp.simulate("uvsd", {}, **x.design), f"simulate {DESIGN} -o simulated.csv"),
    "recover, 200 replicates": (
        lambda x: dp.recover("uvsd", {}, replicates=200, **x.design),
        f"recover {DESIGN} --replicates 200",
    ),
    "power, 200 replicates": (
        lambda x: dp.power("uvsd", {"sdratio": 1.1}, test="sdratio = 1", replicates=200, **x.design),
        f"power {DESIGN} --set sdratio=1.1 --test sdratio=1 --replicates 200",
    ),
    "bootstrap, 200 replicates": (
        lambda x: dp.bootstrap(x.fits, replicates=200, seed=1),
        f"bootstrap trials.csv --model uvsd {BY} --replicates 200 --seed 1",
    ),
    "mimicry, 100 replicates": (
        lambda x: dp.mimicry(["uvsd", "dpsd"], x.data, by="participant", replicates=100, seed=1),
        f"mimicry trials.csv --model uvsd --model dpsd {BY} --replicates 100 --seed 1",
    ),
    "figure": (lambda x: x.fits.save("fits.png"), "show fits.dprime -o fits.png"),
    "table": (lambda x: x.fits.save("fits.xlsx"), "show fits.dprime -o fits.xlsx"),
    "load and save a posterior": (
        lambda x: dp.load("posterior.dprime").save("again.dprime"),
        "show posterior.dprime -o again.dprime",
    ),
    "report": (
        lambda x: dp.report(x.data, by="condition", seed=1).save("report.html"),
        "report trials.csv --by condition --seed 1 -o report.html",
    ),
}


def _inputs(participants: int, trials: int) -> Inputs:
    simulated_trials(participants, trials, slope_sd=0.2, seed=7).drop(columns="item").to_csv(
        "trials.csv", index=False
    )
    data = dp.read("trials.csv")
    fits = dp.fit("uvsd", data, by="participant")
    posterior = dp.sample("uvsd", data, FORMULA, seed=1, progress=False)
    fits.save("fits.dprime")
    posterior.save("posterior.dprime")
    return Inputs(
        {"ratings": 6, "participants": participants, "trials": trials, "seed": 1}, data, fits, posterior
    )


def _starting() -> list[dict]:
    starts = {
        "`import pandas`": ("-c", "import pandas"),
        "`import dprime`": ("-c", "import dprime"),
        "`dprime --help`": ("-m", "dprime", "--help"),
        "one-table fit": ("-m", "dprime", "fit", "--counts", 75, 25, 30, 20, "--model", "1ht"),
    }
    return [
        {"operation": name, "command, small": sorted(run_python(*words).seconds for _ in range(5))[2]}
        for name, words in starts.items()
    ]


def run() -> list[dict]:
    chosen = os.environ.get("DPRIME_OPERATIONS", "").split(",")
    rows = {name: {"operation": name} for name in OPERATIONS if name.startswith(tuple(chosen))}
    commands = {name: {} for name in rows}
    in_browser = {}
    for size, (participants, trials) in SIZES.items():
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            inputs = _inputs(participants, trials)
            for name, row in rows.items():
                call, command = OPERATIONS[name]
                for _ in range(2 if size == "small" else 1):
                    began = time.perf_counter()
                    call(inputs)
                    row[f"Python, {size}"] = time.perf_counter() - began
                usage = run_command(*command.format(**inputs.design).split())
                commands[name] |= {f"command, {size}": usage.seconds}
                if size == "10×":
                    commands[name]["peak MB, 10×"] = usage.megabytes
            for name, seconds in ({} if any(chosen) else round_trips(Path("trials.csv").resolve())).items():
                row = in_browser.setdefault(name, {"operation": f"explorer: {name}"})
                row[f"explorer, {size}"] = seconds
    table = [row | commands[name] for name, row in rows.items()]
    return table if any(chosen) else [*table, *in_browser.values(), *_starting()]
