"""Asks git what has become of the paths and branches of the hints, and puts the answers into the index."""

import time
from collections.abc import Collection

from cm_core.config.git_folders import MAIN_LINES
from cm_core.ops.work.project_folder import ProjectFolder
from cm_core.store.local.work import tool_index
from cm_core.store.local.work.tool_index import PreparedPlace
from cm_core.store.local.work.tool_index_writer import Writer
from cm_core.store.project.checkout import Checkout

# Git is asked about so many of the latest branches in advance, and for so long. A hook that needs another asks then.
_MOST_ORIGINS = 200
_SECONDS_FOR_BRANCHES = 0.3


def update_places(writer: Writer, project: ProjectFolder, checkout: Checkout | None) -> None:
    """`checkout` is None if the repository is not this workspace's. Then no hint is about a file in it."""
    began = time.time_ns()
    index_stamp = project.index_stamp()
    has_index_changed = writer.index_stamp(project.top) != index_stamp
    named_paths = writer.paths()
    known = writer.places(project.top)
    writer.remove_places(known.keys() - named_paths)
    unsure = [named for named in named_paths if not _still_holds(known.get(named), project, has_index_changed)]
    places = [PreparedPlace(named, "", False) for named in unsure]
    if checkout:
        places = _places_of(unsure, project, checkout)
        if not checkout.has_answered_fully():
            # The next update asks again.
            index_stamp = ""
    writer.store_places(project.top, places, at=began, index_stamp=index_stamp)


def update_branches(
    writer: Writer, project: ProjectFolder, checkout: Checkout | None, needed: Collection[tuple[str, str]]
) -> None:
    """`needed` has the branches and commits about which a hook is waiting to know."""
    deadline = time.monotonic() + _SECONDS_FOR_BRANCHES
    for origin in [*needed, *writer.origins(_MOST_ORIGINS)]:
        branch, commit = origin
        if origin not in needed and time.monotonic() > deadline:
            return
        if branch in MAIN_LINES:
            continue
        stamp = project.merge_stamp(branch)
        if writer.branch_stamp(project.top, branch, commit) != stamp:
            is_unmerged = checkout is not None and checkout.is_unmerged(branch, commit or None)
            writer.store_branch(project.top, branch, commit, stamp, is_unmerged=is_unmerged)


def _still_holds(place: PreparedPlace | None, project: ProjectFolder, has_index_changed: bool) -> bool:
    if place is None or (place.path and project.has(place.path) != place.on_disk):
        return False
    # Git has no say in a file that is where the hint says.
    return not has_index_changed or (place.path == place.named and place.on_disk)


def _places_of(named_paths: list[str], project: ProjectFolder, checkout: Checkout) -> list[PreparedPlace]:
    changed = checkout.changed_places(named_paths)
    places = []
    for named in named_paths:
        if place := changed.get(named):
            path = place.now or place.path
            change = tool_index.MOVED if place.now else tool_index.MISSING
            places.append(PreparedPlace(named, path, project.has(path), change, place.path))
        else:
            path = checkout.present_name(named) or ""
            places.append(PreparedPlace(named, path, bool(path) and project.has(path)))
    return places
