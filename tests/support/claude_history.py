"""Lays out transcripts and auto memory in the test's home, as Claude Code does."""

import os
import re
from pathlib import Path

from support import git, write
from support.transcripts import Transcript


def repository(folder):
    write(folder / "main.py", "")
    git(folder, "init", "-q")
    return folder


def folder_for(project):
    settings = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return settings / "projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(project))


def said_in(project, text, **options):
    """An earlier conversation that began in this folder."""
    return Transcript(folder_for(project), project, **options).user(text)


def remember(project, name, text):
    """Writes a file of the project's auto memory."""
    return write(folder_for(project) / "memory" / name, text)


def topic(name, text, kind="project"):
    return f"---\nname: {name}\nmetadata:\n  type: {kind}\n---\n\n{text}\n"
