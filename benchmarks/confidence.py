"""Models of confidence on the Hellmann data, against statConfR's stated times.

statConfR's times were taken where R's `ordinal` loop of the peers' scripts took 1.35 s. Set
DPRIME_ORDINAL_SECONDS to that loop's time here to scale them.

    python -m benchmarks.confidence recovery [PARTICIPANTS]
    python -m benchmarks.confidence correlations [STUDIES]
"""

import os
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd

import dprime as dp
from benchmarks.peers import DATA
from benchmarks.timing import median_seconds
from dprime.data.trials import Table
from dprime.models.confidence import FAMILIES

HELLMANN = DATA / "hellmann2023_confidence_trials.csv"
STATED = {"evsd": 17, "ig": 27, "rce": 126, "wev": 300, "gn": 310, "pda": 370, "logn": 390}  # a participant
STRENGTHS = np.array([0.3, 0.8, 1.5, 2.2, 3.0])
RANGES = {"sigma": (0.2, 1.2), "w": (0.1, 0.8), "a": (0.2, 2), "m": (0.4, 1.6), "bias": (-0.3, 0.3)}


def _command(name: str, *options: str) -> tuple[float, str]:
    arguments = [name, str(HELLMANN), "--signal", "90", "--strength-by", "soa_ms", *options]
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "dprime", *arguments], capture_output=True, text=True, check=True
    )
    return time.perf_counter() - began, done.stdout


def run() -> list[dict]:
    data, rows = dp.read(HELLMANN, signal=90), []
    scale = float(os.environ.get("DPRIME_ORDINAL_SECONDS", "1.35")) / 1.35
    for name, each in STATED.items():
        job = partial(dp.fit, name, data, by="participant", strength_by="soa_ms")
        seconds, began = median_seconds(job), time.process_time()
        stated = scale * each * len(job())
        cpu = time.process_time() - began
        times = {"seconds": seconds, "statConfR, stated": stated, "ratio": stated / seconds}
        rows.append({"case": f"{name}, 16 participants", **times, "CPU ratio": stated / cpu})
    rows.append({"case": "compare, nine models", "seconds": _command("compare", "--by", "participant")[0]})
    dp.sample("evsd", dp.example(), draws=100, seed=1)  # so that the sampler's loop is in the cache
    seconds, printed = _command("sample", "--model", "wev", "--seed", "1")
    status = next(line for line in printed.splitlines() if "Status" in line)
    return [*rows, {"case": f"sample, wev ({status})", "seconds": seconds}]


def simulated(model: dp.Model, column: str, trials: int, rng: np.random.Generator, **values) -> dp.Data:
    """From values that broadcast to (participants, conditions), with that many trials of each class."""
    counts = model.random(None, trials, seed=rng, **values)
    labels = np.indices(counts.shape[:2]).reshape(2, -1)
    cells = {
        name: pd.Categorical.from_codes(
            codes, [f"{name[0]}{k}" for k in range(codes.max() + 1)], ordered=True
        )
        for name, codes in zip(("participant", column), labels, strict=True)
    }
    table = Table(pd.DataFrame(cells), counts.reshape(labels.shape[1], -1))
    return dp.Data.from_table(table, model.definition.categories, "participant")


def recovery(participants: int = 100) -> list[dict]:
    """How well each model's own parameters come back, with four levels of confidence."""
    rows, rng = [], np.random.default_rng(1)
    designs = {"5 strengths, 1,600 trials": (STRENGTHS, 160), "5 strengths, 400 trials": (STRENGTHS, 40)}
    designs |= {"1 strength, 400 trials": (STRENGTHS[2:3], 200)}
    for family in FAMILIES:
        model = family(8)
        for design, (strengths, trials) in designs.items():
            own = [p.name for p in model.parameters if p.name in RANGES]
            truth = {name: rng.uniform(*RANGES[name], (participants, 1)) for name in own}
            usual = {p.name: p.initial for p in model.parameters}
            data = simulated(model, "strength", trials, rng, **usual | truth | {"d": strengths})
            fits = dp.fit(model, data, by="participant", strength_by=["strength"] * (len(strengths) > 1))
            for name in own[1:]:
                place = fits.estimates.names.index(name)
                value, lower, upper = (
                    getattr(fits.estimates, k)[:, place] for k in ("value", "lower", "upper")
                )
                true, known = truth[name][:, 0], np.isfinite(value)
                found = {"model": model.name, "parameter": name, "design": design, "estimated": known.mean()}
                if known.any():
                    found["rank correlation"] = pd.Series(value).corr(pd.Series(true), "spearman")
                    found["coverage"] = np.mean(~((true < lower) | (true > upper))[known])
                rows.append(found)
    return rows


def metacognition_study(ratings: int, tasks: int, participants: int, rho: float, seed: int) -> dp.Data:
    """Log M-ratios correlate by `rho` between tasks. Each participant has one way of using the scale."""
    rng, model, shape = np.random.default_rng(seed), dp.metad(ratings), (participants, tasks)
    shared, own, habit = (
        rng.normal(size=(participants, 1)),
        rng.normal(size=shape),
        rng.normal(size=shape)[:, :1],
    )
    mratio = 0.8 * np.exp(0.35 * (np.sqrt(rho) * shared + np.sqrt(1 - rho) * own))
    gaps = {p.name: p.initial + 0.5 * habit for p in model.parameters if p.is_log_width}
    d = 1.5 + 0.25 * rng.normal(size=shape)
    return simulated(model, "task", 150, rng, d=d, criterion=d / 2, mratio=mratio, **gaps)


def correlations(studies: int = 6) -> list[dict]:
    """The mean estimate of the correlation of two tasks' M-ratios, with the gaps pooled and free."""
    rows, formula = [], "mratio ~ 0 + task + (0 + task | participant)"
    pooled = "delta1 + delta2 + delta3 + delta4 ~ 1"
    for rho in (0, 0.6):
        for gaps, formulas in {"pooled": [formula, pooled], "by default": [formula]}.items():
            found = []
            for seed in range(studies):
                post = dp.sample(
                    "metad", metacognition_study(6, 2, 40, rho, seed), formulas, draws=150, seed=1
                )
                table = post.to_frame().query("parameter == 'mratio' and kind == 'cor'")
                found.append((table["mean"].item(), table["lower"].item() > 0))
            mean, above = np.mean(found, axis=0)
            rows.append({"true": rho, "gaps": gaps, "mean estimate": mean, "interval above 0": above})
    return rows


if __name__ == "__main__":
    check = {"recovery": recovery, "correlations": correlations}[sys.argv[1]]
    print(pd.DataFrame(check(*map(int, sys.argv[2:]))).round(2).to_string(index=False))
