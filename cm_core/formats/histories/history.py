"""What an import needs to know about a client's earlier conversations."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Of a longer line, `describe` reads only this many bytes at once, which are no valid JSON.
LONGEST_LINE = 16_000_000


@dataclass(frozen=True, kw_only=True)
class Transcript:
    """A conversation's file, and what its first lines say."""

    path: Path
    # The session's id, as a hook gets it.
    conversation: str
    # Where the session began, if the transcript says so. The folder need not exist any more.
    folder: Path | None
    # Whether that folder was in a git repository at the time.
    was_in_repository: bool = False


@dataclass(frozen=True)
class MemoryFolder:
    """A folder of Markdown files in which the client keeps notes of its own. It need not exist yet."""

    path: Path
    # The folder of the project that they are about, if that is known.
    project: Path | None


class History(ABC):
    """One client's history on this machine. Nothing in it is ever written to."""

    # What `cm import` calls it, such as "claude-code".
    name: str
    # What a sentence calls it, such as "Claude Code".
    title: str
    # The environment variable that moves the client's folder.
    folder_variable: str

    @abstractmethod
    def root(self) -> Path:
        """Returns the folder below which all transcripts lie. It need not exist."""

    @abstractmethod
    def files(self) -> Iterator[Path]:
        """Yields the file of each conversation, without opening it."""

    @abstractmethod
    def describe(self, file: Path) -> Transcript | None:
        """Reads the first lines of a file. Returns None if it is no conversation of the user's.

        Raises `BadInput` or `OSError` if the file is damaged or cannot be read.
        """

    def is_held_by(self, folder: Path) -> bool:
        """Whether a user who names this folder to `cm import` means the history, or a part of it."""
        return folder.is_relative_to(self.root())

    def files_near(self, folder: Path) -> Iterator[Path]:
        """Yields the files that may have begun in this folder or below it, the likeliest first.

        The start of a session waits for this, and gives up after a moment.
        """
        return self.files()

    def memory_folders(self, transcripts: list[Transcript]) -> list[MemoryFolder]:
        """Returns all folders with the client's own notes. The transcripts tell which projects there are."""
        return []

    def memory_folder_of(self, project: Path) -> Path | None:
        """Returns where the client would keep its own notes in a session that begins in this folder."""
        return None
