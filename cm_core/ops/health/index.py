"""Waits until all that has been saved is indexed, and the background work on it is done."""

from dataclasses import replace

from cm_core.model.results.daemon import Indexed
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.health.indexing import update_index
from cm_core.store import steps
from cm_core.store.local.work import capture_jobs, followed_memory


@operation
def index(caller: Caller, *, rebuild: bool = False) -> Indexed:
    """Wait until the index is up to date, for the workspace and for `global`. Returns the workspace's counts.

    `rebuild` deletes the workspace's index first, and builds it again from the files. If a model is set to work in the
    background, this also waits for that work.
    """
    _follow_auto_memory(caller)
    if capture_jobs.waiting(caller.home):
        from cm_core.ops.agent import capture

        capture.finish_captures(caller)
    warnings = []
    if steps.is_behind(caller.workspace()):
        from cm_core.ops.history import forget_steps

        warnings = forget_steps.catch_up(caller)
    indexed = update_index(caller, rebuild=rebuild)
    indexed.warnings.extend(warnings)
    if not caller.home.settings().has_background_model:
        return indexed
    from cm_core.ops.background import work

    model_warnings = work.catch_up(caller)
    indexed = update_index(caller)
    return replace(indexed, warnings=indexed.warnings + model_warnings)


def _follow_auto_memory(caller: Caller) -> None:
    for workspace in caller.scopes():
        if followed_memory.is_following(workspace):
            from cm_core.ops.exchange import auto_memory

            auto_memory.follow(replace(caller, name=workspace.name))
