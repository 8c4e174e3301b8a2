"""Collects what an export is made from, as far as the caller may see it."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from cm_core.formats.exports.contents import Contents, Edge, Page
from cm_core.model import graph, relations, vocab
from cm_core.model.errors import BadInput, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import Filter
from cm_core.model.results.conversations import Message
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader
from cm_core.store import dialogue, files, note_writing, steps
from cm_core.store.local import working_memory_file
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import VAULT, Workspace
from cm_core.text import dates, encoding
from cm_core.text.markdown import header
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import values_without_private

_FROM_TEXT = (relations.LINKS_TO, relations.MENTIONS)


class MessageStream:
    """Reads the messages only when a format asks for them, one conversation at a time, and counts them."""

    def __init__(self, workspace: Workspace, wanted: Filter) -> None:
        self._workspace = workspace
        self._wanted = wanted
        self.count = 0

    def read(self) -> Iterator[Message]:
        self.count = 0
        if not self._wanted.wants_messages:
            return
        for stem, paths in dialogue.listing(self._workspace).items():
            for message in dialogue.read(self._workspace, stem, paths).messages:
                if self._wanted.admits_time(message.at):
                    self.count += 1
                    yield message

    def read_steps(self) -> Iterator[dict[str, Any]]:
        """The steps between those messages, as they are stored."""
        if not self._wanted.wants_messages:
            return
        for stem, paths in steps.listing(self._workspace).items():
            for stored in steps.read_stored(self._workspace, stem, paths):
                if self._wanted.admits_time(stored.step.at):
                    yield steps.record_of(stored)


def collect(
    reader: Reader, wanted: Filter, messages: MessageStream, warnings: list[Notice], *, renew_topics: bool
) -> Contents:
    """Gathers all that the filter admits. Adds a warning for each file that cannot be read."""
    caller = reader.caller
    workspace = reader.workspace
    is_unfiltered = not wanted.narrows and not wanted.kind

    pages = _pages(reader, wanted, is_unfiltered)
    entries = _relations_among(workspace, pages)
    if caller.is_agent:
        entries = values_without_private(entries)
    for problem in reader.statistics.unreadable():
        warnings.append(Notice(Code.NOTE_NOT_EXPORTED, path=problem.path, problem=problem.message))

    return Contents(
        workspace=workspace.name,
        at=dates.stamp(datetime.now(UTC)),
        today=caller.today,
        pages=pages,
        current={page.note.id for page in pages if wanted.is_in_time(page.note)},
        relations=entries,
        links=[Edge(source, name, target) for source, name, target, _ in reader.edges() if name in _FROM_TEXT],
        topics=graph.centres(reader.topics(renew=renew_topics)),
        messages=messages.read,
        steps=messages.read_steps,
        working_memory=working_memory_file.load(workspace) if is_unfiltered else [],
        labels=_label_files(reader, warnings) if is_unfiltered and not caller.is_agent else {},
    )


def _pages(reader: Reader, wanted: Filter, is_unfiltered: bool) -> list[Page]:
    """The notes to export, in the order of their paths."""
    if wanted.kind == "message":
        return []
    # Notes that are no longer current are exported too, and marked, unless a particular day was asked for.
    note_filter = wanted if wanted.as_of else replace(wanted, all=True)
    notes = [note for note in reader.notes() if is_unfiltered or note_filter.admits(note)]
    notes.sort(key=lambda note: reader.workspace.relative(note.path))
    return [_page(reader.caller, file) for file in map(reader.file, notes) if file]


def _page(caller: Caller, file: NoteFile) -> Page:
    text = encoding.clean(encoding.text_of(note_writing.without_secrets(file)))
    header_text = text[: header.read(text).body]
    if caller.is_agent and file.has_spans:
        # The title in the file's own header may have been taken from text in <private> tags.
        header_text = header.render({"id": file.note.id, "title": file.note.title})
    return Page(file.note, file.path.removeprefix(VAULT), header_text, file.has_spans)


def _relations_among(workspace: Workspace, pages: list[Page]) -> list[dict[str, Any]]:
    """The relations that have an exported note at both ends."""
    exported_ids = {page.note.id for page in pages}
    entries = []
    for page in pages:
        for entry in _relations_of(workspace, page.note.id):
            if entry["to"] in exported_ids:
                entries.append(entry)
    return entries


def _relations_of(workspace: Workspace, note_id: str) -> list[dict[str, Any]]:
    """The entries in a note's relations file, with secrets masked."""
    if not vocab.ID.fullmatch(note_id):
        return []
    try:
        data = files.read_plain(workspace.locate(relations.path_of(note_id)))
        if not data:
            return []
        entries, _ = secrets.mask_values(relations.parse(encoding.text_of(data)))
    except BadInput:
        # The catalog has already reported that the file cannot be read.
        return []
    return [entry | {"from": note_id} for entry in entries]


def _label_files(reader: Reader, warnings: list[Notice]) -> dict[str, Any]:
    """The content of each JSON file in `eval/`, by its path."""
    contents = {}
    for path in sorted(reader.statistics.revisions()):
        if not (path.startswith("eval/") and path.endswith(".json")):
            continue
        file = reader.workspace.locate(path)
        try:
            contents[path] = json.loads(encoding.text_of(file.read_bytes()))
        except (OSError, ValueError, RecursionError) as error:
            warnings.append(Notice(Code.LABELS_NOT_EXPORTED, path=file, reason=reason(error)))
    return contents
