"""False positives, coverage and power of the default analyses, on simulated studies with nuisances."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from loky import get_reusable_executor

import dprime as dp
from benchmarks.null_studies import ITEMS, SHIFT, SHIFTS, SLOPES, SPREAD, TREE, Design, long_run, simulate
from dprime.engine.threads import thread_limit
from dprime.models.files import model_from_text
from dprime.result import Result

REPLICATES, FRESH_REPLICATES = 400, 2000
MOST_REJECTED, MOST_POWER_LOST = 0.075, 0.05
ALL = (SHIFT, SLOPES, SHIFTS)

NULL = [
    Design("yes/no", "within", 24),
    Design("yes/no", "within", 24, (SHIFT,)),
    Design("yes/no", "within", 24, (SLOPES,)),
    Design("yes/no", "within", 24, (SHIFTS,)),
    Design("yes/no", "within", 12, (ITEMS,), trials=20),
    Design("yes/no", "within", 6, ALL),
    Design("yes/no", "within", 100, ALL),
    Design("yes/no", "within", 12, (*ALL, ITEMS), trials=20),
    Design("yes/no", "between", 12, ALL),
    Design("yes/no", "between", 24, (*ALL, ITEMS), trials=20),
    Design("yes/no", "mixed", 24, ALL),
    Design("yes/no", "shared", 24, (SLOPES,)),
    Design("ratings", "within", 24, (SHIFT,)),
    Design("ratings", "within", 24, (SPREAD,)),
    Design("ratings", "within", 6, (*ALL, SPREAD)),
    Design("ratings", "within", 12, (*ALL, SPREAD, ITEMS), trials=20),
    Design("ratings", "between", 100, (*ALL, SPREAD)),
    Design("ratings", "mixed", 24, (*ALL, SPREAD)),
    Design("confidence", "within", 24, (SPREAD,), trials=80),
    Design("confidence", "between", 24, (*ALL, SPREAD), trials=80),
    Design("tree", "within", 6, ALL),
    Design("tree", "within", 12, (*ALL, ITEMS), trials=20),
    Design("tree", "between", 100, ALL),
    Design("tree", "mixed", 24, ALL),
]
EFFECTS = [
    Design("yes/no", "within", 24, effect=0.25),
    Design("ratings", "within", 24, effect=0.2),
    Design("ratings", "within", 24, (*ALL, SPREAD), effect=0.35),
    Design("yes/no", "within", 12, (*ALL, ITEMS), effect=0.7, trials=20),
    Design("ratings", "between", 40, (SHIFT,), effect=0.35),
    Design("tree", "within", 24, ALL, effect=0.4),
]
Outcomes = dict[str, Callable[[], bool]]  # so that one of them can be replicated alone


@cache
def _about(task: str) -> tuple[object, str, str, str]:
    """The model, the parameter in question, its classical measure, and the response bias."""
    if task == "tree":
        return model_from_text("two_thresholds.eqn", TREE), "D", "pr", "g"
    return (
        ("metad", "mratio", "mratio", "criterion")
        if task == "confidence"
        else ("evsd", "d", "dprime", "criterion")
    )


def _first(result: Result) -> pd.Series:
    return result.to_frame().iloc[0]


def _excludes(row: pd.Series | dict[str, float], value: float = 0.0) -> bool:
    return bool(row["lower"] > value or row["upper"] < value)


@cache
def _summed_value(design: Design) -> float:
    model, parameter, *_ = _about(design.task)
    fits = dp.fit(model, dp.read(long_run(design), count="count"), f"{parameter} ~ condition")
    return float(fits.to_frame()[f"{parameter}[condition=a]"].iloc[0])


def _sampled(design: Design, data: dp.Data, formulas: object, seed: int, **roles: object) -> dp.Posterior:
    return dp.sample(_about(design.task)[0], data, formulas, seed=seed, progress=False, **roles)


def null_outcomes(design: Design, data: dp.Data, seed: int) -> Outcomes:
    """Whether each default test rejects, and each interval misses, where there is no effect."""
    model, parameter, measure, bias = _about(design.task)
    is_mixed = design.layout == "mixed"
    terms, by = ("group * condition", ["group", "condition"]) if is_mixed else ("condition", ["condition"])
    posterior = cache(lambda: _sampled(design, data, f"{parameter} ~ {terms}", seed))
    fits = cache(lambda: dp.fit(model, data, f"{parameter} ~ condition").to_frame().iloc[0])
    rivals = [dp.Rival(model, f"{parameter} ~ {own}", name=own) for own in ("1", terms)]

    def interval(name: str) -> dict[str, float]:
        return {end: fits()[f"{name}_{end}"] for end in ("lower", "upper")}

    def measured() -> bool:
        contrasts = dp.measures(data, by, fitted=measure == "mratio").contrast(measure, between="condition")
        return _first(contrasts)["p"] < 0.05

    found: Outcomes = {
        "sample": lambda: _excludes(_first(posterior().contrast(parameter, between="condition"))),
        "measures": measured,
        "fit": lambda: _excludes(interval(f"{parameter}:condition=b")),
        "compare": lambda: dp.compare(rivals, data).tests[0].summed_p < 0.05,
        "sample misses": lambda: _excludes(_first(posterior().estimates(parameter)), design.truth()[0]),
        "fit misses": lambda: _excludes(interval(f"{parameter}[condition=a]"), _summed_value(design)),
    }
    if design.nuisances == (SHIFTS,):
        shifted = partial(_sampled, design, data, (), seed, bias_by="condition")
        found["sample --bias-by"] = lambda: _excludes(_first(shifted().contrast(bias)))
    return found


def _by_hand(design: Design, parameter: str, bias: str) -> list[str]:
    """What a statistician who knew the nuisances would write: these, and no others."""

    def formula(name: str, differs: bool, slopes: str) -> str:
        people = "C(condition, sum) ||" if slopes in design.nuisances and design.layout == "within" else "1 |"
        items = " + (1 | item)" * (ITEMS in design.nuisances and name != "*")
        return f"{name} ~ {'C(condition, sum)' if differs else '1'} + ({people} participant){items}"

    shifts, spreads = (nuisance in design.nuisances for nuisance in (SHIFT, SPREAD))
    return [formula(parameter, True, SLOPES), formula(bias, shifts, SHIFTS), formula("*", spreads, "")]


def power_outcomes(design: Design, data: dp.Data, seed: int) -> Outcomes:
    """Whether the effect is found by default, with every nuisance freed by hand, and with the true ones."""
    _, parameter, _, bias = _about(design.task)
    freed = replace(design, nuisances=(*ALL, SPREAD, *(ITEMS,) * (ITEMS in design.nuisances)))
    formulas = {
        "default": f"{parameter} ~ condition",
        "same nuisances by hand": _by_hand(freed, parameter, bias),
        "true nuisances alone": _by_hand(design, parameter, bias),
    }
    row = cache(lambda name: _first(_sampled(design, data, formulas[name], seed).contrast(parameter)))
    low, high = design.truth()
    found: Outcomes = {name: lambda name=name: _excludes(row(name)) for name in formulas}
    return found | {"default misses": lambda: _excludes(row("default"), high - low)}


def small_table_outcomes(design: Design, _: dp.Data, seed: int) -> Outcomes:
    """Whether the summed G² of many small tables rejects the true dual-process model."""
    counts = dp.dpsd().random(
        design.participants, design.trials, seed=seed, d=0.8, Ro=0.3, thresholds=[-0.6, 0, 0.5, 1, 1.6]
    )
    frame = pd.DataFrame(counts.reshape(-1, 6), columns=[f"r{k}" for k in range(1, 7)])
    frame = frame.assign(stimulus=["new", "old"] * design.participants, participant=frame.index // 2)
    return {"summed G²": lambda: dp.fit("dpsd", frame, "participant").summed_p < 0.05}


def shares(
    outcomes: Callable[..., Outcomes], design: Design, seeds: Sequence[int], only: Collection[str] = ()
) -> dict[str, float]:
    token, rows = thread_limit.set(1), []
    try:
        for seed in seeds:
            data = dp.read(simulate(design, np.random.default_rng(seed)), count="count")
            found = outcomes(design, data, seed)
            rows.append({name: found[name]() for name in only or found})
    finally:
        thread_limit.reset(token)
    return pd.DataFrame(rows).mean().to_dict()


def row_of(outcomes: Callable[..., Outcomes], design: Design, place: int) -> dict:
    """A share beyond its limit is judged by fresh replicates alone, and marked."""
    seeds = range(place * 10_000, place * 10_000 + REPLICATES + FRESH_REPLICATES)
    found = shares(outcomes, design, seeds[:REPLICATES])
    errors = [name for name in found if not design.effect or name.endswith("misses")]
    doubtful = [name for name in errors if found[name] > MOST_REJECTED]
    if found.get("same nuisances by hand", 0) - found.get("default", 0) > MOST_POWER_LOST:
        doubtful += ["default", "same nuisances by hand"]
    fresh = shares(outcomes, design, seeds[REPLICATES:], doubtful) if doubtful else {}
    about = {"design": str(design), "nuisances": ", ".join(design.nuisances) or "none"}
    return about | {
        name: f"{100 * share:.1f}{'†' * (name in fresh)}" for name, share in (found | fresh).items()
    }


CELLS = [
    *((null_outcomes, design) for design in NULL),
    (small_table_outcomes, Design("ratings", "by participant", 80, trials=20)),
    *((power_outcomes, design) for design in EFFECTS),
]


def run() -> list[dict]:
    return list(get_reusable_executor().map(row_of, *zip(*CELLS, strict=True), range(len(CELLS))))
