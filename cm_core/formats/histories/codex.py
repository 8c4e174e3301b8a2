"""Where Codex keeps its transcripts, which it calls rollouts.

They lie in `sessions/<year>/<month>/<day>/`, and in `archived_sessions/`. A subagent has a file of its own among them.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from cm_core.config.home import absolute
from cm_core.formats.histories.history import LONGEST_LINE, History, Transcript
from cm_core.formats.transcripts import compression
from cm_core.formats.transcripts.codex import CodexReader, Opening
from cm_core.model.errors import BadInput
from cm_core.model.hook_names import CODEX

_FOLDERS = ("sessions", "archived_sessions")


def codex_folder() -> Path:
    """The folder of Codex's settings and history, spelled as Codex does."""
    if chosen := os.environ.get("CODEX_HOME"):
        return absolute(chosen)
    return Path.home() / ".codex"


class CodexHistory(History):
    name = CODEX
    title = "Codex"
    folder_variable = "CODEX_HOME"

    def root(self) -> Path:
        return absolute(codex_folder())

    def files(self) -> Iterator[Path]:
        """The oldest come first. A file's name begins with its time."""
        rollouts: list[Path] = []
        for folder in _FOLDERS:
            rollouts += (self.root() / folder).rglob("rollout-*.jsonl")
            for compressed in (self.root() / folder).rglob(f"rollout-*.jsonl{compression.SUFFIX}"):
                # For a moment, and after a crash, there are both.
                if not compressed.with_suffix("").exists():
                    rollouts.append(compressed)
        return iter(sorted(rollouts, key=lambda file: file.name))

    def is_held_by(self, folder: Path) -> bool:
        """Codex keeps other things beside its history, such as the worktrees of projects."""
        root = self.root()
        return folder == root or any(folder.is_relative_to(root / name) for name in _FOLDERS)

    def files_near(self, folder: Path) -> Iterator[Path]:
        return reversed(list(self.files()))

    def describe(self, file: Path) -> Transcript | None:
        with compression.open_transcript(file) as stream:
            first_line = stream.readline(LONGEST_LINE)
        if not first_line.strip():
            return None
        try:
            record = json.loads(first_line)
        except (ValueError, RecursionError) as error:
            raise BadInput("it is damaged, or no transcript") from error
        if not isinstance(record, dict) or not CodexReader.recognises(record):
            raise BadInput("it does not begin as Codex's transcripts do")
        opening = Opening.of(record, file.stem)
        if opening.is_internal:
            return None
        has_folder = os.path.isabs(opening.folder) and "\0" not in opening.folder
        return Transcript(
            path=file,
            conversation=opening.conversation,
            folder=absolute(opening.folder) if has_folder else None,
            was_in_repository=bool(opening.branch or opening.commit),
        )
