"""`rocwise retune`."""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

import rocwise as rw

from .._sources.file import Reading
from .flags import (
    GOAL,
    Design,
    GoalFlags,
    Json,
    Level,
    OtherLabel,
    OtherScore,
    Path,
    PolicyPath,
    Prevalence,
    ReadingFlags,
    Save,
    Seed,
    file_at,
)
from .output import Files, show


def retune(
    file: Path,
    /,
    *,
    policy: PolicyPath,
    label: OtherLabel = None,
    score: OtherScore = None,
    design: Design = Design(),
    prevalence: Prevalence = None,
    goal: GoalFlags = None,
    same_flag_rate: Annotated[
        bool, Parameter(group=GOAL, help="Use no labels; flag the same share of rows as at launch.")
    ] = False,
    level: Level = 0.95,
    seed: Seed = 0,
    save: Save = None,
    reading: ReadingFlags = Reading(),
    json: Json = False,
) -> int:
    Files().check([file, policy, reading.labels], save)
    result = rw.retune(
        policy,
        file_at(file, reading),
        goal=goal,
        same_flag_rate=same_flag_rate,
        label=label,
        score=score,
        prevalence=prevalence,
        level=level,
        seed=seed,
        **asdict(design),
    )
    if save is not None:
        result.policy.save(save)
    return show(result, as_json=json)
