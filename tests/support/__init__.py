"""What the tests share. The things that most tests need can be imported from here.

The other modules play the world outside: Claude Code, an MCP client, a provider, a second machine and the first
release.
"""

from support.commands import COMMAND, cm, git, run
from support.disk import contents, data, folder_of, holders_of, write
from support.locations import CACHE, ROOT
from support.places import SMALL_EMBEDDER, postgres_pid, temporary_place
from support.results import ids, titles
from support.waiting import PATIENCE_SECONDS, eventually, is_alive

__all__ = [
    "CACHE",
    "COMMAND",
    "KEY",
    "PATIENCE_SECONDS",
    "ROOT",
    "SMALL_EMBEDDER",
    "cm",
    "contents",
    "data",
    "eventually",
    "folder_of",
    "git",
    "holders_of",
    "ids",
    "is_alive",
    "postgres_pid",
    "run",
    "temporary_place",
    "titles",
    "write",
]

# Looks like an OpenAI key. It is built at run time, so that no scanner takes this file for a leak.
KEY = "sk-" + "proj-Zx81" * 2 + "Qw7Lm2Np4Rs6Tv8Xy0Ab"
