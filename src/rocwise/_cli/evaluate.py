"""`rocwise evaluate`."""

from dataclasses import asdict
from typing import Annotated

from cyclopts import Parameter

import rocwise as rw

from .flags import DATA, MORE, Design, GoalFlags, Json
from .output import show


def evaluate(
    file: Annotated[str, Parameter(group=DATA, allow_leading_hyphen=True)],
    /,
    *,
    label: Annotated[str, Parameter(group=DATA)],
    score: Annotated[list[str] | None, Parameter(group=DATA)] = None,
    positive: Annotated[str | None, Parameter(group=DATA)] = None,
    lower_is_positive: Annotated[list[str] | None, Parameter(group=DATA, consume_multiple=True)] = None,
    design: Design | None = None,
    prevalence: Annotated[float | None, Parameter(group=DATA)] = None,
    goal: GoalFlags = None,
    rank_by: Annotated[str | None, Parameter(group=MORE)] = None,
    prefer: Annotated[list[str] | None, Parameter(group=MORE)] = None,
    test: Annotated[str | None, Parameter(group=MORE)] = None,
    fold: Annotated[str | None, Parameter(group=MORE)] = None,
    segment: Annotated[str | None, Parameter(group=MORE)] = None,
    require: Annotated[list[str] | None, Parameter(group=MORE)] = None,
    champion: Annotated[str | None, Parameter(group=MORE)] = None,
    margin: Annotated[float, Parameter(group=MORE)] = 0.0,
    level: Annotated[float, Parameter(group=MORE)] = 0.95,
    seed: Annotated[int, Parameter(group=MORE)] = 0,
    json: Json = False,
) -> int:
    """Choose a model and a threshold from a file of scores.

    Parameters
    ----------
    file
        The file, with a row for each case.
    label
        Column of true classes.
    score
        Column of one model's scores; repeat for each model. Without it, the likely columns are listed.
    positive
        The positive class. Needed unless labels are 0/1, -1/1, true/false or yes/no.
    lower_is_positive
        Flag low scores: for the named models, or for all if none is named.
    prevalence
        The positive rate in production, if the file was down-sampled.
    rank_by
        Statistic that selects the model when the goal has no objective: auc (the default), average_precision, ks, partial_auc@fpr=0.1, tpr@fpr=0.01, brier...
    prefer
        A model to keep unless a rival is clearly better; repeat from the simplest on.
    test
        File of held-out rows to validate on, in place of cross-fitting.
    fold
        Column of cross-validation folds.
    segment
        Column of segments to check at the one shared threshold.
    require
        A gate such as "auc>=0.75" or "recall.low>=0.8"; repeatable. Exit status 1 if it fails.
    champion
        The model in production. Exit status 1 unless the best other model is shown to be within the margin of it.
    margin
        How much worse than the champion a challenger may be (default 0).
    level
        Confidence level of intervals (default 0.95).
    seed
        Seed for cross-fitting and resampling (default 0).
    """
    result = rw.evaluate(
        file,
        label=label,
        scores=score,
        positive=positive,
        lower_is_positive=lower_is_positive or lower_is_positive is not None,
        prevalence=prevalence,
        goal=goal,
        rank_by=rank_by,
        prefer=prefer,
        test=test,
        fold=fold,
        segment=segment,
        require=require,
        champion=champion,
        margin=margin,
        level=level,
        seed=seed,
        **asdict(design or Design()),
    )
    return show(result, as_json=json, passed=result.passed)
