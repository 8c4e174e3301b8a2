"""Chooses what an agent is told about a file that it opens or changes: the notes about it, and the last tasks."""

from cm_core.ops.work.prepared_work import PreparedWork
from cm_core.store.local.work import tool_index
from cm_core.store.local.work.budget import Budget
from cm_core.store.local.work.tool_index import Hint

_MOST_NOTES = 3
_MOST_CONVERSATIONS = 2
# So many of each are looked at, since the agent may have had some, and several tasks may be of one conversation.
_MOST_CANDIDATES = 20


def candidates(work: PreparedWork, file: str, session: str) -> list[Hint]:
    """The notes about the file, and then the last task of each of the last other conversations that changed it."""
    if not work.seal.has_hints:
        return []
    spellings = work.spellings_of(file)
    notes: dict[str, Hint] = {}
    for hint in work.index.hints(tool_index.NAMED, spellings, _MOST_CANDIDATES):
        notes.setdefault(hint.id, hint)
    tasks: dict[str, Hint] = {}
    for hint in work.index.hints(tool_index.CHANGED, spellings, _MOST_CANDIDATES):
        if hint.conversation != session and len(tasks) < _MOST_CONVERSATIONS:
            tasks.setdefault(hint.conversation, hint)
    return [*notes.values(), *tasks.values()]


def chosen(candidate_hints: list[tuple[PreparedWork, Hint]], budget: Budget) -> list[tuple[PreparedWork, Hint]]:
    """Those of the candidates that are new to the agent and still hold."""
    notes: list[tuple[PreparedWork, Hint]] = []
    tasks = []
    for work, hint in candidate_hints:
        if any(budget.has_had(key) for key in hint.keys):
            continue
        if hint.conversation and work.holds(hint):
            tasks.append((work, hint))
        elif not hint.conversation and len(notes) < _MOST_NOTES and work.holds(hint):
            notes.append((work, hint))
    return notes + tasks
