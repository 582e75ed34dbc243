"""Likelihood-ratio tests between nested models."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import InitVar, dataclass
from functools import cached_property, partial
from itertools import permutations

import numpy as np

from dprime.errors import listing
from dprime.inference.comparison import chi_bar
from dprime.inference.comparison.nesting import Nesting, fitted_to, nesting
from dprime.inference.comparison.rivals import Entry
from dprime.inference.fits import Fits
from dprime.inference.ml.calibration import Null, is_rough
from dprime.inference.ml.clusters import deflated, effective_size
from dprime.inference.ml.dispersion import about_blocks, dispersion_of
from dprime.inference.ml.fitted import SEARCH_ERROR
from dprime.inference.ml.geometry import information, root_information, tangent
from dprime.inference.ml.problem import Problem, prepare


@dataclass(frozen=True, eq=False)
class NestedPair:
    """Two of the rivals, by their places, of which the first is a special case of the second."""

    smaller: int
    larger: int
    order: np.ndarray
    nesting: Nesting
    obstacle: str  # why no mixture of χ² describes their likelihood ratio


@dataclass(frozen=True, eq=False)
class LikelihoodRatio:
    """The arrays have one entry for each group. `notes` says how p was found, or why it is NaN."""

    smaller: str
    larger: str
    statistic: np.ndarray
    df: np.ndarray  # the difference in the number of parameters
    on_bound: tuple[str, ...] = ()  # the parameters that the smaller model holds on a bound
    notes: tuple[str, ...] = ()
    # For `p` and `summed_p`, which are worked out when first read. A loaded test has them already.
    finders: InitVar[tuple[Callable[[], np.ndarray], Callable[[], float]] | None] = None

    def __post_init__(self, finders: object) -> None:
        vars(self)["_finders"] = finders

    @cached_property
    def p(self) -> np.ndarray:
        return np.asarray(vars(self)["_finders"][0]())

    @cached_property
    def summed_p(self) -> float:
        return float(vars(self)["_finders"][1]())


def matching(smaller: Fits, larger: Fits) -> np.ndarray | None:
    """The smaller's category for each of the larger's: that of its name, or the only one with its counts."""
    if smaller.data.categories == larger.data.categories:
        return np.arange(len(larger.data.categories))
    ours, theirs = ([column.tobytes() for column in fits.table.counts.T] for fits in (smaller, larger))
    if len(set(ours)) < len(ours) or sorted(ours) != sorted(theirs):
        return None
    return np.array([ours.index(column) for column in theirs])


def _obstacle(found: Nesting, smaller: Fits, larger: Fits, larger_name: str) -> str:
    if (smaller.n_parameters == larger.n_parameters).all():
        return "They differ only in the range of their parameters, so no χ² applies."
    if found.unidentified:
        return (
            f"Where the smaller model holds, {larger_name} cannot identify {listing(found.unidentified)}, "
            f"so no χ² applies."
        )
    if not found.is_uniform:
        return f"Only a part of the smaller model lies on a bound of {larger_name}."
    return ""


def nested_pairs(entries: Sequence[Entry], fits: Sequence[Fits]) -> tuple[list[NestedPair], list[str]]:
    """The nested pairs, and sentences about those that could not be examined."""
    columns = [column for entry in entries for column in entry.specification.columns]
    problems = [prepare(e.specification, e.data.tabulate(columns), (), {}) for e in entries]
    pairs, unmatched = [], []
    for i, j in permutations(range(len(fits)), 2):
        gained = fits[j].n_parameters - fits[i].n_parameters
        if gained.min() < 0 or not (gained.any() or fits[i].model == fits[j].model):
            continue
        if (fits[i].g2 < fits[j].g2 - SEARCH_ERROR)[~fits[j].failed].any():
            continue
        if (order := matching(fits[i], fits[j])) is None:
            unmatched.append(f"{entries[i].name} in {entries[j].name}")
        elif found := nesting(problems[i], problems[j], order):
            pairs.append(NestedPair(i, j, order, found, _obstacle(found, fits[i], fits[j], entries[j].name)))
    both_ways = {(pair.larger, pair.smaller) for pair in pairs}
    caveat = f"Nesting was not examined for {listing(unmatched)}, as their categories cannot be matched."
    return [p for p in pairs if (p.smaller, p.larger) not in both_ways], [caveat] if unmatched else []


def _mixtures(pair: NestedPair, smaller: Fits, problem: Problem) -> Iterator[np.ndarray]:
    """Each group's weights, from the information at its estimates under the smaller model."""
    side, in_use = pair.nesting.side, problem.in_use
    bounded = in_use & (side != 0)
    if bounded.sum(axis=1).max() < 2:
        by_size = [chi_bar.weights(np.eye(size)) for size in (0, 1)]
        yield from (by_size[size] for size in bounded.sum(axis=1))
        return
    groups = np.arange(len(smaller))
    x = fitted_to(problem, groups, smaller.probabilities[:, pair.order]).x
    for group in groups:
        cells = problem.cells_of(groups[group, None])
        roots = np.nan_to_num(root_information(problem, cells, x[group, None]), posinf=0, neginf=0)
        matrix = information(roots, problem.objective.cells.trials[cells])[0]
        covariance = np.linalg.inv(matrix + np.diag(1e-9 * (1 + np.diag(matrix)))) * np.outer(side, side)
        own = covariance[np.ix_(bounded[group], bounded[group])]
        yield chi_bar.weights(own, draws=max(2000, 50_000 // len(groups)))


def _bases(fits: Fits, order: np.ndarray, groups: np.ndarray, *, leaves_bounds: bool) -> Iterator[np.ndarray]:
    """The tangent of each of these groups, with the categories in this order."""
    problem = fits.problem
    for group in groups:
        basis = tangent(problem, fits.maxima, group, leaves_bounds=leaves_bounds).basis
        yield basis[np.arange(len(basis)).reshape(-1, len(order))[:, order].ravel()]


def adjusted_ratio(
    statistic: np.ndarray, smaller: Fits, larger: Fits, order: np.ndarray
) -> tuple[np.ndarray, float]:
    """Each likelihood ratio and their sum, without what the differences among `pooled_over` or blocks add."""
    tested = {}
    if larger.dispersion is not None:
        statistic = statistic / larger.dispersion
    if larger.pooled_over:
        clusters = larger.clusters
        groups = clusters.pooled[np.isfinite(statistic[clusters.pooled])]
        for group, inner in zip(
            groups.tolist(), _bases(smaller, order, groups, leaves_bounds=False), strict=True
        ):
            outer = tangent(clusters.problem, larger.maxima, group).basis
            size = min(max(outer.shape[1] - inner.shape[1], 1), outer.shape[1])
            gained = np.linalg.svd(outer - inner @ (inner.T @ outer), full_matrices=False)[2][:size]
            residuals = clusters.residuals(group, larger.probabilities, outer)
            tested[group] = [kind.within(outer @ gained.T) for kind in residuals], float(size)
    return deflated(statistic, tested)


def effective_parameters(rivals: Sequence[Fits]) -> np.ndarray | None:
    """(models, groups), where the fits pool participants or blocks.

    All use the residuals of the best fit, or a smaller model's misfit would pass for their differences.
    """
    best = min(rivals, key=lambda fits: fits.g2.sum())
    found = np.array([fits.n_parameters for fits in rivals], float)
    excess = np.ones(len(best))
    if best.dispersion is not None:  # without what it adds for being uncertain, which belongs to a test
        excess = np.clip(dispersion_of(best.problem, best.maxima, best.data).variance, 1, best.dispersion)
    found *= excess
    if not best.pooled_over:
        return found if (excess > 1).any() else None
    for sizes, fits in zip(found, rivals, strict=True):
        source, order = best, matching(fits, best)
        if order is None:
            source, order = fits, np.arange(len(fits.data.categories))
        clusters = source.clusters
        groups = clusters.pooled[np.isfinite(fits.g2 + source.g2)[clusters.pooled]]
        for group, basis in zip(groups, _bases(fits, order, groups, leaves_bounds=True), strict=True):
            own = tangent(clusters.problem, source.maxima, group).basis
            sizes[group] += (
                effective_size(clusters.residuals(group, source.probabilities, own), basis) - basis.shape[1]
            )
    return found


def _asymptotic(
    pair: NestedPair, smaller: Fits, larger: Problem, df: np.ndarray, each: np.ndarray, total: float
) -> tuple[np.ndarray, float]:
    # A group whose design gains no parameter has no test, whatever lies on a bound.
    mixtures = [
        mixture if len(mixture) <= k + 1 else np.ones(1)
        for mixture, k in zip(_mixtures(pair, smaller, larger), df, strict=True)
    ]
    padded = np.zeros((len(df), max(map(len, mixtures))))
    for row, mixture in zip(padded, mixtures, strict=True):
        row[-len(mixture) :] = mixture
    p = np.where(df == 0, np.nan, chi_bar.p_value(each, df, padded))
    return p, float(chi_bar.p_value(np.array(total), df.sum(), chi_bar.of_sum(mixtures)))


def likelihood_ratio(pair: NestedPair, names: Sequence[str], fits: Sequence[Fits]) -> LikelihoodRatio:
    smaller, larger = fits[pair.smaller], fits[pair.larger]
    failed, problem = smaller.failed | larger.failed, larger.problem
    with np.errstate(invalid="ignore"):
        statistic = np.where(failed, np.nan, np.maximum(smaller.g2 - larger.g2, 0))
    df = larger.n_parameters - smaller.n_parameters
    each, total = adjusted_ratio(statistic, smaller, larger, pair.order)
    if pair.obstacle:
        p, summed_p, shift = np.full(len(df), np.nan), np.nan, np.full(len(df), np.inf)
    else:
        p, summed_p = _asymptotic(pair, smaller, problem, df, each, total)
        shift = (smaller.excess + smaller.irregular) * df / np.maximum(smaller.df, np.maximum(df, 1))
    can_simulate = larger.can_simulate
    rough = np.flatnonzero(is_rough(shift, df) & np.isfinite(each) & can_simulate)
    is_sum_rough = can_simulate and np.isfinite(total) and is_rough(shift.sum(), df.sum())
    null = Null(smaller, smaller.seed, larger, pair.order)
    of_each = partial(null.p, each, df, rough, p)
    of_sum = partial(null.summed_p, total, df) if is_sum_rough else lambda: summed_p
    notes = tuple(_notes(pair, larger, failed, is_simulated=bool(len(rough) or is_sum_rough)))
    bound = () if pair.obstacle else pair.nesting.on_bound
    return LikelihoodRatio(
        names[pair.smaller], names[pair.larger], statistic, df, bound, notes, (of_each, of_sum)
    )


def _notes(pair: NestedPair, larger: Fits, failed: np.ndarray, *, is_simulated: bool) -> Iterator[str]:
    if pair.obstacle:
        yield f"{pair.obstacle} {'p is from simulation.' if is_simulated else 'A bootstrap gives a p.'}"
    elif is_simulated:
        yield "Where small counts or estimates on a bound keep χ² from holding, p is from simulation."
    elif pair.nesting.on_bound:
        held = listing(pair.nesting.on_bound)
        yield f"p is from a chi-bar-square, since the smaller model holds {held} on a bound."
    if larger.pooled_over:
        yield "p is from Rao and Scott's adjustment of ΔG² for pooling."
    if about_blocks(larger.dispersion):
        yield "p allows for blocks that vary more than their trials explain."
    if failed.any():
        yield "There is no p where a fit did not converge."
