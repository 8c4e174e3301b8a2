"""What the caller chooses for a document's notes. Its main note keeps that as properties, for the next ingest."""

from dataclasses import dataclass
from typing import Self

from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.ops.caller import Caller
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading
from cm_core.store.workspace import Workspace
from cm_core.text.markdown.header import Value

_TITLE = "given_title"
_DESCRIPTION = "given_description"
_MAX_NODES = "max_nodes"


@dataclass(frozen=True)
class Choices:
    """None means that nothing was chosen. An empty text takes an earlier choice back."""

    title: str | None = None
    description: str | None = None
    max_nodes: int | None = None

    @classmethod
    def checked(cls, draft: Draft, title: str | None, description: str | None, max_nodes: int | None) -> Self:
        if max_nodes is not None and max_nodes < 1:
            raise BadInput(f"The most notes for a file must be at least 1, and is {max_nodes}.")
        if title:
            title = " ".join(draft.text(title).split())
        if description:
            description = draft.text(description).strip()
        return cls(title, description, max_nodes)

    @classmethod
    def kept_in(cls, caller: Caller, workspace: Workspace, note_id: str) -> Self:
        with reading(caller, workspace) as reader:
            file = reader.load(note_id, scan=False)
        if file is None:
            return cls()
        most = _property(file.note, _MAX_NODES)
        max_nodes = int(most) if most.isdecimal() and len(most) < 10 else 0
        return cls(_property(file.note, _TITLE), _property(file.note, _DESCRIPTION), max_nodes or None)

    def over(self, earlier: "Choices") -> "Choices":
        """These choices, and the earlier ones where there is no new one."""
        return Choices(
            title=earlier.title if self.title is None else self.title,
            description=earlier.description if self.description is None else self.description,
            max_nodes=self.max_nodes or earlier.max_nodes,
        )

    def header_values(self) -> dict[str, Value]:
        values = {
            "title": self.title,
            _TITLE: self.title,
            _DESCRIPTION: self.description,
            _MAX_NODES: str(self.max_nodes or ""),
        }
        return {name: value for name, value in values.items() if value}

    def described(self, body: str) -> str:
        """The main note's text. A reader must be able to tell the description from what the document shows."""
        if not self.description:
            return body
        return f"Description, not from the file: {self.description}\n\n{body}"


def _property(note: Note, name: str) -> str:
    return str(note.properties.get(name) or "")
