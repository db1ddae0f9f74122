"""Named columns from a dataframe, a dict of arrays or a file."""

import os
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np

from .._core.errors import InputError, listing, suggestion
from .columns import Column, numbers

Kind = Literal["number", "text", "any"]
"""How a file's column is to be read. Columns that are already in memory keep their types."""


class Source(NamedTuple):
    """Data whose column names are known, but whose columns may not have been read yet."""

    names: list[Any]
    read: Callable[[dict[Any, Kind]], Mapping[Any, Any]]
    preview: Callable[[], Mapping[Any, Any]]
    """The first rows of every column."""
    paths: tuple[Any, ...] = ()
    """The files behind it, which no output may overwrite."""

    def find(self, name: Any) -> Any:
        """The column's own name. Letter case and stray spaces matter only where they tell two columns apart."""
        matches = [own for own in self.names if own == name] or [
            own for own in self.names if _loose(own) == _loose(name)
        ]
        if len(matches) > 1:
            raise InputError(f'{len(matches)} columns are named "{name}". Rename or remove all but one.')
        if not matches:
            near = suggestion(name, [str(own) for own in self.names])
            raise InputError(f'There is no column "{name}".{near} The columns are {listing(self.names, 20)}.')
        return matches[0]

    def load(self, wanted: list[tuple[Any, Kind]]) -> "Table":
        """Read the named columns. What is not a name, such as an array or None, is passed over."""
        own_names = {name: self.find(name) for name, _ in wanted if is_name(name)}
        kinds: dict[Any, Kind] = {}
        for name, kind in wanted:
            if is_name(name) and kinds.get(own_names[name]) != "number":
                kinds[own_names[name]] = kind
        columns = self.read(kinds)
        return Table({name: columns[own] for name, own in own_names.items()}, self.paths)


class Table(NamedTuple):
    columns: dict[Any, Any]
    paths: tuple[Any, ...] = ()

    def column(self, role: str, name: Any) -> Column:
        """By name, or the values themselves if they were given in place of a name."""
        return (
            Column(f'the {role} column "{name}"', self.columns[name])
            if is_name(name) and name in self.columns
            else Column.of(role, name)
        )

    def optional(self, role: str, name: Any) -> Column | None:
        return None if name is None else self.column(role, name)


def is_name(name: Any) -> bool:
    return isinstance(name, str | int)


def as_list(names: Any) -> list[Any]:
    return [] if names is None else [names] if is_name(names) else list(names)


def table_of(data: Any, wanted: list[tuple[Any, Kind]]) -> Table:
    """For functions that take arrays, or `data` and the names of its columns."""
    return Table({}) if data is None else source_of(data).load(wanted)


def _loose(name: Any) -> str:
    return " ".join(str(name).split()).casefold()


def source_of(data: Any) -> Source:
    if isinstance(data, str | os.PathLike):
        from .files import file_source

        return file_source(data)
    if isinstance(data, Mapping):
        return Source(list(data), lambda _: data, lambda: data)
    import narwhals.stable.v2 as nw
    from narwhals.exceptions import DuplicateError

    try:
        frame: Any = nw.from_native(data)
    except DuplicateError:
        raise InputError("Two columns of the dataframe have the same name. Rename or remove one.") from None
    except TypeError:
        raise InputError(
            f"The data must be a dataframe, a dict of arrays or a path, not {type(data).__name__}. "
            "For one model's arrays, use rw.curve(y, score)."
        ) from None

    def read(part: Any, names: list[Any]) -> dict[Any, Any]:
        eager = part.select(names).collect() if isinstance(part, nw.LazyFrame) else part
        return {name: eager.get_column(name).to_native() for name in names}

    names = frame.collect_schema().names()
    return Source(names, lambda kinds: read(frame, list(kinds)), lambda: read(frame.head(1000), names))


def likely_scores(source: Source, taken: list[Any]) -> list[Any]:
    """The columns of numbers, those that look most like scores first."""
    taken = [source.find(name) for name in taken if is_name(name)]
    ranked = []
    for name, values in source.preview().items():
        try:
            found = numbers(Column(str(name), values))
        except InputError:
            continue
        if name not in taken and len(found := found[np.isfinite(found)]):
            has_fractions = bool((found % 1).any())
            ranked.append((not has_fractions, not (found.min() >= 0 and found.max() <= 1), name))
    return [name for *_, name in sorted(ranked, key=lambda entry: entry[:2])]
