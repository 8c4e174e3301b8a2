"""Patterns as .gitignore has them."""

from typing import Any

from pathspec import GitIgnoreSpec


def spec(text: str) -> GitIgnoreSpec:
    """Reads the text of a .gitignore, line by line, so that one bad pattern does not cost the others."""
    patterns: list[Any] = []
    for line in text.splitlines():
        try:
            patterns += GitIgnoreSpec.from_lines([line]).patterns
        except ValueError:
            continue  # As in git, a pattern that is not valid matches nothing.
    return GitIgnoreSpec(patterns)
