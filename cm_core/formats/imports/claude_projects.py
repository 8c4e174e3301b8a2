"""What Claude.ai's export has besides conversations: its memory of the user, and projects with their documents."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from cm_core.formats import messages
from cm_core.formats.imports import turns
from cm_core.formats.imports.records import (
    NoteRecord,
    Placed,
    Record,
    Remark,
    Source,
    convert_each,
    entries_in,
    require_text,
)

_SOURCE = "Claude.ai"


def projects(source: Source) -> Iterator[Placed]:
    """Reads `projects.json`, or one file of the folder `projects`."""
    with source.reading() as text:
        yield from convert_each(source, entries_in(text, "projects"), _project)


def memories(source: Source, project_names: Mapping[str, str] | None = None) -> Iterator[Placed]:
    convert = partial(_memories, project_names=project_names or {}, created=source.modified)
    with source.reading() as text:
        yield from convert_each(source, entries_in(text, "memories"), convert)


def names(sources: Iterable[Source]) -> dict[str, str]:
    """The name of each project in these files, by its id. A project's memory has only the id."""
    found = {}

    def note_name(project: Any) -> list[Record]:
        found[str(project["uuid"])] = require_text(project["name"])
        return []

    for source in sources:
        with source.reading() as text:
            # What is wrong with a file is reported when its projects are read.
            list(convert_each(source, entries_in(text, "projects"), note_name))
    return found


def _project(project: dict[str, Any]) -> Iterator[Record]:
    name = require_text(project.get("name") or "Project")
    project_id = str(project.get("uuid") or name)
    if project.get("is_starter_project"):
        yield Remark(f'The project "{name}" was left out, since it is an example that comes with Claude.ai.')
        return
    created = messages.time_of(project.get("created_at"))
    paragraphs = [require_text(project.get(key) or "") for key in ("description", "prompt_template")]
    if about := "\n\n".join(filter(str.strip, paragraphs)):
        yield turns.note((project_id,), f"{name}: instructions", about, _SOURCE, created)
    for document in project.get("docs") or ():
        file_name = require_text(document.get("filename") or "Document")
        content = require_text(document.get("content") or "")
        if not content.strip():
            yield Remark(f'The export has no text for "{file_name}" of the project "{name}".')
            continue
        key = (project_id, str(document.get("uuid") or file_name))
        added = messages.time_of(document.get("created_at")) or created
        yield turns.note(key, f"{name}: {file_name}", content, _SOURCE, added)


def _memories(stored: dict[str, Any], project_names: Mapping[str, str], created: str) -> Iterator[NoteRecord]:
    account = str(stored.get("account_uuid") or "")
    # For each memory, its key, its title and its text.
    found = [("", "Claude's memory", stored.get("conversations_memory"))]
    for project_id, text in dict(stored.get("project_memories") or {}).items():
        found.append((project_id, f"{project_names.get(project_id, f'Project {project_id}')}: Claude's memory", text))
    for file in stored.get("memory_files") or ():
        found.append((file["path"], f"Claude's memory: {file['path'].lstrip('/')}", file["content"]))
    for key, title, text in found:
        if text and require_text(text).strip():
            yield turns.note(("memory", account, key), title, text, _SOURCE, created)
