"""Exact binomial bounds. For a threshold chosen by counting rows, they are order-statistic bounds."""

from bisect import bisect_left
from math import ceil, log

from .distributions import binomial_at_least


def successes_needed(trials: int, target: float, risk: float) -> int:
    """The fewest successes that show a rate of at least `target`; more than `trials` if none do."""
    if target <= 0:
        return 0
    return bisect_left(range(trials + 1), True, key=lambda k: binomial_at_least(k, trials, target) <= risk)


def trials_needed(target: float, risk: float) -> int:
    """The fewest trials in which no failure at all shows a rate of at least `target`."""
    return ceil(log(risk) / log(target) - 1e-9)


def best_assurable(trials: int, risk: float) -> float:
    """The rate that no failure in so many trials shows."""
    return risk ** (1 / trials) if trials else 0.0
