"""Writes the notes that are made from files, and updates them when those files change.

A person's edits are never overwritten. To tell them from our own writing, each note's header has a
`generated_revision`: a digest of the title and text that we wrote, and a short hash of each value that we set.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self

from cm_core.config.home import short_hash
from cm_core.model.note import Reference
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.exchange import Ingested, Omission, Skipped, Written
from cm_core.ops.caller import Caller
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import Reader, reading_in
from cm_core.store import fields, linking, notefile
from cm_core.store.change import Change, changing, pretending
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace
from cm_core.text import naming
from cm_core.text.markdown.header import Value
from cm_core.text.plural import counted

_DEFAULTS: dict[str, Value] = {"type": "reference", "tags": None, "status": "active", "relevance": "medium"}
_MAX_TITLE_CHARACTERS = 200
_VALUE_HASH_LENGTH = 4


@dataclass(frozen=True)
class _Revision:
    """What a header's `generated_revision` says. It is stored as `<digest> <name>=<hash> <name>=<hash> ...`."""

    text_digest: str
    value_hashes: dict[str, str]

    @classmethod
    def of(cls, title: str, body: str, values: Mapping[str, Value]) -> Self:
        hashes = {name: _hash(value) for name, value in values.items() if value}
        return cls(notefile.digest(title, body), hashes)

    @classmethod
    def recorded_in(cls, file: NoteFile) -> Self:
        """For a note that was not generated, the digest is empty."""
        stored = str(fields.ours(file.header.values).get("generated_revision", ""))
        digest, *pairs = stored.split(" ")
        hashes = {}
        for pair in pairs:
            name, _, value_hash = pair.partition("=")
            hashes[name] = value_hash
        return cls(digest, hashes)

    def render(self) -> str:
        pairs = [f"{name}={value_hash}" for name, value_hash in self.value_hashes.items()]
        return " ".join([self.text_digest, *pairs])


@dataclass(frozen=True)
class _WantedNote:
    """A note as its source would have it. `values` come from the source, and `overrides` from the caller."""

    id: str
    title: str
    body: str
    values: dict[str, Value]
    overrides: Mapping[str, Value]
    revision: _Revision


@dataclass
class Run:
    """Writes the notes of one command, such as `ingest`, and keeps a list of what it did and what it skipped."""

    workspace: Workspace
    draft: Draft
    dry_run: bool
    nodes: list[Written] = field(default_factory=list)
    removed: list[Reference] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    left_out: list[Omission] = field(default_factory=list)
    _reader: Reader = field(init=False)

    @contextmanager
    def changing(self, caller: Caller) -> Iterator[Change]:
        """Opens the change that `put` and `remove` need. In a dry run, it writes nothing."""
        open_change = pretending if self.dry_run else changing
        with open_change(self.workspace, caller.client) as change:
            change.scan(caller.report)
            self._reader = reading_in(caller, change)
            yield change
        self.warnings += change.warnings

    def skip(self, path: object, why: str) -> None:
        self.skipped.append(Skipped(path=self.draft.text(str(path)), reason=self.draft.text(why)))

    def skip_unchanged(self, path: object, title: str | None = None) -> None:
        """Lists a source as unchanged. This reason has a code, so that an adapter can show just their number."""
        subject = self.draft.text(title) if title else "It"
        self.skipped.append(Skipped(path=self.draft.text(str(path)), reason=Notice(Code.UNCHANGED, subject=subject)))

    def report_gaps(self, path: object, left_out: Mapping[str, int], gaps: Iterable[str]) -> None:
        """Lists what could not be read of a source: how many things of each kind, and a sentence for anything else."""
        shown_path = self.draft.text(str(path))
        self.left_out += [Omission(path=shown_path, kind=kind, count=count) for kind, count in left_out.items()]
        if left_out:
            things = ", ".join(counted(count, kind) for kind, count in left_out.items())
            self.warnings.append(Notice(Code.MARKED_AS_LEFT_OUT, path=shown_path, things=things))
        for gap in gaps:
            self.warnings.append(Notice(Code.PARTLY_READ, path=shown_path, gap=self.draft.text(gap)))

    def put(
        self,
        change: Change,
        note_id: str,
        values: Mapping[str, Value],
        body: str,
        overrides: Mapping[str, Value] | None = None,
    ) -> bool:
        """Creates or updates a note. Returns False if it had to be left behind its source, and lists it as skipped.

        `values` come from the source, and each is updated until a person sets it to something else. `overrides` are
        values that the caller asked for, and always apply. Secrets must have been masked already.
        """
        wanted = _wanted_note(note_id, values, body, overrides or {})
        source = values["source"]
        if change.workspace.has_forgotten(note_id):
            self.skip(source, f"Its note {note_id} has been forgotten, and does not come back.")
            return False

        old = load(change, note_id)
        if old is None:
            self._list_as_written(wanted, _create(change, wanted), created=True)
            return True
        if not self._reader.sees_all_of(old):
            self.skip(source, "Its note has private text, which only a person can replace.")
            return False
        has_same_text = _Revision.recorded_in(old).text_digest == wanted.revision.text_digest
        if is_edited(old) and not has_same_text:
            self.skip(source, f"Its note {note_id} has been edited, and is kept. Delete that to have it made anew.")
            return False

        if updated := _update(change, old, wanted, has_same_text):
            self._list_as_written(wanted, updated, created=False)
        return True

    def remove(self, change: Change, file: NoteFile) -> None:
        """Removes a note whose part of the source is gone, unless a person has edited it. The history keeps it."""
        if not self._reader.sees_all_of(file):
            return
        if is_edited(file):
            self.warnings.append(Notice(Code.EDITED_NOTE_KEPT, id=file.note.id))
        else:
            linking.detach(change, file.note.id, file.note.parent)
            change.remove(file)
            self.removed.append(Reference(file.note.id, file.note.title))

    def count_reported(self) -> int:
        """How many notes and sources have been written, removed or skipped so far."""
        return len(self.nodes) + len(self.removed) + len(self.skipped)

    def result(self) -> Ingested:
        return Ingested(
            workspace=self.workspace.name,
            nodes=self.nodes,
            removed=self.removed,
            skipped=self.skipped,
            dry_run=self.dry_run,
            redacted=self.draft.redacted,
            warnings=self.warnings,
            left_out=self.left_out,
        )

    def _list_as_written(self, wanted: _WantedNote, file: NoteFile, *, created: bool) -> None:
        path = str(self.workspace.locate(file.path))
        self.nodes.append(Written(id=wanted.id, title=wanted.title, path=path, created=created))


def load(change: Change, note_id: str) -> NoteFile | None:
    """Loads a note without a scan. The catalog has just been refreshed, so a note that it lacks does not exist."""
    return change.load(note_id, scan=False) if change.knows(note_id) else None


def adopt(change: Change, file: NoteFile) -> None:
    """Records a note's present title and text as ours, so that the next `put` may replace them."""
    recorded = _Revision.recorded_in(file)
    revision = _Revision(notefile.digest(file.note.title, file.body), recorded.value_hashes)
    change.edit(file, {"generated_revision": revision.render()})


def is_generated(file: NoteFile) -> bool:
    return bool(_Revision.recorded_in(file).text_digest)


def is_private_by_choice(file: NoteFile) -> bool:
    """Whether a generated note is private because someone made it so, and not because its source says so."""
    recorded = _Revision.recorded_in(file)
    return file.note.private and bool(recorded.text_digest) and "private" not in recorded.value_hashes


def is_edited(file: NoteFile) -> bool:
    """Whether the title or text differs from what we wrote. A broken header counts as an edit."""
    if file.header.broken:
        return True
    return _Revision.recorded_in(file).text_digest != notefile.digest(file.note.title, file.body)


def _wanted_note(note_id: str, values: Mapping[str, Value], body: str, overrides: Mapping[str, Value]) -> _WantedNote:
    source_values = _DEFAULTS | dict(values)
    title_on_one_line = " ".join(str(source_values.pop("title")).split())
    title = naming.shorten(title_on_one_line, _MAX_TITLE_CHARACTERS)
    return _WantedNote(note_id, title, body, source_values, overrides, _Revision.of(title, body, source_values))


def _create(change: Change, wanted: _WantedNote) -> NoteFile:
    # The header gets its keys in the order in which they first appear here.
    values: dict[str, Value] = {"id": wanted.id, "title": wanted.title, **_DEFAULTS}
    values["created"] = change.now
    values["updated"] = change.now
    values |= {name: value for name, value in wanted.values.items() if value}
    values |= wanted.overrides
    values["generated_revision"] = wanted.revision.render()
    return change.create(values, wanted.body)


def _update(change: Change, old: NoteFile, wanted: _WantedNote, has_same_text: bool) -> NoteFile | None:
    """Returns None if there is nothing to change, or if the header is too broken to be edited."""
    changes = _changes_from_source(old, wanted.values, has_same_text)
    for name, value in wanted.overrides.items():
        if getattr(old.note, name) != value:
            changes[name] = value
    if (has_same_text and not changes) or old.header.broken:
        return None
    # While the source's text stays the same, a title or text that a person has edited stays too.
    changes["title"] = old.note.title if has_same_text else wanted.title
    changes["generated_revision"] = wanted.revision.render()
    return change.edit(old, changes, body=None if has_same_text else wanted.body)


def _changes_from_source(old: NoteFile, source_values: Mapping[str, Value], has_same_text: bool) -> dict[str, Value]:
    """The header values that the source has changed and a person has not."""
    recorded_hashes = _Revision.recorded_in(old).value_hashes
    header = old.header.values
    changes: dict[str, Value] = {}
    for name in dict.fromkeys([*source_values, *recorded_hashes]):
        recorded = recorded_hashes.get(name, _hash(None))
        source_has_changed = _hash(source_values.get(name)) != recorded
        person_has_changed = _hash(header.get(fields.key_for(header, name))) != recorded
        if source_has_changed and not person_has_changed and name != "private":
            changes[name] = source_values.get(name) or None
    # An inferred date moves whenever the file is touched, which is no reason to change the note.
    if has_same_text and source_values.get("temporal_confidence") == "inferred":
        changes.pop("source_date", None)
    # The source can make a note private, but never public again.
    if source_values.get("private") and not old.note.private:
        changes["private"] = True
    return changes


def _hash(value: object) -> str:
    """All empty values hash alike, and True hashes like the "true" that is read back from a header."""
    text = str(value or "")
    if isinstance(value, bool):
        text = text.lower()
    return short_hash(ascii(text), _VALUE_HASH_LENGTH)
