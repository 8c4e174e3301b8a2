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
class TracedNote:
    """`file` is None if the note is deleted. It has a lineage in each repository that it has been in."""

    id: str
    workspace: Workspace
    file: NoteFile | None
    graphs: list[VersionGraph]
    lineages: list[Lineage]

    @property
    def last(self) -> Lineage:
        return max(self.lineages, key=lambda each: each.latest.commits[0].time)


def trace(caller: Caller, note_id: str, *, everywhere: bool = False) -> TracedNote:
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


def about_namesakes(caller: Caller, traced: TracedNote) -> str:
    """Sentences on the deleted notes that the id no longer leads to."""
    own = {each.graph: each for each in traced.lineages}
    others = [(graph, each) for graph in traced.graphs for each in lineage.namesakes(graph, traced.id, own.get(graph))]
    return "".join(
        f' The deleted note "{graph.note(version).note.title}" had this id too, and is {lineage.by_version(version)}.'
        for graph, version in ([] if caller.is_agent else others[-_NAMED:])
    )


def catch_up(workspace: Workspace) -> None:
    with suppress(ContextMemoryError, OSError):
        hand_edits.commit_in(workspace)


def _in(workspace: Workspace, note_id: str, file: NoteFile | None, everywhere: bool) -> TracedNote:
    catch_up(workspace)
    graphs = lineage.complete_graphs(workspace) if everywhere else lineage.current_graphs(workspace)
    found = (lineage.find(graph, note_id, file.path if file else None) for graph in graphs)
    return TracedNote(note_id, workspace, file, graphs, [each for each in found if each])


def _is_deleted(caller: Caller, traced: TracedNote) -> bool:
    """False if it is only hidden from the caller."""
    graph, latest = traced.last.graph, traced.last.latest
    with reading(caller, traced.workspace) as reader:
        if reader.exists(traced.id) or not reader.sees(graph.note(latest).note):
            return False
        renamed = reader.at(graph.path_of(latest)) if graph.is_live(latest) else None
    if renamed:
        raise NotFound(f"{traced.id} was renamed, and has no id in its file. It is now {renamed.id}.")
    return True
