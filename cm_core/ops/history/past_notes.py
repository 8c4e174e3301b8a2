"""Finds a note in the history, whether or not it still has a file."""

from contextlib import suppress
from dataclasses import dataclass

from cm_core.model import vocab
from cm_core.model.errors import ContextMemoryError, NotFound
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading
from cm_core.store.git import hand_edits
from cm_core.store.history import lineage
from cm_core.store.history.lineage import Lineage
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace

_NAMED = 5


@dataclass(frozen=True)
class Traced:
    """`file` is None if the note is deleted. It has a lineage in each repository that it has been in."""

    id: str
    workspace: Workspace
    file: NoteFile | None
    pasts: list[VersionGraph]
    lineages: list[Lineage]

    @property
    def last(self) -> Lineage:
        return max(self.lineages, key=lambda each: each.latest.steps[0].time)


def trace(caller: Caller, note_id: str, *, everywhere: bool = False) -> Traced:
    """With `everywhere`, also on other branches and in the commits that git has not dropped yet."""
    try:
        workspace, file = lookup.find(caller, note_id)
    except NotFound as error:
        advice = ""
        for workspace in caller.scopes() if vocab.ID.fullmatch(note_id) else ():
            traced = _in(workspace, note_id, None, everywhere)
            if traced.lineages and _is_deleted(caller, traced):
                return traced
            advice = advice or about_namesakes(caller, traced)
        raise NotFound(f"{error}{advice}") from None
    return _in(workspace, file.note.id, file, everywhere)


def about_namesakes(caller: Caller, traced: Traced) -> str:
    """Sentences on the deleted notes that the id no longer leads to."""
    own = {each.past: each for each in traced.lineages}
    others = [(past, each) for past in traced.pasts for each in lineage.namesakes(past, traced.id, own.get(past))]
    return "".join(
        f' The deleted note "{past.note(version).note.title}" had this id too, and is {lineage.by_version(version)}.'
        for past, version in ([] if caller.is_agent else others[-_NAMED:])
    )


def catch_up(workspace: Workspace) -> None:
    with suppress(ContextMemoryError, OSError):
        hand_edits.commit_in(workspace)


def _in(workspace: Workspace, note_id: str, file: NoteFile | None, everywhere: bool) -> Traced:
    catch_up(workspace)
    pasts = lineage.everywhere(workspace) if everywhere else lineage.own(workspace)
    found = (lineage.find(past, note_id, file.path if file else None) for past in pasts)
    return Traced(note_id, workspace, file, pasts, [each for each in found if each])


def _is_deleted(caller: Caller, traced: Traced) -> bool:
    """False if it is only hidden from the caller."""
    past, latest = traced.last.past, traced.last.latest
    with reading(caller, traced.workspace) as reader:
        if reader.exists(traced.id) or not reader.sees(past.note(latest).note):
            return False
        renamed = reader.at(past.path_of(latest)) if past.is_live(latest) else None
    if renamed:
        raise NotFound(f"{traced.id} was renamed, and has no id in its file. It is now {renamed.id}.")
    return True
