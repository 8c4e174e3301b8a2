"""Where a file of a code repository was, and where it is."""

from typing import NamedTuple


class Place(NamedTuple):
    """A file or a folder. Both paths are from the top of the repository, and `now` is None if it has left."""

    path: str
    now: str | None
