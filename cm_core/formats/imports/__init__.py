"""Recognises the exports of other tools, and our own, and reads them as records, for `cm import`.

To add a format, write a generator from a `Source` to records (see `records.py`) in a module of this package. Add a
line to `IMPORTERS`, and name the format in `FORMATS`.

`chats.py` reads a chat export. `chatgpt.py`, with `chatgpt_markers.py` and `canvases.py`, and `claude_ai.py` each make
`turns.py` of a conversation. `archives.py` opens the zip archives that exports come in.
"""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath

from cm_core.formats import folders, zips
from cm_core.formats.imports import (
    archives,
    chats,
    claude_projects,
    earlier_skill,
    knowledge_graph,
    markdown_files,
    own_export,
)
from cm_core.formats.imports.records import Placed, Remark, Source, skipped
from cm_core.formats.transcripts.compression import open_transcript
from cm_core.formats.transcripts.lines import subagent_files
from cm_core.model.errors import BadInput, reason
from cm_core.text import dates, naming
from cm_core.text.markdown import vault_settings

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
    (r'[\[\s]*\{[^{]*"(?:conversations_memory|project_memories)"\s*:', claude_projects.memories),
    (r'[\[\s]*\{[\s\S]*"(?:is_starter_project"\s*:|docs"\s*:\s*\[\s*\{[^{]*"filename")', claude_projects.projects),
    (r'[\[\s]*\{\s*"uuid"[^{]*"prompt_template"\s*:', claude_projects.projects),
    # A single conversation, or a list of them within an object.
    (r'\{[\s\S]*"(?:chat_messages|current_node)"\s*:', chats.export),
    (r'\{[\s\S]*"mapping"\s*:\s*\{\s*"[^"]*"\s*:\s*\{\s*"(?:id|message|parent|children)"', chats.export),
    (r'[\[\s]*\{[\s\S]*"messages"\s*:\s*\[\s*\{[^{]*"sender"\s*:\s*"(?:human|assistant)"', chats.export),
    (r'\{\s*"uuid"[^{]*"summary"\s*:', chats.export),
)
# For the message about a file in no known format.
FORMATS = (
    "our own export, the earlier skill's folder or export, ChatGPT and Claude.ai exports, the transcripts of "
    "Claude Code and Codex, the MCP memory server's file, messages as JSON Lines, and Markdown. "
    "For documents, use cm ingest"
)

_MARKDOWN_SUFFIXES = (".md", ".markdown")
_JSON_SUFFIXES = (".json", ".jsonl")
_SETTINGS_FOLDER = f"{vault_settings.FOLDER}/"
_READ_ERRORS = (BadInput, OSError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
_MAX_NAMES_IN_REMARK = 5


def read(path: Path) -> Iterator[Placed]:
    """Yields the records in a folder, a zip archive or a single file."""
    if path.is_dir():
        yield from _read_folder(path)
    elif _is_zip(path):
        with zips.opened(path) as archive:
            yield from _read_archive(path, archive)
    else:
        yield from _read_single_file(path)


def _read_archive(path: Path, archive: zipfile.ZipFile) -> Iterator[Placed]:
    everything = {source.name: source for source in archives.sources_in(str(path), archive)}

    def read_setting(file: str) -> bytes:
        with suppress(*_READ_ERRORS):
            return everything[_SETTINGS_FOLDER + file].text().encode()
        return b""

    sources = {name: source for name, source in everything.items() if f"/{_SETTINGS_FOLDER}" not in f"/{name}"}
    yield from _read_collection(path.stem, sources, [], read_setting)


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
    yield from _read_collection(name, sources, left_out, vault_settings.in_folder(folder))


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


def _read_collection(
    name: str, sources: dict[str, Source], left_out: list[str], read_setting: vault_settings.Read
) -> Iterator[Placed]:
    """Reads the files of a folder or an archive, and ends with a remark on those that were left out."""
    if "index.json" in sources and ("tree.json" in sources or "history.json" in sources):
        yield from earlier_skill.folder(sources)
        return
    if own_export.FILE in sources and _importer_for(sources[own_export.FILE]) is own_export.export:
        # What lies beside it says the same in other formats.
        sources = {own_export.FILE: sources[own_export.FILE]}
    if "memory.toml" in sources:
        yield from _read_workspace(sources)
    else:
        notes = [source for source in sources.values() if source.name.lower().endswith(_MARKDOWN_SUFFIXES)]
        others = [source for source in sources.values() if not source.name.lower().endswith(_MARKDOWN_SUFFIXES)]
        yield from _read_notes(name, notes, sources, read_setting)
        yield from _read_other_files(others, left_out)
    if left_out:
        yield name, None, Remark(f"These files were left out: {_listed(left_out)}. cm ingest reads documents.")


def _read_workspace(sources: dict[str, Source]) -> Iterator[Placed]:
    for source in sources.values():
        if source.name.startswith(("relations/", "eval/")):
            yield from _read_or_skip(own_export.part_of_workspace, source)
        elif source.name.lower().endswith(_MARKDOWN_SUFFIXES):
            yield from _read_or_skip(markdown_files.markdown, source)
        elif source.name.endswith(_JSON_SUFFIXES):
            yield from _read_or_skip(_read_if_known, source)


def _read_notes(
    name: str, notes: list[Source], sources: dict[str, Source], read_setting: vault_settings.Read
) -> Iterator[Placed]:
    """Each goes into a folder of the collection's name, below the folder for new notes."""
    excluded = vault_settings.excluded(read_setting)
    periodic = vault_settings.periodic_notes(read_setting)
    excluded_names = []
    for source in notes:
        importer: Importer = partial(markdown_files.markdown, periodic=periodic)
        if excluded.has(source.name):
            excluded_names.append(source.name)
            importer = markdown_files.excluded
        elif _is_auto_memory(source, name, sources):
            importer = markdown_files.auto_memory
        yield from _read_or_skip(importer, replace(source, name=f"/{name.lstrip('.')}/{source.name}"))
    if excluded_names:
        yield name, None, Remark(f"Obsidian's templates and excluded files rank last: {_listed(excluded_names)}.")


def _read_other_files(sources: list[Source], left_out: list[str]) -> Iterator[Placed]:
    """Reads those in a known format, also in the archives that a chat export comes in. Adds the rest to `left_out`."""
    with ExitStack() as stack:
        unpacked = []
        for source in sources:
            try:
                inner = archives.chat_export_in(source, stack) if archives.is_archive(source) else []
            except _READ_ERRORS as error:
                yield skipped(source, None, reason(error))
            else:
                unpacked += inner or [source]
        known = []
        for source in unpacked:
            if source.name.endswith(_JSON_SUFFIXES) and _may_be_known(source):
                known.append(source)
            else:
                left_out.append(source.name)
        for source in known:
            yield from _read_or_skip(partial(_read_if_known, beside=known), source)


def _is_auto_memory(source: Source, collection_name: str, sources: dict[str, Source]) -> bool:
    """Whether the file lies beside a MEMORY.md, in a folder called memory."""
    has_index = str(PurePosixPath(source.name).with_name("MEMORY.md")) in sources
    return has_index and PurePosixPath(collection_name, source.name).parent.name == "memory"


def _listed(names: list[str]) -> str:
    return naming.first_few(names, _MAX_NAMES_IN_REMARK)


def _may_be_known(source: Source) -> bool:
    try:
        return _importer_for(source) is not None
    except _READ_ERRORS:
        # The attempt to import it will report why it cannot be read.
        return True


def _read_if_known(source: Source, beside: Sequence[Source] = ()) -> Iterator[Placed]:
    importer = _importer_for(source)
    if importer is claude_projects.memories:
        projects = [other for other in beside if _holds_projects(other)]
        yield from claude_projects.memories(source, claude_projects.names(projects))
    elif importer:
        yield from importer(source)


def _holds_projects(source: Source) -> bool:
    with suppress(*_READ_ERRORS):
        return _importer_for(source) is claude_projects.projects
    return False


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
