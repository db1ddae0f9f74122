"""Figures within each fold, and what their spread says about an algorithm."""

from dataclasses import replace
from math import isnan, nan, sqrt
from typing import Any

import numpy as np

from ..._core.arrays import FloatArray
from ..._core.errors import InfeasibleGoalError
from ..._core.ranking import Ranking
from ..._decision.point import OperatingPoint
from ..._stats.estimate import Estimate
from .. import naming
from ..inference import t_test
from .study import Study

CORRECTED_T = "Nadeau-Bengio corrected t"


def missing_class(ranking: Ranking) -> str | None:
    """Why a group of rows has no ranking figures, if it has none."""
    sample = ranking.sample
    return None if sample.has_both_classes else "no negatives" if sample.positive_rows else "no positives"


def fold_values(study: Study, model: str, name: str) -> FloatArray:
    """A statistic within each fold: NaN where it is undefined."""

    def within(ranking: Ranking) -> float:
        try:
            return nan if missing_class(ranking) else naming.statistic(name, ranking).value
        except InfeasibleGoalError:
            return nan

    return np.array([within(fold.rankings[model]) for fold in study.folds])


def corrected_test(
    study: Study, values: FloatArray, level: float, centre: float | None = None, optimism: float = 0.0
) -> Estimate | None:
    """The mean over folds, allowing for their training sets overlapping. None if the folds show no spread."""
    values = values[np.isfinite(values)]
    if len(values) < 2 or np.ptp(values) < 1e-13:
        return None
    test_share = study.test_share or 1 / (len(study.folds) - 1)
    error = sqrt(values.var(ddof=1) * (1 / len(values) + test_share))
    return t_test(
        float(values.mean()) if centre is None else centre,
        error,
        len(values) - 1,
        level,
        CORRECTED_T,
        optimism=optimism,
    )


def mean_of_folds(
    study: Study, values: FloatArray, pooled: Estimate, bounds: tuple[float, float]
) -> Estimate:
    """A few folds can agree by luck, so the interval is never narrower than the rows alone make it."""
    defined = values[~np.isnan(values)]
    if not len(defined):
        return Estimate.undefined(pooled.level, "No fold has both classes.")
    mean = float(defined.mean())
    by_rows = replace(pooled.scaled(1, mean - pooled.value), value=mean)
    found = corrected_test(study, defined, pooled.level) or by_rows
    low, high = max(min(found.low, by_rows.low), bounds[0]), min(max(found.high, by_rows.high), bounds[1])
    return replace(found, low=low, high=high, p_value=None, note=f"Mean of {len(defined)} folds.")


def fold_rows(study: Study, model: str, point: OperatingPoint | None) -> list[dict[str, Any]]:
    """Each fold's ranking figures, and its rates at the one shared threshold."""
    figures = {name: fold_values(study, model, name) for name in ("auc", "average_precision", "ks")}
    names = [
        "tpr",
        "fpr",
        "precision",
        "f1",
        *([study.criterion.objective.name] if study.criterion.stakes else []),
    ]
    rows = []
    for index, fold in enumerate(study.folds):
        ranking = fold.rankings[model]
        sizes = ranking.sample.class_sizes()
        within = point and OperatingPoint.at(ranking, point.threshold, fold.stakes)
        rows.append(
            {"model": model, "fold": fold.name, "rows": sum(sizes), "positives": sizes[0]}
            | {name: float(values[index]) for name, values in figures.items()}
            | {name: getattr(within, name, nan) for name in names}
            | {"reason": missing_class(ranking)}
        )
    return rows
