"""Imports what another tool, or another home, has kept. Running it again adds only what is missing."""

import os
from dataclasses import replace
from pathlib import Path

from cm_core.formats import imports
from cm_core.formats.histories.clients import HISTORIES
from cm_core.formats.histories.history import History
from cm_core.formats.imports.records import Placed
from cm_core.model.errors import BadInput, Conflict
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.agent import Item
from cm_core.model.results.exchange import Imported
from cm_core.ops.agent import working_memory
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.exchange import history_import, import_dialogue
from cm_core.ops.exchange.import_writer import ImportWriter, Tally
from cm_core.ops.notes.drafts import Draft
from cm_core.store.change import changing
from cm_core.store.workspace import is_name

_LEGACY_SUFFIX = ".legacy"


@operation
def import_(
    caller: Caller,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    history: bool = False,
    all: bool = False,
    dry_run: bool = False,
) -> Imported:
    """Import a file, a zip archive or a folder, in any known format. A bad record is skipped and reported.

    What already exists is kept, unless `overwrite` is set. Messages are never replaced.

    In place of a path, a coding agent's name such as "claude-code" imports this project's history, or with `all` that
    of every project, each into its workspace. A file of that name comes first, unless `history` or `all` is set.
    """
    named_history = HISTORIES.get(path) if isinstance(path, str) else None
    source = caller.locate(path)
    if named_history and (history or all or not source.exists()):
        return history_import.run(
            caller, named_history, within=None, all_projects=all, overwrite=overwrite, dry_run=dry_run
        )
    if owner := _history_in(source):
        return history_import.run(
            caller, owner, within=source, all_projects=False, overwrite=overwrite, dry_run=dry_run
        )
    if history or all or dry_run:
        raise BadInput(f"That option is for a coding agent's history. Give one of: {', '.join(HISTORIES)}.")
    imported = _import_files(caller, source, overwrite)
    if named_history:
        imported.warnings.append(Notice(Code.FILE_NAMED_LIKE_CLIENT, path=source, name=named_history.name))
    return imported


def _history_in(folder: Path) -> History | None:
    """The client whose history this folder holds, or is a project's part of."""
    if not folder.is_dir():
        return None
    for history in HISTORIES.values():
        if history.is_held_by(folder):
            return history
    return None


def _import_files(caller: Caller, source: Path, overwrite: bool) -> Imported:
    caller, source = _take_over_legacy_folder(caller, source)
    if not source.exists():
        raise BadInput(f"{source} does not exist.")
    if not (source.is_dir() or source.is_file()):
        raise BadInput(f"{source} is no regular file. Save it to one first.")
    workspace = caller.workspace()
    if source.is_dir() and source in (workspace.path.resolve(), workspace.vault):
        raise BadInput(f"{source} is this workspace itself. To copy its notes, name another one with -w.")

    tally = Tally(Draft(caller.today))
    other_records = import_dialogue.store_from(caller, source, tally)
    if other_records:
        with changing(workspace, caller.client) as change:
            ImportWriter(caller, change, tally, overwrite).write(other_records)
            change.message = tally.draft.text(f"Import {source.name}")
        tally.warnings += change.warnings
        _import_working_memory(caller, other_records, tally.draft)
    elif tally.total() == 0:
        raise BadInput(f"{source} holds nothing that can be imported. {_why_nothing_was_imported(tally)}.")

    return Imported(
        workspace=workspace.name,
        nodes=tally.nodes,
        messages=tally.messages,
        steps=tally.steps,
        relations=tally.relations,
        repeated=tally.repeated,
        skipped=tally.skipped,
        redacted=tally.draft.redacted,
        warnings=tally.warnings,
    )


def _import_working_memory(caller: Caller, records: list[Placed], draft: Draft) -> None:
    items = [record for _, _, record in records if isinstance(record, Item)]
    if items:
        masked_items = [replace(item, content=draft.body(item.content)) for item in items]
        working_memory.import_items(caller, masked_items)


def _why_nothing_was_imported(tally: Tally) -> str:
    if not tally.skipped:
        return f"cm import reads {imports.FORMATS}"
    first = tally.skipped[0]
    if first.line:
        return f"Record {first.line}: {first.reason}"
    return f"File {first.path}: {first.reason}"


def _take_over_legacy_folder(caller: Caller, source: Path) -> tuple[Caller, Path]:
    """Handles a source that is a folder of the earlier skill, and lies where a workspace of its name would.

    The folder is renamed to `<name>.legacy`, and imported into a workspace that takes over its name. Returns the
    caller and the source to go on with. For any other source, they are unchanged.
    """
    legacy = source.with_name(source.name + _LEGACY_SUFFIX) if source.name else source
    if source.parent != caller.home.path or caller.name not in (None, source.name):
        return caller, source
    if (source / "index.json").exists() and not (source / "memory.toml").exists():
        if legacy.exists():
            raise Conflict(f"{source} would be kept as {legacy}, which exists. Move that one away first.")
        # It must be readable, and its name usable, before it is moved.
        list(imports.read(source))
        if not is_name(source.name):
            raise BadInput(f'"{source.name}" cannot name a workspace. Choose another name with -w.')
        source.rename(legacy)
    if (legacy / "index.json").exists():
        return replace(caller, name=source.name), legacy
    return caller, source
