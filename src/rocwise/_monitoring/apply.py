"""`rw.apply`: a policy's decisions added to a table."""

import sys
from typing import Any

import polars as pl

from .._core.errors import InputError
from .._sources.output import FORMULA_START, PathLike, Replacing, as_spreadsheet_text, check_output
from .._sources.tables import source_of
from .monitor import policy_from


def apply(policy: Any, data: Any, *, score: Any = None, output: PathLike | None = None) -> pl.DataFrame:
    """The data with a "flag" column, and an "action" column if the policy has reviews.

    `output` also writes it to a .csv or .parquet file, or as CSV to standard output if it is "-".
    """
    policy = policy_from(policy)
    score = policy.model if score is None else score
    source = source_of(data, score)
    target = None if output in (None, "-") else check_output(output or "", source.paths, (".csv", ".parquet"))
    scores = pl.Series(str(score), source.load([(score, "number")]).columns[score], strict=False)
    added = {"flag": policy.flag(scores)} | ({"action": policy.decide(scores)} if policy.review else {})
    if taken := list(filter(source.has, added)):
        raise InputError(f'The data has a column "{taken[0]}" already, which would be lost. Rename it.')
    columns = source.read(dict.fromkeys(source.names, "text"))
    table = pl.DataFrame({str(name): values for name, values in columns.items()} | added, strict=False)
    if target is not None:
        with Replacing(target) as scratch:
            (table.write_parquet if target.suffix.lower() == ".parquet" else _without_formulas(table).write_csv)(
                scratch
            )
    elif output is not None:
        sys.stdout.write(_without_formulas(table).write_csv())
    return table


def _without_formulas(table: pl.DataFrame) -> pl.DataFrame:
    """A spreadsheet would run text that starts like a formula. Negative numbers are left as they are."""
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    is_formula = text.str.contains(FORMULA_START) & ~text.str.contains(r"^\s*[-+][0-9.,\s]*([eE][-+]?[0-9]+)?%?$")
    safe = table.with_columns(pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text).name.keep())
    return safe.rename(as_spreadsheet_text)
