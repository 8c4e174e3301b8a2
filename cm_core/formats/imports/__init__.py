"""Recognises the exports of other tools, and our own, and reads them as records, for `cm import`.

To add a format, write a generator from a `Source` to records (see `records.py`) in a module of this package. Add a
line to `IMPORTERS`, and name the format in `FORMATS`.
"""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath

from cm_core.formats import folders, zips
from cm_core.formats.imports import chats, earlier_skill, knowledge_graph, markdown_files, own_export
from cm_core.formats.imports.records import Placed, Remark, Source, skipped
from cm_core.formats.transcripts.compression import open_transcript
from cm_core.formats.transcripts.lines import subagent_files
from cm_core.model.errors import BadInput, reason
from cm_core.text import dates

Importer = Callable[[Source], Iterator[Placed]]

# A pattern for the start of a file, and what reads such a file. The first pattern that matches wins.
IMPORTERS: tuple[tuple[str, Importer], ...] = (
    (r'\{\s*"format"\s*:\s*"context-memory"', own_export.export),
    (r'\{\s*"format"\s*:\s*"context-memory-v\d', earlier_skill.export),
    (r'\{"conversation": "[^\n]*?", "id": "[^\n]*?", "at": "[^"]*", "kind": ', own_export.steps_of_workspace),
    (r'\{[^{\n]*"type":\s*"session_meta"', chats.lines),
    (r'\{(?=[^\n]*"(?:entityType|relationType)")', knowledge_graph.read),
    (r'\[\s*\{[\s\S]*"(?:mapping|chat_messages|current_node)"\s*:', chats.export),
    (r'\{[ \t]*"[^\n]*"(?:speaker|sessionId|leafUuid)"', chats.lines),
)
# For the message about a file in no known format.
FORMATS = (
    "our own export, the earlier skill's folder or export, ChatGPT and Claude.ai exports, the transcripts of "
    "Claude Code and Codex, the MCP memory server's file, messages as JSON Lines, and Markdown. "
    "For documents, use cm ingest"
)

_MARKDOWN_SUFFIXES = (".md", ".markdown")
_JSON_SUFFIXES = (".json", ".jsonl")
_HIDDEN_IN_ZIP = re.compile(r"(^|/)(\.|__MACOSX/)")
_READ_ERRORS = (BadInput, OSError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
_MAX_NAMES_IN_REMARK = 5


def read(path: Path) -> Iterator[Placed]:
    """Yields the records in a folder, a zip archive or a single file."""
    if path.is_dir():
        yield from _read_folder(path)
    elif _is_zip(path):
        with zips.opened(path) as archive:
            sources = {source.name: source for source in _sources_in_zip(path, archive)}
            yield from _read_collection(path.stem, sources, left_out=[])
    else:
        yield from _read_single_file(path)


def _read_folder(folder: Path) -> Iterator[Placed]:
    sources = {}
    left_out = []
    for file, why_left_out in folders.walk(folder, gitignore=False):
        if not why_left_out:
            path = file.relative_to(folder).as_posix()
            sources[path] = _source_of_file(file, path)
        elif not file.name.startswith("."):
            left_out.append(file.name)
    name = folder.name
    if name == "memory":
        # Every project of Claude Code has a folder of this name.
        name = f"{folder.parent.name.lstrip('-')}/memory"
    yield from _read_collection(name, sources, left_out)


def _read_single_file(file: Path) -> Iterator[Placed]:
    """A file that the user named is read as messages if it is JSON of no known format, so that errors say more."""
    source = _source_of_file(file, file.name)
    importer = _importer_for(source)
    if importer is None:
        opening = source.opening()
        if opening.startswith("["):
            importer = chats.export
        elif opening.startswith("{") and file.suffix != ".json":
            importer = chats.lines
        else:
            raise BadInput(f"{file} is in no format that is known. cm import reads {FORMATS}.")
    yield from _read_or_skip(importer, source)
    for subagent_file in subagent_files(file):
        yield from _read_or_skip(chats.lines, _source_of_file(subagent_file, file.name))


def _read_collection(name: str, sources: dict[str, Source], left_out: list[str]) -> Iterator[Placed]:
    """Reads the files of a folder or an archive, and ends with a remark on those that were left out."""
    if "index.json" in sources and ("tree.json" in sources or "history.json" in sources):
        yield from earlier_skill.folder(sources)
        return
    if own_export.FILE in sources and _importer_for(sources[own_export.FILE]) is own_export.export:
        # What lies beside it says the same in other formats.
        sources = {own_export.FILE: sources[own_export.FILE]}
    is_workspace = "memory.toml" in sources
    for source in sources.values():
        if is_workspace and source.name.startswith(("relations/", "eval/")):
            yield from _read_or_skip(own_export.part_of_workspace, source)
        elif source.name.lower().endswith(_MARKDOWN_SUFFIXES):
            is_auto_memory = _is_auto_memory(source, name, sources)
            importer = markdown_files.auto_memory if is_auto_memory else markdown_files.markdown
            if not is_workspace:
                # It goes into a folder of the collection's name, below the folder for new notes.
                source = replace(source, name=f"/{name.lstrip('.')}/{source.name}")
            yield from _read_or_skip(importer, source)
        elif source.name.endswith(_JSON_SUFFIXES) and _may_be_known(source):
            yield from _read_or_skip(_read_if_known, source)
        elif not is_workspace:
            left_out.append(source.name)
    if left_out:
        yield name, None, _remark_on(left_out)


def _is_auto_memory(source: Source, collection_name: str, sources: dict[str, Source]) -> bool:
    """Whether the file lies beside a MEMORY.md, in a folder called memory."""
    has_index = str(PurePosixPath(source.name).with_name("MEMORY.md")) in sources
    return has_index and PurePosixPath(collection_name, source.name).parent.name == "memory"


def _remark_on(left_out: list[str]) -> Remark:
    names = ", ".join(left_out[:_MAX_NAMES_IN_REMARK])
    if len(left_out) > _MAX_NAMES_IN_REMARK:
        names += f" and {len(left_out) - _MAX_NAMES_IN_REMARK:,} more"
    return Remark(f"These files were left out: {names}. cm ingest reads documents.")


def _may_be_known(source: Source) -> bool:
    try:
        return _importer_for(source) is not None
    except _READ_ERRORS:
        # The attempt to import it will report why it cannot be read.
        return True


def _read_if_known(source: Source) -> Iterator[Placed]:
    if importer := _importer_for(source):
        yield from importer(source)


def _importer_for(source: Source) -> Importer | None:
    """Recognises a file's format by its name and its start."""
    name = PurePosixPath(source.name).name.lower()
    opening = source.opening()
    if name.endswith(_MARKDOWN_SUFFIXES):
        return _read_single_markdown
    if re.fullmatch(r"conversations(-\d+)?\.json", name):
        return chats.export
    for pattern, importer in IMPORTERS:
        if re.match(pattern, opening):
            return importer
    if not name.endswith(".jsonl"):
        return None
    if re.match(r"\[\s*\{", opening):
        return chats.export
    if '"entityType"' in opening:
        return knowledge_graph.read
    return chats.lines


def _read_single_markdown(source: Source) -> Iterator[Placed]:
    """It goes into the folder for new notes."""
    return markdown_files.markdown(replace(source, name=f"/{source.name}"))


def _read_or_skip(importer: Importer, source: Source) -> Iterator[Placed]:
    """Reports a file that cannot be read, so that the other files are still imported."""
    try:
        yield from importer(source)
    except _READ_ERRORS as error:
        yield skipped(source, None, reason(error))


def _is_zip(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(zips.MAGIC)) == zips.MAGIC


def _source_of_file(file: Path, name: str) -> Source:
    status = file.stat()
    modified = dates.stamp(datetime.fromtimestamp(status.st_mtime, UTC))
    return Source(str(file), name, lambda: open_transcript(file), status.st_size, modified)


def _sources_in_zip(path: Path, archive: zipfile.ZipFile) -> Iterator[Source]:
    files = [member for member in archive.infolist() if not member.is_dir()]
    members = [member for member in files if not _HIDDEN_IN_ZIP.search(member.filename)]
    members.sort(key=lambda member: member.filename)
    read_suffixes = _JSON_SUFFIXES + _MARKDOWN_SUFFIXES
    try:
        zips.check(member for member in members if member.filename.lower().endswith(read_suffixes))
    except BadInput as error:
        raise BadInput(f"{path} is refused. {error}") from error

    # An archive that holds a single folder is read as that folder.
    top_folders = {member.filename.partition("/")[0] + "/" for member in members}
    prefix = top_folders.pop() if len(top_folders) == 1 else ""
    for member in members:
        yield Source(
            label=f"{path}/{member.filename}",
            name=member.filename.removeprefix(prefix).lstrip("/"),
            open=partial(archive.open, member),
            size=member.file_size,
            modified="{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z".format(*member.date_time),
        )
