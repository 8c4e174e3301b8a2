"""The rivals and duplicates that nobody has settled yet."""

from cm_core.client import protocol
from cm_core.model.errors import Unavailable, reason
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.pair import Pair
from cm_core.model.query import status_on
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader
from cm_core.store.workspace import Workspace


def open_pairs(reader: Reader) -> list[Pair]:
    """Returns the unanswered pairs of current notes that the reader's caller may see, the surest first."""
    return [pair for pair in reader.unsettled_pairs() if _is_open(reader, pair)]


def rivals_of(reader: Reader, note_id: str) -> list[str]:
    """Returns the ids of the later notes and messages that may have replaced a note, the surest first."""
    return [pair.later for pair in reader.unsettled_rivals(note_id) if _is_open(reader, pair)]


def await_pairs(caller: Caller, workspace: Workspace) -> list[Notice]:
    """Waits until the daemon has indexed and compared all that has been saved. Returns a warning if it cannot."""
    try:
        indexed = caller.daemon.call(protocol.index(workspace=workspace.name, rebuild=False))
    except Unavailable as error:
        return [Notice(Code.NOT_COMPARED_BY_MEANING, reason=reason(error))]
    return [warning for warning in indexed.warnings if warning.code is Code.RIVALS_NOT_LOOKED_FOR]


def _is_open(reader: Reader, pair: Pair) -> bool:
    if not pair.is_sure:
        return False
    note_ids = [pair.earlier] if pair.later_is_message else [pair.earlier, pair.later]
    return all(_holds_today(reader, reader.note(note_id)) for note_id in note_ids)


def _holds_today(reader: Reader, note: Note | None) -> bool:
    if note is None or reader.is_template(note):
        return False
    return status_on(note, reader.caller.today) == "active"
