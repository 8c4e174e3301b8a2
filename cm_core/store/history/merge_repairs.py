"""Mends what a merge of two right histories would leave wrong."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from cm_core.model import relations
from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.relations import SUPERSEDED_BY, Entry
from cm_core.store import linking, note_writing, notefile
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.change import Change, changing
from cm_core.store.git import ignored_notes
from cm_core.store.git.repository import Repository, repositories
from cm_core.store.history.pairing import MergePlan
from cm_core.store.workspace import Workspace
from cm_core.text import encoding


def before_merge(workspace: Workspace, plan: MergePlan, client: str) -> list[Notice]:
    """Move our notes out of the way of other notes that have the same path or id. Returns warnings."""
    with changing(workspace, client) as change:
        change.catalog.refresh()
        for file in filter(None, map(change.at, plan.needing_an_id)):
            new = linking.give_new_id(change, file)
            change.warnings.append(Notice(Code.ID_TAKEN, id=file.note.id, path=file.path, new_id=new))
        # In a commit of its own, so that the history sees an unchanged file move.
        for file in filter(None, map(change.at, () if plan.needing_an_id else plan.needing_a_path)):
            path = f"{file.path[:-3]} ({file.note.revision[:6]}).md"
            change.remove(file)
            change.write(path, file.data, None)
            change.warnings.append(Notice(Code.PATH_TAKEN, path=file.path, new_path=path))
        change.message = "Make room for the remote's notes"
    return change.warnings


def after_merge(
    workspace: Workspace, plan: MergePlan, survivors: list[str], parents: list[str | None], client: str
) -> list[Notice]:
    """`survivors` are notes that one side deleted and the other changed."""
    with changing(workspace, client) as change:
        change.catalog.refresh()
        change.catalog.drop_public_departures()
        repository = repositories(workspace)[""]
        for path in survivors:
            if entry := change.catalog.at(path):
                for tree in (tree for tree in map(repository.tree, parents) if path in tree):
                    restore_relations(change, repository, tree.items(), entry.note.id)
                _keep_private(change, entry.path, plan.heirs.get(path, []))
        for file in filter(None, map(change.at, plan.to_hide)):
            if not file.note.private:
                change.make_private(file)
                change.warnings.append(Notice(Code.PRIVATE_ON_OTHER_SIDE, path=file.path))
        _part_local_notes_from_shared(change, repository, parents[0])
        change.message = "Mend the notes that were deleted on one side"
        cycles = list(succession_cycles(change.catalog))
    return change.warnings + cycles


def seal_local_sources(workspace: Workspace, client: str) -> None:
    """Another machine never sees a note that `.gitignore` covers, and so cannot know that it is private."""
    local = ignored_notes.tree(repositories(workspace)[""])
    if not local:
        return
    with changing(workspace, client) as change:
        for entry in filter(None, map(change.catalog.at, local)):
            if change.catalog.marked(f"source:{entry.note.id}", f"conflict:{entry.note.id}"):
                linking.hand_on_privacy(change, entry.note.id)
        change.message = "Mark what rests on private notes of this machine"


def _part_local_notes_from_shared(change: Change, repository: Repository, before: str | None) -> None:
    """A note that has become local here may have gone on as a shared one elsewhere."""
    old, new = repository.tree(before).keys(), repository.tree(repository.head()).keys()
    # A file that the merge would have moved stays, if a pattern for it came along. It is not yet committed as local.
    local = {*ignored_notes.tree(repository), *ignored_notes.covered(repository, old - new)}
    if not local:
        return
    arrived = new - old - local
    claimed = {entry.claimed: entry.path for entry in map(change.catalog.at, sorted(arrived)) if entry}
    for entry in filter(None, map(change.catalog.at, sorted(local))):
        own, shared = change.at(entry.path), change.at(claimed.get(entry.claimed, ""))
        if not (own and shared and own.has_id and shared.has_id) or own.header.broken:
            continue
        values = {"id": notefile.random_id(own.note.type), "conflict_of": entry.claimed}
        change.write(own.path, note_writing.edit(own, values), own.data)
        if own.note.private or (own.has_spans and not shared.has_spans):
            change.write(shared.path, note_writing.made_private(shared), shared.data)
        change.warnings.append(Notice(Code.ID_STILL_SHARED, id=entry.claimed, path=own.path, new_id=values["id"]))


def _keep_private(change: Change, survivor: str, heirs: list[str]) -> None:
    file = change.at(survivor)
    if file is None or not (file.note.private or file.has_spans):
        return
    for heir in filter(None, map(change.at, heirs)):
        if not heir.note.private and (file.note.private or not heir.has_spans):
            change.make_private(heir)
            change.warnings.append(Notice(Code.HAS_PRIVATE_TEXT, path=heir.path, id=survivor))


def restore_relations(
    change: Change, repository: Repository, versions: Collection[tuple[str, str]], note_id: str
) -> None:
    """Put back the relations of a note that these versions of files have, where the other end still exists."""
    for source, entry in _naming(repository, versions, note_id):
        entries, other = change.relations(source), entry["to"] if source == note_id else source
        if change.load(other, scan=False) and relations.key(entry) not in map(relations.key, entries):
            change.set_relations(source, [*entries, entry])


def succession_cycles(catalog: Catalog) -> Iterator[Notice]:
    """A warning for each circle of corrections, in which no note is current."""
    seen: set[str] = set()
    for older in sorted(catalog.edges.in_succession()):
        for newer in () if older in seen else catalog.edges.related(older, SUPERSEDED_BY):
            if older in (later := linking.succession(catalog, newer, SUPERSEDED_BY)):
                seen.update([newer, *later])
                yield Notice(Code.SUCCESSION_CYCLE, newer=newer, older=older)
                break


def superseded_by_nothing(catalog: Catalog) -> Iterator[Note]:
    """The superseded notes whose successor someone has deleted by hand."""
    missing = {each for source, _, target in catalog.edges.dangling() for each in (source, target)}
    for entry in filter(None, map(catalog.entry, sorted(missing & catalog.edges.in_succession()))):
        successors = catalog.edges.related(entry.note.id, SUPERSEDED_BY)
        if entry.note.status == "superseded" and successors and not any(map(catalog.entry, successors)):
            yield entry.note


def _naming(repository: Repository, versions: Collection[tuple[str, str]], note_id: str) -> Iterator[tuple[str, Entry]]:
    blobs = dict(repository.blobs({blob for path, blob in versions if relations.source_of(path)}))
    for path, blob in versions:
        if source := relations.source_of(path):
            with suppress(BadInput):
                entries = relations.parse(encoding.text_of(blobs[blob]))
                yield from ((source, entry) for entry in entries if note_id in (source, entry["to"]))
