"""Looks up the paths of a code repository that notes name, and the branch on which a note was saved."""

from cm_core.model.caveats import Ties
from cm_core.store.catalog.catalog import Catalog, Entry
from cm_core.store.project.checkout import Checkout
from cm_core.text.paths import parts


def ties_of(catalog: Catalog, file: str) -> Ties | None:
    """Returns those of the note in a file of the workspace, or None if it has none."""
    query = "SELECT mark FROM marks WHERE path = ? AND (mark GLOB 'path:*' OR mark GLOB 'branch:*') ORDER BY mark"
    paths = []
    branch = ""
    commit = ""
    for (mark,) in catalog.database.execute(query, [file]).fetchall():
        kind, _, value = mark.partition(":")
        if kind == "path":
            paths.append(value)
        else:
            branch, _, commit = value.partition(":")
    return Ties(paths, branch, commit) if paths or branch else None


class NamedPaths:
    """Without a checkout, a path is only what the note spells."""

    def __init__(self, catalog: Catalog, checkout: Checkout | None) -> None:
        self._catalog = catalog
        self._checkout = checkout

    def about(self, path: str) -> list[Entry]:
        """Returns the notes that name a file, or a folder or anything in it, also by an earlier name."""
        self._catalog.ensure()
        if self._checkout is None or path.startswith(("/", "~/")):
            return self._naming([named for named in self._all() if parts.is_within(named, path)])
        paths = [path, *self._checkout.earlier_names(path)]
        named_paths = self._all()
        if self._checkout.tree.has_file(path):
            # Only these can mean the file, so git is asked about no others.
            names = {parts.name_of(known_path) for known_path in paths}
            named_paths = [named for named in named_paths if parts.name_of(named) in names]
        return self._naming([named for named in named_paths if _means(self._checkout, named, paths)])

    def naming_missing_paths(self) -> list[Entry]:
        """Returns the notes that name a path which has left the repository."""
        if self._checkout is None:
            return []
        places = self._checkout.changed_places(self._all())
        return self._naming([named for named, place in places.items() if place.now is None])

    def _all(self) -> list[str]:
        rows = self._catalog.database.execute("SELECT DISTINCT mark FROM marks WHERE mark GLOB 'path:*'")
        return [mark.removeprefix("path:") for (mark,) in rows]

    def _naming(self, named_paths: list[str]) -> list[Entry]:
        return self._catalog.marked(*(f"path:{named}" for named in named_paths))


def _means(checkout: Checkout, named: str, paths: list[str]) -> bool:
    """Whether a path from a note means the first of these paths, or something in it. The rest are earlier names."""
    wanted = paths[0]
    places = checkout.places(named)
    if not places:
        # Git does not know it, as is so with a new or an ignored file.
        relative = checkout.tree.relative(named)
        if not relative:
            return False
        is_tail = relative == named and parts.ends_with(wanted, named)
        return is_tail or parts.is_within(relative, wanted)
    return all(
        parts.is_within(place.now or place.path, wanted) or parts.is_within(place.path, wanted) or place.path in paths
        for place in places
    )
