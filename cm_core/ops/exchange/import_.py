"""Brings in what another tool, or another home, has kept. Running it again adds only what is missing."""

import os
from dataclasses import replace
from pathlib import Path

from cm_core.formats import imports
from cm_core.formats.imports.records import Placed, Remark
from cm_core.formats.messages import Said
from cm_core.model.errors import BadInput, Conflict, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress
from cm_core.model.results.agent import Item
from cm_core.model.results.exchange import Imported, Skipped
from cm_core.ops.agent import working_memory
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.declaration import operation
from cm_core.ops.exchange.import_writer import ImportWriter, Tally
from cm_core.ops.notes.drafts import Draft
from cm_core.store.change import changing
from cm_core.store.workspace import is_name

_BATCH_CHARACTERS, _BATCH_MESSAGES = 4_000_000, 5_000
_KEPT = ".legacy"


@operation
def import_(caller: Caller, path: str | os.PathLike[str], *, overwrite: bool = False) -> Imported:
    """Import a file, a zip archive or a folder, of any known format. A bad record is reported, and the rest goes on.

    What is there already is kept, unless `overwrite` is set. Messages are never replaced.
    """
    caller, source = _taking_over(caller, caller.locate(path))
    if not source.exists():
        raise BadInput(f"{source} does not exist.")
    if not (source.is_dir() or source.is_file()):
        raise BadInput(f"{source} is no regular file. Save it to one first.")
    workspace, tally = caller.workspace(), Tally(Draft(caller.today))
    if source.is_dir() and source in (workspace.path.resolve(), workspace.vault):
        raise BadInput(f"{source} is this workspace itself. To copy its notes, name another one with -w.")
    batch: list[tuple[str, int | None, Said]] = []
    others: list[Placed] = []
    size = 0
    for file, position, record in imports.read(source):
        if isinstance(record, Skipped):
            tally.skip(file, position, record.reason)
        elif isinstance(record, Remark):
            tally.warnings.append(Notice(Code.PARTLY_IMPORTED, remark=tally.draft.text(record.text)))
        elif not isinstance(record, Said):
            others.append((file, position, record))
        else:
            batch.append((file, position, record))
            if (size := size + len(record.text)) > _BATCH_CHARACTERS or len(batch) >= _BATCH_MESSAGES:
                _store(caller, batch, tally)
                batch, size = [], 0
    _store(caller, batch, tally)
    if others:
        with changing(workspace, caller.client) as change:
            ImportWriter(caller, change, tally, overwrite).take(others)
            change.message = tally.draft.text(f"Import {source.name}")
        tally.warnings += change.warnings
        if items := [record for _, _, record in others if isinstance(record, Item)]:
            working_memory.import_items(
                caller, [replace(item, content=tally.draft.body(item.content)) for item in items]
            )
    if not tally.counts and not others:
        first = next(iter(tally.skipped), None)
        why = f"{'Record' if first.line else 'File'} {first.line or first.path}: {first.reason}" if first else None
        raise BadInput(f"{source} holds nothing that can be imported. {why or f'cm import reads {imports.FORMATS}'}.")
    counts = {name: tally.counts[name] for name in ("nodes", "messages", "relations", "repeated")}
    return Imported(
        workspace=workspace.name,
        **counts,
        skipped=tally.skipped,
        redacted=tally.draft.redacted,
        warnings=tally.warnings,
    )


def _store(caller: Caller, batch: list[tuple[str, int | None, Said]], tally: Tally) -> None:
    checked = []
    for file, position, said in batch:
        try:
            if whole := messages.check(said, tally.draft):
                checked.append((file, position, whole))
        except BadInput as error:
            tally.skip(file, position, reason(error))
    stored = messages.store(caller, [said for _, _, said in checked]) if checked else []
    for (file, position, _), (message, outcome) in zip(checked, stored, strict=True):
        tally.counts[{"new": "messages", "differs": "differs"}.get(outcome, "repeated")] += 1
        if outcome == "differs":
            tally.skip(file, position, f"{message.id} exists with another text, and messages are never changed")
    caller.report(Progress("Importing (messages)", tally.counts.total()))


def _taking_over(caller: Caller, source: Path) -> tuple[Caller, Path]:
    """A folder of the earlier skill in this home is kept as `<name>.legacy`, and a workspace takes over its name."""
    kept = source.with_name(source.name + _KEPT) if source.name else source
    if source.parent != caller.home.path or caller.name not in (None, source.name):
        return caller, source
    if (source / "index.json").exists() and not (source / "memory.toml").exists():
        if kept.exists():
            raise Conflict(f"{source} would be kept as {kept}, which exists. Move that one away first.")
        # It must be readable, and its name usable, before it is moved.
        list(imports.read(source))
        if not is_name(source.name):
            raise BadInput(f'"{source.name}" cannot name a workspace. Choose another name with -w.')
        source.rename(kept)
    return (replace(caller, name=source.name), kept) if (kept / "index.json").exists() else (caller, source)
