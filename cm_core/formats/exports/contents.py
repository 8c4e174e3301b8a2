"""What an export is made from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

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
    has_spans: bool


@dataclass(frozen=True, kw_only=True)
class Contents:
    workspace: str
    at: str
    today: str
    pages: list[Page]
    # The notes that are current, or with a filter, those that it admits.
    current: set[str]
    # As the files in relations/ have them, each with "from".
    relations: list[dict[str, Any]]
    links: list[tuple[str, str]]
    # For each note, the most central one of its community.
    topics: dict[str, str]
    messages: Callable[[], Iterator[Message]]
    working_memory: list[Item]
    labels: dict[str, Any]

    @cached_property
    def knowledge(self) -> dict[str, Page]:
        """Without the bookkeeping, by id."""
        return {page.note.id: page for page in self.pages if page.note.type not in RECORDS}

    @cached_property
    def edges(self) -> list[tuple[str, str, str]]:
        """Relations, links and parents, among `knowledge`."""
        found = [(each["from"], each["relation"], each["to"]) for each in self.relations]
        found += ((source, "links_to", target) for source, target in self.links)
        found += ((page.note.id, "parent", page.note.parent) for page in self.pages if page.note.parent)
        return [each for each in dict.fromkeys(found) if each[0] in self.knowledge and each[2] in self.knowledge]

    def status(self, note: Note) -> str:
        return status_on(note, self.today)
