"""Writes a document's notes: its main one, and one for each part."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from cm_core.formats.readers.splitting import Piece
from cm_core.model.note import Note
from cm_core.ops.caller import Caller
from cm_core.ops.exchange import generated_notes
from cm_core.ops.exchange.documents.ingested_files import Revision, with_tags_added
from cm_core.ops.exchange.generated_notes import Run
from cm_core.ops.reader import Reader, reading_in
from cm_core.store import fields, note_ids, note_writing
from cm_core.store.change import Change
from cm_core.store.notefile import NoteFile
from cm_core.text import naming
from cm_core.text.markdown.header import Value
from cm_core.text.privacy.private_spans import is_open_after

_ID_PREFIX = "ref"
# What a document's note passes on to its parts, so that what a person sets for the document holds for them too.
_INHERITED_BY_PARTS = ("type", "tags", "relevance", "private", "status", "valid_from", "valid_until")
# How much of the document's title begins the title of each part.
_TITLE_CHARACTERS_IN_PARTS = 50

_WOULD_REVIVE = "A part of it has been forgotten, and would come back in another note. Split it as it was."
_WOULD_EXPOSE = "A part of it is private, and would land in a note that is not. Split it as it was, or make it private."
_CUT_ANEW = (
    "Its sections are now recognised better, so one that you have forgotten or made private could land in another "
    "note. Its notes stay as they were, and may be wrong. To have them made anew, delete them and ingest it again."
)


@dataclass(frozen=True)
class Document:
    """A file that has been read, masked and split, and is ready to be written."""

    id: str
    revision: Revision
    reading: str
    values: dict[str, Value]
    body: str
    pieces: list[Piece]
    # The keys of the pieces that it would have if it were split in full.
    possible_keys: list[str]


def write(caller: Caller, run: Run, change: Change, document: Document, given: dict[str, Value]) -> None:
    """Writes the document's main note and its parts, and removes the parts that the file no longer has."""
    reported_before = run.count_reported()
    old = generated_notes.load(change, document.id)
    parts = _parts_by_id(change, document)
    refusal = _why_not_split_anew(caller, change, document, old, parts, given) if old else None
    if refusal:
        run.skip(document.values["source"], refusal)
        return

    overrides = with_tags_added(given, old.note.tags if old else document.values["tags"])
    main_is_up_to_date = run.put(change, document.id, document.values, document.body, overrides)
    main_file = generated_notes.load(change, document.id)
    if not main_file:
        return

    parts_are_up_to_date = _write_parts(run, change, document, main_file.note, parts)
    _remove_vanished_parts(reading_in(caller, change), run, change, document.id, parts)
    _record_revision(change, document, is_up_to_date=main_is_up_to_date and parts_are_up_to_date)
    if run.count_reported() == reported_before:
        run.skip_unchanged(document.values["source"])


def _parts_by_id(change: Change, document: Document) -> dict[str, Piece]:
    """A section whose heading has gained a number keeps its note, and stays forgotten if that was."""
    keys = {piece.key for piece in document.pieces}
    parts = {}
    for piece in document.pieces:
        note_id = _part_id(document, piece.key)
        earlier_id = _part_id(document, piece.key_without_number)
        may_take_over = piece.key_without_number not in keys and not change.knows(note_id)
        if may_take_over and (change.knows(earlier_id) or change.workspace.has_forgotten(earlier_id)):
            note_id = earlier_id
        parts[note_id] = piece
    return parts


def _why_not_split_anew(
    caller: Caller, change: Change, document: Document, old: NoteFile, parts: dict[str, Piece], given: dict[str, Value]
) -> str | None:
    """The reason, if these parts could bring to light what was forgotten or made private."""
    if _revives_a_part(change, document, parts):
        return _WOULD_REVIVE
    reader = reading_in(caller.as_owner(), change)
    will_be_private = old.note.private or "private" in given
    if not will_be_private and _exposes_a_part(reader, change, document, parts):
        return _WOULD_EXPOSE
    if _is_cut_anew_at_a_risk(reader, change, old, parts):
        return _CUT_ANEW
    return None


def _revives_a_part(change: Change, document: Document, parts: dict[str, Piece]) -> bool:
    """Whether the text of a forgotten part would now be in another note."""
    possible_ids = (_part_id(document, key) for key in document.possible_keys)
    return any(note_id not in parts and change.workspace.has_forgotten(note_id) for note_id in possible_ids)


def _exposes_a_part(reader: Reader, change: Change, document: Document, parts: dict[str, Piece]) -> bool:
    """Whether the text of a part that someone has made private would now be in another note."""
    for note in reader.marked(f"parent:{document.id}"):
        if note.id in parts or not note.private:
            continue
        file = generated_notes.load(change, note.id)
        if file and generated_notes.is_private_by_choice(file) and _shares_a_line(document, file.body):
            return True
    return False


def _is_cut_anew_at_a_risk(reader: Reader, change: Change, old: NoteFile, parts: dict[str, Piece]) -> bool:
    """Whether earlier readers cut the document at other headings, and a section may be private or forgotten.

    They also worded it differently, so the texts cannot be compared. And a tombstone does not say whose part it was.
    """
    if Revision.is_by_todays_readers(str(old.header.values.get("source_reading"))):
        return False
    was_split = Revision.parse(str(old.header.values.get("source_revision"))).split != "single"
    # Pages, slides and sheets are the same for any reader.
    has_fixed_parts = any(piece.place.keys() - {"section"} for piece in parts.values())
    if has_fixed_parts or not was_split:
        return False
    earlier_parts = list(_parts_below(reader, change, old.note.id))
    wanted_ids = {note_id for note_id in parts if not change.workspace.has_forgotten(note_id)}
    if wanted_ids == {file.note.id for file in earlier_parts}:
        return False
    has_private_part = not old.note.private and any(map(generated_notes.is_private_by_choice, earlier_parts))
    return has_private_part or change.workspace.has_forgotten_any(f"{_ID_PREFIX}-")


def _parts_below(reader: Reader, change: Change, document_id: str) -> Iterator[NoteFile]:
    for child in reader.marked(f"parent:{document_id}"):
        file = generated_notes.load(change, child.id)
        # A child with a source_revision is no part, but another document that was ingested below this one.
        if file and generated_notes.is_generated(file) and "source_revision" not in file.header.values:
            yield file


def _shares_a_line(document: Document, part_text: str) -> bool:
    texts = [document.body, *(piece.text for piece in document.pieces)]
    lines = {line for text in texts for line in text.split("\n")}
    return any(line in lines for line in part_text.split("\n") if re.search(r"\w", line))


def _part_id(document: Document, key: str) -> str:
    return note_ids.stable_id(_ID_PREFIX, document.id, key)


def _write_parts(run: Run, change: Change, document: Document, main_note: Note, parts: dict[str, Piece]) -> bool:
    """Writes a note for each part, by its id. Returns whether all of them are now up to date."""
    shared = {name: value for name, value in document.values.items() if fields.is_ours(name)}
    shared["parent"] = document.id
    for name in _INHERITED_BY_PARTS:
        shared[name] = getattr(main_note, name)
    title_start = naming.shorten(str(document.values["title"]), _TITLE_CHARACTERS_IN_PARTS)

    all_are_up_to_date = True
    # The text since the last part that began outside <private> tags.
    text_before = document.body
    for note_id, piece in parts.items():
        values = dict(shared)
        if is_open_after(text_before):
            # This part begins inside <private> tags. It lacks the opening tag, and its heading is private text.
            values["title"] = f"{title_start}, private part"
            values["private"] = True
            text_before += piece.text
        else:
            values["title"] = f"{title_start}, {piece.title}"
            values |= piece.place
            text_before = piece.text
        if not run.put(change, note_id, values, piece.text):
            all_are_up_to_date = False
    return all_are_up_to_date


def _remove_vanished_parts(
    reader: Reader, run: Run, change: Change, document_id: str, part_ids: Collection[str]
) -> None:
    for file in _parts_below(reader, change, document_id):
        if file.note.id not in part_ids:
            run.remove(change, file)


def _record_revision(change: Change, document: Document, *, is_up_to_date: bool) -> None:
    """Until all its notes are up to date, the file counts as changed or as read badly, and is reported in each run."""
    file = generated_notes.load(change, document.id)
    if not file or file.header.broken:
        return
    revision = document.revision
    if is_up_to_date:
        values = {"source_revision": revision.render(), "source_reading": document.reading}
    else:
        values = {}
        if file.header.values.get("source_revision") != revision.render():
            values["source_revision"] = revision.left_behind().render()
        if document.pieces:
            # It matches no file, and says which readers have cut the parts.
            values["source_reading"] = revision.left_behind().reading(lacked_ocr=False)
    # Not `change.edit`: a note whose text is the same must not look updated.
    data = note_writing.edit(file, values) if values else file.data
    if data != file.data:
        change.put(file.path, data, file)
