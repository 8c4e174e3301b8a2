"""The line with which the briefing mentions the inbox."""

from cm_core.model.pair import DUPLICATE, RIVAL
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import thread_proposals, threads
from cm_core.ops.derived import unsupported
from cm_core.ops.reader import Reader, reading
from cm_core.ops.review import pairs, stale
from cm_core.ops.rules.proposals import open_proposals
from cm_core.text.plural import counted


def briefing_line(caller: Caller) -> str | None:
    """Says in one line what waits in the inbox, or returns None if nothing does.

    It is for an agent, and so counts nothing private. To be quick, it goes by what the catalog knows: it never calls
    the daemon, and does not compare the wording of notes.
    """
    workspace = caller.workspace()
    if not workspace.exists:
        return None
    with reading(caller.as_agent(), workspace) as reader:
        waiting = _waiting(reader)
    if not waiting:
        return None
    return f"Waiting for the user in `cm review`: {', '.join(waiting)}."


def _waiting(reader: Reader) -> list[str]:
    kinds_of_pairs = [pair.kind for pair in pairs.open_pairs(reader)]
    counts = {
        "possible correction": kinds_of_pairs.count(RIVAL),
        "doubtful insight": len(unsupported.doubted_notes(reader)),
        "proposed rule": len(open_proposals(reader)),
        "duplicate": kinds_of_pairs.count(DUPLICATE),
        "thread candidate": len(threads.open_candidates(reader)) + len(thread_proposals.waiting(reader)),
    }
    waiting = [counted(count, noun) for noun, count in counts.items() if count]
    if waiting:
        return waiting
    # Counting these would mean looking at every old note.
    has_stale_notes = any(stale.stale_notes(reader, stale.last_stale_day(reader.caller.today)))
    if has_stale_notes or any(stale.notes_with_missing_paths(reader)):
        return ["stale notes"]
    return []
