"""Makes notes about a code repository, such as how it is built and what it depends on."""

import os
from dataclasses import dataclass
from pathlib import Path

from cm_core.config import git_folders
from cm_core.formats.repository import git_log
from cm_core.formats.repository.topic import Topic
from cm_core.formats.repository.topics import OVERVIEW, Repository
from cm_core.model.errors import BadInput, Unavailable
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
from cm_core.store import fields, linking, note_ids
from cm_core.store.change import Change
from cm_core.store.local import bindings
from cm_core.store.project.work_tree import WorkTree
from cm_core.text.markdown.header import Value

_FOCUSES = ("overview", "dependencies", "build", "conventions", "ci", "decisions", "history")
# These are accepted too, though the error message does not suggest them.
_OTHER_FOCUSES = ("testing", "architecture", "instructions", "reverts", "fixes", "config")
_MAX_DEPTH = 10
_TAG = "curated"


@dataclass(frozen=True)
class _Log:
    """The topics from git's log. Unless that is whole, one that is missing may still be in the repository."""

    topics: list[Topic]
    is_whole: bool


@operation
def curate(
    caller: Caller,
    folder: str | os.PathLike[str] = ".",
    *,
    focus: str | None = None,
    depth: int = 2,
    dry_run: bool = False,
) -> Ingested:
    """Write a few related notes about a code repository, or update the ones from an earlier run.

    `focus` limits the run to some topics, separated by commas, such as `build,ci`. Any other word picks the topics
    that mention it. `depth` is how many levels of folders are read and described.
    """
    root = caller.locate(folder)
    if not root.is_dir():
        raise BadInput(f"{root} is not a folder. Give the folder of a code repository.")
    if not 0 <= depth <= _MAX_DEPTH:
        raise BadInput(f"The depth must be from 0 to {_MAX_DEPTH}, and is {depth}.")

    run = Run(caller.workspace(), Draft(caller.today), dry_run)
    repository = Repository(root, depth)
    log = _read_log(root)
    topics = repository.topics() + log.topics
    chosen = _topics_in_focus(topics, focus)
    for path, why in repository.skipped.items():
        run.skip(path, why)
    bound_workspace = bindings.for_folder(caller.home, root).name
    if not caller.name and bound_workspace not in (GLOBAL, run.workspace.name):
        run.warnings.append(Notice(Code.REPOSITORY_USES_OTHER_WORKSPACE, folder=root, workspace=bound_workspace))
    if not chosen:
        if focus:
            run.warnings.append(Notice(Code.NOTHING_TO_CURATE_ON_FOCUS, folder=root, focus=focus))
        else:
            run.warnings.append(Notice(Code.NOTHING_TO_CURATE, folder=root))
        return run.result()

    identity = _repository_identity(root, bound_workspace)
    ids_by_key = {topic.key: note_ids.stable_id(id_prefix(topic.type), identity, topic.key) for topic in topics}
    with run.changing(caller) as change:
        for topic in chosen:
            _write_topic(run, change, root, topic, ids_by_key)
        for topic in chosen:
            _relate_topic(change, topic, ids_by_key)
        # An unreadable manifest must not look like a repository with no dependencies.
        if not focus and not repository.skipped:
            _remove_vanished_topics(caller, run, change, ids_by_key, keeps_log=not log.is_whole)
        change.message = run.draft.text(f"Curate {repository.name}")
    return run.result()


def _read_log(root: Path) -> _Log:
    """Reads the latest commits that touch this folder."""
    tree = WorkTree.around(root)
    if tree is None:
        return _Log([], is_whole=False)
    try:
        commits = git_log.parse(tree.git(*git_log.ARGUMENTS, "--", f":(literal){root}"))
    except Unavailable:
        # The repository may have no commit yet.
        return _Log([], is_whole=False)
    is_shallow = os.path.exists(f"{tree.common_folder}/shallow")
    # The first commit of a shallow clone seems to add every file.
    return _Log(git_log.topics(commits[:-1] if is_shallow else commits, tree.has), is_whole=not is_shallow)


def _topics_in_focus(topics: list[Topic], focus: str | None) -> list[Topic]:
    words = [word.strip().lower() for word in (focus or "").split(",") if word.strip()]
    if not words or "all" in words:
        return topics

    known_names = [*_FOCUSES, *_OTHER_FOCUSES]
    for topic in topics:
        known_names += f"{topic.type} {topic.words}".split()
    other_words = [word for word in words if not _begins_a_name(word, known_names)]
    for word in other_words:
        if not any(_mentions(topic, word) for topic in topics):
            raise BadInput(f'"{word}" is no focus. Use some of {", ".join(_FOCUSES)}.')

    chosen = []
    for topic in topics:
        names = f"{topic.key} {topic.type} {topic.words}".split()
        is_named = any(_begins_a_name(word, names) for word in words)
        if is_named or any(_mentions(topic, word) for word in other_words):
            chosen.append(topic)
    return chosen


def _mentions(topic: Topic, word: str) -> bool:
    return word in topic.title.lower() or word in topic.text.lower()


def _begins_a_name(word: str, names: list[str]) -> bool:
    return any(name.startswith(word) for name in names)


def _repository_identity(root: Path, bound_workspace: str) -> str:
    """The text from which the notes' ids are made. For a git repository, it is the same in every clone."""
    git_root = git_folders.top_around(str(root))
    if git_root and bound_workspace != GLOBAL:
        return f"{bound_workspace}/{root.relative_to(git_root)}"
    return repr(str(root))


def _write_topic(run: Run, change: Change, root: Path, topic: Topic, ids_by_key: dict[str, str]) -> None:
    draft = run.draft
    stated_day = fields.first_day(topic.header.get("source_date"))
    values: dict[str, Value] = {
        "title": draft.text(topic.title),
        "type": topic.type,
        "tags": [_TAG, *topic.tags],
        "source": draft.text(f"{root.name}/{topic.source}".rstrip("/")),
        "confidence": "high",
        "loaded_by": list(topic.loaded_by),
        "source_date": stated_day or draft.today,
        "temporal_confidence": None if stated_day else "inferred",
    }
    if "status" in topic.header:
        values["status"] = topic.header["status"]
    if topic.key != OVERVIEW:
        overview = generated_notes.load(change, ids_by_key[OVERVIEW])
        values["parent"] = ids_by_key[OVERVIEW] if overview else None

    written_before = len(run.nodes)
    is_up_to_date = run.put(change, ids_by_key[topic.key], values, draft.body(topic.text))
    if is_up_to_date and len(run.nodes) == written_before:
        run.skip_unchanged(root / topic.source, topic.title)


def _relate_topic(change: Change, topic: Topic, ids_by_key: dict[str, str]) -> None:
    """Relates a topic's note to the overview, and to the decision that has replaced it, if there is one."""
    file = generated_notes.load(change, ids_by_key[topic.key])
    overview = generated_notes.load(change, ids_by_key.get(OVERVIEW, ""))
    successor = generated_notes.load(change, ids_by_key.get(topic.successor, ""))
    if not file:
        return
    if overview and topic.key != OVERVIEW:
        linking.connect(change, file.note.id, topic.relation, overview.note.id)
    if successor and successor is not file:
        is_new_relation = linking.connect(change, successor.note.id, SUPERSEDES, file.note.id)
        if is_new_relation:
            linking.supersede(change, successor, file, day_of(change.now))


def _remove_vanished_topics(
    caller: Caller, run: Run, change: Change, ids_by_key: dict[str, str], *, keeps_log: bool
) -> None:
    """Removes the notes of an earlier run whose topic the repository no longer has."""
    for child in reading_in(caller, change).marked(f"parent:{ids_by_key.get(OVERVIEW)}"):
        if child.id in ids_by_key.values() or (keeps_log and git_log.TAG in child.tags):
            continue
        file = generated_notes.load(change, child.id)
        if file and generated_notes.is_generated(file) and _TAG in file.note.tags:
            run.remove(change, file)
