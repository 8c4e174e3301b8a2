"""Mends what a merge would leave wrong, even though each of the two histories is right by itself."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from cm_core.model import relations
from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.relations import SUPERSEDED_BY, Entry
from cm_core.store import linking, note_ids, note_writing
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.change import Change, changing
from cm_core.store.git import ignored_notes
from cm_core.store.git.repository import Repository, repositories
from cm_core.store.history.pairing import MergePlan
from cm_core.store.workspace import Workspace
from cm_core.text import encoding

_REVISION_CHARACTERS_IN_A_NAME = 6


def before_merge(workspace: Workspace, plan: MergePlan, client: str) -> list[Notice]:
    """Moves our notes out of the way of other notes that have the same id, or else the same path. Returns warnings."""
    with changing(workspace, client) as change:
        change.catalog.refresh()
        if plan.needing_an_id:
            _give_new_ids(change, plan.needing_an_id)
        else:
            # This has a commit of its own, so that the history sees an unchanged file move.
            _give_new_paths(change, plan.needing_a_path)
        change.message = "Make room for the remote's notes"
    return change.warnings


def after_merge(
    workspace: Workspace, plan: MergePlan, survivors: list[str], parents: list[str | None], client: str
) -> list[Notice]:
    """Brings back the relations that a merge has lost, and keeps private text private. Returns warnings.

    `survivors` are the paths of the notes that one side deleted and the other changed. `parents` are our commit
    before the merge, and theirs.
    """
    with changing(workspace, client) as change:
        change.catalog.refresh()
        change.catalog.drop_public_departures()
        repository = repositories(workspace)[""]
        for path in survivors:
            entry = change.catalog.at(path)
            if entry is None:
                continue
            for parent in parents:
                tree = repository.tree(parent)
                if path in tree:
                    restore_relations(change, repository, tree.items(), entry.note.id)
            _make_heirs_private(change, entry.path, plan.heirs.get(path, []))
        for path in plan.to_make_private:
            file = change.at(path)
            if file and not file.note.private:
                change.make_private(file)
                change.warnings.append(Notice(Code.PRIVATE_ON_OTHER_SIDE, path=file.path))
        _separate_local_notes_from_shared(change, repository, parents[0])
        change.message = "Mend the notes that were deleted on one side"
        cycles = list(succession_cycles(change.catalog))
    return change.warnings + cycles


def hand_on_privacy_of_local_notes(workspace: Workspace, client: str) -> None:
    """Writes `private: true` into the notes that rest on a private note which `.gitignore` covers.

    Another machine never sees that note, and so cannot know that it is private.
    """
    local_paths = ignored_notes.tree(repositories(workspace)[""])
    if not local_paths:
        return
    with changing(workspace, client) as change:
        for path in local_paths:
            entry = change.catalog.at(path)
            if entry and change.catalog.marked(f"source:{entry.note.id}", f"conflict:{entry.note.id}"):
                linking.hand_on_privacy(change, entry.note.id)
        change.message = "Mark what rests on private notes of this machine"


def restore_relations(
    change: Change, repository: Repository, old_files: Collection[tuple[str, str]], note_id: str
) -> None:
    """Puts back the relations that a note has in these pairs of path and blob, where the other end still exists."""
    for source, entry in _relations_of(repository, old_files, note_id):
        entries = change.relations(source)
        other_end = entry["to"] if source == note_id else source
        if not change.load(other_end, scan=False):
            continue
        if all(relations.key(present) != relations.key(entry) for present in entries):
            change.set_relations(source, [*entries, entry])


def succession_cycles(catalog: Catalog) -> Iterator[Notice]:
    """A warning for each circle of corrections, in which no note is current."""
    reported: set[str] = set()
    for older in sorted(catalog.edges.in_succession()):
        if older in reported:
            continue
        for newer in catalog.edges.related(older, SUPERSEDED_BY):
            successors = linking.succession(catalog, newer, SUPERSEDED_BY)
            if older in successors:
                reported.update([newer, *successors])
                yield Notice(Code.SUCCESSION_CYCLE, newer=newer, older=older)
                break


def superseded_by_nothing(catalog: Catalog) -> Iterator[Note]:
    """The superseded notes whose successor someone has deleted by hand."""
    in_dangling_relations: set[str] = set()
    for source, _, target in catalog.edges.dangling():
        in_dangling_relations.update([source, target])
    for note_id in sorted(in_dangling_relations & catalog.edges.in_succession()):
        entry = catalog.entry(note_id)
        if entry is None or entry.note.status != "superseded":
            continue
        successors = catalog.edges.related(entry.note.id, SUPERSEDED_BY)
        if successors and not any(catalog.entry(successor) for successor in successors):
            yield entry.note


def _give_new_ids(change: Change, paths: list[str]) -> None:
    for path in paths:
        if file := change.at(path):
            new_id = linking.give_new_id(change, file)
            change.warnings.append(Notice(Code.ID_TAKEN, id=file.note.id, path=file.path, new_id=new_id))


def _give_new_paths(change: Change, paths: list[str]) -> None:
    for path in paths:
        if file := change.at(path):
            without_extension = file.path[: -len(".md")]
            new_path = f"{without_extension} ({file.note.revision[:_REVISION_CHARACTERS_IN_A_NAME]}).md"
            change.remove(file)
            change.write(new_path, file.data, None)
            change.warnings.append(Notice(Code.PATH_TAKEN, path=file.path, new_path=new_path))


def _separate_local_notes_from_shared(change: Change, repository: Repository, commit_before: str | None) -> None:
    """Gives a new id to each note that has become local here, while another machine has gone on sharing it."""
    old_paths = repository.tree(commit_before).keys()
    new_paths = repository.tree(repository.head()).keys()
    local_paths = set(ignored_notes.tree(repository))
    # A file that the merge would have moved stays, if a pattern for it came along. It is not yet committed as local.
    local_paths |= ignored_notes.covered(repository, old_paths - new_paths)
    if not local_paths:
        return
    arrived_path_by_id = {}
    for path in sorted(new_paths - old_paths - local_paths):
        if entry := change.catalog.at(path):
            arrived_path_by_id[entry.claimed] = entry.path
    for path in sorted(local_paths):
        entry = change.catalog.at(path)
        if entry is None:
            continue
        local = change.at(entry.path)
        shared = change.at(arrived_path_by_id.get(entry.claimed, ""))
        if local is None or shared is None:
            continue
        if not local.has_id or not shared.has_id or local.header.broken:
            continue
        new_id = note_ids.random_id(local.note.type)
        change.write(local.path, note_writing.edit(local, {"id": new_id, "conflict_of": entry.claimed}), local.data)
        if local.note.private or (local.has_spans and not shared.has_spans):
            change.write(shared.path, note_writing.made_private(shared), shared.data)
        change.warnings.append(Notice(Code.ID_STILL_SHARED, id=entry.claimed, path=local.path, new_id=new_id))


def _make_heirs_private(change: Change, survivor_path: str, heir_paths: list[str]) -> None:
    """If a surviving note has private text, hides the files into which the deleting side has put its text."""
    survivor = change.at(survivor_path)
    if survivor is None or not (survivor.note.private or survivor.has_spans):
        return
    for path in heir_paths:
        heir = change.at(path)
        if heir is None or heir.note.private:
            continue
        if survivor.note.private or not heir.has_spans:
            change.make_private(heir)
            change.warnings.append(Notice(Code.HAS_PRIVATE_TEXT, path=heir.path, id=survivor_path))


def _relations_of(
    repository: Repository, old_files: Collection[tuple[str, str]], note_id: str
) -> Iterator[tuple[str, Entry]]:
    """The relations from or to a note in these pairs of path and blob, each with the id of its source."""
    data_by_blob = dict(repository.blobs({blob for path, blob in old_files if relations.source_of(path)}))
    for path, blob in old_files:
        source = relations.source_of(path)
        if not source:
            continue
        with suppress(BadInput):
            for entry in relations.parse(encoding.text_of(data_by_blob[blob])):
                if note_id in (source, entry["to"]):
                    yield source, entry
