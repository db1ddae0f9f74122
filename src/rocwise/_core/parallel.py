"""Threads for large inputs. NumPy releases the GIL, so they use every core without copying."""

import os
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

WORTH_THREADS = 100_000
"""Below this many elements, starting threads costs more than it saves."""


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # The work is bound by memory, so more threads than this gain nothing.
    return min(usable or 1, 8)


def each(work: Callable[[Item], Output], items: Iterable[Item], *, size: int) -> list[Output]:
    """`work` on every item, in order. `size` is the number of elements that they hold together."""
    items = list(items)
    if size < WORTH_THREADS or len(items) < 2:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    # A pool for each call leaves no thread behind to break a later fork.
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, items))
