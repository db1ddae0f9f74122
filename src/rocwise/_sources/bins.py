"""Bins frozen from a reference, for a numeric or a categorical column."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from math import inf, nextafter

import numpy as np

from .._core.arrays import Array, FloatArray, IntArray, sum_by
from .._core.classes import rank
from .._core.ranking import Ranking
from .columns import MISSING_TEXT, Column, categories, numbers
from .labels import meaning

MAX_BINS = 250
MAX_CATEGORIES = 50
_BLOCK = 1 << 16


@dataclass(frozen=True)
class Bins:
    """Numeric bins run from an edge up to, not including, the next, with open ends. The last bin is for missing values.

    Categories have a bin each, then one for all others.
    """

    edges: list[float] | None = None
    categories: list[str] | None = None

    @classmethod
    def of_ranking(cls, ranking: Ranking, count: int) -> "Bins":
        """At the quantiles of the scores. A repeated value that fills a bin by itself gets one of its own."""
        if not len(ranking.keys):
            return cls([])
        steps = ranking.every_threshold()
        counts, ascending = ranking.counts(steps), slice(None, None, int(ranking.sign))
        values, weights = ranking.thresholds(steps)[1:][ascending], np.diff(counts.tp + counts.fp)[ascending]
        below = (weights.cumsum() - weights) / counts.total
        is_heavy = (weights >= counts.total / count * (1 - 1e-9)) & (
            weights > counts.total / sum(ranking.sample.class_sizes()) * 1.5
        )
        starts = below.searchsorted(np.arange(1, count) / count - 1e-9)
        # The bin after a heavy value starts just above it, so it needs no edge at the next value.
        ordinary = starts[(starts < len(values)) & ~is_heavy[starts - 1]]
        heavy = values[is_heavy].tolist()
        return cls(sorted({*values[ordinary].tolist(), *heavy, *(nextafter(value, inf) for value in heavy)} - {inf}))

    @classmethod
    def of_tally(cls, tally: Counter[str], least: float | None = None) -> "Bins":
        """The common categories. A rare one would add only noise, and might name a person."""
        least = least or max(tally.total() / 1000, 5)
        ranked = sorted(tally, key=lambda name: (-tally[name], name))[:MAX_CATEGORIES]
        return cls(categories=sorted(name for name in ranked if tally[name] >= least))

    def __len__(self) -> int:
        return len(self.edges or self.categories or ()) + 2

    def labels(self) -> list[str]:
        if self.edges is None:
            return [*(self.categories or ()), "(other)", "(missing)"]
        ends = list(pairwise([-inf, *self.edges, inf]))
        points = {low: high for low, high in ends if high == nextafter(low, inf)}

        def label(low: float, high: float) -> str:
            if low in points:
                return f"{low:g}"
            start = (
                ""
                if low == -inf
                else f"over {nextafter(low, -inf) + 0.0:g}"
                if low in points.values()
                else f"from {low:g}"
            )
            return ", ".join(filter(None, [start, "" if high == inf else f"under {high:g}"])) or "any value"

        return [*(label(*pair) for pair in ends), "(missing)"]

    def codes(self, column: Column) -> IntArray:
        if self.edges is not None:
            return self.numeric_codes(numbers(column))
        codes, names = category_names(column)
        position = {name: index for index, name in enumerate(self.categories or ())} | {"": len(self) - 1}
        return np.array([position.get(name, len(self) - 2) for name in [*names, ""]], np.uint8).take(codes)

    def numeric_codes(self, values: FloatArray) -> IntArray:
        codes = np.zeros(len(values), np.uint8)
        for start in range(0, len(values), _BLOCK):
            # In the cache, comparing with every edge is several times as fast as a binary search.
            block, out = values[start : start + _BLOCK].astype(np.float64), codes[start : start + _BLOCK]
            for edge in self.edges or ():
                out += (block >= edge).view(np.uint8)
            out[np.isnan(block)] = len(self) - 1
        return codes


def category_names(column: Column) -> tuple[IntArray, list[str]]:
    """Names under which a category is the same in any file or library: "" for a missing one."""
    codes, values = categories(column)
    meanings = map(meaning, values)
    names = [
        str(int(m)) if isinstance(m, int) or (isinstance(m, float) and m.is_integer()) else str(m) for m in meanings
    ]
    return codes, [name if name not in MISSING_TEXT or name in ("na", "none") else "" for name in names]


def tally_of(column: Column, most: int = 100_000) -> Counter[str]:
    codes, names = category_names(column)
    counts, tally = sum_by(codes + 1, None, len(names) + 1)[1:], Counter[str]()
    for index in np.argsort(-counts)[:most]:
        tally[names[index]] += int(counts[index])
    del tally[""]
    return tally


def ranking_of(values: Array) -> Ranking:
    """The finite values of a column that has no labels."""
    finite = values[np.isfinite(values)]
    return rank(np.zeros(len(finite), bool), finite)
