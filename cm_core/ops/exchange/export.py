"""Writes a workspace out, for other programs or another home."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cm_core.formats.exports import WRITERS
from cm_core.formats.exports.contents import Contents, Page
from cm_core.model import graph, relations, vocab
from cm_core.model.errors import BadInput, NotFound, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import Filter
from cm_core.model.results.conversations import Message
from cm_core.model.results.exchange import Exported
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.health import validate
from cm_core.ops.notes import drafts
from cm_core.ops.reader import Reader, reading
from cm_core.ops.search import filters
from cm_core.ops.search.filters import Day, Names
from cm_core.store import dialogue, files, note_writing
from cm_core.store.local import working_memory_file
from cm_core.store.notefile import NoteFile, without_spans
from cm_core.store.workspace import VAULT, Workspace
from cm_core.text import dates, encoding
from cm_core.text.markdown import header
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import values_without_private

_ALIASES = {"md": "markdown", "json-ld": "jsonld"}
_LOSSLESS = "json"


@operation
def export(
    caller: Caller,
    format: str,
    output: str | os.PathLike[str],
    *,
    type: Names = None,
    tag: Names = None,
    since: Day = None,
    until: Day = None,
    as_of: Day = None,
    kind: str | None = None,
    all: bool = False,
) -> Exported:
    """Write the workspace to a file, or with the format `all`, to a file for each format in a folder.

    What is no longer current is marked. Only `chunks` leaves it out, unless `all` is set.
    """
    name = drafts.choice("format", _ALIASES.get(format, format), (*WRITERS, "all"))
    wanted = filters.build(caller, type, tag, since, until, all, as_of)
    wanted = replace(wanted, kind=kind and drafts.choice("kind", kind, ("note", "message")))
    if not (workspace := caller.workspace()).exists:
        raise NotFound(f"The workspace {workspace.name} has no notes yet. cm init --list shows those that have.")
    target, chosen = caller.locate(output), list(WRITERS) if name == "all" else [name]
    is_folder = name == "all" or target.is_dir() or str(output).endswith("/")
    places = {each: target / WRITERS[each].file if is_folder else target for each in chosen}
    for each, place in places.items():
        _check_place(caller, workspace, each, place)
    warnings: list[Notice] = []
    counts = Counter[str]()
    with reading(caller, workspace, refresh=True) as reader:
        whole = _contents(reader, wanted, counts, warnings, with_topics="html" in chosen)
    contents = {each: _for_format(whole, each) for each in chosen}
    with files.explained(f"write to {target}"):
        for each, place in places.items():
            written = WRITERS[each].write(contents[each])
            files.write_stream(place, (text.encode(errors="backslashreplace") for text in written))
    sharing = [each for each in chosen if WRITERS[each].for_sharing]
    if sharing and (private := sum(page.note.private for page in whole.knowledge.values())):
        warnings.append(Notice(Code.PRIVATE_NOTES_NOT_EXPORTED, formats=", ".join(sharing), count=private))
    if chosen != [_LOSSLESS] and any(page.has_spans for page in whole.pages):
        warnings.append(Notice(Code.PRIVATE_SPANS_NOT_EXPORTED, lossless=_LOSSLESS))
    if "canvas" in places and not places["canvas"].is_relative_to(workspace.notes_path):
        warnings.append(Notice(Code.CANVAS_OUTSIDE_VAULT, folder=workspace.notes_path))
    return Exported(
        path=str(target if name == "all" else places[name]),
        files=[*map(str, places.values())],
        nodes=len(whole.knowledge),
        relations=len(whole.relations),
        messages=counts["messages"],
        score=validate.validate(caller).score,
        warnings=warnings,
    )


def _check_place(caller: Caller, workspace: Workspace, name: str, place: Path) -> None:
    if place.suffix == ".canvas" and name == "canvas":
        return
    if place.is_relative_to(caller.home.path) or (place.suffix == ".md" and place.is_relative_to(workspace.notes_path)):
        raise BadInput(f"{place} lies among the memory's own files. Choose a place outside them.")
    if os.path.lexists(place) and not place.is_file():
        raise BadInput(f"{place} is no regular file. Name a file or a folder.")


def _for_format(whole: Contents, name: str) -> Contents:
    if name == _LOSSLESS:
        return whole
    kept = [page for page in whole.pages if not (page.note.private and WRITERS[name].for_sharing)]
    pages = [replace(page, note=without_spans(page.note)) if page.has_spans else page for page in kept]
    return replace(whole, pages=pages, relations=values_without_private(whole.relations))


def _contents(
    reader: Reader, wanted: Filter, counts: Counter[str], warnings: list[Notice], *, with_topics: bool
) -> Contents:
    caller, workspace, is_whole = reader.caller, reader.workspace, not wanted.narrows and not wanted.kind
    broad = wanted if wanted.as_of else replace(wanted, all=True)
    notes = [note for note in reader.notes() if is_whole or broad.admits(note)]
    notes.sort(key=lambda note: workspace.relative(note.path))
    found = [] if wanted.kind == "message" else map(reader.file, notes)
    pages = [_page(caller, file) for file in found if file]
    ids = {page.note.id for page in pages}
    related = [each for page in pages for each in _relations(workspace, page.note.id) if each["to"] in ids]
    warnings += (
        Notice(Code.NOTE_NOT_EXPORTED, path=each.path, problem=each.message) for each in reader.statistics.unreadable()
    )

    def messages() -> Iterator[Message]:
        for stem, paths in dialogue.listing(workspace).items() if wanted.wants_messages else ():
            for message in dialogue.read(workspace, stem, paths).messages:
                if wanted.admits_time(message.at):
                    counts["messages"] += 1
                    yield message

    return Contents(
        workspace=workspace.name,
        at=dates.stamp(datetime.now(UTC)),
        today=caller.today,
        pages=pages,
        current={page.note.id for page in pages if wanted.is_in_time(page.note)},
        relations=values_without_private(related) if caller.is_agent else related,
        links=[(source, to) for source, name, to, _ in reader.edges() if name == relations.LINKS_TO],
        topics=graph.centres(reader.topics(renew=with_topics)),
        messages=messages,
        working_memory=working_memory_file.load(workspace) if is_whole else [],
        labels=dict(_labels(reader, warnings)) if is_whole and not caller.is_agent else {},
    )


def _page(caller: Caller, file: NoteFile) -> Page:
    text = encoding.clean(encoding.text_of(note_writing.without_secrets(file)))
    typed = text[: header.read(text).body]
    if caller.is_agent and file.has_spans:
        # Its title may be from the text in the tags.
        typed = header.render({"id": file.note.id, "title": file.note.title})
    return Page(file.note, file.path.removeprefix(VAULT), typed, file.has_spans)


def _relations(workspace: Workspace, note_id: str) -> list[dict[str, Any]]:
    # The catalog has reported a file that cannot be read.
    with suppress(BadInput):
        if vocab.ID.fullmatch(note_id) and (data := files.read_plain(workspace.locate(relations.path_of(note_id)))):
            entries = secrets.mask_values(relations.parse(encoding.text_of(data)))[0]
            return [entry | {"from": note_id} for entry in entries]
    return []


def _labels(reader: Reader, warnings: list[Notice]) -> Iterator[tuple[str, Any]]:
    for path in sorted(
        each for each in reader.statistics.revisions() if each.startswith("eval/") and each.endswith(".json")
    ):
        try:
            yield path, json.loads(encoding.text_of(reader.workspace.locate(path).read_bytes()))
        except (OSError, ValueError, RecursionError) as error:
            warnings.append(Notice(Code.LABELS_NOT_EXPORTED, path=reader.workspace.locate(path), reason=reason(error)))
