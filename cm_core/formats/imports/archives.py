"""The files in a zip archive, and in the archives within a chat export."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import PurePosixPath

from cm_core.formats import zips
from cm_core.formats.imports.records import Source
from cm_core.model.errors import BadInput
from cm_core.text.markdown import vault_settings

_READ_SUFFIXES = (".json", ".jsonl", ".md", ".markdown", ".zip")
_HIDDEN = re.compile(rf"(^|/)((?!{re.escape(vault_settings.FOLDER)}/)\.|__MACOSX/)")
_PART_OF_CHAT_EXPORT = re.compile(r"(?i)(^|/)(conversations|projects|memories)(-\d+|/[^/]+)?\.json$")


def sources_in(label: str, archive: zipfile.ZipFile) -> Iterator[Source]:
    """Hidden files are left out, but for Obsidian's settings."""
    files = [member for member in archive.infolist() if not member.is_dir()]
    members = [member for member in files if not _HIDDEN.search(member.filename)]
    members.sort(key=lambda member: member.filename)
    try:
        zips.check(member for member in members if member.filename.lower().endswith(_READ_SUFFIXES))
    except BadInput as error:
        raise BadInput(f"{label} is refused. {error}") from error

    # An archive that holds a single folder is read as that folder.
    top_folders = {member.filename.partition("/")[0] + "/" for member in members}
    prefix = top_folders.pop() if len(top_folders) == 1 else ""
    for member in members:
        yield Source(
            label=f"{label}/{member.filename}",
            name=member.filename.removeprefix(prefix).lstrip("/"),
            open=partial(archive.open, member),
            size=member.file_size,
            modified="{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z".format(*member.date_time),
        )


def chat_export_in(inner: Source, stack: ExitStack) -> list[Source]:
    """The files of an archive that lies in a folder or another archive. None, unless it is a chat export.

    They can be read until the stack is closed.
    """
    with inner.open() as stream:
        if not any(map(_PART_OF_CHAT_EXPORT.search, zips.opened(stream).namelist())):
            return []
        # Within another archive, each step back would unpack it again from its start.
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        stream.seek(0)
        shutil.copyfileobj(stream, copy)
    return list(sources_in(inner.label, stack.enter_context(zips.opened(copy))))


def is_archive(source: Source) -> bool:
    return PurePosixPath(source.name).suffix.lower() == ".zip"
