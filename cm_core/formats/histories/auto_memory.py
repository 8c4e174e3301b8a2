"""Reads the files of Claude Code's auto memory: MEMORY.md, and one file for each topic."""

import re
from dataclasses import dataclass
from pathlib import Path

from cm_core.formats import folders
from cm_core.formats.transcripts.fields import as_text
from cm_core.text import naming
from cm_core.text.markdown import header
from cm_core.text.privacy.private_spans import is_open_after, without_private

INDEX = "MEMORY.md"

# Claude Code loads so much of the index into every session.
_LOADED_LINES = 200
_LOADED_CHARACTERS = 25_000
# A line of the index that only points to a topic's file.
_POINTER = re.compile(r"(?m)^[ \t]*[-*] *\[[^\]\n]*\]\([^)\n]*\.md\).*\n?")
_HEADING_OR_BLANK = re.compile(r"\s*(#.*)?")


@dataclass(frozen=True, kw_only=True)
class Part:
    """What becomes one note. A topic's file has one part, and the index has two."""

    title: str
    text: str
    type: str = "reference"
    is_private: bool = False
    # Whether Claude Code loads it at the start of every session.
    is_always_loaded: bool = False

    @property
    def is_empty(self) -> bool:
        return all(_HEADING_OR_BLANK.fullmatch(line) for line in self.text.splitlines())


def files_in(folder: Path) -> dict[str, Path]:
    """Returns the Markdown files by their paths within the folder. Hidden files and symbolic links are left out."""
    files = {}
    for file, why_left_out in folders.walk(folder, gitignore=False):
        if not why_left_out and file.suffix == ".md":
            files[file.relative_to(folder).as_posix()] = file
    return files


def parts_of(name: str, text: str) -> list[Part]:
    """`name` is the file's path within the folder."""
    if name == INDEX:
        return _parts_of_index(text.strip())
    head = header.read(text)
    values = head.values
    metadata = values["metadata"] if isinstance(values.get("metadata"), dict) else values
    body = text[head.body :].strip()
    heading = naming.first_heading(without_private(body), deepest=2)
    title = as_text(values.get("title")) or as_text(values.get("name")) or heading or Path(name).stem
    description = as_text(values.get("description"))
    if description not in body:
        body = f"{description}\n\n{body}".strip()
    return [
        Part(
            title=title,
            text=body,
            type="lesson" if metadata.get("type") == "feedback" else "reference",
            is_private=as_text(values.get("private")).lower() in ("true", "yes", "on"),
        )
    ]


def _parts_of_index(text: str) -> list[Part]:
    """The part that Claude Code loads, and the rest. A pointer would outlive its topic's note, so none is kept."""
    end = _end_of_loaded_part(text)
    return [
        Part(title="Auto memory", text=_POINTER.sub("", text[:end]).strip(), is_always_loaded=True),
        Part(title="Auto memory, continued", text=_POINTER.sub("", text[end:]).strip()),
    ]


def _end_of_loaded_part(text: str) -> int:
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    end = 0
    for line in lines[:_LOADED_LINES]:
        if end + len(line) > _LOADED_CHARACTERS:
            break
        end += len(line)
    if is_open_after(text[:end]):
        # A cut within <private> tags would leave the rest of that text without its opening tag.
        return len(text)
    return end
