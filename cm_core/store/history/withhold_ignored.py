"""Takes the notes that have become local out of the commits that a remote does not have yet."""

from cm_core.store.git import ignored_notes, leftovers
from cm_core.store.git.repository import LOCAL_REF, repositories
from cm_core.store.history import rewrite
from cm_core.store.history.erasure_plan import ErasurePlan
from cm_core.store.history.version_graph import VersionGraph
from cm_core.store.history.versions import ancestors
from cm_core.store.workspace import Workspace


def before_push(workspace: Workspace, theirs: str | None) -> None:
    """A note may have been committed before `.gitignore` covered it. The caller holds the workspace's lock.

    The commits as they were are set aside, where `history` and `restore` still find those versions.
    """
    repository = repositories(workspace)[""]
    head = repository.head()
    if head is None or head == theirs:
        return
    unpushed = ["HEAD", f"^{theirs}"] if theirs else ["HEAD"]
    listed = repository.run("log", "--format=", "--name-only", "--no-renames", "-z", *unpushed, "--")
    ignored = ignored_notes.covered(repository, {path.strip("\n") for path in listed.decode().split("\0")})
    if not ignored and not repository.resolve(LOCAL_REF):
        return
    graph = VersionGraph(workspace, repository, tips=[theirs] if theirs else [])
    pushed = graph.snapshot(theirs)
    local = [version for version in graph.versions if version.path in ignored or graph.local.holds(version)]
    due = {each for each in ancestors(local) if graph.head.knows(each) and not pushed.knows(each)}
    # One that is shared again goes out with its past.
    due -= ancestors(graph.head.files.values()) - {each for each in due if each.path in ignored}
    due = {version for version in due if not graph.head.holds(version)}
    if due:
        leftovers.set_aside(repository, [head])
        rewrite.erase_from(ErasurePlan(graph, erased=due), [repository.branch()], mark="[local]")
