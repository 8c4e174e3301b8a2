"""What a search asks about a workspace, beside its index.

Search opens no file itself. `ops.reader.Reader` answers these questions, for the caller that it is bound to.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from cm_core.model.graph import Edge
from cm_core.model.note import Note
from cm_core.model.pair import Pair
from cm_core.model.task_messages import TaskMessages
from cm_core.search.corpus import Corpus


class SearchedWorkspace(Protocol):
    """The part of `store.workspace.Workspace` that a search needs."""

    @property
    def name(self) -> str: ...

    @property
    def path(self) -> Path: ...

    def settings(self) -> dict[str, Any]:
        """The tables of its `memory.toml`."""


class NoteLookup(Protocol):
    @property
    def workspace(self) -> SearchedWorkspace: ...

    def is_private(self, note: Note) -> bool:
        """Whether the note is private, by its own header or through another note."""

    def still_shows(self, indexed: Note) -> bool:
        """Whether the caller may still see a note from the index, which can lag behind the file."""

    def is_conflict_copy(self, note: Note) -> bool: ...

    def is_template(self, note: Note) -> bool: ...

    def named_in(self, text: str) -> list[Note]:
        """The entities and people whose name or alias is in the text."""

    def linked(self, note_id: str) -> list[Edge]:
        """The note's edges, in both directions."""

    def has_more_edges(self, note_id: str, count: int) -> bool:
        """Whether the note has more than so many edges. It does not read them all."""

    def related(self, note_id: str, relation: str) -> list[str]:
        """The ids of the notes to which this relation leads."""

    def in_succession(self) -> set[str]:
        """The ids of the notes that supersede another or are superseded."""

    def unsettled_rivals(self, note_id: str) -> list[Pair]:
        """The pairs in which something later may have replaced the note, whoever may see that, and valid or not."""

    def tasks_of(self, conversation: str) -> list[TaskMessages]:
        """The tasks of a coding conversation."""

    def salience(self) -> Callable[[str], float]:
        """Returns a function that says, from 0 to 1, how much the note with an id has been recalled lately."""


# One place to search: a workspace's notes or its messages, and the answers about that workspace.
Scope = tuple[Corpus, NoteLookup]
