"""Meta-I (Dayan, 2023): what confidence tells about being right, in bits."""

import numpy as np
from scipy.special import entr, expit, ndtr

from dprime.tasks.measures.counted import MeasureColumns, with_error

_EVIDENCE = np.linspace(-9, 9, 145)  # about the stimulus's mean; the trapezoid rule is within 1e-9 on these


def _entropy(share: np.ndarray) -> np.ndarray:
    return (entr(share) + entr(1 - share)) / np.log(2)


def ideal_meta_i(dprime: np.ndarray) -> np.ndarray:
    """That of an unbiased observer with this d′, whose confidence is the true probability of being right."""
    d, place = np.unique(np.abs(dprime), return_inverse=True)
    weights = np.exp(-(_EVIDENCE**2) / 2)
    left = (_entropy(expit(-d[:, None] * (_EVIDENCE + d[:, None] / 2))) * weights).sum(axis=1) / weights.sum()
    return (_entropy(ndtr(-d / 2)) - left)[place]


@np.errstate(invalid="ignore", divide="ignore")
def meta_i(counts: np.ndarray, dprime: np.ndarray) -> MeasureColumns:
    """`counts` has the shape (rows, wrong and right, levels of confidence)."""
    trials = counts.sum(axis=(1, 2))
    joint = counts / trials[:, None, None]
    outcome, confidence = joint.sum(axis=2, keepdims=True), joint.sum(axis=1, keepdims=True)
    each = np.log2(np.where(joint > 0, joint / (outcome * confidence), 1))
    has_both = (outcome > 0).all(axis=(1, 2))
    bits = np.where(has_both, np.maximum((joint * each).sum(axis=(1, 2)), 0), np.nan)
    variance = (joint * (each - bits[:, None, None]) ** 2).sum(axis=(1, 2)) / trials
    values = with_error("meta_i", bits, np.where(bits > 1e-12, np.sqrt(variance), np.nan)) | {
        "meta_i_r1": bits / np.where(dprime == 0, np.nan, ideal_meta_i(dprime)),
        "meta_i_r2": bits / _entropy(outcome[:, 0, 0]),
    }
    notes = [
        (~has_both, "Meta-I needs both correct answers and errors."),
        (has_both & np.isnan(values["meta_i_r1"]), "Meta-I₁ʳ needs a d′ other than 0."),
    ]
    return MeasureColumns(values, notes)
