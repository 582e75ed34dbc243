"""Does `fit` find the global maximum? Random small and sparse tables, against a slow search from 100 starts.

    python -m benchmarks.global_maxima [TABLES [CASE ...]]

The slow search shares only the model's compiled probabilities with `fit`. It is BFGS without bounds, on
transformed parameters, from random starts.
"""

import math
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import dprime as dp
from dprime.data.trials import Table
from dprime.engine.loop_cache import bind_loop
from dprime.engine.loops import call_kernel, compiled
from dprime.formulas.specification import Specification, specify
from dprime.inference.fit import fit_table
from dprime.inference.ml.problem import prepare
from dprime.models import confidence
from dprime.models.parameters import Parameter
from dprime.models.registry import FAMILIES

TOLERANCE = 1e-4  # in G²
STARTS = 100
TRIALS = (3, 5, 10, 20, 50)  # of each kind, in a table
_FREE, _INTERVAL, _WIDTH, _SCALE = range(4)


@dataclass(frozen=True)
class Case:
    model: str  # a registered name, or a key of FILES
    options: tuple[tuple[str, object], ...] = ()
    conditions: int = 1  # each with its own response bias
    restrict: str = ""
    strengths: bool = False  # the conditions differ in sensitivity instead, and have ten times the trials

    def varies(self, parameter: Parameter) -> bool:
        return parameter.is_sensitivity if self.strengths else parameter.maps_responses


FILES = {
    "pairs.eqn": """pair clustering
pair E1 c*r\npair E2 (1-c)*u*u\npair E3 (1-c)*u*(1-u)\npair E3 (1-c)*(1-u)*u
pair E4 c*(1-r)\npair E4 (1-c)*(1-u)*(1-u)\nsingle F1 u\nsingle F2 (1-u)""",
    "sources.eqn": """source monitoring
A AA D*d\nA AA D*(1-d)*g\nA AB D*(1-d)*(1-g)\nA AA (1-D)*b*g\nA AB (1-D)*b*(1-g)\nA AN (1-D)*(1-b)
B BB D*d\nB BA D*(1-d)*g\nB BB D*(1-d)*(1-g)\nB BA (1-D)*b*g\nB BB (1-D)*b*(1-g)\nB BN (1-D)*(1-b)
N NN D\nN NA (1-D)*b*g\nN NB (1-D)*b*(1-g)\nN NN (1-D)*(1-b)""",
    "guessing.model": "\n".join(
        f"Do+(1-Do)*G{k}\n(1-Do)*(1-G{k})\n\n(1-Dn)*G{k}\nDn+(1-Dn)*(1-G{k})\n" for k in (1, 2, 3)
    ),
}
CASES = {
    **{name: Case(name) for name in FAMILIES},
    "sdt_ranking, unequal variances": Case("sdt_ranking", (("dist", "normal"), ("variances", "unequal"))),
    "uvsd, 4 ratings": Case("uvsd", (("n_ratings", 4),)),
    "uvsd, gumbel_min": Case("uvsd", (("dist", "gumbel_min"),)),
    "metad, absolute": Case("metad", (("metad_criterion", "absolute"),)),
    **{f"{name}, 4 biases": Case(name, (("n_ratings", 2),), 4) for name in ("uvsd", "dpsd", "ght")},
    "luce, 5 biases": Case("luce", conditions=5),
    **{f"{f.name}, 3 strengths": Case(f.name, conditions=3, strengths=True) for f in confidence.FAMILIES},
    "pairs.eqn": Case("pairs.eqn"),
    "sources.eqn": Case("sources.eqn"),
    "guessing.model, ordered": Case("guessing.model", restrict="G1 < G2 < G3"),
}


def _model(case: Case) -> dp.Model:
    if case.model not in FILES:
        return dp.get_model(case.model, **dict(case.options)).example()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, case.model)
        path.write_text(FILES[case.model])
        return dp.get_model(path)


def random_tables(case: Case, tables: int, seed: int = 0) -> tuple[Specification, dp.Data]:
    """Every other table comes from the model at random values, and the rest from arbitrary probabilities."""
    model = _model(case)
    definition, free = model.definition, [p for p in model.parameters if p.held_at is None]
    trees = np.array(definition.tree_of_category)
    counts = np.zeros((tables, case.conditions, len(trees)), np.int64)
    for index, table in enumerate(counts):
        rng = np.random.default_rng([seed, index])
        sizes = {p.name: case.conditions if case.varies(p) else 1 for p in free}
        values = {p.name: rng.uniform(*p.slider, sizes[p.name]) for p in free}
        values |= {p.name: rng.normal(p.initial, 0.7, sizes[p.name]) for p in free if p.is_log_width}
        values |= {p.name: values[p.name] / 3 for p in free if p.link.name == "identity" and p.slider[1] > 2}
        weights = np.maximum(model.probabilities(**values), 0).reshape(-1, len(trees))
        if index % 2:
            weights = rng.gamma(rng.choice([0.3, 1, 3]), size=table.shape) + 1e-12
        trials = rng.choice(TRIALS) * (10 if case.strengths else 1)
        for tree in range(len(definition.trees)):
            own = np.broadcast_to(weights, table.shape)[:, trees == tree]
            table[:, trees == tree] = rng.multinomial(trials, own / own.sum(axis=1, keepdims=True))
    labels = np.indices(counts.shape[:2]).reshape(2, -1)
    cells = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(codes, list(map(str, range(codes.max() + 1))), ordered=True)
            for name, codes in zip(("table", "condition"), labels, strict=True)
        }
    )
    data = dp.Data.from_table(Table(cells, counts.reshape(-1, len(trees))), definition.categories)
    formulas = [f"{p.name} ~ 0 + C(condition)" for p in free if case.varies(p) and case.conditions > 1]
    return specify(model, data, formulas, case.restrict, hierarchical=False), data


@compiled
def _deviance(z, gradient, space, table, kernel, buffers):
    """G² and its gradient, where z is unbounded."""
    (kind, lower, upper), (counts, trials, coefficient), (x, slope, inputs, outputs) = space, table, buffers
    for i in range(len(z)):
        gradient[i], x[i], slope[i] = 0.0, z[i], 1.0
        if kind[i] == _INTERVAL:
            tangent = math.tan(z[i])  # for the squared sine, and its slope
            share = (upper[i] - lower[i]) / (1 + tangent * tangent)
            x[i], slope[i] = lower[i] + share * tangent * tangent, 2 * share * tangent
        elif kind[i] == _WIDTH:
            x[i], slope[i] = lower[i] + z[i] ** 2, 2 * z[i]
        elif kind[i] == _SCALE:
            x[i] = slope[i] = math.exp(z[i])
        if not abs(x[i]) < 1e7:  # beyond this, rounding errors pass for gains
            return math.inf
    value, size, categories = 0.0, len(inputs), counts.shape[1]
    for cell in range(len(counts)):
        for i in range(size):
            inputs[i] = x[coefficient[cell, i]]
        call_kernel(kernel, 1, 0, 0, inputs.ctypes.data, outputs.ctypes.data, 0)
        for k in range(categories):
            count, expected = counts[cell, k], outputs[k] * trials[cell, k]
            if not expected >= 0 or (count > 0 and expected == 0):
                return math.inf
            # The Poisson form gains nothing from probabilities that sum to a little more than one.
            value += 2 * (expected - count + (count * math.log(count / expected) if count else 0.0))
            pull = 2 * (trials[cell, k] - (count / outputs[k] if count else 0.0))
            for i in range(size):
                j = coefficient[cell, i]
                gradient[j] += pull * outputs[categories + k * size + i] * slope[j]
    for entry in gradient:
        if not math.isfinite(entry):
            return math.inf
    return value


@compiled
def _least_deviance(starts, space, table, kernel, buffers, room, least):
    n = starts.shape[1]
    gradient, new_gradient, trial, step, bent, inverse = room
    for z in starts:
        for i in range(n):
            for j in range(n):
                inverse[i, j] = 0.1 * (i == j)
        value = _deviance(z, gradient, space, table, kernel, buffers)
        for _ in range(400 if value < math.inf else 0):
            descent = 0.0
            for i in range(n):
                step[i] = 0.0
                for j in range(n):
                    step[i] -= inverse[i, j] * gradient[j]
                descent += step[i] * gradient[i]
            length, new_value = 1.0, math.inf
            while length > 1e-9 and descent < -1e-11:
                for i in range(n):
                    trial[i] = z[i] + length * step[i]
                new_value = _deviance(trial, new_gradient, space, table, kernel, buffers)
                if new_value < value + 1e-4 * length * descent:
                    break
                length /= 3
            if not new_value < value:
                break
            along, across = 0.0, 0.0
            for i in range(n):
                bent[i] = 0.0
                for j in range(n):
                    bent[i] += inverse[i, j] * (new_gradient[j] - gradient[j])
                along += length * step[i] * (new_gradient[i] - gradient[i])
                across += bent[i] * (new_gradient[i] - gradient[i])
            for i in range(n):
                for j in range(n if along > 0 else 0):
                    a, b = length * step[i], length * step[j]
                    inverse[i, j] += ((1 + across / along) * a * b - a * bent[j] - bent[i] * b) / along
                z[i], gradient[i] = trial[i], new_gradient[i]
            value = new_value
        least[0] = min(least[0], value)


def slow_search(specification: Specification, data: dp.Data) -> np.ndarray:
    """The least G² that the search finds for each table."""
    problem = prepare(specification, data.tabulate(["table", "condition"]), ["table"], {})
    objective, lower, upper = problem.objective, problem.search.lower[0], problem.search.upper[0]
    kind = np.select(
        [objective.is_scale > 0, np.isfinite(upper), np.isfinite(lower)], [_SCALE, _INTERVAL, _WIDTH], _FREE
    )
    cells, rng = objective.cells, np.random.default_rng(1)
    size = cells.parameters
    buffers = (*np.zeros((2, len(kind))), np.zeros(size), np.zeros(cells.counts.shape[1] * (1 + size)))
    room = (*np.zeros((5, len(kind))), np.zeros((len(kind), len(kind))))
    least, space = np.full(len(problem.search.lower), np.inf), (kind, lower.copy(), upper.copy())
    for group in range(len(least)):
        own, shape = problem.group == group, (STARTS, len(kind))
        starts = np.where(kind == _FREE, rng.normal(0, 1.5, shape), rng.uniform(0.05, 1.5, shape))
        starts = np.where(kind == _SCALE, rng.normal(size=shape), starts)
        table = cells.counts[own], cells.trials[own], objective.coefficient[own]
        bind_loop(
            _least_deviance, starts, space, table, problem.kernel.address, buffers, room, least[group:]
        )()
    return least


def run(tables: int = 1000, cases: tuple[str, ...] = ()) -> list[dict]:
    rows = []
    for name in cases or CASES:
        specification, data = random_tables(CASES[name], tables)
        fits = fit_table(specification, data, ["table"], intervals="wald")
        excess = fits.g2 - slow_search(specification, data)
        rows.append(
            {
                "model": name,
                "tables": tables,
                "worse by over 1e-4": int((~(excess <= TOLERANCE)).sum()),
                "largest excess of G²": float(max(excess.max(), 0)),
                "better by over 1e-4": int((excess < -TOLERANCE).sum()),
                "not converged": fits.status.count("not_converged"),
            }
        )
    return rows


if __name__ == "__main__":
    print(pd.DataFrame(run(*map(int, sys.argv[1:2]), cases=tuple(sys.argv[2:]))).to_string(index=False))
