"""What the importers read from, and what they make of it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any, TextIO

from cm_core.formats.messages import Said
from cm_core.model.errors import BadInput, reason
from cm_core.model.results.agent import Item
from cm_core.model.results.exchange import Skipped
from cm_core.text import encoding
from cm_core.text.markdown.header import Value


@dataclass(frozen=True)
class Source:
    """A file, or a member of a zip archive. `name` is its path below what the user named."""

    label: str
    name: str
    open: Callable[[], IO[bytes]]
    size: int
    modified: str

    @contextmanager
    def reading(self) -> Iterator[TextIO]:
        with self.open() as stream:
            yield encoding.text_stream(stream)

    def opening(self) -> str:
        with self.reading() as text:
            return text.read(4000).lstrip()

    def text(self) -> str:
        with self.open() as stream:
            return encoding.clean(encoding.text_of(stream.read()))


@dataclass(frozen=True, kw_only=True)
class NoteRecord:
    """`text` is a whole file. `wanted` is what the note should come out with, and is written in where it would not."""

    text: str
    id: str | None = None
    # Within the workspace, or with a leading "/", within the folder for new notes.
    path: str | None = None
    wanted: dict[str, Value] = field(default_factory=dict)
    # Where a file with no id came from. Two folders can have the same name, and a file of the same name.
    origin: str = ""
    # An entity that is there already gets the lines that it lacks.
    accumulates: bool = False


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
class Remark:
    text: str


Record = Remark | Said | NoteRecord | RelationRecord | LabelRecord | Item
# With the file and the position that it comes from.
Placed = tuple[str, int | None, Record | Skipped]


def each_of(source: Source, raw: Iterable[Any], convert: Callable[[Any], Iterable[Record]]) -> Iterator[Placed]:
    """A bad record is reported by its position, and the rest goes on. So does all that came before a damaged place."""
    position = 0
    try:
        for position, stored in enumerate(raw, 1):
            try:
                yield from [(source.label, position, record) for record in convert(stored)]
            except BadInput as error:
                yield skipped(source, position, reason(error))
            except (KeyError, TypeError, AttributeError, ValueError, IndexError, RecursionError) as error:
                what = f"{error} is missing" if isinstance(error, KeyError) else "a field has the wrong type"
                yield skipped(source, position, f"this record cannot be read: {what}")
    except BadInput as error:
        yield skipped(source, position + 1, f"{reason(error)}, and nothing after it was read")


def skipped(source: Source, position: int | None, why: str) -> Placed:
    return source.label, position, Skipped(path=source.label, line=position, reason=why)


def text_of(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value
