"""Writes down what there is to know about a code repository."""

import os
from pathlib import Path

from cm_core.formats.code_repository import OVERVIEW, Repository, Topic
from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_of
from cm_core.model.relations import SUPERSEDES
from cm_core.model.results.exchange import Ingested
from cm_core.model.vocab import GLOBAL, id_prefix
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.exchange import generated_notes
from cm_core.ops.exchange.generated_notes import Run
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading_in
from cm_core.store import fields, linking, notefile
from cm_core.store.change import Change
from cm_core.store.local import bindings
from cm_core.text.markdown.header import Value

_FOCUSES = ("overview", "dependencies", "build", "conventions", "ci", "decisions")


@operation
def curate(
    caller: Caller,
    folder: str | os.PathLike[str] = ".",
    *,
    focus: str | None = None,
    depth: int = 2,
    dry_run: bool = False,
) -> Ingested:
    """Write a few related notes about a code repository, or renew them.

    `focus` names some of them, with commas. `depth` is how many levels of folders are described and looked into.
    """
    if not (root := caller.locate(folder)).is_dir():
        raise BadInput(f"{root} is not a folder. Give the folder of a code repository.")
    if not 0 <= depth <= 10:
        raise BadInput(f"The depth must be from 0 to 10, and is {depth}.")
    run, repository = Run(caller.workspace(), Draft(caller.today), dry_run), Repository(root, depth)
    topics = repository.topics()
    chosen = _focused(topics, focus)
    for path, why in repository.skipped:
        run.skip(path, why)
    binding = bindings.for_folder(caller.home, root).name
    if not caller.name and binding not in (GLOBAL, run.workspace.name):
        run.warnings.append(Notice(Code.REPOSITORY_USES_OTHER_WORKSPACE, folder=root, workspace=binding))
    if not chosen:
        if focus:
            run.warnings.append(Notice(Code.NOTHING_TO_CURATE_ON_FOCUS, folder=root, focus=focus))
        else:
            run.warnings.append(Notice(Code.NOTHING_TO_CURATE, folder=root))
        return run.result()
    identity = _identity(root, binding)
    ids = {topic.key: notefile.stable_id(id_prefix(topic.type), identity, topic.key) for topic in topics}
    with run.changing(caller) as change:
        for topic in chosen:
            _put(run, change, root, topic, ids)
        for topic in chosen:
            _relate(change, topic, ids)
        # An unreadable manifest must not look like a repository with no dependencies.
        is_whole = not focus and not repository.skipped
        for child in reading_in(caller, change).marked(f"parent:{ids[OVERVIEW]}") if is_whole else ():
            old = None if child.id in ids.values() else generated_notes.load(change, child.id)
            if old and generated_notes.is_generated(old) and "curated" in old.note.tags:
                run.remove(change, old)
        change.message = run.draft.text(f"Curate {repository.name}")
    return run.result()


def _focused(topics: list[Topic], focus: str | None) -> list[Topic]:
    words = [word.strip().lower() for word in (focus or "").split(",") if word.strip()]
    if not words or "all" in words:
        return topics

    def fits(word: str, names: str) -> bool:
        return any(name.startswith(word) for name in names.split())

    known = " ".join((*_FOCUSES, "testing architecture", *(f"{topic.type} {topic.words}" for topic in topics)))
    if unknown := [word for word in words if not fits(word, known)]:
        raise BadInput(f'"{unknown[0]}" is no focus. Use some of {", ".join(_FOCUSES)}.')
    return [each for each in topics if any(fits(word, f"{each.key} {each.type} {each.words}") for word in words)]


def _identity(root: Path, binding: str) -> str:
    """The same in every clone."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    return f"{binding}/{root.relative_to(top)}" if top and binding != GLOBAL else repr(str(root))


def _put(run: Run, change: Change, root: Path, topic: Topic, ids: dict[str, str]) -> None:
    note_id, draft, before = ids[topic.key], run.draft, len(run.nodes)
    values: dict[str, Value] = {"title": draft.text(topic.title), "type": topic.type, "tags": ["curated"]}
    values |= {"source": draft.text(f"{root.name}/{topic.source}".rstrip("/")), "confidence": "high"}
    day = fields.first_day(topic.header.get("source_date"))
    values |= {"source_date": day or draft.today, "temporal_confidence": None if day else "inferred"}
    if "status" in topic.header:
        values["status"] = topic.header["status"]
    if topic.key != OVERVIEW:
        values["parent"] = ids[OVERVIEW] if generated_notes.load(change, ids[OVERVIEW]) else None
    if run.put(change, note_id, values, draft.body(topic.text)) and len(run.nodes) == before:
        run.skip_unchanged(root / topic.source, topic.title)


def _relate(change: Change, topic: Topic, ids: dict[str, str]) -> None:
    own, overview, successor = (
        generated_notes.load(change, ids.get(key, "")) for key in (topic.key, OVERVIEW, topic.successor)
    )
    if own and overview and topic.key != OVERVIEW:
        linking.connect(change, own.note.id, topic.relation, overview.note.id)
    if (
        own
        and successor
        and successor is not own
        and linking.connect(change, successor.note.id, SUPERSEDES, own.note.id)
    ):
        linking.supersede(change, successor, own, day_of(change.now))
