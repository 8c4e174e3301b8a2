"""Makes notes of documents: one for each file, and one for each of its parts if it is split."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from cm_core.formats import folders
from cm_core.formats.readers import ocr
from cm_core.formats.readers.parsed import Parsed
from cm_core.formats.readers.splitting import SPLITS, Piece, split_up
from cm_core.formats.readers.worker import Worker
from cm_core.model import vocab
from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress
from cm_core.model.results.exchange import Ingested
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.exchange import generated_notes
from cm_core.ops.exchange.generated_notes import Run
from cm_core.ops.exchange.ingest_choices import Choices
from cm_core.ops.exchange.ingested_files import IngestedFiles, Revision, Unchanged, with_tags_added
from cm_core.ops.notes import drafts
from cm_core.ops.notes.drafts import Draft, Tags
from cm_core.ops.reader import Reader, reading_in
from cm_core.store import fields, note_ids, note_writing
from cm_core.store.change import Change
from cm_core.store.workspace import Workspace, is_memory_file
from cm_core.text import naming
from cm_core.text.markdown.header import Value
from cm_core.text.privacy.private_spans import has_private, is_open_after, without_private

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# The titles that programs put where nobody gave one. The first alternative matches an empty title.
_PLACEHOLDER_TITLE = re.compile(
    r"(?i)|untitled.*|unbenannt.*|(word |powerpoint[ -])?(do[ck]ument|pr[eä]sentation)\d*|microsoft .*"
)
# What a Markdown file's own header passes on to its note.
_FROM_HEADER = ("title", "type", "tags", "relevance", "confidence", "status", "private", "valid_from", "valid_until")
# What a document's note passes on to its parts, so that what a person sets for the document holds for them too.
_INHERITED_BY_PARTS = ("type", "tags", "relevance", "private", "status", "valid_from", "valid_until")
# How much of the document's title begins the title of each part.
_TITLE_CHARACTERS_IN_PARTS = 50


@dataclass(frozen=True)
class _Document:
    """A file that has been read, masked and split, and is ready to be written."""

    id: str
    revision: Revision
    reading: str
    values: dict[str, Value]
    body: str
    pieces: list[Piece]


@operation
def ingest(
    caller: Caller,
    paths: Paths,
    *,
    split: str | None = None,
    type: str | None = None,
    tags: Tags | None = None,
    relevance: str | None = None,
    parent: str | None = None,
    private: bool = False,
    title: str | None = None,
    description: str | None = None,
    max_nodes: int | None = None,
    force: bool = False,
    dry_run: bool = False,
) -> Ingested:
    """Save files, and the files in folders, as notes, in one commit. A file that cannot be read is listed as skipped.

    `split` says how a file is divided into notes: single, sections, slides, sheets or pages. By default a file is
    divided as it was last time, and a new file becomes a single note. `max_nodes` is the most notes that a file gets,
    its main one included. The last of them then has all the remaining parts.

    `title` and `description` are for a single file. Like `max_nodes`, they hold for later runs too. `force` also reads
    a file that is unchanged, or a copy of another. A note that a person has edited is kept even so.
    """
    if split:
        split = drafts.choice("way to split", split, SPLITS)
    run = Run(caller.workspace(), Draft(caller.today), dry_run)
    given = run.draft.fields({"type": type, "relevance": relevance, "parent": parent})
    given["tags"] = run.draft.tags(tags or ())
    given["private"] = private
    given = {name: value for name, value in given.items() if value}
    if vocab.type_named(str(given.get("type"))).is_layer:
        raise BadInput(f"A document cannot be of the type {type}. Use one such as reference or architecture.")
    if parent:
        lookup.require_in(caller, run.workspace, parent)

    files = _files_to_read(caller, run, _locate_all(caller, paths))
    if (title or description) and len(files) > 1:
        raise BadInput(f"A title or a description is for one file, and these are {len(files):,}. Name one.")
    choices = Choices.checked(run.draft, title, description, max_nodes)
    documents = _read_documents(caller, run, files, split, given, choices, force=force)
    if documents:
        with run.changing(caller) as change:
            if parent:
                change.anchor(lookup.load_for_change(caller, change, parent))
            for done, document in enumerate(documents):
                caller.report(Progress("Writing notes", done, len(documents)))
                _write_document(reading_in(caller, change), run, change, document, given)
            change.message = _commit_message(documents)
    return run.result()


# Finding the files.


def _locate_all(caller: Caller, paths: Paths) -> list[Path]:
    """The absolute paths. At least one of them must exist."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    located = [caller.locate(path) for path in paths]
    if not located:
        raise BadInput("Name a file or a folder.")
    if not any(os.path.exists(path) for path in located):
        raise BadInput(f"{located[0]} does not exist.")
    return located


def _files_to_read(caller: Caller, run: Run, paths: Sequence[Path]) -> list[Path]:
    """The named files and the files in the named folders, each once. Those that are refused are listed as skipped."""
    files = []
    for path in paths:
        candidates = folders.walk(path) if path.is_dir() else [(path, None)]
        for file, refusal_by_walk in candidates:
            if refusal := _refusal(file, refusal_by_walk, run.workspace):
                run.skip(file, refusal)
            else:
                files.append(file)
    return list(dict.fromkeys(files))


def _refusal(file: Path, refusal_by_walk: str | None, workspace: Workspace) -> str | None:
    """Why the file is not read, or None if it is."""
    if file.suffix == ".md" and (is_memory_file(workspace.home, file) or file.is_relative_to(workspace.notes_path)):
        return "It is a note of this memory already."
    if refusal_by_walk:
        return refusal_by_walk
    if not file.is_file():
        return "It is no regular file." if os.path.lexists(file) else "It does not exist."
    if folders.holds_keys(file):
        return folders.HOLDS_KEYS
    return None


# Reading them.


def _read_documents(
    caller: Caller,
    run: Run,
    files: list[Path],
    split: str | None,
    given: dict[str, Value],
    choices: Choices,
    *,
    force: bool,
) -> list[_Document]:
    """Reads the files that are new or have changed. The others are listed as skipped."""
    ingested = IngestedFiles(caller, run, takes_copies=force, takes_unchanged=force or choices != Choices())
    documents = []
    with closing(Worker()) as worker:
        for done, file in enumerate(files):
            caller.report(Progress("Reading files", done, len(files)))
            try:
                note_id, revision = ingested.identify(file, split, given)
                own_choices = choices
                if ingested.has_note(note_id):
                    own_choices = choices.over(Choices.kept_in(caller, run.workspace, note_id))
                documents.append(_prepare_document(run, file, worker.read(file), note_id, revision, own_choices))
                ingested.add(file, revision)
            except Unchanged:
                run.skip_unchanged(file)
            except BadInput as error:
                earlier_note = ingested.note_of(file)
                remark = f" Its note {earlier_note.id} stays as it was, and may be wrong." if earlier_note else ""
                run.skip(file, f"{error}{remark}")
            except OSError as error:
                run.skip(file, f"It cannot be read: {error.strerror}.")
    return documents


def _prepare_document(
    run: Run, file: Path, parsed: Parsed, note_id: str, revision: Revision, choices: Choices
) -> _Document:
    draft = run.draft
    values = _header_values(draft, file, parsed) | choices.header_values()
    # The other half of the header is left for what the caller and we ourselves add.
    if len(repr(values)) > vocab.MAX_HEADER_BYTES // 2:
        raise BadInput("Its title and properties are too long for a note's header.")
    run.report_gaps(file, parsed.left_out, parsed.gaps)
    body, pieces = split_up(parsed, revision.split, draft.long_text, choices.max_nodes)
    if pieces and pieces[-1].joined_count:
        count = pieces[-1].joined_count
        run.warnings.append(Notice(Code.PARTS_JOINED, path=values["source"], count=count, most=choices.max_nodes))
    reading = revision.reading(lacked_ocr=parsed.has_pictures and not ocr.is_available())
    return _Document(note_id, revision, reading, values, choices.described(body), pieces)


def _header_values(draft: Draft, file: Path, parsed: Parsed) -> dict[str, Value]:
    """What the file says about itself, as values for its note's header."""
    known_fields = fields.ours(parsed.header)
    properties = fields.theirs(parsed.header)
    name_as_date = file.name[: len("2024-01-31")]
    stated_day = _first_full_date(
        known_fields.get("source_date"), properties.get("date"), known_fields.get("created"), parsed.day, name_as_date
    )

    values: dict[str, Value] = {name: known_fields[name] for name in _FROM_HEADER if name in known_fields}
    values["title"] = draft.text(_title(file, parsed, known_fields.get("title")))
    values["tags"] = draft.tags(known_fields.get("tags", ()))
    values["source"] = draft.text(str(file))
    values["source_date"] = stated_day or date.fromtimestamp(file.stat().st_mtime).isoformat()
    values["temporal_confidence"] = None if stated_day else "inferred"
    values |= draft.properties({"description": parsed.description} | properties)
    return values


def _title(file: Path, parsed: Parsed, title_in_header: str | None) -> str:
    """The document's title. The file's name stands in if there is none, or if it would give away private text."""
    if title_in_header:
        title = title_in_header
    elif _PLACEHOLDER_TITLE.fullmatch(parsed.title.strip()):
        title = file.name
    else:
        title = parsed.title
    if has_private(parsed.text) and title in parsed.text and title not in without_private(parsed.text):
        return file.name
    return title


def _first_full_date(*candidates: object) -> str | None:
    """The first candidate that names a day. A year or a month alone does not count."""
    for candidate in candidates:
        if len(str(candidate)) <= len("2024-01"):
            continue
        day: str | None = fields.first_day(candidate)
        if day:
            return day
    return None


# Writing their notes.


def _write_document(reader: Reader, run: Run, change: Change, document: _Document, given: dict[str, Value]) -> None:
    """Writes the document's main note and its parts, and removes the parts that the file no longer has."""
    reported_before = run.count_reported()
    old = generated_notes.load(change, document.id)
    overrides = with_tags_added(given, old.note.tags if old else document.values["tags"])
    main_is_up_to_date = run.put(change, document.id, document.values, document.body, overrides)
    main_file = generated_notes.load(change, document.id)
    if not main_file:
        return

    parts = _parts_by_id(change, document)
    parts_are_up_to_date = _write_parts(run, change, document, main_file.note, parts)
    _remove_vanished_parts(reader, run, change, document.id, parts)
    _record_revision(change, document, is_up_to_date=main_is_up_to_date and parts_are_up_to_date)
    if run.count_reported() == reported_before:
        run.skip_unchanged(document.values["source"])


def _parts_by_id(change: Change, document: _Document) -> dict[str, Piece]:
    """A section whose heading has gained a number keeps its note, and stays forgotten if that was."""
    keys = {piece.key for piece in document.pieces}
    parts = {}
    for piece in document.pieces:
        note_id = note_ids.stable_id("ref", document.id, piece.key)
        earlier_id = note_ids.stable_id("ref", document.id, piece.key_without_number)
        may_take_over = piece.key_without_number not in keys and not change.knows(note_id)
        if may_take_over and (change.knows(earlier_id) or change.workspace.has_forgotten(earlier_id)):
            note_id = earlier_id
        parts[note_id] = piece
    return parts


def _write_parts(run: Run, change: Change, document: _Document, main_note: Note, parts: dict[str, Piece]) -> bool:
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
    for child in reader.marked(f"parent:{document_id}"):
        if child.id in part_ids:
            continue
        file = generated_notes.load(change, child.id)
        # A child with a source_revision is no part, but another document that was ingested below this one.
        if file and generated_notes.is_generated(file) and "source_revision" not in file.header.values:
            run.remove(change, file)


def _record_revision(change: Change, document: _Document, *, is_up_to_date: bool) -> None:
    """Until all its notes are up to date, the file counts as changed or as read badly, and is reported in each run."""
    file = generated_notes.load(change, document.id)
    if not file or file.header.broken:
        return
    revision = document.revision
    if is_up_to_date:
        values = {"source_revision": revision.render(), "source_reading": document.reading}
    elif file.header.values.get("source_revision") != revision.render():
        values = {"source_revision": revision.left_behind().render()}
    else:
        return
    # Not `change.edit`: a note whose text is the same must not look updated.
    data = note_writing.edit(file, values)
    if data != file.data:
        change.put(file.path, data, file)


def _commit_message(documents: list[_Document]) -> str:
    first_name = Path(str(documents[0].values["source"])).name
    if len(documents) == 1:
        return f"Ingest {first_name}"
    return f"Ingest {first_name} and {len(documents) - 1} more"
