"""What the exports of ChatGPT and Claude.ai have in common: messages, the documents written in them, and gaps."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum

from cm_core.config.home import short_hash
from cm_core.formats.imports.records import NoteRecord
from cm_core.formats.messages import Said
from cm_core.text.markdown import header
from cm_core.text.markdown.header import Value

_NOTE_ID_LENGTH = 10


@dataclass(frozen=True, kw_only=True)
class ExportedMessage(Said):
    """We put its text together from several parts. An earlier version may have stored it with fewer of them."""

    # If it shows a document that earlier messages have written: their ids, and its text with only its own changes.
    earlier_ids: tuple[str, ...] = ()
    own_text: str = ""


class Gap(StrEnum):
    """What is counted as left out. Each makes its plural with an s."""

    ABANDONED = "edited or regenerated message"
    TOOL = "tool call"
    THINKING = "thinking step"
    PICTURE = "picture"
    RECORDING = "recording"
    FILE = "file"
    WIDGET = "widget"
    UNKNOWN = "unknown part"


class Gaps(Counter[Gap]):
    def marker(self, kind: Gap, name: object = None) -> str:
        """Counts a thing that the user saw in a message, and returns what stands in its place."""
        self[kind] += 1
        return f'[Left out: {kind} "{name}"]' if name else f"[Left out: {kind}]"


@dataclass(eq=False)
class Document:
    """A canvas or an artifact. `text` is None after an edit that could not be repeated."""

    title: str
    text: str | None
    last_edit: "Edit | None" = None

    def edit(self, text: str | None, changed_part: str) -> "Edit":
        self.text = text
        self.last_edit = Edit(self, changed_part)
        return self.last_edit


@dataclass(eq=False)
class Edit:
    """Only a document's last edit shows all of it, or a conversation would hold it once for each change of a word."""

    document: Document
    changed_part: str

    def __str__(self) -> str:
        if self.document.last_edit is self and self.document.text is not None:
            return f"[{self.document.title}]\n{self.document.text}"
        return f"[{self.document.title}, changed part]\n{self.changed_part}"

    @property
    def own_text(self) -> str:
        return f"[Changed part of a document]\n{self.changed_part}"


@dataclass
class Turn:
    """A message of an export. Its text is known only when the whole conversation has been read."""

    speaker: str
    id: object
    time: object
    paragraphs: list[str | Edit] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n\n".join(str(paragraph) for paragraph in self.paragraphs if paragraph)

    @property
    def own_text(self) -> str:
        """Without anything that other messages have written into a document."""
        texts = [paragraph.own_text if isinstance(paragraph, Edit) else paragraph for paragraph in self.paragraphs]
        return "\n\n".join(filter(None, texts))

    @property
    def has_edit(self) -> bool:
        return any(isinstance(paragraph, Edit) for paragraph in self.paragraphs)


def note(key: tuple[str, ...], title: str, text: str, source: str, created: str | None) -> NoteRecord:
    """A memory, an instruction or a project's document. `key` identifies it in a later export too."""
    note_id = f"ref-{short_hash(repr(key), _NOTE_ID_LENGTH)}"
    values: dict[str, Value] = {"title": " ".join(title.split()), "type": "reference", "source": source}
    wanted: dict[str, Value] = {"created": created} if created else {}
    return NoteRecord(text=f"{header.render(values)}{text.strip()}\n", id=note_id, wanted=wanted)
