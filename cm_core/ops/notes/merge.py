"""Makes one note of two."""

from cm_core.model import vocab
from cm_core.model.errors import BadInput, Conflict, StoreError
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.relations import SUPERSEDED_BY, SUPERSEDES
from cm_core.model.results.notes import Updated
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes.delete import refuse_if_uncommittable
from cm_core.ops.reader import Reader, reading_in
from cm_core.store import fields, linking
from cm_core.store.catalog import rows
from cm_core.store.change import Change, changing
from cm_core.store.git import ignored_notes, repository
from cm_core.store.notefile import NoteFile
from cm_core.text import naming
from cm_core.text.markdown import links
from cm_core.text.markdown.header import Value
from cm_core.text.privacy.private_spans import is_open_after


@operation
def merge(caller: Caller, id: str, other: str) -> Updated:
    """Append the other note's text to this one, move its tags, relations and children over, and delete it."""
    workspace, id, other = lookup.find_pair(caller, id, other)
    with changing(workspace, caller.client) as change:
        reader = reading_in(caller, change)
        reader.refresh()
        kept, gone = lookup.load_for_change(caller, change, id), lookup.load_for_change(caller, change, other)
        refuse_if_uncommittable(gone)
        if kept.note.derived or gone.note.derived:
            raise BadInput("Derived notes are not merged as text. Write the next version from the sources: cm reground")
        if any(other in reader.succession(id, way) for way in (SUPERSEDES, SUPERSEDED_BY)):
            raise BadInput(f"One of {id} and {other} supersedes the other, so they are not the same fact. Keep both.")
        if gone.header.broken:
            raise StoreError(f"{gone.note.path}, {gone.header.broken}. Mend the header, then try again.")
        _refuse_to_share_a_local_note(change, kept, gone)
        is_titled = gone.note.title not in (kept.note.title, naming.default_title(gone.body))
        heading = f"## {gone.note.title}\n\n" if is_titled and not gone.note.conflict_of else ""
        if is_open_after(kept.body) and gone.body.strip():
            raise BadInput(f"{id} has a <private> tag that is never closed, and would hide the other text. Close it.")
        text = "" if gone.body.strip() == kept.body.strip() else (heading + gone.body).strip("\n")
        change.remove(gone)
        linking.hand_on_privacy(change, other)
        linking.give_copies_own_ids(change, other)
        kept = lookup.load_for_change(caller, change, id)
        merged = change.edit(kept, _header(reader, change, kept, gone), append=text).note
        linking.move_relations(change, other, id)
        linking.move_children(change, other, id)
        change.message = f"Merge {other} into {id}"
    if gone.note.status != merged.status:
        change.warnings.append(
            Notice(Code.MERGE_CHANGED_STATUS, id=other, before=gone.note.status, after=merged.status)
        )
    return Updated(
        id=id,
        workspace=merged.workspace,
        path=merged.path,
        revision=merged.revision,
        redacted=[],
        warnings=change.warnings,
    )


def _refuse_to_share_a_local_note(change: Change, kept: NoteFile, gone: NoteFile) -> None:
    own = [file.path for file in (kept, gone) if not repository.prefix_of(file.path)]
    local = ignored_notes.covered(repository.repositories(change.workspace)[""], own)
    if gone.path in local and kept.path in own and kept.path not in local:
        raise Conflict(
            f".gitignore keeps {gone.note.id} on this machine, and {kept.note.id} is synced. "
            "Merge them the other way round, or move one of the files."
        )


def _header(reader: Reader, change: Change, kept: NoteFile, gone: NoteFile) -> dict[str, Value]:
    first, second = kept.note, gone.note
    changes: dict[str, Value] = {}
    for key, value in second.properties.items():
        is_flat = isinstance(value, str) or (isinstance(value, list) and all(isinstance(item, str) for item in value))
        if key not in kept.header.values and is_flat and key.isidentifier() and not fields.is_ours(key):
            changes[key] = value
        elif value and value != first.properties.get(key) and key != "aliases":
            change.warnings.append(Notice(Code.PROPERTY_NOT_MERGED, property=key, id=second.id))
    if added := [tag for tag in second.tags if tag not in first.tags]:
        changes["tags"] = [
            *fields.typed_tags(kept.header.values.get(fields.key_for(kept.header.values, "tags"))),
            *added,
        ]
    # Wikilinks to the other note go on working.
    is_linked = any(edge.relation == "linked_from" for edge in reader.linked(second.id))
    if names := [*rows.aliases(second), *([links.name_of(gone.path), second.title, second.id] if is_linked else [])]:
        changes["aliases"] = list({links.fold(name): name for name in [*rows.aliases(first), *names]}.values())
    if second.source_ids:
        changes["source_ids"] = list(dict.fromkeys(first.source_ids + second.source_ids))
    if vocab.RELEVANCES.index(second.relevance) < vocab.RELEVANCES.index(first.relevance):
        changes["relevance"] = second.relevance
    if second.id in (ancestor.id for ancestor in reader.ancestors(first)) or (
        second.parent and not first.parent and first.id not in (a.id for a in reader.ancestors(second))
    ):
        changes["parent"] = second.parent
    changes |= {"source": second.source} if second.source and not first.source else {}
    changes |= {"conflict_of": None} if first.conflict_of == second.id else {}
    if reader.is_private(second) or reader.is_private(first):
        changes["private"] = True
    if gone.allows_secrets:
        changes["allow_secrets"] = True
    return changes
