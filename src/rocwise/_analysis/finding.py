"""Something about the data that a reader should know before acting on a result."""

from dataclasses import dataclass
from typing import Any

from .._core.display import Block, Result


@dataclass(frozen=True, repr=False)
class Finding(Result):
    """`code` is stable, for programs. `message` says what was seen, why it matters and what to do."""

    code: str
    message: str

    def blocks(self) -> list[Block]:
        return [f"{self.message} [{self.code}]"]

    def to_dict(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message}
