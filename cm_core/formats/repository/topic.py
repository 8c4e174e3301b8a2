"""What becomes one note about a repository, and the pieces of Markdown that its text is made of."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from cm_core.text.naming import one_line

_MAX_QUOTE_LENGTH = 6_000
_MAX_LIST_ITEMS = 62


@dataclass(frozen=True, kw_only=True)
class Topic:
    key: str
    title: str
    type: str
    # What `--focus` can call it.
    words: str
    text: str
    # The relation that leads from it to the overview.
    relation: str = "documents"
    source: str = ""
    header: dict[str, str] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    # The key of the decision that replaces this one.
    successor: str = ""
    # The coding agents that load its source by themselves.
    loaded_by: tuple[str, ...] = ()


def list_section(title: str, items: list[str]) -> str:
    """A heading with a list below it, or "" if there are no items."""
    if not items:
        return ""
    lines = [f"- {one_line(item)}" for item in items[:_MAX_LIST_ITEMS]]
    if len(items) > _MAX_LIST_ITEMS:
        lines.append(f"- and {len(items) - _MAX_LIST_ITEMS} more")
    return f"## {title}\n\n" + "\n".join(lines)


def quote(text: str, most: int = _MAX_QUOTE_LENGTH) -> str:
    """The text, or if it is long, its first lines."""
    if len(text) <= most:
        return text.strip()
    whole_lines = text[:most].rpartition("\n")[0]
    return f"{whole_lines}\n\n(The file has the rest.)"


def join_blocks(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block)
