"""Takes in what a remote has. Both histories are filtered by each other's tombstones before they merge."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from cm_core.model.errors import Conflict, StoreError
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.vocab import FORMAT
from cm_core.ops.caller import Caller
from cm_core.ops.history import forget_caches
from cm_core.ops.reader import reading
from cm_core.store import dialogue, steps
from cm_core.store.backup.ownership import known_backups
from cm_core.store.catalog import sqlite_file
from cm_core.store.git import commit_queue, ignored_notes, leftovers
from cm_core.store.git.remote import Remote
from cm_core.store.history import (
    erasing,
    erasing_messages,
    erasure_plan,
    lineage,
    merge_answers,
    merge_commits,
    merge_repairs,
    pairing,
    rewrite,
    tombstones,
    withhold_ignored,
)
from cm_core.store.history.erasure_plan import ErasurePlan
from cm_core.store.history.merge_commits import NO_COMMON_ANCESTOR, Contents
from cm_core.store.history.merge_resolver import Resolver
from cm_core.store.history.pairing import MergePlan
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.local import guard_file
from cm_core.store.workspace import SETTINGS, TOMBSTONES, Workspace

# Once for the ids that are in the way, once for the paths, and once for the merge.
_MERGE_ROUNDS = 3
# The exit status of `git merge-base` while we have no commit.
_NO_HEAD = 128
# What a git host puts into a repository that it creates.
_FILE_OF_A_NEW_REPOSITORY = re.compile(r"(?i)(readme|licen[sc]e|\.git\w+)(\.\w+)?")
_FILE_OF_A_DIALOGUE = re.compile(rf"\d+/\d+/[^/]+\.jsonl|{TOMBSTONES}(message|conversation)-\w+")
_FORMAT_SETTING = re.compile(rb"""(?m)^format\s*=\s*["']?(\d+)""")


@dataclass
class Pull(ABC):
    """The steps of a sync with one remote that differ between notes and dialogue, and what they have to report."""

    caller: Caller
    remote: Remote
    files_changed: int = 0
    # The ids of the notes that both sides changed.
    conflicts: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    @abstractmethod
    def commit(self) -> None:
        """Commits what is pending here."""

    @abstractmethod
    def take_in(self, theirs: str | None) -> bool:
        """Erases what either side has forgotten, and merges the commit that was fetched, unless the remote is empty.

        Returns whether the remote's history has something that is forgotten, and so needs to be rewritten.
        """

    @abstractmethod
    def before_push(self) -> None:
        """Takes what must stay on this machine out of the commits that are about to be pushed."""

    @property
    def workspace(self) -> Workspace:
        """The workspace, opened anew each time, because a machine that joins takes over the remote's id."""
        return self.caller.workspace()

    def _tombstones_in(self, commit: str | None) -> set[str]:
        return tombstones.among(self.remote.repository.tree(commit, [TOMBSTONES]))

    def _is_new_to_us(self, theirs: str) -> bool:
        base = self.remote.repository.text("merge-base", "HEAD", theirs, allow=[NO_COMMON_ANCESTOR, _NO_HEAD])
        return base != theirs

    def _drop_what_was_fetched(self) -> None:
        """Keeps what was fetched, and is forgotten or was not merged, from staying among our objects."""
        leftovers.drop_remote_refs(self.remote.repository)
        leftovers.prune(self.remote.repository)

    def _purge_caches(self) -> None:
        self.warnings += forget_caches.purge(self.caller, self.workspace)
        if known_backups(self.workspace):
            self.warnings.append(Notice(Code.BACKUPS_HOLD_FORGOTTEN))


@dataclass
class NotesPull(Pull):
    """Syncs the workspace's main repository."""

    # The remote's commit, without what is forgotten.
    _theirs: str | None = None

    def commit(self) -> None:
        erasing.prepare(self.workspace)
        merge_repairs.hand_on_privacy_of_local_notes(self.workspace, self.caller.client)

    def take_in(self, theirs: str | None) -> bool:
        repository = self.remote.repository
        try:
            self._check_is_workspace(repository.tree(theirs))
            new_tombstones = self._tombstones_in(theirs) - self._tombstones_in(repository.head())
            remote_has_forgotten_text = self._apply_tombstones(theirs, new_tombstones)
            self._theirs = repository.resolve(self.remote.ref) if theirs else None
            if self._theirs and self._is_new_to_us(self._theirs):
                self._merge(self._theirs, has_new_tombstones=bool(new_tombstones))
        except BaseException:
            self._drop_what_was_fetched()
            raise
        if remote_has_forgotten_text:
            self._drop_what_was_fetched()
        if new_tombstones:
            # A guard is kept outside the workspace, so it can be here although its rule is not.
            guard_file.drop_forgotten(self.workspace)
        if erasing.unfinished(self.workspace):
            self._purge_caches()
            erasing.finish(self.workspace)
        return remote_has_forgotten_text

    def before_push(self) -> None:
        # The merge may have brought new patterns in `.gitignore`.
        local_before = ignored_notes.tree(self.remote.repository)
        self.commit()
        local_after = ignored_notes.tree(self.remote.repository)
        for path in sorted(local_after.keys() - local_before.keys()):
            self.warnings.append(Notice(Code.NO_LONGER_SYNCED, path=path))
        with self.workspace.lock():
            withhold_ignored.before_push(self.workspace, self._theirs)

    def _apply_tombstones(self, theirs: str | None, new_tombstones: set[str]) -> bool:
        """Erases what is forgotten from our history and the fetched one. Returns whether the fetched one had any.

        The old tombstones are applied too, since git itself can bring a note back.
        """
        repository = self.remote.repository
        workspace = self.workspace
        unfinished = erasing.unfinished(workspace)
        names = self._tombstones_in(repository.head()) | new_tombstones | unfinished
        if not names or (repository.head() == theirs and not unfinished):
            return False
        plans = erasure_plan.plan_erasure(lineage.complete_graphs(workspace), names)
        main_plan = plans[0]
        remote_has_forgotten_text = False
        if unfinished or any(self._changes_our_commits(plan) for plan in plans):
            erased = erasing.erase(
                workspace, names, plans, self.caller.client, tombstones.TAKE_OVER_SUBJECT, remote_ref=self.remote.ref
            )
            self.warnings += erased.warnings
            if erased.ids:
                self.warnings.append(Notice(Code.ERASED_HERE, ids=", ".join(erased.ids)))
            remote_has_forgotten_text = self.remote.ref in erased.refs
        elif main_plan.changed:
            rewritten_refs = rewrite.erase_from(main_plan, [self.remote.ref])
            remote_has_forgotten_text = bool(rewritten_refs)
        if new_tombstones or remote_has_forgotten_text:
            for plan in plans:
                self.warnings.extend(_warnings_about_doubts(plan, new_tombstones))
        return remote_has_forgotten_text

    def _changes_our_commits(self, plan: ErasurePlan) -> bool:
        """Whether the plan changes a commit other than those that were just fetched."""
        repository = plan.graph.repository
        if not plan.changed:
            return False
        if not repository.resolve(self.remote.ref):
            return True
        only_fetched = repository.text("rev-list", self.remote.ref, "--not", f"--exclude={self.remote.ref}", "--all")
        return not plan.changed_commits().issubset(only_fetched.split())

    def _merge(self, theirs: str, *, has_new_tombstones: bool) -> None:
        """Merges their commit. Notes of ours that are in the way of theirs first get another id or path."""
        repository = self.remote.repository
        workspace = self.workspace
        resolver = Resolver(workspace)
        for _ in range(_MERGE_ROUNDS):
            with workspace.lock():
                commit_queue.flush(workspace)
                ours = repository.head()
                plan = self._plan_merge(theirs)
                if plan is None or not plan.paths_in_the_way:
                    changed_paths = merge_commits.merge(repository, theirs, self.caller.client, resolver.resolve, plan)
                    self.files_changed += len(changed_paths)
                    break
                in_the_way = ", ".join(plan.paths_in_the_way)
            self.warnings += merge_repairs.before_merge(workspace, plan, self.caller.client)
        else:
            raise Conflict(f"The remote has another note in the place of {in_the_way}. Rename it here, and sync again.")
        if has_new_tombstones:
            # A file whose id is made from its path gets another one if that id is forgotten.
            sqlite_file.discard(workspace)
        self._finish_merge(resolver, [ours, theirs], plan or MergePlan())

    def _plan_merge(self, theirs: str) -> MergePlan | None:
        """The plan for the notes. None if we have no commit that they lack, and so simply take their files."""
        repository = self.remote.repository
        ours = repository.head()
        if ours is None or repository.text("merge-base", ours, theirs, allow=[NO_COMMON_ANCESTOR]) == ours:
            return None
        graph = VersionGraph(self.workspace, repository, tips=[theirs])
        return pairing.plan_merge(graph, graph.head, graph.snapshot(theirs))

    def _finish_merge(self, resolver: Resolver, parents: list[str | None], plan: MergePlan) -> None:
        with reading(self.caller, self.workspace) as reader:
            reader.refresh()
        self.conflicts += resolver.conflicts
        self.warnings += resolver.warnings
        self.warnings += merge_answers.reconcile(self.workspace, self.caller.client)
        self.warnings += merge_repairs.after_merge(
            self.workspace, plan, resolver.survivors, parents, self.caller.client
        )

    def _check_is_workspace(self, tree: dict[str, str]) -> None:
        """Raises unless the remote's files are those of a workspace in our format, or of a new repository."""
        if SETTINGS in tree:
            setting = _FORMAT_SETTING.search(self.remote.repository.blob(tree[SETTINGS]))
            if setting and int(setting[1]) != FORMAT:
                raise StoreError(
                    f"The remote has store format {int(setting[1])}, and this version reads {FORMAT}. Upgrade first."
                )
        elif not all(_FILE_OF_A_NEW_REPOSITORY.fullmatch(path) for path in tree):
            # Nobody wants their memory pushed into their code by a slip of the address.
            raise StoreError(
                "The remote holds something other than a workspace. Give an empty repository, or a workspace's."
            )


class DialoguePull(Pull):
    """Syncs the repository of the messages."""

    _part = erasing_messages.MESSAGES

    def commit(self) -> None:
        with dialogue.lock(self.workspace):
            self._part.commit(self.workspace)

    def take_in(self, theirs: str | None) -> bool:
        workspace = self.workspace
        remote_has_forgotten_text = False
        try:
            _check_is_dialogue(self.remote.repository.tree(theirs))
            has_erased = self._erase(self._tombstones_in(theirs) - self._our_tombstones())
            if theirs and self._is_new_to_us(theirs):
                remote_has_forgotten_text = self._merge(workspace, theirs)
        except BaseException:
            self._drop_what_was_fetched()
            raise
        if remote_has_forgotten_text:
            self._drop_what_was_fetched()
        if has_erased:
            self._purge_caches()
            erasing_messages.finish(workspace)
        return remote_has_forgotten_text

    def before_push(self) -> None:
        """Does nothing, since every message and step is shared."""

    def _erase(self, new_tombstones: set[str]) -> bool:
        """Erases what the other side has forgotten. Returns whether the caches have to be purged."""
        if not new_tombstones and not erasing_messages.is_unfinished(self.workspace):
            return False
        erasing_messages.erase(self.workspace, new_tombstones, self.remote.ref)
        return True

    def _our_tombstones(self) -> set[str]:
        return dialogue.tombstones_below(self.remote.repository.work_tree)

    def _merge(self, workspace: Workspace, theirs: str) -> bool:
        """Merges their files, without what is forgotten here. Returns whether they had any of that."""
        repository = self.remote.repository
        had_forgotten_text = False
        with dialogue.lock(workspace):
            self._part.commit(workspace)
            our_tombstones = self._our_tombstones()
            if our_tombstones - self._tombstones_in(theirs):
                had_forgotten_text = self._part.erase_from_history(workspace, [self.remote.ref], our_tombstones)
            theirs_after_erasing = repository.refs()[self.remote.ref]
            resolve = partial(_join_files, self._part, our_tombstones)
            changed_paths = merge_commits.merge(repository, theirs_after_erasing, self.caller.client, resolve)
            self.files_changed += len(changed_paths)
        with reading(self.caller, workspace) as reader:
            reader.dialogue.refresh(report=self.caller.report)
        return had_forgotten_text


class StepsPull(DialoguePull):
    """Syncs the repository of the steps. It comes after that of the messages, which brings the tombstones."""

    _part = erasing_messages.STEPS

    def commit(self) -> None:
        with dialogue.lock(self.workspace):
            steps.create(self.workspace)
            steps.commit(self.workspace)

    def _erase(self, new_tombstones: set[str]) -> bool:
        return erasing_messages.erase_steps(self.workspace, new_tombstones, self.remote.ref)


def _check_is_dialogue(tree: dict[str, str]) -> None:
    for path in tree:
        if not _FILE_OF_A_DIALOGUE.fullmatch(path) and not _FILE_OF_A_NEW_REPOSITORY.fullmatch(path):
            raise StoreError("The dialogue's remote holds something else. Give an empty repository, or a dialogue's.")


def _join_files(
    part: erasing_messages.Part,
    tombstone_names: set[str],
    path: str,
    base: bytes | None,
    ours: bytes | None,
    theirs: bytes | None,
) -> Contents:
    """Gives a conversation's file that both sides changed the lines of both. Of any other file, ours stays."""
    if not path.endswith(".jsonl"):
        return {path: ours}
    joined = (ours or b"") + b"\n" + (theirs or b"")
    return {path: part.without_forgotten(joined, tombstone_names)}


def _warnings_about_doubts(plan: ErasurePlan, new_tombstones: set[str]) -> Iterator[Notice]:
    """A warning for each file, and each deleted note, that was kept although it may be forgotten."""
    namesakes = {version for version in plan.namesakes if version.claims.id in new_tombstones}
    paths = {plan.graph.path_of(version) for version in plan.doubtful | namesakes if version.is_last}
    for path in sorted(paths):
        yield Notice(Code.FILE_KEPT_IN_DOUBT, path=path)
    for key, version in sorted(plan.doubtful_in_history().items()):
        yield Notice(Code.VERSION_KEPT_IN_DOUBT, path=plan.graph.path_of(version), name=lineage.version_id(key))
