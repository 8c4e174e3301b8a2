"""Compares paths by their parts. The paths here use "/", and have none at their end."""


def name_of(path: str) -> str:
    """Returns the last part of a path."""
    return path.rpartition("/")[2]


def ends_with(path: str, tail: str) -> bool:
    """Whether the tail is the path, or some of its last parts."""
    return path == tail or path.endswith(f"/{tail}")


def is_within(path: str, folder: str) -> bool:
    """Whether the path is the folder, or lies below it. Every relative path is within the folder ""."""
    if not folder:
        return not path.startswith(("/", "~"))
    return path == folder or path.startswith(f"{folder}/")


def with_folders(path: str) -> list[str]:
    """Returns the path, and each folder above it."""
    paths = []
    while path:
        paths.append(path)
        path = path.rpartition("/")[0]
    return paths
