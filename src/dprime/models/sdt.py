"""The signal detection families and their presets."""

from collections.abc import Callable
from typing import Any

from dprime.engine.distributions import DISTRIBUTIONS
from dprime.errors import InputError
from dprime.models import metacognition, recognition
from dprime.models.definition import Definition
from dprime.models.detection import detection, located, with_free_parameter
from dprime.models.family import MIDWAY, SHARED_SIGNAL, Family, family
from dprime.models.thresholds import THRESHOLD_TYPES

DETECTION_OPTIONS: dict[str, Any] = {
    "choices": {
        "dist": tuple(DISTRIBUTIONS),
        "threshold_type": tuple(THRESHOLD_TYPES),
        "location": ("criterion", "bias", "signal"),
        "version": ("standard", "dpsdt", "mixture", "metad"),
        "metad_criterion": metacognition.CONVENTIONS,
    },
    "selected_by": {MIDWAY: {"location": "bias"}, SHARED_SIGNAL: {"location": "signal"}},
    "with_shared_class": "Use evsd, uvsd or dpsd; or measures, which treats each level apart.",
}
GREEN_AND_SWETS = "Green, D. M., & Swets, J. A. (1966). Signal detection theory and psychophysics. Wiley."


@family("sdt_yn", "Signal detection, yes/no", GREEN_AND_SWETS, **DETECTION_OPTIONS)
def sdt_yn(dist: str = "normal", location: str = "criterion") -> Definition:
    """One criterion divides the evidence into "no" and "yes"."""
    return located(detection(2, dist, "log_distance", location), location)


@family("sdt_rating", "Signal detection, ratings", GREEN_AND_SWETS, **DETECTION_OPTIONS)
def sdt_rating(
    n_ratings: int | None = None,
    dist: str = "normal",
    threshold_type: str = "parsimonious",
    location: str = "criterion",
    version: str = "standard",
    metad_criterion: str = "absolute",
) -> Definition:
    """Thresholds divide the evidence into ratings."""
    assert n_ratings is not None
    if n_ratings < 3:
        raise InputError("sdt_rating needs at least 3 ratings. For yes/no answers use sdt_yn or evsd.")
    standard = detection(n_ratings, dist, threshold_type, location)
    if version == "metad":
        return located(metacognition.metad(standard, dist, metad_criterion), location)
    alter = {"dpsdt": recognition.dual_process, "mixture": recognition.mixture}.get(version)
    return located(alter(standard, dist) if alter else standard, location)


def _preset(
    name: str, title: str, citation: str, summary: str, alter: Callable[[Definition, str], Definition]
) -> Family:
    """A relative of the standard model, with every threshold free."""

    def define(
        n_ratings: int | None = None,
        dist: str = "normal",
        threshold_type: str = "log_distance",
        location: str = "criterion",
    ) -> Definition:
        assert n_ratings is not None
        return located(alter(detection(n_ratings, dist, threshold_type, location), dist), location)

    define.__name__, define.__qualname__, define.__doc__ = name, name, summary
    return family(name, title, citation, **DETECTION_OPTIONS)(define)


evsd = _preset(
    "evsd",
    "Equal-variance signal detection",
    GREEN_AND_SWETS,
    "Signal and noise differ in location alone.",
    lambda standard, _: standard,
)
uvsd = _preset(
    "uvsd",
    "Unequal-variance signal detection",
    GREEN_AND_SWETS,
    "Signal and noise differ in location and in scale.",
    lambda standard, _: with_free_parameter(standard, "sdratio"),
)
dpsd = _preset(
    "dpsd",
    "Dual-process signal detection",
    "Yonelinas, A. P. (1994). Receiver-operating characteristics in recognition memory: Evidence for a "
    "dual-process model. Journal of Experimental Psychology: Learning, Memory, and Cognition, 20, 1341–1354.",
    "A recollected item gets the most confident correct rating; any other is judged by its familiarity.",
    recognition.dual_process,
)
mixture = _preset(
    "mixture",
    "Mixture signal detection",
    "DeCarlo, L. T. (2002). Signal detection theory with finite mixture distributions: Theoretical "
    "developments with applications to recognition memory. Psychological Review, 109, 710–721.",
    "Only some signals were attended; the others look like noise.",
    recognition.mixture,
)


@family(
    "metad",
    "Meta-d′",
    "Maniscalco, B., & Lau, H. (2012). A signal detection theoretic approach for estimating metacognitive "
    "sensitivity from confidence ratings. Consciousness and Cognition, 21, 422–430.",
    **DETECTION_OPTIONS,
)
def metad(
    n_ratings: int | None = None,
    dist: str = "normal",
    threshold_type: str = "log_distance",
    location: str = "criterion",
    metad_criterion: str = "relative",
) -> Definition:
    """The answer follows d; confidence in it follows a second sensitivity, meta-d′ = d·mratio."""
    assert n_ratings is not None
    standard = detection(n_ratings, dist, threshold_type, location)
    return located(metacognition.metad(standard, dist, metad_criterion), location)
