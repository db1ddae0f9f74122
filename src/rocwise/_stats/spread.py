"""From each row's influence on a figure to the figure's sampling variance.

Weights, clusters and a stated prevalence enter every closed-form interval and test here, and only here.
"""

from typing import NamedTuple

import numpy as np

from .._core.arrays import FloatArray, Numbers, sum_by
from .._core.sample import Sample


class Spread(NamedTuple):
    variance: float
    growth: float
    """How fast the variance grows with the figure: the third moment over the second."""
    reliability: float
    """Satterthwaite's degrees of freedom: small when a few rows make up most of the variance."""
    dof: float
    """Independent units (rows or clusters) in the scarcer class, less one."""
    sizes: tuple[float, float]
    """How many independent, equally weighted positives and negatives the sample is worth."""


def spread(sample: Sample, influence: FloatArray) -> Spread:
    """`influence` is the figure's derivative by each row's (restated) weight. For AUC this is DeLong."""
    if sample.prevalence is not None:
        influence = _at_fixed_prevalence(sample, influence)
    if sample.is_restated:
        influence = influence * sample.by_row(*sample.class_factors(*sample.class_weights()))
    sizes = sample.effective_sizes()
    terms = influence if sample.counts_rows else influence * sample.row_weights
    repeats = sample.split(sample.row_weights) if sample.frequency else (None, None)
    moments = sum(map(_moments, sample.split(terms), repeats, sample.class_sizes()), np.zeros(3))
    units = min(filter(None, sizes))
    if sample.clusters is not None:
        independent, weights = moments[0], sample.row_weights
        totals = sum_by(sample.clusters, influence * weights, 0)
        shares = [
            sum_by(c, w / w.sum(), 0)
            for c, w in zip(sample.split(sample.clusters), sample.split(weights), strict=True)
            if len(w)
        ]
        clusters = [1 / np.square(share).sum() for share in shares]
        moments, units = _moments(totals, None, np.count_nonzero(np.bincount(sample.clusters))), min(clusters)
        # With no variation to measure the design effect by, assume the worst: a cluster is worth one row.
        effect = max(1.0, moments[0] / independent) if independent > 0 else max(1.0, min(filter(None, sizes)) / units)
        sizes = sizes[0] / effect, sizes[1] / effect
    variance, third, variance_of_variance = map(float, moments)
    if variance < 1e-150:
        return Spread(variance, 0.0, 0.0, max(units - 1, 1), sizes)
    reliability = 2 * variance**2 / max(variance_of_variance, 2 * variance**2 / sum(sizes))
    return Spread(variance, third / variance, reliability, max(units - 1, 1), sizes)


def _moments(terms: FloatArray, repeats: FloatArray | None, units: Numbers) -> FloatArray:
    """For a sum of independent terms: its variance, its third moment and the variance's own variance."""
    squares = terms * terms
    counted = squares if repeats is None else squares * repeats
    # einsum, not dot: BLAS would start threads of its own and make the result depend on their number.
    second, third, fourth = (
        counted.sum(),
        np.einsum("i,i", counted, terms),
        np.einsum("i,i", counted, squares),
    )
    correction = units / (units - 1) if units > 1 else 1.0
    return np.array([second * correction, third, (fourth - second**2 / max(units, 1)) * correction**2])


def _at_fixed_prevalence(sample: Sample, influence: FloatArray) -> FloatArray:
    """A stated prevalence fixes each class's total, so only differences within a class move a figure."""
    totals = sample.class_weights()
    sums = sample.class_weights(influence * sample.row_weights)
    means = sample.by_row(sums[0] / totals[0], sums[1] / totals[1])
    return influence - means
