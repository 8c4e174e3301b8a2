"""Takes the notes that have become local out of the commits that a remote does not have yet."""

from cm_core.store.git import ignored_notes, leftovers
from cm_core.store.git.repository import LOCAL_REF, Repository, repositories
from cm_core.store.history import rewrite
from cm_core.store.history.erasure_plan import ErasurePlan
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import Snapshot, Version, ancestors
from cm_core.store.workspace import Workspace


def before_push(workspace: Workspace, theirs: str | None) -> None:
    """Rewrites the unpushed commits without the notes that were committed before `.gitignore` covered them.

    `theirs` is the remote's commit. The commits as they were are set aside, where `history` and `restore` still find
    those versions. The caller holds the workspace's lock.
    """
    repository = repositories(workspace)[""]
    head = repository.head()
    if head is None or head == theirs:
        return
    ignored_paths = ignored_notes.covered(repository, _unpushed_paths(repository, theirs))
    if not ignored_paths and not repository.resolve(LOCAL_REF):
        return
    graph = VersionGraph(workspace, repository, tips=[theirs] if theirs else [])
    if withheld := _versions_to_withhold(graph, graph.snapshot(theirs), ignored_paths):
        leftovers.set_aside(repository, [head])
        rewrite.erase_from(ErasurePlan(graph, erased=withheld), [repository.branch()], placeholder="[local]")


def _unpushed_paths(repository: Repository, theirs: str | None) -> set[str]:
    """The paths that the unpushed commits change."""
    unpushed = ["HEAD", f"^{theirs}"] if theirs else ["HEAD"]
    output = repository.run("log", "--format=", "--name-only", "--no-renames", "-z", *unpushed, "--")
    return {path.strip("\n") for path in output.decode().split("\0")}


def _versions_to_withhold(graph: VersionGraph, pushed: Snapshot, ignored_paths: set[str]) -> set[Version]:
    local = [version for version in graph.versions if version.path in ignored_paths or graph.local.holds(version)]
    of_shared_notes = ancestors(graph.head.files.values())
    withheld = set()
    for version in ancestors(local):
        is_unpushed = graph.head.knows(version) and not pushed.knows(version)
        if not is_unpushed or graph.head.holds(version):
            continue
        # A note that is shared again is pushed with its earlier versions, but for those at ignored paths.
        if version.path in ignored_paths or version not in of_shared_notes:
            withheld.add(version)
    return withheld
