"""What the chore hands to its task: first an `Order`, and then an `IndexedDocument` for each segment and card."""

from dataclasses import dataclass

from cm_core.search.documents import Document, Floats
from cm_core.search.meaning import Scale


@dataclass(frozen=True)
class IndexedDocument:
    """A document of the index, with the text and the vector of each of its chunks."""

    document: Document
    texts: list[str]
    vectors: Floats


@dataclass(frozen=True, kw_only=True)
class IndexedThread:
    id: str
    conversations: frozenset[str]
    is_open: bool
    # Its note, and its summary if it has one.
    notes: list[IndexedDocument]


@dataclass(frozen=True, kw_only=True)
class Order:
    workspace: str
    # Stands for all that is handed over. It is stored with the proposals.
    basis: str
    model: str
    scale: Scale
    threads: list[IndexedThread]
    # Those of the documents that follow, by path.
    revisions: dict[str, str]
