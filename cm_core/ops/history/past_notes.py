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

_MOST_NAMESAKES_SHOWN = 5


@dataclass(frozen=True)
class TracedNote:
    """A note with its history."""

    id: str
    workspace: Workspace
    # None if the note is deleted.
    file: NoteFile | None
    graphs: list[VersionGraph]
    # It has a lineage in each repository that it has been in.
    lineages: list[Lineage]

    @property
    def last(self) -> Lineage:
        """The lineage in the repository that had the note last."""
        return max(self.lineages, key=lambda note_lineage: note_lineage.latest.commits[0].time)


def trace(caller: Caller, note_id: str, *, everywhere: bool = False) -> TracedNote:
    """Finds a present or deleted note with its history, or raises `NotFound`.

    With `everywhere`, it also looks on other branches and in the commits that git has not dropped yet.
    """
    try:
        workspace, file = lookup.find(caller, note_id)
    except NotFound as error:
        advice = ""
        workspaces = caller.scopes() if vocab.ID.fullmatch(note_id) else []
        for workspace in workspaces:
            traced = _trace_in(workspace, note_id, None, everywhere)
            if traced.lineages and _is_deleted(caller, traced):
                return traced
            if not advice:
                advice = describe_namesakes(caller, traced)
        raise NotFound(f"{error}{advice}") from None
    return _trace_in(workspace, file.note.id, file, everywhere)


def describe_namesakes(caller: Caller, traced: TracedNote) -> str:
    """Sentences for a person about the deleted notes that the id no longer leads to. Each begins with a space."""
    if caller.is_agent:
        return ""
    lineage_by_graph = {note_lineage.graph: note_lineage for note_lineage in traced.lineages}
    namesakes = []
    for graph in traced.graphs:
        for version in lineage.namesakes(graph, traced.id, excluded=lineage_by_graph.get(graph)):
            namesakes.append((graph, version))
    sentences = []
    for graph, version in namesakes[-_MOST_NAMESAKES_SHOWN:]:
        title = graph.note(version).note.title
        sentences.append(f' The deleted note "{title}" had this id too, and is {lineage.version_id(version.key)}.')
    return "".join(sentences)


def commit_hand_edits(workspace: Workspace) -> None:
    """Brings the history up to date with the files. If that fails, the history is read as it is."""
    with suppress(ContextMemoryError, OSError):
        hand_edits.commit_in(workspace)


def _trace_in(workspace: Workspace, note_id: str, file: NoteFile | None, everywhere: bool) -> TracedNote:
    commit_hand_edits(workspace)
    graphs = lineage.complete_graphs(workspace) if everywhere else lineage.current_graphs(workspace)
    lineages = lineage.find_in_all(graphs, note_id, file.path if file else None)
    return TracedNote(note_id, workspace, file, graphs, lineages)


def _is_deleted(caller: Caller, traced: TracedNote) -> bool:
    """Whether a note that was not found is deleted, and not hidden from the caller. Raises if it was renamed."""
    graph = traced.last.graph
    latest = traced.last.latest
    with reading(caller, traced.workspace) as reader:
        if reader.exists(traced.id) or not reader.sees(graph.note(latest).note):
            return False
        renamed = reader.at(graph.path_of(latest)) if graph.is_live(latest) else None
    if renamed:
        raise NotFound(f"{traced.id} was renamed, and has no id in its file. It is now {renamed.id}.")
    return True
