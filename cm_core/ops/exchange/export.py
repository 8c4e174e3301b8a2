"""Writes a workspace to files, for other programs or for another home.

This module knows no format. To add one, write its function in `cm_core/formats/exports`, and list it in `WRITERS`.
"""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from cm_core.formats.exports import WRITERS, Writer
from cm_core.formats.exports.contents import Contents
from cm_core.model.errors import BadInput, NotFound
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.exchange import Exported
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.exchange import export_contents
from cm_core.ops.health import validate
from cm_core.ops.notes import drafts
from cm_core.ops.reader import reading
from cm_core.ops.search import filters
from cm_core.ops.search.filters import Day, Names
from cm_core.store import files
from cm_core.store.notefile import without_spans
from cm_core.store.workspace import Workspace, is_memory_file
from cm_core.text.privacy.private_spans import values_without_private

_ALL_FORMATS = "all"


@operation
def export(
    caller: Caller,
    format: str,
    output: str | os.PathLike[str] | None = None,
    *,
    type: Names = None,
    tag: Names = None,
    since: Day = None,
    until: Day = None,
    as_of: Day = None,
    kind: str | None = None,
    all: bool = False,
) -> Exported:
    """Write the workspace to a file. The format `all` writes one file for each format into a folder.

    Without `output`, the files go into the current folder, with names such as `shop.knowledge.json`.

    Notes that are no longer current are included and marked. Only the format `chunks` leaves them out, unless the
    argument `all` is set.
    """
    name = _format_named(format)
    wanted = filters.build(caller, type, tag, since, until, all, as_of)
    if kind:
        kind = drafts.choice("kind", kind, ("note", "message"))
    wanted = replace(wanted, kind=kind)
    workspace = caller.workspace()
    if not workspace.exists:
        raise NotFound(f"The workspace {workspace.name} has no notes yet. cm init --list shows those that have.")

    target = caller.locate("." if output is None else output)
    writers = WRITERS if name == _ALL_FORMATS else {name: WRITERS[name]}
    is_folder = name == _ALL_FORMATS or target.is_dir() or str(output).endswith("/")
    outputs = []
    for format_name, writer in writers.items():
        file_name = writer.default_file(workspace.name) if output is None else writer.file
        path = target / file_name if is_folder else target
        _check_path(caller, workspace, writer, path)
        outputs.append(_Output(format_name, writer, path))

    warnings: list[Notice] = []
    messages = export_contents.MessageStream(workspace, wanted)
    needs_topics = any(writer.needs_topics for writer in writers.values())
    with reading(caller, workspace, refresh=True) as reader:
        contents = export_contents.collect(reader, wanted, messages, warnings, renew_topics=needs_topics)
    _write(outputs, contents, target)
    warnings += _format_warnings(outputs, contents, workspace)

    return Exported(
        path=str(target if name == _ALL_FORMATS else outputs[0].path),
        files=[str(written.path) for written in outputs],
        nodes=len(contents.knowledge),
        relations=len(contents.relations),
        messages=messages.count,
        score=validate.validate(caller).score,
        warnings=warnings,
    )


@dataclass(frozen=True)
class _Output:
    """One file to write."""

    format: str
    writer: Writer
    path: Path


def _format_named(typed: str) -> str:
    for name, writer in WRITERS.items():
        if typed in writer.aliases:
            return name
    return drafts.choice("format", typed, (*WRITERS, _ALL_FORMATS))


def _check_path(caller: Caller, workspace: Workspace, writer: Writer, path: Path) -> None:
    """Refuses a path at which the export could overwrite one of the memory's own files, or be taken for a note."""
    if writer.belongs_in_vault and path.suffix == Path(writer.file).suffix:
        return
    would_be_a_note = path.suffix == ".md" and path.is_relative_to(workspace.notes_path)
    if is_memory_file(caller.home, path) or would_be_a_note:
        raise BadInput(f"{path} lies among the memory's own files. Choose a place outside them.")
    if os.path.lexists(path) and not path.is_file():
        raise BadInput(f"{path} is no regular file. Name a file or a folder.")


def _write(outputs: list[_Output], contents: Contents, target: Path) -> None:
    allowed = {output.format: _allowed_for(output.writer, contents) for output in outputs}
    with files.explained(f"write to {target}"):
        for output in outputs:
            texts = output.writer.write(allowed[output.format])
            files.write_stream(output.path, (text.encode(errors="backslashreplace") for text in texts))


def _allowed_for(writer: Writer, contents: Contents) -> Contents:
    """The contents without the private notes and private text that this format must not have."""
    if writer.lossless:
        return contents
    pages = []
    for page in contents.pages:
        if page.note.private and writer.for_sharing:
            continue
        if page.has_spans:
            page = replace(page, note=without_spans(page.note))
        pages.append(page)
    return replace(contents, pages=pages, relations=values_without_private(contents.relations))


def _format_warnings(outputs: list[_Output], contents: Contents, workspace: Workspace) -> list[Notice]:
    """Says what the chosen formats have left out, and which file does not work where it is."""
    warnings = []

    shared_formats = [output.format for output in outputs if output.writer.for_sharing]
    private_notes = [page for page in contents.knowledge.values() if page.note.private]
    if shared_formats and private_notes:
        formats = ", ".join(shared_formats)
        warnings.append(Notice(Code.PRIVATE_NOTES_NOT_EXPORTED, formats=formats, count=len(private_notes)))

    is_lossless = all(output.writer.lossless for output in outputs)
    if not is_lossless and any(page.has_spans for page in contents.pages):
        lossless_formats = [name for name, writer in WRITERS.items() if writer.lossless]
        warnings.append(Notice(Code.PRIVATE_SPANS_NOT_EXPORTED, lossless=", ".join(lossless_formats)))

    for output in outputs:
        if output.writer.belongs_in_vault and not output.path.is_relative_to(workspace.notes_path):
            warnings.append(Notice(Code.CANVAS_OUTSIDE_VAULT, folder=workspace.notes_path))
    return warnings
