"""What an export is made from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from cm_core.model.note import Note
from cm_core.model.query import status_on
from cm_core.model.results.agent import Item
from cm_core.model.results.conversations import Message
from cm_core.model.vocab import RECORDS


@dataclass(frozen=True)
class Page:
    """A note, its path within the vault, and its header as it was typed."""

    note: Note
    file: str
    header: str
    # Whether it has text in <private> tags.
    has_spans: bool


class Edge(NamedTuple):
    source: str
    relation: str
    target: str


@dataclass(frozen=True, kw_only=True)
class Contents:
    """All that an export may hold. It is already filtered and masked."""

    workspace: str
    # The time of the export.
    at: str
    today: str
    pages: list[Page]
    # The ids of the notes that are current, or with a filter, of those that it admits.
    current: set[str]
    # The entries of the files in relations/, each with "from" added.
    relations: list[dict[str, Any]]
    # The edges that follow from the notes' text: links and mentions.
    links: list[Edge]
    # For each note, the most central one of its community.
    topics: dict[str, str]
    messages: Callable[[], Iterator[Message]]
    # As the files in dialogue/steps/ have them.
    steps: Callable[[], Iterator[dict[str, Any]]]
    working_memory: list[Item]
    # The content of each file in eval/, by its path.
    labels: dict[str, Any]

    @cached_property
    def knowledge(self) -> dict[str, Page]:
        """The pages by id, without records such as checkpoints and sessions."""
        return {page.note.id: page for page in self.pages if page.note.type not in RECORDS}

    @cached_property
    def notes(self) -> list[Note]:
        """The notes of `knowledge`."""
        return [page.note for page in self.knowledge.values()]

    @cached_property
    def edges(self) -> list[Edge]:
        """The relations, links and parents that have both ends in `knowledge`."""
        edges = [Edge(entry["from"], entry["relation"], entry["to"]) for entry in self.relations]
        edges += self.links
        edges += [Edge(page.note.id, "parent", page.note.parent) for page in self.pages if page.note.parent]
        distinct = dict.fromkeys(edges)
        return [edge for edge in distinct if edge.source in self.knowledge and edge.target in self.knowledge]

    def status(self, note: Note) -> str:
        return status_on(note, self.today)
