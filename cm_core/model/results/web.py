"""What the web page shows."""

from dataclasses import dataclass

from cm_core.model.note import Note, Reference
from cm_core.model.results.conversations import FullMessage, Message
from cm_core.model.results.graph import Step
from cm_core.model.results.notes import FullNote


@dataclass(frozen=True, kw_only=True)
class View:
    """`html` is safe to show. `messages` and `notes` are the originals that a derived note rests on."""

    note: FullNote | FullMessage
    html: str
    properties_html: dict[str, str]
    ancestors: list[Reference]
    children: list[Reference]
    messages: list[Message]
    notes: list[Note]
    missing: list[str]


@dataclass(frozen=True, kw_only=True)
class Dot:
    """`topic` is the id of its community's most central note."""

    id: str
    title: str
    type: str
    current: bool
    topic: str | None


@dataclass(frozen=True, kw_only=True)
class Picture:
    """`total` counts all notes. Of too many, it shows those around `centre`. Alike notes are related as `similar`."""

    nodes: list[Dot]
    edges: list[Step]
    total: int
    centre: str | None


@dataclass(frozen=True, kw_only=True)
class Setting:
    """`roles` are those that a provider has."""

    workspace: str
    workspaces: list[str]
    types: list[str]
    roles: list[str]
    dictation: bool
    version: str


@dataclass(frozen=True)
class Transcription:
    text: str
