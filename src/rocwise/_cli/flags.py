"""Flags that several commands share."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Group, Parameter

from .._decision.goal import Goal
from .._sources.rows import Missing, WeightKind

DATA = Group("Data", sort_key=1)
GOAL = Group("Goal: at most one objective, and any limits", sort_key=2)
MORE = Group("Comparing and checking", sort_key=3)
OUTPUT = Group("Output", sort_key=4)

GoalFlags = Annotated[Goal | None, Parameter(name="*", group=GOAL)]
File = Annotated[str, Parameter(group=DATA, allow_leading_hyphen=True, help="The file, with a row for each case.")]
Label = Annotated[str, Parameter(group=DATA, help="Column of true classes.")]
Positive = Annotated[
    str | None,
    Parameter(group=DATA, help="The positive class. Needed unless labels are 0/1, -1/1, true/false or yes/no."),
]
Level = Annotated[float, Parameter(group=MORE, help="Confidence level of intervals (default 0.95).")]
Seed = Annotated[int, Parameter(group=MORE, help="Seed for cross-fitting and resampling (default 0).")]
Json = Annotated[bool, Parameter(group=OUTPUT, help="Print strict JSON and nothing else.")]


@Parameter(name="*", group=DATA)
@dataclass(frozen=True, kw_only=True)
class Design:
    """How the rows were sampled.

    Parameters
    ----------
    weight
        Column of weights.
    weight_kind
        Whether a weight says how much a row matters (the default) or how many rows it stands for.
    cluster
        Column of the customer, patient or day, where rows of one are not independent.
    missing
        Refuse rows with a missing value (the default), or drop and count them.
    """

    weight: str | None = None
    weight_kind: WeightKind = "sampling"
    cluster: str | None = None
    missing: Missing = "error"
