"""Printing a result, and the exit status that goes with it."""

import io
import json
import shutil
import sys
from collections.abc import Callable

from .._core.display import Block, Result, as_text

DONE, CHECK_FAILED, WRONG_INPUT = 0, 1, 2


def show(result: Result, *, as_json: bool, passed: bool = True, blocks: Callable[[], list[Block]] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot encode is no error
    if as_json:
        print(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        width = min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else sys.maxsize
        print(as_text((blocks or result.blocks)(), width))
    return DONE if passed else CHECK_FAILED
