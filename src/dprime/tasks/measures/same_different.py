"""d′ and τ of a same–different test, by the rule of differences."""

import numpy as np
from scipy.special import ndtr, ndtri

from dprime.errors import InputError, option
from dprime.tasks.measures import counted, formulas
from dprime.tasks.measures.counted import OUTCOMES, MeasureColumns, MeasureSettings, with_error
from dprime.tasks.measures.formulas import _density
from dprime.tasks.measures.ranked import Steps


def _distance(hit_rate: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """By bisection: the mean that puts this share of a unit normal beyond ± the limit."""
    low, width = np.zeros_like(limit), limit + 9
    for _ in range(50):
        width = width / 2
        low = low + width * (ndtr(low + width - limit) + ndtr(-low - width - limit) < hit_rate)
    return np.where(hit_rate < 1, low * (hit_rate > 2 * ndtr(-limit) + 1e-12), np.nan)


def same_different(counts: np.ndarray, settings: MeasureSettings) -> MeasureColumns:
    """`counts` has the shape (rows, same and different pairs, answers from sure same to sure different)."""
    if settings.alternatives:
        raise InputError(f"A same–different test is no forced choice. Drop {option('alternatives')}.")
    cut = settings.yes_from - 1 if settings.yes_from else counts.shape[2] // 2
    answers = np.add.reduceat(counts, [0, cut], axis=2)
    found = counted.yes_no(answers, settings.correction, settings.z).values
    hits, misses, alarms, rejections = (found[name] for name in OUTCOMES)
    hit_rate, alarm_rate = (
        np.where(np.isfinite(found["dprime"]), rate, np.nan)
        for rate in formulas.rates(hits, misses, alarms, rejections, settings.correction)
    )
    limit = -ndtri(alarm_rate / 2)
    distance = _distance(hit_rate, limit)

    # The delta method, with the densities at the two limits.
    near, far = _density(limit - distance), _density(limit + distance)
    limit_se = np.sqrt(alarm_rate * (1 - alarm_rate) / (alarms + rejections)) / (2 * _density(limit))
    spread = np.hypot(np.sqrt(hit_rate * (1 - hit_rate) / (hits + misses)), (near + far) * limit_se)
    # Near 0, d′ has no standard error, so its interval is carried over from that of z(H).
    margin = settings.z * spread / _density(ndtri(hit_rate))
    lower, upper = (_distance(ndtr(ndtri(hit_rate) + side * margin), limit) for side in (-1, 1))

    kept = ("hit_rate", "false_alarm_rate", "corrected")
    values = {name: value for name, value in found.items() if name.startswith(kept)}
    values |= with_error("dprime", np.sqrt(2) * distance, np.sqrt(2) * spread / (near - far))
    values |= {"dprime_lower": np.sqrt(2) * lower, "dprime_upper": np.sqrt(2) * upper}
    values |= with_error("tau", np.sqrt(2) * limit, np.sqrt(2) * limit_se)
    notes = [
        (distance == 0, 'Different pairs are called "different" no more often than same pairs, so d′ is 0.'),
        (np.isnan(distance), "d′ needs both kinds of pair, both answers, and rates between 0 and 1."),
    ]
    own = MeasureColumns(values, notes)
    return own | counted.empirical_roc(Steps.of_tables(counts), settings) if counts.shape[2] > 2 else own
