"""A mistake in a file. It is apart from the results that list it, since every save needs this and none of those."""

from dataclasses import dataclass

from cm_core.model.notice import Notice


@dataclass(frozen=True)
class Problem:
    path: str
    line: int | None
    message: Notice
