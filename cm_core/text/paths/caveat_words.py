"""The words that mark a note or a card whose paths have left or moved, or whose branch is not merged.

A hook at a tool call uses this, so it imports nothing that takes time.
"""

# A mark names at most so many paths, and keeps so many characters of a path or a branch.
_PATHS_PER_MARK = 2
_MAX_NAME_LENGTH = 60
# With these, a name could begin a quotation or end the block.
_HARMLESS = str.maketrans({"<": "‹", '"': "'", "\\": "/"})


def marks(missing_paths: list[str], moved_paths: dict[str, str], unmerged_branch: str | None) -> list[str]:
    words = []
    if missing_paths:
        paths = [_end_of(path) for path in missing_paths]
        words.append(f"{_first_few(paths)} no longer in the repository")
    if moved_paths:
        moves = [f"{_end_of(path)} is now {_end_of(new_path)}" for path, new_path in moved_paths.items()]
        words.append(_first_few(moves))
    if unmerged_branch:
        words.append(f"from unmerged branch {_start_of(unmerged_branch)}")
    return words


def added_to(line: str, line_marks: list[str]) -> str:
    """Puts marks into a line that `quoting` has written, after its id and its date."""
    start, bracket, rest = line.partition("] ")
    words = " ".join(", ".join(line_marks).split()).translate(_HARMLESS)
    return f"{start}{bracket}{words}, {rest}"


def _start_of(name: str) -> str:
    return name if len(name) <= _MAX_NAME_LENGTH else f"{name[: _MAX_NAME_LENGTH - 1]}…"


def _end_of(path: str) -> str:
    return path if len(path) <= _MAX_NAME_LENGTH else f"…{path[-_MAX_NAME_LENGTH:]}"


def _first_few(phrases: list[str]) -> str:
    if len(phrases) <= _PATHS_PER_MARK:
        return " and ".join(phrases)
    return f"{', '.join(phrases[:_PATHS_PER_MARK])} and {len(phrases) - _PATHS_PER_MARK} more"
