"""The nonlinear parts of the whitened log density, as expressions."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

from dprime.engine.bayes.builder import Stage
from dprime.engine.bayes.hierarchy import PriorDensity
from dprime.engine.expression import (
    ONE,
    ZERO,
    Expr,
    exp,
    expm1,
    if_less,
    log,
    log1p,
    maximum,
    product,
    sqrt,
    symbol,
    symbols,
    total,
)
from dprime.engine.stopwatch import compiling

Blocks = tuple[tuple[int, ...], ...]
_REAL = symbol("real#")  # 1, or 0 in a row of padding


def lower_triangle(size: int) -> list[tuple[int, int]]:
    return [(i, j) for i in range(size) for j in range(i + 1)]


def precision_entries(blocks: Blocks) -> list[tuple[int, int]]:
    return [(max(a, b), min(a, b)) for block in blocks for k, a in enumerate(block) for b in block[: k + 1]]


def _softplus(x: Expr) -> Expr:
    return maximum(x, 0) + log1p(exp(-abs(x)))


@lru_cache(maxsize=64)
@compiling()
def coefficient_stage(priors: tuple[PriorDensity, ...]) -> Stage:
    """From the coefficients' departures to their values, with their priors."""
    departures, centres = symbols("departure", len(priors)), symbols("centre", len(priors))
    values = tuple(centre + departure for centre, departure in zip(centres, departures, strict=True))
    density = total(prior.log_density(value) for prior, value in zip(priors, values, strict=True))
    return Stage(departures, density, values, data=centres, vectors=0)


@lru_cache(maxsize=64)
def product_stage(outputs: int, inputs: int, are_shared: bool) -> Stage:
    """Each row's own matrix, times its own inputs or times shared values."""
    values, weights = symbols("factor", inputs), symbols("weight", outputs * inputs)
    sums = tuple(total(weights[i * inputs + j] * values[j] for j in range(inputs)) for i in range(outputs))
    return Stage(
        () if are_shared else values, outputs=sums, shared=values if are_shared else (), data=weights
    )


def stretch_stage() -> Stage:
    """Whitened coefficients widen with the group SDs; with few levels they would otherwise form a funnel."""
    z, growth, base = symbols("stretch", 3)
    variance = if_less(0, _REAL, base + growth, 1)
    return Stage((z, growth), log(variance) / 2, (z * sqrt(variance),), data=(base, _REAL))


def _correlation_root(
    raw: dict[tuple[int, int], Expr], block: Sequence[int], eta: float
) -> tuple[list[list[Expr]], Expr]:
    """A correlation matrix's Cholesky factor from partial correlations, which LKJ makes independent betas."""
    root, density = [], ZERO
    for i, effect in enumerate(block):
        row, remaining = [], ONE
        for j in range(i):
            x = raw[block[j], effect]
            growth = exp(x)
            secant = 2 / (growth + 1 / growth)
            row.append(remaining * (1 - secant / growth))
            remaining = remaining * secant
            shape = eta + (len(block) - 2 - j) / 2
            density += (
                2 * shape * log(secant) + math.lgamma(shape + 0.5) - math.lgamma(shape) - math.lgamma(0.5)
            )
        root.append([*row, remaining])
    return root, density


def _invert_lower(matrix: list[list[Expr]]) -> list[list[Expr]]:
    inverse: list[list[Expr]] = []
    for i, row in enumerate(matrix):
        inverse.append(
            [-total(row[k] * inverse[k][j] for k in range(j, i)) / row[i] for j in range(i)] + [1 / row[i]]
        )
    return inverse


def _sd(x: Expr, error: Expr, width: Expr) -> tuple[Expr, Expr]:
    """error·sinh(width·softplus x), and the logarithm of its slope.

    The data speak of SD² + error², so the scale is logarithmic above a level's own error, and linear below.
    Near zero it is logarithmic again.
    """
    growth = expm1(width * _softplus(x))
    sinh = (growth + growth / (growth + 1)) / 2
    return error * sinh, log(error * width * (sinh + 1 / (growth + 1))) - _softplus(-x)


@lru_cache(maxsize=64)
@compiling()
def covariance_stage(blocks: Blocks, sd_priors: tuple[PriorDensity, ...], lkj: tuple[float, ...]) -> Stage:
    """From free coordinates to a factor's SDs, then correlations, variances and precision entries."""
    size = len(sd_priors)
    pairs = [pair for block in blocks for pair in combinations(block, 2)]
    free, partial, levels = symbols("sd", size), symbols("partial", len(pairs)), symbol("levels#")
    errors, widths = symbols("error", size), symbols("width", size)
    sds, jacobians = zip(*map(_sd, free, errors, widths), strict=True)
    density = total(prior.log_density(sd) for prior, sd in zip(sd_priors, sds, strict=True)) + total(
        jacobians
    )
    correlations: list[Expr] = []
    precisions: list[Expr] = []
    for block, eta in zip(blocks, lkj, strict=True):
        root, prior = _correlation_root(dict(zip(pairs, partial, strict=True)), block, eta)
        scaled = [[sds[effect] * entry for entry in row] for effect, row in zip(block, root, strict=True)]
        inverse, n = _invert_lower(scaled), len(block)
        density += prior - levels * total(log(row[-1]) for row in scaled)
        correlations += [
            total(root[a][k] * root[b][k] for k in range(a + 1)) for a, b in combinations(range(n), 2)
        ]
        precisions += [
            total(inverse[k][a] * inverse[k][b] for k in range(a, n)) for a, b in lower_triangle(n)
        ]
    outputs = (*sds, *correlations, *(sd * sd for sd in sds), *precisions)
    return Stage(free + partial, density, outputs, data=(*errors, *widths, levels), vectors=0)


@lru_cache(maxsize=64)
@compiling()
def level_stage(blocks: Blocks) -> Stage:
    """A level's effects from standard coordinates z, with their prior and the Jacobian.

    With prior precision + information = R·Rᵀ, the effects are R⁻ᵀ(R⁻¹·shift + z). R follows the current
    covariance, so z stays near a standard normal however much or little the level's data say.
    """
    size = sum(map(len, blocks))
    entries, prior_entries = lower_triangle(size), precision_entries(blocks)
    information = dict(zip(entries, symbols("information", len(entries)), strict=True))
    precision = dict(zip(prior_entries, symbols("precision", len(prior_entries)), strict=True))
    z, shift, linear = (symbols(name, size) for name in ("z", "shift", "linear"))
    root: dict[tuple[int, int], Expr] = {}  # with reciprocals on its diagonal
    for i, j in entries:
        rest = (
            information[i, j] + precision.get((i, j), ZERO) - total(root[i, k] * root[j, k] for k in range(j))
        )
        root[i, j] = 1 / sqrt(rest) if i == j else rest * root[j, j]
    half: list[Expr] = []
    for i in range(size):
        half.append((linear[i] + shift[i] - total(root[i, k] * half[k] for k in range(i))) * root[i, i])
    effects = [ZERO] * size
    for i in reversed(range(size)):
        effects[i] = (half[i] + z[i] - total(root[k, i] * effects[k] for k in range(i + 1, size))) * root[
            i, i
        ]
    quadratic = total(
        (0.5 if i == j else 1) * entry * (effects[i] * effects[j]) for (i, j), entry in precision.items()
    )
    jacobian = total(
        log(product(root[i, i] for i in range(size)[start : start + 4])) for start in range(0, size, 4)
    )
    data = (*information.values(), *linear, _REAL)
    return Stage(z + shift, _REAL * (jacobian - quadratic), tuple(effects), tuple(precision.values()), data)


@lru_cache(maxsize=512)
def likelihood_stage(
    probabilities: tuple[Expr, ...], varying: tuple[Expr, ...], shared: tuple[Expr, ...], vectors: int
) -> Stage:
    """Σ count·log p over some categories. A category that was not observed may have no probability."""
    counts = symbols("count", len(probabilities))
    density = total(
        count * log(if_less(0, count, p, 1)) for count, p in zip(counts, probabilities, strict=True)
    )
    return Stage(varying, density, shared=shared, data=counts, vectors=vectors)
