"""The words and limits of the store format."""

import re
from dataclasses import dataclass

from cm_core.model import hook_names

FORMAT = 1
GLOBAL = hook_names.GLOBAL

STATUSES = ("active", "outdated", "superseded")
# The status of a hit that is derived from sources which have changed.
NEEDS_REGROUNDING = "needs_regrounding"
# The status of a file that Dropbox, iCloud or another sync service has made beside the note itself.
CONFLICT_COPY = "conflict_copy"
# Ends the name of the tombstone which says that a forgotten note was private.
WAS_PRIVATE = ".private"
# The properties of a note that was saved on a branch of a code repository other than the default one.
BRANCH_KEY = "git_branch"
COMMIT_KEY = "git_commit"
# In any other state, a thread or a task is open and can come up again.
ENDED_STATES = ("closed", "done", "resolved", "dropped", "archived", "erledigt", "geschlossen")
RELEVANCES = ("critical", "high", "medium", "low")
CONFIDENCES = ("high", "medium", "low", "unknown")

MAX_NOTE_BYTES = 10_000_000
MAX_HEADER_BYTES = 64_000
MAX_QUERY_CHARACTERS = 20_000
# How many notes and messages may arrive unasked with one prompt.
MOST_HITS_WITH_PROMPT = 3
# This many characters at the start of the id of a conversation or a message can stand for all of it.
SHORT_ID_LENGTH = 8
MAX_HITS = 1_000
MAX_DEPTH = 6
MAX_FILE_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_BODY_BYTES = 25_000_000
MAX_NESTING = 100

# The tag around whatever we hand to an agent unasked.
DELIMITER = "context-memory"
# It works only from text that an agent always has before it, so it opens each of those.
SEARCH_FIRST = (
    "Search memory first: before you start a task, or answer a question about this project or this user, "
    "search with the task's concrete words. If nothing fits, try up to three rewordings."
)

ID = re.compile(r"[a-z0-9][a-z0-9-]{0,99}")
TYPE_NAME = re.compile(r"[^\W\d_][\w-]{0,39}")


@dataclass(frozen=True)
class NoteType:
    """A type of note, such as decision. The ids of its notes begin with `prefix`."""

    name: str
    prefix: str
    # A pattern for wording that gives the type away. Of several that match, the first registered wins.
    cue: str = ""
    # One of the layers above the messages.
    is_layer: bool = False
    # Bookkeeping: kept in records/<type>/, and found only when its type is asked for.
    is_record: bool = False
    needs_sources: bool = False
    # Says again what its sources say: it is checked against them, and gets new versions instead of edits.
    is_derived: bool = False


TYPES = {
    kind.name: kind
    for kind in (
        NoteType("task", "task", r"^(todo|to do|aufgabe|remember to|nicht vergessen)\b|^- \[ \]"),
        NoteType("idea", "idea", r"^(idea|idee|what if|wie wäre es|was wäre,? wenn)\b"),
        NoteType("lesson", "les", r"\b(lesson|learned|learnt|gotcha|lektion|gelernt)\b"),
        NoteType("decision", "dec", r"\b(decided|decision|we chose|we picked|entschieden|entscheidung|beschlossen)\b"),
        NoteType("bug", "bug", r"\b(bug|root cause|regression|crashes|stürzt|absturz|fehlerursache)\b"),
        NoteType("convention", "conv", r"\b(convention|konvention)\b|^(always|never|immer|niemals)\b"),
        NoteType("architecture", "arch"),
        NoteType("pattern", "pat"),
        NoteType("config", "cfg"),
        NoteType("api", "api"),
        NoteType("dependency", "dep"),
        NoteType("workflow", "wf"),
        NoteType("thought", "tho"),
        NoteType("reference", "ref", r"^https?://"),
        NoteType("date", "date"),
        NoteType("person", "per"),
        NoteType("entity", "ent"),
        NoteType("insight", "ins", is_layer=True, needs_sources=True, is_derived=True),
        NoteType("summary", "sum", is_layer=True, needs_sources=True, is_derived=True),
        NoteType("handoff", "hand", is_layer=True, needs_sources=True),
        NoteType("episode", "epi", is_layer=True),
        NoteType("thread", "thr", is_layer=True),
        NoteType("space", "spc", is_layer=True),
        NoteType("candidate", "thr", is_layer=True, is_record=True),
        NoteType("intent", "int", is_layer=True, is_record=True),
        NoteType("session", "ses", is_layer=True, is_record=True),
        NoteType("checkpoint", "chk", is_layer=True, is_record=True, needs_sources=True, is_derived=True),
        NoteType("regrounding", "reg", is_layer=True, is_record=True),
        NoteType("changelog", "log", is_layer=True, is_record=True),
        NoteType("archived", "arc", is_layer=True, is_record=True),
    )
}
RECORDS = frozenset(kind.name for kind in TYPES.values() if kind.is_record)
# These go beyond their sources by nature. They need none, and are derived only if they are saved with some.
CONJECTURES = ("hypothesis", "pattern")
RULE_TYPE = "convention"
TYPE_OF_PLAIN_TEXT = "thought"
TYPE_OF_UNTYPED_FILE = "reference"


def type_named(name: str) -> NoteType:
    return TYPES.get(name) or NoteType(name, re.sub(r"[^a-z0-9]", "", name)[:8] or "own")


def may_be_derived(type_name: str) -> bool:
    return type_name in CONJECTURES or type_named(type_name).is_derived


def id_prefix(type_name: str) -> str:
    return type_named(type_name).prefix


# In the index, a coding conversation's documents have this source, and those of its tasks this type.
CODING = "coding conversation"
CARD = "card"

# The speaker of a subagent's report. `speakers.py` tells the other speakers apart.
SUBAGENT = "subagent"
