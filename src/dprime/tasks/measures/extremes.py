"""How far few trials and rates near 0 or 1 move the mean d′ and c of a group from its true mean."""

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from dprime.tasks.measures import formulas

_CORRELATIONS = np.linspace(0, 0.5, 21)  # between two trials of one participant, on the probit scale


def _population(yes: np.ndarray, trials: np.ndarray) -> tuple[float, float]:
    """The mean and SD of z(rate) over participants, from the rate, and how often two trials differ."""
    rate = (yes.sum() + 0.5) / (trials.sum() + 1)
    split = ((yes * (trials - yes)).sum() + trials.mean() / 2) / max((trials * (trials - 1)).sum(), 1)
    expected = 2 * owens_t(ndtri(rate), np.sqrt((1 - _CORRELATIONS) / (1 + _CORRELATIONS)))
    correlation = np.interp(-split, -expected, _CORRELATIONS)
    return ndtri(rate) / np.sqrt(1 - correlation), np.sqrt(correlation / (1 - correlation))


@formulas.quietly
def expected_bias(outcomes: np.ndarray) -> dict[str, float]:
    """Under the correction "auto", from each participant's hits, misses, false alarms and rejections.

    The group is simulated many times over, with normal z(H) and z(F) and its own numbers of trials.
    """
    random, size = np.random.default_rng(0), np.clip(100 * len(outcomes), 5000, 500_000)
    true, counts = [], []
    for (yes, no), spread in zip(outcomes.T.reshape(2, 2, -1), random.normal(size=(2, size)), strict=True):
        mean, sd = _population(yes.astype(float), (yes + no).astype(float))
        true.append(ndtr(np.clip(mean + sd * spread, -8, 8)))
        trials = np.resize(yes + no, size)
        said = random.binomial(trials, true[-1])
        counts += [said, trials - said]
    usable = (counts[0] + counts[2] > 0) & (counts[1] + counts[3] > 0)
    rates = formulas.rates(counts[0], counts[1], counts[2], counts[3], "auto")
    return {
        measure.__name__: (measure(*rates) - measure(*true))[usable].sum() / max(usable.sum(), 1)
        for measure in (formulas.dprime, formulas.c)
    }
