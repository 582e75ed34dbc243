"""What a design can identify, whatever the data turn out to be."""

from dataclasses import replace

import numpy as np

from dprime.data.trials import Trials
from dprime.engine.maximise import Maxima, maximise
from dprime.formulas.specification import Specification
from dprime.inference.ml.estimates import flat_quantities, parameter_quantities
from dprime.inference.ml.problem import Problem, prepare


def at_generic_point(problem: Problem, groups: np.ndarray) -> Maxima:
    """The information of these groups' designs at an unremarkable point, with every category observed."""
    observed = 10.0 * (problem.objective.cells.trials[problem.cells_of(groups)] > 0)
    objective, search = problem.with_counts(groups, observed)
    generic = search.starts[0] + 0.4 * (search.starts[1] - search.starts[0])
    return maximise(objective, search._replace(starts=generic[None], least_starts=0))


def unidentified(specification: Specification, data: Trials) -> list[str]:
    """The parameters that the population terms leave open in this design."""
    population = {name: replace(formula, groups=()) for name, formula in specification.formulas.items()}
    pooled = replace(specification, formulas=population)
    problem = prepare(pooled, data.tabulate(pooled.columns), (), {})
    generic = at_generic_point(problem, np.zeros(1, np.int64))
    if not generic.flat_directions.any():
        return []
    with np.errstate(all="ignore"):
        quantities = parameter_quantities(problem, generic.x)
        flat = flat_quantities(quantities, generic)[0]
    names = [q.parameter.name for q, is_flat in zip(quantities, flat, strict=True) if is_flat]
    return list(dict.fromkeys(names)) or [parameter.name for parameter in specification.free]
