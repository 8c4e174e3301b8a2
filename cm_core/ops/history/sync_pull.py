"""Takes in what a remote has. Both histories are filtered by each other's tombstones before they merge."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from cm_core.model.errors import Conflict, StoreError
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.vocab import FORMAT
from cm_core.ops.caller import Caller
from cm_core.ops.history import forget_caches
from cm_core.ops.reader import reading
from cm_core.store import dialogue
from cm_core.store.backup.ownership import known_backups
from cm_core.store.catalog import sqlite_file
from cm_core.store.git import commit_queue, ignored_notes, leftovers
from cm_core.store.git.remote import Remote
from cm_core.store.history import (
    erasing,
    erasing_messages,
    erasure_plan,
    lineage,
    merge_commits,
    merge_repairs,
    pairing,
    rewrite,
    tombstones,
    withhold_ignored,
)
from cm_core.store.history.erasure_plan import ErasurePlan
from cm_core.store.history.pairing import MergePlan
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.workspace import SETTINGS, TOMBSTONES, Workspace

# Once for the ids that are in the way, once for the paths, and once for the merge.
_ROUNDS = 3
_OF_A_NEW_REPOSITORY = re.compile(r"(?i)(readme|licen[sc]e|\.git\w+)(\.\w+)?")
_OF_A_DIALOGUE = re.compile(rf"\d+/\d+/[^/]+\.jsonl|{TOMBSTONES}(message|conversation)-\w+")


@dataclass
class _Pull:
    caller: Caller
    remote: Remote
    changed: int = 0
    conflicts: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    @property
    def workspace(self) -> Workspace:
        """Opened anew each time, because a machine that joins takes over the remote's id."""
        return self.caller.workspace()

    def _tombstones(self, commit: str | None) -> set[str]:
        return tombstones.among(self.remote.repository.tree(commit, [TOMBSTONES]))

    def _is_news(self, theirs: str) -> bool:
        return self.remote.repository.text("merge-base", "HEAD", theirs, allow=[1, 128]) != theirs

    @contextmanager
    def _dropping(self, is_needed: Callable[[], bool]) -> Iterator[None]:
        """What was fetched and is not wanted must not stay among our objects."""
        try:
            yield
        except BaseException:
            self._drop()
            raise
        if is_needed():
            self._drop()

    def _drop(self) -> None:
        leftovers.drop_remote_refs(self.remote.repository)
        leftovers.prune(self.remote.repository)

    def _purge(self) -> None:
        self.warnings += forget_caches.purge(self.caller, self.workspace)
        if known_backups(self.workspace):
            self.warnings.append(Notice(Code.BACKUPS_HOLD_FORGOTTEN))


@dataclass
class NotesPull(_Pull):
    # The remote's commit, without what is forgotten.
    _theirs: str | None = None

    def commit(self) -> None:
        erasing.prepare(self.workspace)
        merge_repairs.seal_local_sources(self.workspace, self.caller.client)

    def take(self, theirs: str | None) -> bool:
        """Returns whether the remote's history has notes that are forgotten here."""
        repository, is_tainted = self.remote.repository, False
        with self._dropping(lambda: is_tainted):
            self._check(repository.tree(theirs))
            arrived = self._tombstones(theirs) - self._tombstones(repository.head())
            is_tainted = self._obey_tombstones(theirs, arrived)
            self._theirs = theirs and repository.resolve(self.remote.ref)
            if self._theirs and self._is_news(self._theirs):
                self._merge(self._theirs, has_new_tombstones=bool(arrived))
        if erasing.unfinished(self.workspace):
            self._purge()
            erasing.finish(self.workspace)
        return is_tainted

    def before_push(self) -> None:
        # The merge may have brought new patterns in `.gitignore`.
        local = ignored_notes.tree(self.remote.repository)
        self.commit()
        for path in sorted(ignored_notes.tree(self.remote.repository).keys() - local):
            self.warnings.append(Notice(Code.NO_LONGER_SYNCED, path=path))
        with self.workspace.lock():
            withhold_ignored.before_push(self.workspace, self._theirs)

    def _obey_tombstones(self, theirs: str | None, arrived: set[str]) -> bool:
        """Old ones too, since git itself can bring a note back. Returns whether the remote's history had any."""
        repository, workspace = self.remote.repository, self.workspace
        unfinished = erasing.unfinished(workspace)
        names = self._tombstones(repository.head()) | arrived | unfinished
        if not names or (repository.head() == theirs and not unfinished):
            return False
        plans = erasure_plan.plan_erasure(lineage.complete_graphs(workspace), names)
        is_tainted = False
        if unfinished or any(self._is_among_our_commits(each) for each in plans):
            erased = erasing.erase(
                workspace, names, plans, self.caller.client, tombstones.TAKING_OVER, remote_ref=self.remote.ref
            )
            self.warnings += erased.warnings
            if erased.ids:
                self.warnings.append(Notice(Code.ERASED_HERE, ids=", ".join(erased.ids)))
            is_tainted = self.remote.ref in erased.refs
        elif plans[0].changed:
            is_tainted = bool(rewrite.erase_from(plans[0], [self.remote.ref]))
        if arrived or is_tainted:
            self.warnings += (warning for each in plans for warning in _doubts(each, arrived))
        return is_tainted

    def _is_among_our_commits(self, found: ErasurePlan) -> bool:
        """And not only among those that were just fetched."""
        repository = found.graph.repository
        if not found.changed or not repository.resolve(self.remote.ref):
            return bool(found.changed)
        fetched = repository.text("rev-list", self.remote.ref, "--not", f"--exclude={self.remote.ref}", "--all")
        return not {step.name for version in found.changed for step in version.commits} <= set(fetched.split())

    def _merge(self, theirs: str, *, has_new_tombstones: bool) -> None:
        repository, workspace = self.remote.repository, self.workspace
        for _ in range(_ROUNDS):
            with workspace.lock():
                commit_queue.flush(workspace)
                parents, plan = [repository.head(), theirs], self._plan(theirs)
                resolver = merge_commits.Resolver(workspace)
                if not plan or not (plan.needing_a_path or plan.needing_an_id):
                    self.changed += len(merge_commits.merge(repository, theirs, self.caller.client, resolver, plan))
                    break
            self.warnings += merge_repairs.before_merge(workspace, plan, self.caller.client)
        else:
            clashing = ", ".join(plan.needing_a_path + plan.needing_an_id) if plan else ""
            raise Conflict(f"The remote has another note in the place of {clashing}. Rename it here, and sync again.")
        if has_new_tombstones:
            # A file whose id is made from its path gets another one if that id is forgotten.
            sqlite_file.discard(workspace)
        self._settle(resolver, parents, plan or MergePlan())

    def _plan(self, theirs: str) -> MergePlan | None:
        """None if we have nothing that they lack."""
        repository = self.remote.repository
        ours = repository.head()
        if ours is None or repository.text("merge-base", ours, theirs, allow=[1]) == ours:
            return None
        graph = VersionGraph(self.workspace, repository, tips=[theirs])
        return pairing.plan_merge(graph, graph.head, graph.snapshot(theirs))

    def _settle(self, resolver: merge_commits.Resolver, parents: list[str | None], plan: MergePlan) -> None:
        with reading(self.caller, self.workspace) as reader:
            reader.refresh()
        self.conflicts += resolver.conflicts
        self.warnings += resolver.warnings
        self.warnings += merge_repairs.after_merge(
            self.workspace, plan, resolver.survivors, parents, self.caller.client
        )

    def _check(self, tree: dict[str, str]) -> None:
        if SETTINGS in tree:
            found = re.search(rb"(?m)^format\s*=\s*(\d+)", self.remote.repository.blob(tree[SETTINGS]))
            if found and int(found[1]) != FORMAT:
                raise StoreError(
                    f"The remote has store format {int(found[1])}, and this version reads {FORMAT}. Upgrade first."
                )
        elif not all(map(_OF_A_NEW_REPOSITORY.fullmatch, tree)):
            # Nobody wants their memory pushed into their code by a slip of the address.
            raise StoreError(
                "The remote holds something other than a workspace. Give an empty repository, or a workspace's."
            )


class DialoguePull(_Pull):
    def commit(self) -> None:
        with dialogue.lock(self.workspace):
            dialogue.commit(self.workspace)

    def before_push(self) -> None:
        """Every message is shared."""

    def take(self, theirs: str | None) -> bool:
        repository, workspace, is_tainted = self.remote.repository, self.workspace, False
        with self._dropping(lambda: is_tainted):
            if not all(
                _OF_A_DIALOGUE.fullmatch(p) or _OF_A_NEW_REPOSITORY.fullmatch(p) for p in repository.tree(theirs)
            ):
                raise StoreError(
                    "The dialogue's remote holds something else. Give an empty repository, or a dialogue's."
                )
            arrived = self._tombstones(theirs) - dialogue.tombstones(workspace)
            if has_erased := bool(arrived) or erasing_messages.is_unfinished(workspace):
                erasing_messages.erase(workspace, arrived, self.remote.ref)
            if theirs and self._is_news(theirs):
                with dialogue.lock(workspace):
                    dialogue.commit(workspace)
                    if (buried := dialogue.tombstones(workspace)) - self._tombstones(theirs):
                        is_tainted = erasing_messages.rewrite_without(workspace, [self.remote.ref], buried)

                    def both(
                        path: str, base: bytes | None, ours: bytes | None, other: bytes | None
                    ) -> merge_commits.Contents:
                        joined = erasing_messages.without((ours or b"") + b"\n" + (other or b""), buried)
                        return {path: joined if path.endswith(".jsonl") else ours}

                    self.changed += len(
                        merge_commits.merge(repository, repository.refs()[self.remote.ref], self.caller.client, both)
                    )
                with reading(self.caller, workspace) as reader:
                    reader.dialogue.refresh(report=self.caller.report)
        if has_erased:
            self._purge()
            erasing_messages.finish(workspace)
        return is_tainted


Pull = NotesPull | DialoguePull


def _doubts(found: ErasurePlan, arrived: set[str]) -> Iterator[Notice]:
    namesakes = {version for version in found.namesakes if version.claims.id in arrived}
    for path in sorted({version.path for version in found.doubtful | namesakes if version.is_last}):
        yield Notice(Code.FILE_KEPT_IN_DOUBT, path=found.graph.repository.prefix + path)
    for key, version in sorted(found.doubtful_in_history().items()):
        name = lineage.by_key(key)
        yield (Notice(Code.VERSION_KEPT_IN_DOUBT, path=found.graph.path_of(version), name=name))
