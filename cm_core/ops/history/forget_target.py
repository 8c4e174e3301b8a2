"""Works out what an id stands for when it is to be forgotten, and the tombstones that say so."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf
from pathlib import PurePosixPath

from cm_core.model.errors import NotFound
from cm_core.model.note import Note
from cm_core.model.results.history import Copy
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.history import forget_copies, past_notes
from cm_core.ops.history.past_notes import TracedNote
from cm_core.ops.reader import Reader, reading
from cm_core.store import dialogue, notefile
from cm_core.store.git import repository
from cm_core.store.history import lineage, tombstones
from cm_core.store.history.lineage import Lineage
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.workspace import TOMBSTONES, Workspace
from cm_core.text.privacy.text_traces import Traces


@dataclass
class Target:
    """`traces` is None where it has been forgotten already. `period` is when a backup would have it."""

    workspace: Workspace
    graphs: list[VersionGraph]
    traces: Traces | None
    period: tuple[float, float]
    title: str = ""
    ids: set[str] = field(default_factory=set)
    tombstones: set[str] = field(default_factory=set)
    message_tombstones: list[str] = field(default_factory=list)
    # Those of its files that git may not have, and the transcripts that hold it.
    files: set[str] = field(default_factory=set)
    transcripts: set[str] = field(default_factory=set)
    # What tells it from another note that may have its id by the time of the confirmation.
    marks: set[str] = field(default_factory=set)
    # Other files of the same note, and those that may be.
    included: list[Copy] = field(default_factory=list)
    suspected: list[Copy] = field(default_factory=list)


def find(caller: Caller, name: str) -> Target:
    try:
        return _note(caller, past_notes.trace(caller, name, everywhere=True))
    except NotFound:
        if target := _forgotten(caller, name) or _messages(caller, name):
            return target
        raise


def tombstones_for(reader: Reader, graphs: list[VersionGraph], note_id: str, *, is_copy: bool = False) -> set[str]:
    """What goes only as a copy leaves alone the versions that are another note's past too."""
    note = reader.note(note_id)
    path = reader.workspace.relative(note.path) if note else None
    lineages = [found for graph in graphs if (found := lineage.find(graph, note_id, path))]
    lineages = [each.without_shared() if is_copy else each for each in lineages]
    last = [note] if note else [each.graph.note(each.latest).note for each in lineages]
    # A tombstone for the id in a copy would erase the note that it was copied from.
    copied = [each.latest for each in lineages if each.latest.is_copy and each.latest.claims.id == note_id]
    name = lineage.by_version(copied[0]) if copied else note_id
    return tombstones.for_note(name, lineages, is_private=any(map(reader.is_private, last)))


def _note(caller: Caller, traced: TracedNote) -> Target:
    workspace, file = traced.workspace, traced.file
    since = min((version.commits[0].time for each in traced.lineages for version in each.versions), default=inf)
    target = Target(workspace, traced.graphs, None, (since, inf), ids={traced.id})
    target.title = (file or traced.last.graph.note(traced.last.latest)).note.title
    target.files = {file.path} if file else set()
    target.marks = {version.key for each in traced.lineages for version in each.versions if not version.is_blank}
    with reading(caller, workspace, refresh=True) as reader:
        target.tombstones = tombstones_for(reader, traced.graphs, traced.id)
        others = reader.copies_of(file.note) if file else []
        conflicts = [note for note in others if note.conflict_of or reader.is_conflict_copy(note)]
        target.included = [forget_copies.of_note(note, "conflict copy") for note in conflicts]
        target.suspected = [
            forget_copies.of_note(part, "part") for part in (reader.parts_of(file.note) if file else ())
        ]
        earlier = list(_probably_earlier(traced.lineages))
        for found, is_contained in earlier:
            note = found.graph.note(found.latest, _name_beside(traced, found)).note
            (target.included if is_contained else target.suspected).append(
                forget_copies.of_note(note, forget_copies.DELETED_NOTE)
            )
        lineages = [*traced.lineages, *(found for found, is_contained in earlier if is_contained)]
        target.traces = _traces(reader, [*([file.note] if file else []), *reader.read(conflicts)], lineages)
    return target


def _name_beside(traced: TracedNote, other: Lineage) -> str:
    name = lineage.name_of(other.graph, other.latest)
    return lineage.by_version(other.latest) if name == traced.id else name


def _probably_earlier(lineages: list[Lineage]) -> Iterator[tuple[Lineage, bool]]:
    """Back through each rename with an edit, for as long as the later file has all of the earlier one's text."""
    waiting, seen = list(lineages), {version for each in lineages for version in each.versions}
    while waiting:
        for found, is_contained in waiting.pop().probably_earlier():
            if found.latest not in seen:
                seen |= found.versions
                if is_contained:
                    waiting.append(found)
                yield found, is_contained


def _traces(reader: Reader, present: list[Note], lineages: list[Lineage]) -> Traces:
    notes, beginnings = list(present), []
    for found in lineages:
        for version, data in found.graph.contents(each for each in found.versions if not each.is_blank):
            note = notefile.parse(reader.workspace, found.graph.path_of(version), data, "").note
            notes.append(note)
            if found.graph.starts_several_notes(version):
                beginnings.append(note.content)
    names = {name for note in notes for name in (note.title, PurePosixPath(note.path).stem)}
    templates = [] if any(map(reader.is_template, notes)) else reader.read(filter(reader.is_template, reader.notes()))
    return Traces.of(
        [note.content for note in notes], names, beginnings=beginnings, templates=[each.content for each in templates]
    )


def _forgotten(caller: Caller, note_id: str) -> Target | None:
    """A second run finishes one that was interrupted, erases what git has brought back, and reaches the backups."""
    for workspace in (each for each in caller.scopes() if "/" not in note_id and each.has_forgotten(note_id)):
        past_notes.catch_up(workspace)
        main = repository.repositories(workspace)[""]
        names = {note_id} | tombstones.among(main.tree(main.head(), [TOMBSTONES]))
        buried_at = (workspace.path / TOMBSTONES / note_id).stat().st_mtime
        return Target(workspace, lineage.complete_graphs(workspace), None, (0, buried_at), tombstones=names)
    return None


def _messages(caller: Caller, name: str) -> Target | None:
    workspace, (conversation, _, message_id) = caller.workspace(), name.partition("#")
    tombstone = dialogue.tombstone(conversation, message_id if "#" in name else None)
    whole = dialogue.read(workspace, dialogue.stem_of(conversation)).messages
    said = [message for message in whole if name in (message.id, message.conversation)]
    if said:
        past_notes.catch_up(workspace)
        target = Target(
            workspace, lineage.complete_graphs(workspace), Traces.of([each.text for each in said]), (0, inf)
        )
        target.ids = {message.id for message in said}
        target.transcripts = {message.path for message in said}
        # A resumed conversation would bring these back under another name.
        uuids = [each.message_id for each in said if dialogue.is_uuid(each.message_id)]
        target.message_tombstones = [tombstone, *(dialogue.tombstone(conversation, uuid) for uuid in uuids)]
        with reading(caller, workspace) as reader:
            if intent := reader.load(notefile.stable_id("int", name), scan=False):
                target.ids.add(intent.note.id)
                target.tombstones = tombstones_for(reader, target.graphs, intent.note.id)
        return target
    if tombstone in dialogue.tombstones(workspace):
        buried_at = (dialogue.root(workspace) / TOMBSTONES / tombstone).stat().st_mtime
        return Target(
            workspace, lineage.complete_graphs(workspace), None, (0, buried_at), message_tombstones=[tombstone]
        )
    if "#" in name:
        messages.get(caller, name)
    return None
