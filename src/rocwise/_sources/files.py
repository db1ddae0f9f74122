"""CSV and Parquet files."""

import os
from pathlib import Path
from typing import Any

import polars as pl

from .._core.errors import InputError
from .tables import Source


def file_source(path: str | os.PathLike[str]) -> Source:
    file = Path(path)
    if not file.is_file():
        raise InputError(f'There is no file "{file}". Check the path.')

    def read(names: list[str] | None, rows: int | None = None) -> dict[str, Any]:
        try:
            scan = pl.scan_parquet(file) if file.suffix == ".parquet" else pl.scan_csv(file, infer_schema=False)
            return (scan if names is None else scan.select(names)).slice(0, rows).collect().to_dict()
        except pl.exceptions.PolarsError as error:
            raise InputError(f'Cannot read "{file}": {str(error).splitlines()[0]}') from None

    return Source(list(read(None, 0)), lambda kinds: read(list(kinds)), lambda: read(None, 1000), (file,))
