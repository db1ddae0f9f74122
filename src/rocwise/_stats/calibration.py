"""Whether scores can be read as probabilities, and how good they are as such."""

from dataclasses import replace
from math import sqrt

import numpy as np

from .._core.arrays import FloatArray, Numbers
from .._core.errors import InputError
from .._core.ranking import Ranking
from .estimate import Estimate
from .spread import spread
from .tests import t_test

_NEVER_CERTAIN = 1e-15
"""A probability of exactly 0 or 1 is moved in by this much, so that one wrong row leaves a finite loss."""
_MOST_CERTAIN = 1e-6
"""The same for fitting a line, on which such a row would otherwise have all the leverage."""


def are_probabilities(ranking: Ranking) -> bool:
    """Whether the scores could be chances of the positive class."""
    ends = [-keys[end] for keys in (ranking.positives, ranking.negatives) if len(keys) for end in (0, -1)]
    return not ranking.lower_is_positive and min(ends) >= 0 and max(ends) <= 1


def check_probabilities(ranking: Ranking, purpose: str) -> None:
    ranking.check_complete(purpose)
    if not are_probabilities(ranking):
        raise InputError(f"{purpose} needs probabilities of the positive class, between 0 and 1. These scores are not.")


def brier_losses(ranking: Ranking) -> FloatArray:
    return np.square(ranking.sample.by_row(1.0, 0.0) - ranking.scores)


def log_losses(ranking: Ranking) -> FloatArray:
    positives, negatives = ranking.sample.split(ranking.scores)
    return -np.log(np.maximum(np.concatenate([positives, 1 - negatives]), _NEVER_CERTAIN))


def _logits(ranking: Ranking) -> FloatArray:
    scores = ranking.scores.clip(_MOST_CERTAIN, 1 - _MOST_CERTAIN)
    return np.log(scores / (1 - scores))


def _logistic_fit(ranking: Ranking, logits: FloatArray, columns: list[Numbers], level: float) -> Estimate:
    """The last coefficient of the correction that a logistic regression on the columns adds to the logits."""
    from scipy.special import expit

    sample = ranking.sample
    total = sum(sample.class_weights())
    labels, weights = sample.by_row(1.0, 0.0), sample.restated_weights() / total
    coefficients, fitted = np.zeros(len(columns)), logits
    for _ in range(100):
        chances = expit(fitted)
        pull, stiffness = weights * (labels - chances), weights * chances * (1 - chances)
        hessian = np.array([[(stiffness * a * b).sum() for a in columns] for b in columns])
        if np.linalg.cond(hessian) > 1e12 or hessian.trace() < 1e-12:
            break
        step = np.linalg.solve(hessian, [(pull * column).sum() for column in columns])
        if np.abs(step).max() < 1e-7:
            lever = sum(a * column for a, column in zip(np.linalg.inv(hessian)[-1], columns, strict=True))
            measured = spread(sample, lever * (labels - chances) / total)
            found = t_test(coefficients[-1] + step[-1], sqrt(measured.variance), measured.dof, level, "sandwich t")
            return replace(found, p_value=None)
        # Newton's step overshoots from a poor start; bounding its effect on a typical logit keeps it on course.
        change = sum(a * column for a, column in zip(step, columns, strict=True))
        damping = min(1.0, 1 / sqrt((weights * np.square(change)).sum()))
        coefficients, fitted = coefficients + damping * step, fitted + damping * change
    return Estimate.undefined(level, "The scores are constant or separate the classes, so no line can be fitted.")


def calibration_slope(ranking: Ranking, level: float) -> Estimate:
    """1 is ideal. Below 1, the scores are too extreme."""
    logits = _logits(ranking)
    return _logistic_fit(ranking, logits, [1.0, logits], level).scaled(1, 1)


def calibration_intercept(ranking: Ranking, level: float) -> Estimate:
    """With the slope held at 1 ("calibration in the large"). 0 is ideal. Below 0, the scores are too high."""
    return _logistic_fit(ranking, _logits(ranking), [1.0], level)
