"""Lists and reads a repository's own files: not those that git ignores, that hold keys, or that are vendored."""

import re
from pathlib import Path

from cm_core.formats import folders
from cm_core.text import encoding

_MAX_FILE_BYTES = 500_000
_LEFT_OUT = re.compile(
    r"(^|/)(vendor|third_party|fixtures|testdata|examples?|target|dist"
    r"|\.(?!github|gitlab|gitea|forgejo|ci|claude/(rules/|CLAUDE\.md$)|cursor/rules/)[^/]+)/"
)


class Files:
    def __init__(self, root: Path) -> None:
        self.root = root
        # The files that could not be read, each with the reason.
        self.skipped: dict[Path, str] = {}
        # With those in hidden and vendored folders, which count only if another file names them.
        self.readable_paths: set[str] = set()
        self.links: list[str] = []
        for file, why_left_out in folders.walk(root, hidden=True):
            path = file.relative_to(root).as_posix()
            if not why_left_out:
                self.readable_paths.add(path)
            elif file.is_symlink():
                self.links.append(path)
        # Those nearest to the top come first.
        self.paths = [path for path in self.readable_paths if not _LEFT_OUT.search(path)]
        self.paths.sort(key=lambda path: (path.count("/"), path))

    def like(self, pattern: re.Pattern[str]) -> list[str]:
        return [path for path in self.paths if pattern.fullmatch(path)]

    def read(self, path: str) -> str:
        """A file's text. One that cannot be read counts as empty, and is added to `skipped`."""
        file = self.root / path
        try:
            if file.stat().st_size <= _MAX_FILE_BYTES:
                return encoding.clean(encoding.text_of(file.read_bytes()))
            self.skipped[file] = "It is larger than 500 KB. cm ingest reads it."
        except OSError as error:
            self.skipped[file] = f"It cannot be read: {error.strerror}."
        return ""
