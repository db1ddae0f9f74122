"""`rocwise group-auc`."""

from typing import Annotated, Literal

from cyclopts import Parameter

import rocwise as rw

from .._sources.file import Reading
from .._sources.rows import Missing, WeightKind
from .flags import DATA, Json, Label, Level, Path, Positive, ReadingFlags, file_at
from .output import show


def group_auc(
    file: Path,
    /,
    *,
    label: Label,
    score: Annotated[str, Parameter(group=DATA, help="Column of scores.")],
    group: Annotated[str, Parameter(group=DATA, help="Column of the user, query or session.")],
    weighting: Annotated[
        Literal["rows", "positives", "pairs", "equal"],
        Parameter(group=DATA, help="What a group counts by (default rows)."),
    ] = "rows",
    positive: Positive = None,
    lower_is_positive: Annotated[bool, Parameter(group=DATA, help="Low scores mean positive.")] = False,
    weight: Annotated[str | None, Parameter(group=DATA, help="Column of weights.")] = None,
    weight_kind: Annotated[
        WeightKind, Parameter(group=DATA, help="What a weight means (default sampling).")
    ] = "sampling",
    missing: Annotated[
        Missing, Parameter(group=DATA, help="What to do with incomplete rows (default error).")
    ] = "error",
    level: Level = 0.95,
    reading: ReadingFlags = Reading(),
    json: Json = False,
) -> int:
    result = rw.group_auc(
        label,
        score,
        group,
        data=file_at(file, reading),
        weighting=weighting,
        positive=positive,
        lower_is_positive=lower_is_positive,
        weight=weight,
        weight_kind=weight_kind,
        missing=missing,
        level=level,
    )
    return show(result, as_json=json)
