"""`rocwise monitor`."""

from typing import Annotated

from cyclopts import Parameter

import rocwise as rw

from .._sources.file import Reading
from .._sources.rows import Missing, WeightKind
from .flags import DATA, TIME, Json, Level, OtherLabel, OtherScore, Path, PolicyPath, ReadingFlags, Stream, file_at
from .output import Files, show


def monitor(
    file: Path,
    /,
    *,
    policy: PolicyPath,
    label: OtherLabel = None,
    score: OtherScore = None,
    weight: Annotated[str | None, Parameter(group=DATA)] = None,
    weight_kind: Annotated[WeightKind, Parameter(group=DATA)] = "sampling",
    missing: Annotated[Missing, Parameter(group=DATA)] = "error",
    time: Annotated[str | None, Parameter(group=TIME)] = None,
    every: Annotated[str | None, Parameter(group=TIME)] = None,
    tz: Annotated[str | None, Parameter(group=TIME)] = None,
    label_delay: Annotated[str | None, Parameter(group=TIME)] = None,
    as_of: Annotated[str | None, Parameter(group=TIME)] = None,
    level: Level = 0.95,
    files: Files = Files(),
    reading: ReadingFlags = Reading(),
    stream: Stream = None,
    json: Json = False,
) -> int:
    """Follow a policy through new data.

    Parameters
    ----------
    weight
        Column of weights.
    weight_kind
        Whether a weight says how much a row matters (the default) or how many rows it stands for.
    missing
        Refuse rows with a missing score (the default), or drop and count them. Missing labels are allowed.
    time
        Column of times (default: the policy's).
    every
        hour, day, week, month or a number of rows (default: the policy's, else week).
    tz
        Time zone of the periods, and of times that have none (default: the policy's, else UTC).
    label_delay
        How long labels take, such as 14d. Until then a period's performance is shown but not judged.
    as_of
        The moment that the delay is counted to (default: the end of the data).
    """
    files.check([file, policy, reading.labels])
    result = rw.monitor(
        policy,
        file_at(file, reading),
        time=time,
        every=every,
        tz=tz,
        label_delay=label_delay,
        as_of=as_of,
        label=label,
        score=score,
        weight=weight,
        weight_kind=weight_kind,
        missing=missing,
        level=level,
        stream=stream,
    )
    files.write(result)
    return show(result, as_json=json, passed=result.passed)
