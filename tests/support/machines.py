"""Two homes that share a remote, and what people do in their folders by hand."""

import shutil
from contextlib import contextmanager
from pathlib import Path

from cm_core import Memory
from support import folder_of, git, write
from support.places import stop_daemon


class Machine:
    """One home with the workspace `project`. Each step by hand is committed, as the daemon would do."""

    def __init__(self, place, name, monkeypatch):
        self.root = place.folder / name
        self.variables = {"CM_HOME": str(self.root / "home"), "CM_STATE": str(self.root / "state")}
        with monkeypatch.context() as patch:
            for variable, value in self.variables.items():
                patch.setenv(variable, value)
            self.memory = Memory("project")
            self.agent = Memory("project", agent=True)
        self.folder = self.root / "home" / "project"

    def commit(self):
        """Reading the history commits the hand edits first."""
        self.memory.history(limit=1)

    def write(self, path, text):
        write(self.folder / path, text)
        self.commit()

    def read(self, path):
        return (self.folder / path).read_text()

    def append(self, path, text):
        self.write(path, self.read(path) + text)

    def move(self, path, to, adding=""):
        (self.folder / path).rename(self.folder / to)
        self.append(to, adding)

    def remove(self, path):
        (self.folder / path).unlink()
        self.commit()

    def jot(self, name, text, template=""):
        """As Obsidian makes a note: an empty or templated file, then its text, then its name."""
        self.write("Untitled.md", template)
        self.append("Untitled.md", text)
        self.move("Untitled.md", name)
        return self.id_of(name)

    def id_of(self, path):
        hits = self.memory.recent(limit=100, all=True)
        return next(hit.id for hit in hits if hit.path == str(self.folder / path))

    def path_of(self, note_id):
        return str(Path(self.memory.get(note_id).path).relative_to(self.folder))

    def notes(self):
        """The text of each Markdown file, by its path."""
        files = (file for file in self.folder.rglob("*.md") if ".git" not in file.parts)
        return {str(file.relative_to(self.folder)): file.read_text() for file in files}

    def past_of(self, note_id):
        """Every change that the history has for the note, as one text."""
        return "\n".join(change.diff or "" for change in self.memory.history(note_id, diff=True).changes)

    def sync(self, **options):
        return self.memory.sync(**options)

    def git(self, *arguments):
        return git(self.folder, *arguments)


def join_two_machines(place, monkeypatch):
    """Makes a remote and the homes `a` and `b` in this place, and syncs them until they have one history."""
    git(place.folder, "init", "--bare", "remote.git")
    pair = [Machine(place, name, monkeypatch) for name in "ab"]
    for machine in pair:
        folder_of(machine.memory)
        machine.sync(remote=str(place.folder / "remote.git"))
    pair[0].sync()


@contextmanager
def two_machines(joined_place, place, monkeypatch):
    """Copies what `join_two_machines` has made, which is much quicker than making it again."""
    for name in ("a", "b", "remote.git"):
        shutil.copytree(joined_place.folder / name, place.folder / name)
    pair = [Machine(place, name, monkeypatch) for name in "ab"]
    for machine in pair:
        machine.git("remote", "set-url", "origin", place.folder / "remote.git")
    try:
        yield pair
    finally:
        for machine in pair:
            stop_daemon(machine.root / "home", machine.root / "state")


def sync_all(*machines, **options):
    """Syncs each machine twice, in this order, after which all have the same history. Returns the warnings."""
    warnings = []
    for machine in machines:
        warnings += machine.sync(**options).warnings
    for machine in machines:
        result = machine.sync(**options)
        assert result.pushed
        warnings += result.warnings
    heads = {machine.git("rev-parse", "HEAD") for machine in machines}
    assert len(heads) == 1
    return warnings
