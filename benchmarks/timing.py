"""Timing two things side by side, and the inputs that the benchmarks share."""

import time

import numpy as np


def seconds(work, *, budget=2.0, least=3):
    """The best of at least `least` runs, and of as many more as fit in the budget."""
    times = []
    while len(times) < least or (sum(times) < budget and len(times) < 2000):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def heading(title):
    print(f"\n## {title}\n\n| Work | rocwise | Against | Its time | Ratio | Target |\n|---|---|---|---|---|---|")


def race(work, ours, peers, *, target=None, within=None, least=2):
    """Print a row: how many times as fast we are as the fastest peer, or how many times its time we take."""
    mine = ours if isinstance(ours, float) else seconds(ours)
    times = {
        name: peer if isinstance(peer, float) else seconds(peer, budget=1, least=least) for name, peer in peers.items()
    }
    name = min(times, key=times.get)
    if target is not None:
        ratio, wanted, met = f"{times[name] / mine:.1f}x as fast", f"{target}x", times[name] / mine >= target
    else:
        ratio, wanted, met = (
            f"{mine / times[name]:.2f}x its time",
            f"at most {within}x" if within else "",
            not within or mine / times[name] <= within,
        )
    print(
        f"| {work} | {_text(mine)} | {name} | {_text(times[name])} | {ratio} | {wanted}{'' if met else ' MISSED'} |",
        flush=True,
    )
    return mine


def _text(duration):
    return (
        f"{duration:.1f} s"
        if duration >= 10
        else f"{1e3 * duration:,.0f} ms"
        if duration >= 0.01
        else f"{1e3 * duration:.2g} ms"
    )


def scored(rows, prevalence, dtype=np.float64, models=1, seed=0):
    """Labels as 0 and 1, and each model's probabilities, with an AUC near 0.8."""
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < prevalence).astype(np.int64)
    shared = rng.normal(size=rows)
    logits = (0.8 * shared + 0.6 * rng.normal(size=rows) + 1.2 * y - 1.5 for _ in range(models))
    return y, *((1 / (1 + np.exp(-logit))).astype(dtype) for logit in logits)
