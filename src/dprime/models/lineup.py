"""Eyewitness lineups: the strongest face is chosen, if a decision variable passes the lowest threshold."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from dprime.engine.calculus import weighted_sum
from dprime.engine.distributions import NORMAL
from dprime.engine.expression import ONE, ZERO, Expr, Rule, exp, maximum, minimum, product, sqrt, total
from dprime.errors import InputError
from dprime.models.declaration import Size
from dprime.models.definition import EVIDENCE, Definition, Tree
from dprime.models.detection import CRITERION, SDRATIO, D, Evidence, separation
from dprime.models.family import Family, family
from dprime.models.parameters import DefaultPrior, Parameter, probability, real
from dprime.models.thresholds import place

RULES = ("independent", "ensemble", "integration")
LARGEST = 30
# As in "present6:filler2". Data may lack the size, and confidence.
CATEGORY = re.compile(r"(absent|present)([1-9]\d?)?:(reject|filler|suspect)([1-9]\d{0,2})?")
_REACH = 7.0  # of the integrals, in SDs

CULPRIT = replace(D, meaning="how far the culprit lies above a filler: d′, or d_a under unequal variances")
INNOCENT = real("innocent", "how far the innocent suspect lies above a filler", is_sensitivity=True)
INNOCENT = replace(INNOCENT, prior=DefaultPrior(0, 1, 1, 2), slider=(-2, 3))
RHO = probability(
    "rho",
    "the share of a face's variance that is common to the lineup",
    prior=DefaultPrior(-0.5, 0.7, 0.5, 2),
    bounds=(0, 0.99),
    slider=(0, 0.9),
    is_shape=True,
)


def trees_of(sizes: Sequence[int], levels: int, fair: bool) -> dict[tuple[str, int], tuple[str, ...]]:
    """The categories of each kind of lineup, with the culprit absent or present. A size of 0 is unknown."""
    found = {}
    for size in sizes:
        for culprit in ("absent", "present"):
            faces = ["filler"] * (size != 1) + ["suspect"] * (size == 1 or culprit == "present" or not fair)
            answers = ["reject", *(f"{face}{level}" for face in faces for level in range(1, levels + 1))]
            found[culprit, size] = tuple(f"{culprit}{size or ''}:{answer}" for answer in answers)
    return found


def design_of(categories: Collection[str]) -> tuple[list[int], int, bool]:
    """The arguments of `trees_of` that these categories imply."""
    parts = [match.groups("") for name in categories if (match := CATEGORY.fullmatch(name))]
    return (
        sorted({int(size or 0) for _, size, _, _ in parts}, reverse=True),
        max((int(level or 1) for *_, level in parts), default=1),
        not any(
            culprit == "absent" and size != "1" and face == "suspect" for culprit, size, face, _ in parts
        ),
    )


def _options_in(categories: Collection[str]) -> dict[str, Any]:
    sizes, levels, fair = design_of(categories)
    if not sizes:
        raise InputError(
            "The model lineup needs columns that say whether the culprit was present or absent, and whether "
            "the choice was suspect, filler or reject."
        )
    further = {"further_sizes": ",".join(map(str, sizes[1:]))} if sizes[1:] else {}
    return {"size": sizes[0] or None, "n_confidence": levels} | further | ({"fair": True} if fair else {})


@dataclass(frozen=True)
class _Faces:
    """Some faces that are alike, without the strength that all in the lineup share."""

    number: int
    own: Evidence

    def below(self, x: Expr) -> tuple[Expr, Expr, Expr]:
        """The chance that all lie below x; and then the mean and variance of their sum."""
        z = self.own.standardised(x)
        safe = maximum(z, -10)  # below which the chance is nothing
        fall = NORMAL.density(safe) / NORMAL.cdf(safe)
        return (
            NORMAL.cdf(safe) ** self.number,
            self.number * (self.own.location - self.own.scale * fall),
            self.number * self.own.scale**2 * (1 - fall * (safe + fall)),
        )


@cache
def _grid(points: int) -> Rule:
    z = np.linspace(-_REACH, _REACH, points)
    return Rule(z, np.exp(-z * z / 2))


def _shares(mean: Expr, variance: Expr, thresholds: Sequence[Expr], blur: Expr) -> list[Expr]:
    """The chances that a normal variable lies below, between and above the thresholds.

    No grid resolves a variable that hardly varies. So it gets the variance `blur` more, which two terms of a
    Hermite series take back: that leaves an error of the order of blur³ in an integral over its mean.
    """
    spread, share = sqrt(variance + blur), blur / (variance + blur)
    edges = [(threshold - mean) / spread for threshold in thresholds]
    excess = [NORMAL.density(u) * u * (share / 2 + share * share / 8 * (3 - u * u)) for u in edges]
    return [
        NORMAL.between(lower, upper) + (more - less)
        for (lower, upper), (less, more) in zip(
            pairwise([None, *edges, None]), pairwise([ZERO, *excess, ZERO]), strict=True
        )
    ]


def _when_strongest(
    chosen: _Faces, others: Sequence[_Faces], common: Expr, rule: str, thresholds: Sequence[Expr], points: int
) -> list[Expr]:
    """How often one of these faces is the strongest, with each answer, up to a factor that all share."""
    grid = _grid(points)
    x = chosen.own.location + chosen.own.scale * grid.point
    rivals = [faces for faces in (replace(chosen, number=chosen.number - 1), *others) if faces.number]
    size = 1 + sum(faces.number for faces in rivals)
    chances, means, variances = zip(*(faces.below(x) for faces in rivals), strict=True)
    if rule == "independent":
        decision = x, common, (chosen.own.scale * (2 * _REACH / (points - 1))) ** 2
    elif rule == "ensemble":
        decision = x - (x + total(means)) / size, total(variances) / size**2, ZERO
    else:
        decision = x + total(means), total(variances) + size**2 * common, ZERO
    mean, variance, blur = decision
    return [
        chosen.number * maximum(weighted_sum(grid.point, product(chances) * share), 1e-300)
        for share in _shares(mean, variance, thresholds, blur)
    ]


def _answers(
    size: int, suspect: Evidence | None, common: Expr, rule: str, thresholds: Sequence[Expr], points: int
) -> list[Expr]:
    """A rejection, a filler at each confidence, and the suspect at each, if there is one."""
    if size == 1:  # a show-up has no other faces to compare or add
        return (suspect or Evidence(NORMAL)).ratings(thresholds)
    faces = [_Faces(size - bool(suspect), Evidence(NORMAL, ZERO, sqrt(1 - common)))]
    if suspect:
        own = suspect.scale if common is ZERO else sqrt(suspect.scale**2 - common)
        faces.append(_Faces(1, replace(suspect, scale=own)))
    parts = [
        _when_strongest(one, [other for other in faces if other is not one], common, rule, thresholds, points)
        for one in faces
    ]
    answers = [total(part[0] for part in parts), *(answer for part in parts for answer in part[1:])]
    return [answer / total(answers) for answer in answers]


def _placing(levels: int, rule: str, size: int) -> tuple[Parameter, ...]:
    """The lowest threshold and the gaps, with priors on the scale of the rule's decision variable."""
    unit = 1 + math.sqrt(size) / 2 if rule == "integration" else 1
    criterion = replace(
        CRITERION,
        meaning="the lowest threshold, above which a face is chosen",
        prior=DefaultPrior(0.75 if rule == "integration" or size == 1 else 1.25, unit, unit, 1),
        slider=(-3 * unit, 4 * unit),
    )
    gap = math.log(unit * min(0.5, 1.5 / levels))
    deltas = place("log_distance", ZERO, levels + 1).parameters
    return criterion, *(replace(delta, start=None, prior=DefaultPrior(gap)) for delta in deltas)


def _sizes(size: int, further: object) -> list[int]:
    listed = [part.strip() for part in str(further).split(",") if further != "none"]
    if not all(part.isdecimal() and len(part) < 3 and 1 <= int(part) <= LARGEST for part in listed):
        raise InputError(f"further_sizes lists whole numbers from 1 to {LARGEST}, as in 1,3: not {further}.")
    return sorted({size, *map(int, listed)}, reverse=True)


@family(
    "lineup",
    "Eyewitness lineups",
    "Wixted, J. T., Vul, E., Mickes, L., & Wilson, B. M. (2018). Models of lineup memory. Cognitive "
    "Psychology, 105, 81–114.",
    choices={
        "rule": RULES,
        "fair": (False, True),
        "variances": ("equal", "unequal"),
        "shared_variance": (False, True),
    },
    selected_by={"sdratio": {"variances": "unequal"}, "rho": {"shared_variance": True}},
    sizes={
        "size": Size("the number of faces in a lineup", 1, LARGEST, 6),
        "n_confidence": Size("the number of levels of confidence in a choice", 1, 21, 2),
    },
    from_categories=_options_in,
)
def lineup(
    size: int | None = None,
    n_confidence: int | None = None,
    rule: str = "independent",
    fair: bool = False,
    variances: str = "equal",
    shared_variance: bool = False,
    further_sizes: str = "none",
) -> Definition:
    """The strongest face is chosen if its strength, that less the lineup's mean, or the lineup's sum is high.

    In a fair lineup an innocent suspect is one more filler. Naming sdratio or rho frees it.
    """
    assert size is not None and n_confidence is not None
    sizes, is_equal = _sizes(size, further_sizes), variances == "equal"
    criterion, *deltas = _placing(n_confidence, rule, sizes[0])
    thresholds = tuple(accumulate((exp(delta.symbol) for delta in deltas), initial=criterion.symbol))
    culprit = (
        Evidence(NORMAL, D.symbol) if is_equal else Evidence(NORMAL, separation(D.symbol), SDRATIO.symbol)
    )
    innocent = None if fair or sizes == [1] else Evidence(NORMAL, INNOCENT.symbol)
    # No face can share more variance than it has.
    common = RHO.symbol * minimum(culprit.scale**2, ONE) if shared_variance else ZERO
    points = 144 if rule == "independent" else 64 if is_equal else 96
    suspects, trees = {"absent": innocent, "present": culprit}, []
    for (kind, faces), categories in trees_of(sizes, n_confidence, fair).items():
        answers = _answers(faces, suspects[kind], common, rule, thresholds, points)
        trees.append(Tree(f"{kind}{faces}", categories, tuple(answers)))
    # What all faces share cancels in the ensemble, where rho would only rescale the other parameters.
    rho = replace(RHO, held_at=0) if rule == "ensemble" or sizes == [1] else RHO
    evidence = [CULPRIT, *[INNOCENT] * bool(innocent), *[replace(SDRATIO, held_at=None)] * (not is_equal)]
    unit = sqrt((1 + culprit.scale**2) / 2)
    densities = Evidence(NORMAL).density(EVIDENCE), culprit.density(EVIDENCE)
    return Definition(
        (*evidence, *[rho] * shared_variance, criterion, *deltas),
        tuple(trees),
        thresholds=thresholds,
        densities=densities if rule == "independent" else None,
        derived=(("d_suspects", (culprit.location - innocent.location) / unit),) if innocent else (),
        starts=2,
    )


FAMILIES: tuple[Family, ...] = (lineup,)
