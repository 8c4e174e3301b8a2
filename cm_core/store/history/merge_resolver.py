"""Decides what becomes of a workspace's file that both sides of a sync have changed."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from cm_core.model import relations, vocab
from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.store import note_ids, note_writing, notefile, scan
from cm_core.store.git.repository import object_name, repositories
from cm_core.store.history import merge_notes
from cm_core.store.history.merge_commits import Contents
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import SETTINGS, Workspace
from cm_core.text import encoding, naming
from cm_core.text.markdown.header import Value

_HASH_CHARACTERS_IN_A_NAME = 6


@dataclass
class Resolver:
    """Merges files for `merge_commits.merge`, and collects what the sync has to mend or report afterwards."""

    workspace: Workspace
    # The paths that one side deleted and the other changed.
    survivors: list[str] = field(default_factory=list)
    # The ids of the notes whose other version has become a separate note.
    conflicts: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    def resolve(self, path: str, base: bytes | None, ours: bytes | None, theirs: bytes | None) -> Contents:
        """The files to write for a path that both sides changed: the merged one, or ours with theirs beside it."""
        base_text = encoding.text_of(base or b"")
        our_text = encoding.text_of(ours or b"")
        their_text = encoding.text_of(theirs or b"")
        if relations.source_of(path):
            # One that cannot be read is merged like any other file.
            with suppress(BadInput):
                entries = merge_notes.merge_relations(
                    relations.parse(base_text), relations.parse(our_text), relations.parse(their_text)
                )
                return {path: relations.render(entries)}
        if ours is None or theirs is None:
            self.warnings.append(Notice(Code.DELETED_AND_CHANGED, path=path))
            self.survivors.append(path)
            return {path: theirs if ours is None else ours}
        if scan.is_note(path):
            return self._merge_note(path, base, ours, theirs)
        if path == SETTINGS and base is None:
            # A machine that joins takes over the workspace's id.
            return {path: theirs}
        is_binary = b"\0" in ours or b"\0" in theirs
        if not is_binary:
            merged = self._merge_lines(base_text, our_text, their_text, keep_both=path.endswith("ignore"))
            if merged is not None:
                return {path: merged.encode()}
        other_path = _conflict_path(path, theirs)
        self.warnings.append(Notice(Code.FILE_CHANGED_TWICE, path=path, other=other_path))
        return {path: ours, other_path: theirs}

    def _merge_note(self, path: str, base: bytes | None, ours: bytes, theirs: bytes) -> Contents:
        def parse(data: bytes) -> NoteFile:
            return notefile.parse(self.workspace, path, data, "")

        base_file = parse(base or b"")
        our_file = parse(ours)
        their_file = parse(theirs)
        text, is_complete = merge_notes.merge_texts(base_file.text, our_file.text, their_file.text, self._merge_lines)
        _, our_encoding = encoding.decode(ours)
        merged = parse(our_encoding.encode(text))
        is_private = _needs_privacy(our_file, base_file) or _needs_privacy(their_file, base_file)
        has_lost_spans = not is_complete and their_file.has_spans and not merged.has_spans
        if (is_private or has_lost_spans) and not merged.note.private:
            merged = parse(note_writing.made_private(merged))
        if is_complete:
            return {path: merged.data}
        # The other version refers to it by its id, which has to survive a rename.
        with_id = merged.data if merged.header.broken else note_writing.edit(merged, {"id": merged.note.id})
        return {path: with_id} | self._conflict_note(merged, their_file)

    def _conflict_note(self, original: NoteFile, other: NoteFile) -> Contents:
        """The other side's version as a separate note, whose `conflict_of` names the original."""
        note_id = note_ids.stable_id(vocab.id_prefix(other.note.type), original.note.id, other.note.revision)
        values: dict[str, Value] = {"id": note_id, "title": other.note.title, "conflict_of": original.note.id}
        # It must not publish what one side made private, or undo a correction.
        if original.note.private:
            values["private"] = True
        if original.note.status != "active":
            values["status"] = original.note.status
            values["valid_until"] = original.note.valid_until
        if other.header.broken:
            data = note_writing.render({"private": other.note.private or None, **values}, encoding.clean(other.text))
        else:
            data = note_writing.edit(other, values)
        self.conflicts.append(original.note.id)
        self.warnings.append(Notice(Code.NOTE_CHANGED_TWICE, id=original.note.id, other=note_id))
        return {f"nodes/{naming.file_name(note_id, other.note.title)}": data}

    def _merge_lines(self, base: str, ours: str, theirs: str, keep_both: bool = False) -> str | None:
        """Merges texts with git. Where both sides changed the same lines it gives None, unless `keep_both` is set."""
        repository = repositories(self.workspace)[""]
        strategies = ["--union"] if keep_both else ["--ours", "--theirs"]
        with tempfile.TemporaryDirectory(dir=repository.folder) as folder:
            paths = []
            for name, text in (("ours", ours), ("base", base), ("theirs", theirs)):
                file = Path(folder, name)
                file.write_bytes(text.encode())
                paths.append(str(file))
            results = {repository.run("merge-file", "--stdout", strategy, *paths) for strategy in strategies}
        # Where it matters which side is favoured, there is a conflict.
        if len(results) > 1:
            return None
        return results.pop().decode()


def _needs_privacy(side: NoteFile, base: NoteFile) -> bool:
    """Whether this side has made the note private, or has written into it while it was private.

    The other side may have made the note public, but that does not cover text which it has never seen.
    """
    return side.note.private and (not base.note.private or side.body != base.body)


def _conflict_path(path: str, theirs: bytes) -> str:
    """Where their version of a file is written, beside ours."""
    file = PurePosixPath(path)
    short_hash = object_name(theirs)[:_HASH_CHARACTERS_IN_A_NAME]
    return str(file.with_stem(f"{file.stem}.conflict-{short_hash}"))
