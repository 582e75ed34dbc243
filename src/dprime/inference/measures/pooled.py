"""Standard errors and intervals of rows that are summed over participants."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from dprime.inference.differences.statistics import Contrast
from dprime.inference.measures.rows import MeasureRows

_SCALES = {"auc": (logit, expit), "type2_auc": (logit, expit), "a_z": (ndtri, ndtr)}  # of their intervals


@np.errstate(all="ignore")
def over_participants(rows: MeasureRows, values: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The errors and intervals from a jackknife over participants, and over the items that they share.

    None is smaller than that of independent trials, which is what `values` has.
    """
    study, size = rows.data.study, len(rows.counts)
    names = [name for name in values if f"{name}_se" in values]
    of_people = rows.jackknife(rows.units(study.participant), names)
    of_items = rows.jackknife(rows.units(study.item), names) if study.item else {}
    widened: dict[str, np.ndarray] = {}
    for name in names:
        (variance, people), se = of_people[name].variances(size), values[f"{name}_se"]
        variance = np.maximum(variance, se**2)
        contrast = Contrast(values[name][:, None], variance[:, None, None], variance**2 / (people - 1))
        if of_items:  # both jackknives hold the noise of the trials
            shared, items = of_items[name].variances(size)
            contrast = contrast.with_items(
                ((shared - se**2) * people / (people - 1).clip(1))[:, None, None], items
            )
        test = contrast.t_test(rows.settings.level)
        own = {f"{name}_se": test.se}
        if f"{name}_lower" in values:
            scale, back = _SCALES.get(name, (np.positive, np.positive))
            middle, ratio = scale(values[name]), (test.upper - test.estimate) / (rows.settings.z * se)
            for end in (f"{name}_lower", f"{name}_upper"):
                own[end] = back(middle + ratio * (scale(values[end]) - middle))
        widened |= {key: np.where(people > 1, new, values[key]) for key, new in own.items()}
    return widened
