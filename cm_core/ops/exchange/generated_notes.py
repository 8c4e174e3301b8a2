"""Keeps notes level with the files that they were made from. A note that a person has edited is theirs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from cm_core.config.home import short_hash
from cm_core.model.note import Reference
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.exchange import Ingested, Skipped, Written
from cm_core.ops.caller import Caller
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import Reader, reading_in
from cm_core.store import fields, linking, notefile
from cm_core.store.change import Change, changing, pretending
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace
from cm_core.text import naming
from cm_core.text.markdown.header import Value

_DEFAULTS: dict[str, Value] = {"type": "reference", "tags": None, "status": "active", "relevance": "medium"}


@dataclass
class Run:
    """One ingest or curate."""

    workspace: Workspace
    draft: Draft
    dry_run: bool
    nodes: list[Written] = field(default_factory=list)
    removed: list[Reference] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    _reader: Reader = field(init=False)

    @contextmanager
    def changing(self, caller: Caller) -> Iterator[Change]:
        with (pretending if self.dry_run else changing)(self.workspace, caller.client) as change:
            change.scan(caller.report)
            self._reader = reading_in(caller, change)
            yield change
        self.warnings += change.warnings

    def skip(self, path: object, why: str) -> None:
        self.skipped.append(Skipped(path=self.draft.text(str(path)), reason=self.draft.text(why)))

    def skip_unchanged(self, path: object, title: str | None = None) -> None:
        """The reason has a code, since a reader wants only the number of these."""
        subject = self.draft.text(title) if title else "It"
        self.skipped.append(Skipped(path=self.draft.text(str(path)), reason=Notice(Code.UNCHANGED, subject=subject)))

    def put(
        self,
        change: Change,
        note_id: str,
        values: Mapping[str, Value],
        body: str,
        chosen: Mapping[str, Value] | None = None,
    ) -> bool:
        """Create or renew a note. False if it is left as it is, which is reported. The text has been masked.

        `values` come from the source, and each follows it until a person sets another. `chosen` are the caller's.
        """
        title, source = naming.shorten(" ".join(str(values["title"]).split()), 200), values["source"]
        made = {name: value for name, value in (_DEFAULTS | dict(values)).items() if name != "title"}
        digest, hashes = notefile.digest(title, body), {name: _hash(value) for name, value in made.items() if value}
        own: dict[str, Value] = {
            "title": title,
            "generated_revision": " ".join([digest, *map("=".join, hashes.items())]),
        }
        if change.workspace.has_forgotten(note_id):
            self.skip(source, f"Its note {note_id} has been forgotten, and does not come back.")
            return False
        if (old := load(change, note_id)) is None:
            times: dict[str, Value] = {"created": change.now, "updated": change.now}
            new = change.create(
                {"id": note_id, "title": title}
                | _DEFAULTS
                | times
                | {n: v for n, v in made.items() if v}
                | dict(chosen or {})
                | own,
                body,
            )
        elif not self._reader.sees_all_of(old):
            self.skip(source, "Its note has private text, which only a person can replace.")
            return False
        elif is_edited(old) and _recorded(old)[0] != digest:
            self.skip(source, f"Its note {note_id} has been edited, and is kept. Delete that to have it made anew.")
            return False
        else:
            is_same = _recorded(old)[0] == digest
            changes = _following(old, made, is_same) | {
                n: v for n, v in (chosen or {}).items() if getattr(old.note, n) != v
            }
            if (is_same and not changes) or old.header.broken:
                return True
            own |= {"title": old.note.title} if is_same else {}
            new = change.edit(old, changes | own, body=None if is_same else body)
        path = str(self.workspace.locate(new.path))
        self.nodes.append(Written(id=note_id, title=title, path=path, created=old is None))
        return True

    def remove(self, change: Change, file: NoteFile) -> None:
        """A note whose part of the source is gone. The history keeps it."""
        if not self._reader.sees_all_of(file):
            return
        if is_edited(file):
            self.warnings.append(Notice(Code.EDITED_NOTE_KEPT, id=file.note.id))
        else:
            linking.detach(change, file.note.id, file.note.parent)
            change.remove(file)
            self.removed.append(Reference(file.note.id, file.note.title))

    def result(self) -> Ingested:
        lists = {name: getattr(self, name) for name in ("nodes", "removed", "skipped", "warnings")}
        return Ingested(workspace=self.workspace.name, dry_run=self.dry_run, redacted=self.draft.redacted, **lists)


def load(change: Change, note_id: str) -> NoteFile | None:
    """The catalog is fresh, so a note that it lacks need not be looked for."""
    return change.load(note_id, scan=False) if change.knows(note_id) else None


def is_generated(file: NoteFile) -> bool:
    return bool(_recorded(file)[0])


def is_edited(file: NoteFile) -> bool:
    return bool(file.header.broken) or _recorded(file)[0] != notefile.digest(file.note.title, file.body)


def _following(old: NoteFile, made: Mapping[str, Value], has_same_text: bool) -> dict[str, Value]:
    """The values that the source has changed, and a person has not. It can make a note private, and never public."""
    recorded, header, changes = _recorded(old)[1], old.header.values, dict[str, Value]()
    for name in dict.fromkeys([*made, *recorded]):
        was = recorded.get(name, _hash(None))
        if _hash(made.get(name)) != was == _hash(header.get(fields.key_for(header, name))) and name != "private":
            changes[name] = made.get(name) or None
    if has_same_text and made.get("temporal_confidence") == "inferred":
        changes.pop("source_date", None)
    return changes | ({"private": True} if made.get("private") and not old.note.private else {})


def _recorded(file: NoteFile) -> tuple[str, dict[str, str]]:
    """The digest of the title and text that we wrote, and a hash of each value."""
    digest, *hashes = str(fields.ours(file.header.values).get("generated_revision", "")).split(" ")
    return digest, {name: value for name, _, value in (each.partition("=") for each in hashes)}


def _hash(value: object) -> str:
    return short_hash(ascii(str(value or "").lower() if isinstance(value, bool) else str(value or "")), 4)
