"""Fills the inbox of `cm review` with items that need no model to be found."""

import os
from datetime import datetime

from cm_core.client import wire
from cm_core.config.home import Home, make_folder
from support.disk import contents, folder_of, write


def block_daemon(state):
    """Makes every start of the daemon fail at once, since its log cannot be opened."""
    make_folder(state)
    wire.log_path(Home(state, state, state, None, None)).symlink_to(state / "missing/daemon.log")


def add_rivals(memory, **options_of_later):
    """Returns the ids of the earlier and the later note."""
    earlier = memory.add("The request timeout of the gateway is 30 seconds.", source_date="2024-01-10")
    later = memory.add(
        "The request timeout of the gateway is 60 seconds.", source_date="2025-03-01", **options_of_later
    )
    return earlier.id, later.id


def add_duplicates(memory, **options_of_later):
    """Returns the ids of the earlier and the later note."""
    earlier = memory.add("Run the linter before every single commit to main.", source_date="2024", tags="git")
    later = memory.add("Please run the linter before every single commit to main.", tags="lint", **options_of_later)
    return earlier.id, later.id


def write_old_note(memory, name="fax.md", text="The fax is in the hall.\r\n"):
    """A file as Obsidian leaves it, with no header, that was last changed in 2020."""
    file = write(folder_of(memory) / name, text)
    long_ago = datetime(2020, 1, 1, 12).timestamp()
    os.utime(file, (long_ago, long_ago))
    return file


def only_item(memory, kind):
    (item,) = [item for item in memory.review().items if item.kind == kind]
    return item


def note_files(folder):
    """The bytes of the notes, their relations and the answers, by path."""
    by_path = {}
    for path, data in contents(folder).items():
        if path.suffix in (".md", ".json") and not path.parts[0].startswith("."):
            by_path[str(path)] = data
    return by_path
