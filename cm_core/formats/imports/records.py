"""What the importers read from, and what they make of it."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any, TextIO

from cm_core.formats.json_stream import JsonStream
from cm_core.formats.messages import Said
from cm_core.formats.transcripts.reader import Did
from cm_core.model.errors import BadInput, reason
from cm_core.model.results.agent import Item
from cm_core.model.results.exchange import Skipped
from cm_core.text import encoding
from cm_core.text.markdown.header import Value

# How much of a file's start is read to recognise its format.
_OPENING_LENGTH = 4000


@dataclass(frozen=True)
class Source:
    """A file, or a member of a zip archive."""

    # What messages call it.
    label: str
    # Its path below what the user named.
    name: str
    open: Callable[[], IO[bytes]]
    size: int
    modified: str

    @contextmanager
    def reading(self) -> Iterator[TextIO]:
        """Opens it as a stream of text."""
        with self.open() as stream:
            yield encoding.text_stream(stream)

    def opening(self) -> str:
        """The start of its text."""
        with self.reading() as text:
            return text.read(_OPENING_LENGTH).lstrip()

    def text(self) -> str:
        """All of its text, ready to be stored."""
        with self.open() as stream:
            return encoding.clean(encoding.text_of(stream.read()))


@dataclass(frozen=True, kw_only=True)
class NoteRecord:
    """A note to import."""

    # The whole file, with its header.
    text: str
    id: str | None = None
    # The path within the workspace, or with a leading "/", within the folder for new notes.
    path: str | None = None
    # The values that the note should end up with. They are written into its header where it would not.
    wanted: dict[str, Value] = field(default_factory=dict)
    # Where a file with no id came from. Two folders can have the same name, and a file of the same name.
    origin: str = ""
    # Whether a note that is there already gets the lines that it lacks, as an entity does.
    accumulates: bool = False
    # Whether it is a template, or a file that Obsidian is told to exclude.
    is_excluded: bool = False


@dataclass(frozen=True)
class RelationRecord:
    source: str
    entry: dict[str, Any]


@dataclass(frozen=True)
class LabelRecord:
    """A file of `eval/`."""

    path: str
    content: Any


@dataclass(frozen=True)
class StepRecord:
    """A step as a workspace stores it."""

    entry: dict[str, Any]


@dataclass(frozen=True)
class Remark:
    """Something to tell the user, with nothing to import."""

    text: str


Record = Remark | Said | Did | StepRecord | NoteRecord | RelationRecord | LabelRecord | Item
# A record, or the reason why it was skipped, after the file and the position that it comes from.
Placed = tuple[str, int | None, Record | Skipped]


def convert_each(
    source: Source, entries: Iterable[Any], convert: Callable[[Any], Iterable[Record]]
) -> Generator[Placed, None, bool]:
    """Yields the records of each entry. A bad entry is reported by its position, and the others are still read.

    Where the file itself is damaged, it reports that and stops. It returns whether it got to the end.
    """
    position = 0
    try:
        for position, entry in enumerate(entries, 1):
            yield from _convert_one(source, position, entry, convert)
    except BadInput as error:
        yield skipped(source, position + 1, f"{reason(error)}, and nothing after it was read")
        return False
    return True


def entries_in(text: TextIO, *list_names: str) -> Iterator[Any]:
    """The entries of a JSON file: those of a list, of a list under one of these names, or each object by itself."""
    stream = JsonStream(text)
    if stream.peek() != "{":
        yield from stream.items()
        return
    while stream.peek():
        entry = {}
        has_list = False
        for key in stream.keys():  # noqa: SIM118
            if key in list_names and stream.peek() == "[":
                has_list = True
                yield from stream.items()
            else:
                entry[key] = stream.value()
        if not has_list:
            yield entry


def skipped(source: Source, position: int | None, why: str) -> Placed:
    return source.label, position, Skipped(path=source.label, line=position, reason=why)


def require_text(value: Any) -> str:
    """Returns a field that must be a string. For anything else, `convert_each` reports the wrong type."""
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _convert_one(source: Source, position: int, entry: Any, convert: Callable[[Any], Iterable[Record]]) -> list[Placed]:
    """All the records of one entry, or none of them and the reason."""
    try:
        return [(source.label, position, record) for record in convert(entry)]
    except BadInput as error:
        why = reason(error)
    except KeyError as error:
        why = f"this record cannot be read: {error} is missing"
    except (TypeError, AttributeError, ValueError, IndexError, RecursionError):
        why = "this record cannot be read: a field has the wrong type"
    return [skipped(source, position, why)]
