"""Merges two notes into one."""

from cm_core.model import vocab
from cm_core.model.errors import BadInput, Conflict, StoreError
from cm_core.model.note import Note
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
from cm_core.text.thoughts import schedule, type_keys

# With these, the kept note would count as a guess and be retyped.
_ABOUT_ONE_THOUGHT = (type_keys.GUESSED_TYPE, type_keys.TYPED_BY, schedule.SAID_AT)


@operation
def merge(caller: Caller, id: str, other: str) -> Updated:
    """Append the text of `other` to the note `id`, move its tags, relations and children over, and delete it."""
    workspace, kept_id, removed_id = lookup.find_pair(caller, id, other)
    with changing(workspace, caller.client) as change:
        reading_in(caller, change).refresh()
        merged = merge_in(caller, change, kept_id, removed_id)
        change.message = f"Merge {removed_id} into {kept_id}"
    return Updated(
        id=kept_id,
        workspace=merged.workspace,
        path=merged.path,
        revision=merged.revision,
        redacted=[],
        warnings=change.warnings,
    )


def merge_in(caller: Caller, change: Change, kept_id: str, removed_id: str) -> Note:
    """Merges two notes as part of a change, whose catalog must be fresh. Returns the one that is kept."""
    reader = reading_in(caller, change)
    kept = lookup.load_for_change(caller, change, kept_id)
    removed = lookup.load_for_change(caller, change, removed_id)
    _check_mergeable(reader, change, kept, removed)
    text = _text_to_append(kept, removed)

    change.remove(removed)
    linking.hand_on_privacy(change, removed_id)
    linking.give_copies_own_ids(change, removed_id)
    # Those two steps may have edited the note that is kept.
    kept = lookup.load_for_change(caller, change, kept_id)
    header_changes = _header_changes(reader, change, kept, removed)
    merged = change.edit(kept, header_changes, append=text).note
    linking.move_relations(change, removed_id, kept_id)
    linking.move_children(change, removed_id, kept_id)
    if removed.note.status != merged.status:
        change.warnings.append(
            Notice(Code.MERGE_CHANGED_STATUS, id=removed_id, before=removed.note.status, after=merged.status)
        )
    return merged


def _check_mergeable(reader: Reader, change: Change, kept: NoteFile, removed: NoteFile) -> None:
    kept_id = kept.note.id
    removed_id = removed.note.id
    refuse_if_uncommittable(removed)
    if kept.note.derived or removed.note.derived:
        raise BadInput("Derived notes are not merged as text. Write the next version from the sources: cm reground")
    for relation in (SUPERSEDES, SUPERSEDED_BY):
        if removed_id in reader.succession(kept_id, relation):
            raise BadInput(
                f"One of {kept_id} and {removed_id} supersedes the other, so they are not the same fact. Keep both."
            )
    if removed.header.broken:
        raise StoreError(f"{removed.note.path}, {removed.header.broken}. Mend the header, then try again.")
    _refuse_to_share_a_local_note(change, kept, removed)
    if is_open_after(kept.body) and removed.body.strip():
        raise BadInput(f"{kept_id} has a <private> tag that is never closed, and would hide the other text. Close it.")


def _refuse_to_share_a_local_note(change: Change, kept: NoteFile, removed: NoteFile) -> None:
    """Raises Conflict if text that .gitignore keeps on this machine would move into a note that is synced."""
    # A path with a prefix is in a vault, which we do not sync.
    our_paths = [file.path for file in (kept, removed) if not repository.prefix_of(file.path)]
    our_repository = repository.repositories(change.workspace)[""]
    ignored_paths = ignored_notes.covered(our_repository, our_paths)
    is_kept_synced = kept.path in our_paths and kept.path not in ignored_paths
    if removed.path in ignored_paths and is_kept_synced:
        raise Conflict(
            f".gitignore keeps {removed.note.id} on this machine, and {kept.note.id} is synced. "
            "Merge them the other way round, or move one of the files."
        )


def _text_to_append(kept: NoteFile, removed: NoteFile) -> str:
    """Returns the removed note's text, under its title if that says something new."""
    if removed.body.strip() == kept.body.strip():
        return ""
    text = removed.body
    has_own_title = removed.note.title not in (kept.note.title, naming.default_title(removed.body))
    if has_own_title and not removed.note.conflict_of:
        text = f"## {removed.note.title}\n\n{text}"
    return text.strip("\n")


def _header_changes(reader: Reader, change: Change, kept_file: NoteFile, removed_file: NoteFile) -> dict[str, Value]:
    """Returns what the kept note's header takes over from that of the removed note."""
    kept = kept_file.note
    removed = removed_file.note
    changes = _properties_to_take_over(change, kept_file, removed)

    new_tags = [tag for tag in removed.tags if tag not in kept.tags]
    if new_tags:
        header = kept_file.header.values
        tags_in_header = fields.typed_tags(header.get(fields.key_for(header, "tags")))
        changes["tags"] = [*tags_in_header, *new_tags]
    if new_aliases := _aliases_to_take_over(reader, removed_file):
        aliases = {links.fold(name): name for name in rows.aliases(kept) + new_aliases}
        changes["aliases"] = list(aliases.values())
    if removed.source_ids:
        changes["source_ids"] = list(dict.fromkeys(kept.source_ids + removed.source_ids))
    # The highest relevance comes first in the list.
    if vocab.RELEVANCES.index(removed.relevance) < vocab.RELEVANCES.index(kept.relevance):
        changes["relevance"] = removed.relevance
    if _takes_over_parent(reader, kept, removed):
        changes["parent"] = removed.parent
    if removed.source and not kept.source:
        changes["source"] = removed.source
    if kept.conflict_of == removed.id:
        changes["conflict_of"] = None
    if reader.is_private(removed) or reader.is_private(kept):
        changes["private"] = True
    if removed_file.allows_secrets:
        changes["allow_secrets"] = True
    return changes


def _properties_to_take_over(change: Change, kept: NoteFile, removed: Note) -> dict[str, Value]:
    """Returns the removed note's own properties that the kept note lacks. Each one that is lost gets a warning."""
    properties: dict[str, Value] = {}
    for key, value in removed.properties.items():
        if key in _ABOUT_ONE_THOUGHT:
            continue
        is_new_and_flat = key not in kept.header.values and _is_text_or_list_of_texts(value)
        if is_new_and_flat and key.isidentifier() and not fields.is_ours(key):
            properties[key] = value
        elif value and value != kept.note.properties.get(key) and key != "aliases":
            change.warnings.append(Notice(Code.PROPERTY_NOT_MERGED, property=key, id=removed.id))
    return properties


def _is_text_or_list_of_texts(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, str) for item in value)
    return isinstance(value, str)


def _aliases_to_take_over(reader: Reader, removed: NoteFile) -> list[str]:
    """Returns the removed note's aliases and, if wikilinks lead to it, its names too, so that those keep working."""
    note = removed.note
    aliases = rows.aliases(note)
    if any(edge.relation == "linked_from" for edge in reader.linked(note.id)):
        return [*aliases, links.name_of(removed.path), note.title, note.id]
    return aliases


def _takes_over_parent(reader: Reader, kept: Note, removed: Note) -> bool:
    """Whether the kept note takes the removed note's place in the tree."""
    if _is_ancestor(reader, removed, of=kept):
        return True
    if kept.parent or not removed.parent:
        return False
    # Otherwise the kept note would become its own ancestor.
    return not _is_ancestor(reader, kept, of=removed)


def _is_ancestor(reader: Reader, note: Note, *, of: Note) -> bool:
    return any(ancestor.id == note.id for ancestor in reader.ancestors(of))
