"""Makes notes of documents."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from cm_core.formats import folders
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
from cm_core.ops.notes import drafts
from cm_core.ops.notes.drafts import Draft, Tags
from cm_core.ops.reader import Reader, reading, reading_in
from cm_core.store import fields, notefile
from cm_core.store.change import Change
from cm_core.text import encoding, naming
from cm_core.text.markdown.header import Value
from cm_core.text.privacy.private_spans import has_private, is_open_after, without_private

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# What programs put where nobody gave a title.
_NO_TITLE = re.compile(
    r"(?i)|untitled.*|unbenannt.*|(word |powerpoint[ -])?(do[ck]ument|pr[eä]sentation)\d*|microsoft .*"
)
_INHERITED = ("type", "tags", "relevance", "private", "status", "valid_from", "valid_until")
_FROM_HEADER = ("title", "type", "tags", "relevance", "confidence", "status", "private", "valid_from", "valid_until")


class _Unchanged(Exception):
    """The file was ingested before, and neither it nor what was asked for has changed."""


@dataclass(frozen=True)
class _Document:
    """Masked, and ready to be written."""

    id: str
    revision: str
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
    dry_run: bool = False,
) -> Ingested:
    """Save files, and the files in folders, as notes, in one commit. What cannot be read is listed with its reason.

    `split` is single, sections, slides, sheets or pages. It defaults to what a file had last time, else to single.
    """
    mode = split and drafts.choice("way to split", split, SPLITS)
    run = Run(caller.workspace(), Draft(caller.today), dry_run)
    given = run.draft.fields({"type": type, "relevance": relevance, "parent": parent})
    given |= {"tags": run.draft.tags(tags or ()), "private": private}
    given = {name: value for name, value in given.items() if value}
    if vocab.type_named(str(given.get("type"))).is_layer:
        raise BadInput(f"A document cannot be of the type {type}. Use one such as reference or architecture.")
    if parent:
        lookup.require_in(caller, run.workspace, parent)
    named = [caller.locate(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not named or not any(map(os.path.exists, named)):
        raise BadInput(f"{named[0]} does not exist." if named else "Name a file or a folder.")
    found, known, documents = list(dict.fromkeys(_files(caller, run, named))), _Known(caller, run), []
    with closing(Worker()) as worker:
        for done, file in enumerate(found):
            caller.report(Progress("Reading files", done, len(found)))
            try:
                note_id, revision = known.identify(file, mode, given)
                documents.append(_prepared(run, file, worker.read(file), note_id, revision))
                known.add(file, revision)
            except _Unchanged:
                run.skip_unchanged(file)
            except BadInput as error:
                run.skip(file, str(error))
            except OSError as error:
                run.skip(file, f"It cannot be read: {error.strerror}.")
    if documents:
        with run.changing(caller) as change:
            if parent:
                change.anchor(lookup.load_for_change(caller, change, parent))
            for done, document in enumerate(documents):
                caller.report(Progress("Writing notes", done, len(documents)))
                _write(reading_in(caller, change), run, change, document, given)
            first = Path(str(documents[0].values["source"])).name
            change.message = f"Ingest {first}" + f" and {len(documents) - 1} more" * (len(documents) > 1)
    return run.result()


def _files(caller: Caller, run: Run, named: Sequence[Path]) -> Iterator[Path]:
    own = [caller.home.path, run.workspace.notes_path]
    for path in named:
        for file, why in folders.walk(path) if path.is_dir() else [(path, None)]:
            if not why and not file.is_file():
                why = "It is no regular file." if os.path.lexists(file) else "It does not exist."
            if file.suffix == ".md" and any(map(file.is_relative_to, own)):
                why = "It is a note of this memory already."
            if why := why or folders.HOLDS_KEYS * folders.holds_keys(file):
                run.skip(file, why)
            else:
                yield file


class _Known:
    """The files that were ingested before. A revision is `<hash of the bytes>-<split>`."""

    def __init__(self, caller: Caller, run: Run) -> None:
        self._run = run
        self._by_source: dict[str, tuple[Note, str]] = {}
        self._ids: set[str] = set()
        self._sources: dict[str, list[str]] = {}
        if run.workspace.exists:
            with reading(caller.as_owner(), run.workspace, refresh=True) as reader:
                for revision, note in reader.marked_as("file:"):
                    self._by_source[note.source or ""] = note, revision
                    self._ids.add(note.id)
                    self.add(note.source or "", revision)

    def add(self, file: Path | str, revision: str) -> None:
        self._sources.setdefault(revision.partition("-")[0], []).append(str(file))

    def identify(self, file: Path, mode: str | None, given: dict[str, Value]) -> tuple[str, str]:
        """The id of its note and its revision. Raises BadInput where there is nothing to do."""
        if (size := file.stat().st_size) > vocab.MAX_FILE_BYTES:
            raise BadInput(f"It has {size / 1e6:.0f} MB, and the limit is 200 MB.")
        with file.open("rb") as stream:
            content = hashlib.file_digest(stream, "sha256").hexdigest()[:20]
        source = self._run.draft.text(str(file))
        note, earlier = self._by_source.get(source, (None, "-single"))
        for other in () if note else self._sources.get(content, ()):
            if os.path.exists(other):
                raise BadInput(f"It is a copy of {other}.")
            # The file has moved.
            note, earlier = self._by_source.pop(other, (note, earlier))
        revision = f"{content}-{mode or earlier.partition('-')[2]}"
        if (
            note
            and (note.source, earlier) == (source, revision)
            and all(getattr(note, name) == value for name, value in _chosen(given, note).items())
        ):
            raise _Unchanged
        note_id = notefile.stable_id("ref", encoding.clean(str(file)))
        # The file that had this path before has moved, and has kept the id.
        return note.id if note else notefile.stable_id(
            "ref", note_id, content
        ) if note_id in self._ids else note_id, revision


def _prepared(run: Run, file: Path, parsed: Parsed, note_id: str, revision: str) -> _Document:
    draft, ours, theirs = run.draft, fields.ours(parsed.header), fields.theirs(parsed.header)
    title = ours.get("title") or (file.name if _NO_TITLE.fullmatch(parsed.title.strip()) else parsed.title)
    if has_private(parsed.text) and title in parsed.text and title not in without_private(parsed.text):
        title = file.name
    stated = (ours.get("source_date"), theirs.get("date"), ours.get("created"), parsed.day, file.name[:10])
    day = next(filter(None, (fields.first_day(each) for each in stated if len(str(each)) > 7)), None)
    values: dict[str, Value] = {name: ours[name] for name in _FROM_HEADER if name in ours}
    values |= {"title": draft.text(title), "tags": draft.tags(ours.get("tags", ()))}
    values |= {
        "source": draft.text(str(file)),
        "source_date": day or date.fromtimestamp(file.stat().st_mtime).isoformat(),
    }
    values["temporal_confidence"] = None if day else "inferred"
    values |= draft.properties({"description": parsed.description} | theirs)
    if len(repr(values)) > vocab.MAX_HEADER_BYTES // 2:
        raise BadInput("Its title and properties are too long for a note's header.")
    run.warnings += (Notice(Code.PARTLY_READ, path=draft.text(str(file)), gap=draft.text(gap)) for gap in parsed.gaps)
    body, pieces = split_up(parsed, revision.partition("-")[2], draft.long_text)
    return _Document(note_id, revision, values, body, pieces)


def _write(reader: Reader, run: Run, change: Change, document: _Document, given: dict[str, Value]) -> None:
    values, before = document.values, len(run.nodes) + len(run.removed) + len(run.skipped)
    children = {notefile.stable_id("ref", document.id, piece.key): piece for piece in document.pieces}
    old = generated_notes.load(change, document.id)
    is_whole = run.put(
        change, document.id, values, document.body, _chosen(given, old.note if old else None, values["tags"])
    )
    if not (top := generated_notes.load(change, document.id)):
        return
    # What a person has set for the document holds for its parts.
    shared = {name: value for name, value in values.items() if fields.is_ours(name)} | {"parent": document.id}
    shared |= {name: getattr(top.note, name) for name in _INHERITED}
    read_so_far = document.body
    for note_id, piece in children.items():
        # A part that begins inside <private> tags lacks the opening one, and has its name from that text.
        is_inside = is_open_after(read_so_far)
        read_so_far = (read_so_far if is_inside else "") + piece.text
        if is_inside:
            piece = replace(piece, title="private part", place={})
        own: dict[str, Value] = {"title": f"{naming.shorten(str(values['title']), 50)}, {piece.title}", **piece.place}
        own |= {"private": True} if is_inside else {}
        is_whole &= run.put(change, note_id, shared | own, piece.text)
    for child in reader.marked(f"parent:{document.id}"):
        old = None if child.id in children else generated_notes.load(change, child.id)
        if old and generated_notes.is_generated(old) and "source_revision" not in old.header.values:
            run.remove(change, old)
    if (top := generated_notes.load(change, document.id)) and not top.header.broken:
        # Until every note has followed it, the file counts as changed, and is reported each time.
        revision = document.revision if is_whole else f"behind-{document.revision.partition('-')[2]}"
        change.edit(top, {"source_revision": revision})
    if len(run.nodes) + len(run.removed) + len(run.skipped) == before:
        run.skip_unchanged(values["source"])


def _chosen(given: dict[str, Value], note: Note | None, from_file: Value = None) -> dict[str, Value]:
    """The caller's tags join those that are there."""
    lists = (note.tags if note else from_file, given.get("tags"))
    tags = [*dict.fromkeys(tag for each in lists if isinstance(each, list) for tag in each)]
    return given | ({"tags": tags} if "tags" in given else {})
