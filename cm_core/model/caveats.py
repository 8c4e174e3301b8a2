"""What the reader of a note or a card should know about the code that it speaks of."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True, kw_only=True)
class Caveats:
    """A `Hit` and a `FullNote` have the same three fields."""

    # The paths that it names and that have left the repository.
    missing_paths: list[str] = field(default_factory=list)
    # The paths that it names and that have been renamed, each with its name now.
    moved_paths: dict[str, str] = field(default_factory=dict)
    # The branch on which it was learned, for as long as that is not merged.
    unmerged_branch: str | None = None


class Ties(NamedTuple):
    """What ties a note to a code repository. The branch and the commit may be empty."""

    paths: list[str]
    branch: str
    commit: str
