"""Works out what an id stands for when it is to be forgotten, and the tombstones that say so."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import inf
from pathlib import PurePosixPath

from cm_core.model.errors import BadInput, NotFound
from cm_core.model.note import Note
from cm_core.model.results.history import Copy
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import id_prefixes, messages, step_checks
from cm_core.ops.history import forget_copies, past_notes
from cm_core.ops.history.past_notes import TracedNote
from cm_core.ops.reader import Reader, reading
from cm_core.store import dialogue, note_ids, notefile, steps
from cm_core.store.git import repository
from cm_core.store.history import lineage, tombstones
from cm_core.store.history.lineage import Lineage
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import Version
from cm_core.store.workspace import TOMBSTONES, Workspace
from cm_core.text.privacy.text_traces import Traces


@dataclass
class Target:
    """The note, message or conversation that is to be forgotten."""

    workspace: Workspace
    # The whole history of each of the workspace's repositories.
    graphs: list[VersionGraph]
    # What its text is recognised by in other places. None if it has been forgotten already.
    traces: Traces | None
    # A backup that was made between these times may have it.
    existed_from: float = 0
    existed_until: float = inf
    title: str = ""
    ids: set[str] = field(default_factory=set)
    tombstones: set[str] = field(default_factory=set)
    message_tombstones: list[str] = field(default_factory=list)
    # Those of its files that git may not have, and the transcripts that hold it.
    files: set[str] = field(default_factory=set)
    transcripts: set[str] = field(default_factory=set)
    # These tell it from another note that may have its id by the time of the confirmation.
    version_keys: set[str] = field(default_factory=set)
    # Other files of the same note, and those that may be.
    included: list[Copy] = field(default_factory=list)
    suspected: list[Copy] = field(default_factory=list)


def find(caller: Caller, name: str) -> Target:
    """The note with this id, else one that was forgotten under it, else the message or conversation of this name."""
    try:
        return _note_target(caller, past_notes.trace(caller, name, everywhere=True))
    except NotFound:
        if target := _forgotten_note_target(caller, name) or _message_target(caller, name):
            return target
        raise


def tombstones_for(reader: Reader, graphs: list[VersionGraph], note_id: str, *, is_copy: bool = False) -> set[str]:
    """The names of the tombstones that forget a note.

    With `is_copy`, the note is erased only as a copy. That spares the versions which another note has come from too.
    """
    note = reader.note(note_id)
    path = reader.workspace.relative(note.path) if note else None
    lineages = lineage.find_in_all(graphs, note_id, path)
    if is_copy:
        lineages = [note_lineage.without_shared() for note_lineage in lineages]
    last_states = [note] if note else [note_lineage.latest_file().note for note_lineage in lineages]
    is_private = any(reader.is_private(state) for state in last_states)
    return tombstones.for_note(_id_for_tombstones(note_id, lineages), lineages, is_private=is_private)


def _id_for_tombstones(note_id: str, lineages: list[Lineage]) -> str:
    for note_lineage in lineages:
        latest = note_lineage.latest
        if latest.is_copy and latest.claims.id == note_id:
            # A tombstone for the id in a copy would erase the note that it was copied from.
            return lineage.version_id(latest.key)
    return note_id


def _note_target(caller: Caller, traced: TracedNote) -> Target:
    file = traced.file
    versions = _versions_of(traced.lineages)
    last_file = file or traced.last.latest_file()
    target = Target(
        traced.workspace,
        traced.graphs,
        traces=None,
        existed_from=min((version.commits[0].time for version in versions), default=inf),
        title=last_file.note.title,
        ids={traced.id},
        files={file.path} if file else set(),
        version_keys={version.key for version in versions if not version.is_blank},
    )
    with reading(caller, traced.workspace, refresh=True) as reader:
        target.tombstones = tombstones_for(reader, traced.graphs, traced.id)
        present_notes = []
        conflict_copies = []
        if file:
            present_notes.append(file.note)
            for note in reader.copies_of(file.note):
                if note.conflict_of or reader.is_conflict_copy(note):
                    conflict_copies.append(note)
            target.included = [forget_copies.of_note(note, "conflict copy") for note in conflict_copies]
            target.suspected = [forget_copies.of_note(part, "part") for part in reader.parts_of(file.note)]
        erased_lineages = list(traced.lineages)
        for predecessor, is_contained in _probable_predecessors(traced.lineages):
            copy = _as_deleted_note(predecessor, traced.id)
            if is_contained:
                target.included.append(copy)
                erased_lineages.append(predecessor)
            else:
                target.suspected.append(copy)
        present_notes.extend(reader.read(conflict_copies))
        target.traces = _traces(reader, present_notes, erased_lineages)
    return target


def _versions_of(lineages: list[Lineage]) -> set[Version]:
    versions: set[Version] = set()
    for note_lineage in lineages:
        versions |= note_lineage.versions
    return versions


def _as_deleted_note(predecessor: Lineage, target_id: str) -> Copy:
    """A deleted note as an entry of the preview, under an id that is not the target's."""
    note_id = lineage.id_of_deleted(predecessor.graph, predecessor.latest)
    if note_id == target_id:
        note_id = lineage.version_id(predecessor.latest.key)
    return forget_copies.of_note(predecessor.latest_file(note_id).note, forget_copies.DELETED_NOTE)


def _probable_predecessors(lineages: list[Lineage]) -> Iterator[tuple[Lineage, bool]]:
    """Goes back through each rename with an edit, for as long as the later file has all of the earlier one's text."""
    waiting = list(lineages)
    seen = _versions_of(lineages)
    while waiting:
        for predecessor, is_contained in waiting.pop().probable_predecessors():
            if predecessor.latest in seen:
                continue
            seen |= predecessor.versions
            if is_contained:
                waiting.append(predecessor)
            yield predecessor, is_contained


def _traces(reader: Reader, present_notes: list[Note], lineages: list[Lineage]) -> Traces:
    """What the text and the names of these notes, and of all their versions, are recognised by in other places."""
    notes = list(present_notes)
    # The texts with which other notes began too.
    beginnings = []
    for note_lineage in lineages:
        graph = note_lineage.graph
        versions = [version for version in note_lineage.versions if not version.is_blank]
        for version, data in graph.contents(versions):
            note = notefile.parse(reader.workspace, graph.path_of(version), data, "").note
            notes.append(note)
            if graph.starts_several_notes(version):
                beginnings.append(note.content)
    names: set[str] = set()
    for note in notes:
        names.update([note.title, PurePosixPath(note.path).stem])
    # A template's lines give no note away, unless it is the template that is forgotten.
    template_texts = []
    if not any(reader.is_template(note) for note in notes):
        templates = [note for note in reader.notes() if reader.is_template(note)]
        template_texts = [template.content for template in reader.read(templates)]
    return Traces.of([note.content for note in notes], names, beginnings=beginnings, templates=template_texts)


def _forgotten_note_target(caller: Caller, note_id: str) -> Target | None:
    """The target for a note that has a tombstone already.

    A second run finishes one that was interrupted, erases what git has brought back, and reaches the backups.
    """
    for workspace in caller.scopes():
        if "/" in note_id or not workspace.has_forgotten(note_id):
            continue
        past_notes.commit_hand_edits(workspace)
        main = repository.repositories(workspace)[""]
        names = {note_id} | tombstones.among(main.tree(main.head(), [TOMBSTONES]))
        forgotten_at = (workspace.path / TOMBSTONES / note_id).stat().st_mtime
        graphs = lineage.complete_graphs(workspace)
        return Target(workspace, graphs, traces=None, existed_until=forgotten_at, tombstones=names)
    return None


def _message_target(caller: Caller, name: str) -> Target | None:
    """The target for the id of a message or a step, or for a conversation's name, even if it is forgotten already."""
    workspace = caller.workspace()
    conversation, _, message_id = name.partition("#")
    is_one_message = "#" in name
    tombstone = dialogue.tombstone(conversation, message_id if is_one_message else None)
    transcript = dialogue.read(workspace, dialogue.stem_of(conversation))
    named = [message for message in transcript.messages if name in (message.id, message.conversation)]
    stored_steps = steps.read_stored(workspace, dialogue.stem_of(conversation))
    named_steps = [stored for stored in stored_steps if name in (stored.id, stored.conversation)]
    if named or named_steps:
        # The commands of a whole conversation are no traces of it: others have run the same.
        texts = [message.text for message in named] or [step_checks.texts_of(stored.step) for stored in named_steps]
        past_notes.commit_hand_edits(workspace)
        target = Target(
            workspace,
            lineage.complete_graphs(workspace),
            Traces.of(texts),
            ids={name, *(message.id for message in named)},
            transcripts={message.path for message in named} | {stored.path for stored in named_steps},
            message_tombstones=[tombstone],
        )
        for message in named:
            # A resumed conversation would bring these back under another name.
            if dialogue.is_uuid(message.message_id):
                target.message_tombstones.append(dialogue.tombstone(conversation, message.message_id))
        with reading(caller, workspace) as reader:
            if intent := reader.load(note_ids.stable_id("int", name), scan=False):
                target.ids.add(intent.note.id)
                target.tombstones = tombstones_for(reader, target.graphs, intent.note.id)
        return target
    if tombstone in dialogue.tombstones(workspace):
        forgotten_at = (dialogue.root(workspace) / TOMBSTONES / tombstone).stat().st_mtime
        graphs = lineage.complete_graphs(workspace)
        return Target(workspace, graphs, traces=None, existed_until=forgotten_at, message_tombstones=[tombstone])
    _refuse_shortened_id(caller, workspace, name)
    if is_one_message:
        # Called for its error, which says that it is a message that was not found.
        messages.get(caller, name)
    return None


def _refuse_shortened_id(caller: Caller, workspace: Workspace, name: str) -> None:
    """`get` accepts the start of an id. What cannot be undone does not, and says so."""
    if not workspace.exists:
        return
    with reading(caller, workspace) as reader:
        try:
            conversation = None if "#" in name else id_prefixes.conversation(reader, name)
            whole_id = conversation or id_prefixes.message_id(reader, name)
        except BadInput as error:
            raise NotFound(
                f'forget needs the exact id, and several begin with "{name}". cm log --list shows the conversations.'
            ) from error
    if whole_id:
        raise NotFound(
            f'forget needs the exact id, and "{name}" is only a part of {whole_id}. cm get {name} shows what that is.'
        )
