"""One signal among several noise alternatives: picking it out, or ranking them all."""

import math
import re
from collections.abc import Collection

from dprime.engine.distributions import DISTRIBUTIONS, LOGISTIC, NORMAL
from dprime.engine.expression import ONE, ZERO, Expr, product, total
from dprime.models.declaration import Size
from dprime.models.definition import EVIDENCE, Definition, Tree
from dprime.models.detection import SDRATIO, D, Evidence, signal_evidence, with_free_parameter
from dprime.models.family import family
from dprime.models.quadrature import expectations
from dprime.models.sdt import GREEN_AND_SWETS

_GUMBELS = ("gumbel_min", "gumbel_max")


def _gumbel_ranks(dist: str, m: int) -> list[Expr]:
    """Gumbel evidence is a race of exponential times, so the ranks fill from one end by binary choices."""
    from_top = dist == "gumbel_max"
    advantage = D.symbol if from_top else -D.symbol
    odds = [advantage - math.log(rivals) for rivals in range(m - 1, 0, -1)]
    places = [
        product(map(LOGISTIC.survival, odds[:place])) * (LOGISTIC.cdf(odds[place]) if place < m - 1 else ONE)
        for place in range(m)
    ]
    return places if from_top else places[::-1]


def _geometric_sum(x: Expr, terms: int) -> Expr:
    """1 + x + … + x**(terms − 1), in few steps."""
    if terms == 0:
        return ZERO
    doubled = _geometric_sum(x, terms // 2) * (1 + x ** (terms // 2))
    return 1 + x * doubled if terms % 2 else doubled


def _one_tree(name: str, categories: list[str], probabilities: list[Expr], signal: Evidence) -> Definition:
    densities = Evidence(signal.distribution).density(EVIDENCE), signal.density(EVIDENCE)
    tree = Tree(name, tuple(categories), tuple(probabilities))
    return Definition((D,), (tree,), densities=densities, starts=2)


@family(
    "sdt_mafc",
    "Forced choice among m alternatives",
    GREEN_AND_SWETS,
    choices={"dist": tuple(DISTRIBUTIONS)},
    sizes={"m": Size("the number of alternatives", 2, 100, 4)},
)
def sdt_mafc(m: int | None = None, dist: str = "normal") -> Definition:
    """The alternative with the most evidence is chosen, without bias."""
    assert m is not None
    distribution, rivals = DISTRIBUTIONS[dist], m - 1

    def outcomes(x: Expr) -> list[Expr]:
        beats_one = distribution.cdf(x)
        return [beats_one**rivals, (1 - beats_one) * _geometric_sum(beats_one, rivals)]

    if dist in _GUMBELS:
        first, *others = _gumbel_ranks(dist, m)
        answers = [first, total(others)]
    elif distribution is NORMAL and m == 2:
        answers = [side(D.symbol / math.sqrt(2)) for side in (NORMAL.cdf, NORMAL.survival)]
    else:
        answers = expectations(distribution, D.symbol, ONE, rivals, outcomes)
    return _one_tree("choice", ["correct", "incorrect"], answers, Evidence(distribution, D.symbol))


def _ranks_in(names: Collection[str]) -> dict[str, int]:
    ranks = [int(match[1]) for name in names if (match := re.fullmatch(r"rank\W?_?(\d{1,3})", name.lower()))]
    return {"m": max(ranks)} if ranks else {}


@family(
    "sdt_ranking",
    "Ranking m alternatives",
    "Kellen, D., Klauer, K. C., & Singmann, H. (2012). On the measurement of criterion noise in signal "
    "detection theory: The case of recognition memory. Psychological Review, 119, 457–479.",
    choices={"dist": tuple(DISTRIBUTIONS), "variances": ("equal", "unequal")},
    selected_by={"sdratio": {"variances": "unequal"}},
    sizes={"m": Size("the number of alternatives", 2, 20, 4)},
    from_categories=_ranks_in,
)
def sdt_ranking(m: int | None = None, dist: str = "gumbel_min", variances: str = "equal") -> Definition:
    """The alternatives are ordered by their evidence; rank 1 is the most. Naming sdratio frees it."""
    assert m is not None
    distribution, equal = DISTRIBUTIONS[dist], variances == "equal"
    signal = Evidence(distribution, D.symbol) if equal else signal_evidence(dist)

    def outcomes(x: Expr) -> list[Expr]:
        wins, loses = distribution.cdf(x), distribution.survival(x)
        return [wins ** (m - 1 - losses) * loses**losses for losses in range(m)]

    if equal and dist in _GUMBELS:
        ranks = _gumbel_ranks(dist, m)
    else:
        orders = expectations(distribution, signal.location, signal.scale, m - 1, outcomes)
        ranks = [math.comb(m - 1, losses) * order for losses, order in enumerate(orders)]
    definition = _one_tree("ranking", [f"rank{k}" for k in range(1, m + 1)], ranks, signal)
    return definition if equal else with_free_parameter(definition.with_parameters(SDRATIO), "sdratio")
