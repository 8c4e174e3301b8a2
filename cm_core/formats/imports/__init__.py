"""Recognises the exports of other tools, and our own, and reads them as records."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath

from cm_core.formats import folders, zips
from cm_core.formats.imports import chats, earlier_skill, knowledge_graph, markdown_files, own_export
from cm_core.formats.imports.records import Placed, Remark, Source, skipped
from cm_core.model.errors import BadInput, reason
from cm_core.text import dates

Importer = Callable[[Source], Iterator[Placed]]

# By a pattern for a file's opening. The first that matches reads it.
IMPORTERS: tuple[tuple[str, Importer], ...] = (
    (r'\{\s*"format"\s*:\s*"context-memory"', own_export.export),
    (r'\{\s*"format"\s*:\s*"context-memory-v\d', earlier_skill.export),
    (r'\{(?=[^\n]*"(?:entityType|relationType)")', knowledge_graph.read),
    (r'\[\s*\{[\s\S]*"(?:mapping|chat_messages|current_node)"\s*:', chats.export),
    (r'\{[ \t]*"[^\n]*"(?:speaker|sessionId|leafUuid)"', chats.lines),
)
_MARKDOWN = (".md", ".markdown")
_UNREADABLE = (BadInput, OSError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
FORMATS = (
    "our own export, the earlier skill's folder or export, ChatGPT and Claude.ai exports, Claude Code's transcripts, "
    "the MCP memory server's file, messages as JSON Lines, and Markdown. For documents, use cm ingest"
)


def read(path: Path) -> Iterator[Placed]:
    with ExitStack() as held:
        if path.is_dir():
            walked = list(folders.walk(path, gitignore=False))
            sources = [_file(file, file.relative_to(path).as_posix()) for file, objection in walked if not objection]
            unread = [file.name for file, objection in walked if objection and not file.name.startswith(".")]
            # Every project of Claude Code has a folder of this name.
            name = f"{path.parent.name.lstrip('-')}/memory" if path.name == "memory" else path.name
            yield from _several(name, {each.name: each for each in sources}, unread)
        elif _is_zip(path):
            archive = held.enter_context(zips.opened(path))
            yield from _several(path.stem, {each.name: each for each in _in_zip(path, archive)}, [])
        else:
            source = _file(path, path.name)
            importer = _importer(source) or (chats.export if source.opening().startswith("[") else None)
            if importer is None and source.opening().startswith("{") and path.suffix != ".json":
                importer = chats.lines
            if importer is None:
                raise BadInput(f"{path} is in no format that is known. cm import reads {FORMATS}.")
            yield from _guarded(importer, source)


def _several(name: str, sources: dict[str, Source], unread: list[str]) -> Iterator[Placed]:
    if "index.json" in sources and ("tree.json" in sources or "history.json" in sources):
        yield from earlier_skill.folder(sources)
        return
    if own_export.FILE in sources and _importer(sources[own_export.FILE]) is own_export.export:
        # What lies beside it says the same in other formats.
        sources = {own_export.FILE: sources[own_export.FILE]}
    is_workspace = "memory.toml" in sources
    for source in sources.values():
        if is_workspace and source.name.startswith(("relations/", "eval/")):
            yield from _guarded(own_export.part_of_workspace, source)
        elif source.name.lower().endswith(_MARKDOWN):
            has_index = str(PurePosixPath(source.name).with_name("MEMORY.md")) in sources
            is_auto_memory = has_index and PurePosixPath(name, source.name).parent.name == "memory"
            placed = replace(source, name=source.name if is_workspace else f"/{name.lstrip('.')}/{source.name}")
            yield from _guarded(markdown_files.auto_memory if is_auto_memory else markdown_files.markdown, placed)
        elif source.name.endswith((".json", ".jsonl")) and _is_known(source):
            yield from _guarded(_recognised, source)
        elif not is_workspace:
            unread.append(source.name)
    if unread:
        named = ", ".join(unread[:5]) + f" and {len(unread) - 5:,} more" * (len(unread) > 5)
        yield name, None, Remark(f"These files were left out: {named}. cm ingest reads documents.")


def _is_known(source: Source) -> bool:
    try:
        return _importer(source) is not None
    except _UNREADABLE:
        # Reading it says why.
        return True


def _recognised(source: Source) -> Iterator[Placed]:
    if importer := _importer(source):
        yield from importer(source)


def _importer(source: Source) -> Importer | None:
    name, opening = PurePosixPath(source.name).name.lower(), source.opening()
    if name.endswith(_MARKDOWN):
        return lambda file: markdown_files.markdown(replace(file, name=f"/{file.name}"))
    if re.fullmatch(r"conversations(-\d+)?\.json", name):
        return chats.export
    found = next((importer for pattern, importer in IMPORTERS if re.match(pattern, opening)), None)
    if found is None and name.endswith(".jsonl"):
        if re.match(r"\[\s*\{", opening):
            return chats.export
        return knowledge_graph.read if '"entityType"' in opening else chats.lines
    return found


def _guarded(importer: Importer, source: Source) -> Iterator[Placed]:
    try:
        yield from importer(source)
    except _UNREADABLE as error:
        yield skipped(source, None, reason(error))


def _is_zip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == zips.MAGIC


def _file(file: Path, name: str) -> Source:
    found = file.stat()
    modified = dates.stamp(datetime.fromtimestamp(found.st_mtime, UTC))
    return Source(str(file), name, lambda: file.open("rb"), found.st_size, modified)


def _in_zip(path: Path, archive: zipfile.ZipFile) -> Iterator[Source]:
    members = [
        each
        for each in sorted(archive.infolist(), key=lambda each: each.filename)
        if not each.is_dir() and not re.search(r"(^|/)(\.|__MACOSX/)", each.filename)
    ]
    try:
        zips.check(each for each in members if each.filename.lower().endswith((".json", ".jsonl", *_MARKDOWN)))
    except BadInput as error:
        raise BadInput(f"{path} is refused. {error}") from error
    tops = {each.filename.partition("/")[0] + "/" for each in members}
    for each in members:
        name = each.filename.removeprefix(min(tops) if len(tops) == 1 else "").lstrip("/")
        modified = "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z".format(*each.date_time)
        yield Source(f"{path}/{each.filename}", name, partial(archive.open, each), each.file_size, modified)
