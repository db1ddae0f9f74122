"""Whether scores can be read as probabilities, and how good they are as such."""

import numpy as np

from .._core.arrays import FloatArray
from .._core.ranking import Ranking

_NEVER_CERTAIN = 1e-15
"""A probability of exactly 0 or 1 is moved in by this much, so that one wrong row leaves a finite loss."""


def are_probabilities(ranking: Ranking) -> bool:
    """Whether the scores could be chances of the positive class."""
    ends = [-keys[end] for keys in (ranking.positives, ranking.negatives) if len(keys) for end in (0, -1)]
    return not ranking.lower_is_positive and min(ends) >= 0 and max(ends) <= 1


def brier_losses(ranking: Ranking) -> FloatArray:
    return np.square(ranking.sample.by_row(1.0, 0.0) - ranking.scores)


def log_losses(ranking: Ranking) -> FloatArray:
    positives, negatives = ranking.sample.split(ranking.scores)
    return -np.log(np.maximum(np.concatenate([positives, 1 - negatives]), _NEVER_CERTAIN))
