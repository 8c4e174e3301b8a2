"""The projects of the earlier Context Memory skill, and the workspaces that stand for them."""

import re

from cm_core.model.notice import Notice
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.store import workspace


@internal_operation
def workspace_of_project(caller: Caller, project: str) -> str:
    """Return the name of a project's workspace.

    The skill kept "Web Shop" in the folder web_shop, so that is found if there is no workspace of the very name. A new
    workspace is named as typed, if it can be.
    """
    existing = workspace.names(caller.home) + workspace.names_of_earlier_skill(caller.home)
    if project in existing:
        return project
    folder_name = _folder_name(project)
    if folder_name in existing or (not workspace.is_name(project) and workspace.is_name(folder_name)):
        return folder_name
    return project


@internal_operation
def projects_to_take_over(caller: Caller) -> list[Notice]:
    """Say how to take over each of the skill's projects that lies in the home."""
    names = workspace.names_of_earlier_skill(caller.home)
    return [workspace.notice_of_earlier_skill(caller.home, name) for name in names]


def _folder_name(project: str) -> str:
    return re.sub(r"[^\w.-]", "_", project.strip().lower())
