"""The spellings of a path that lead to one file.

Unicode can write "ä" as one character, *composed*, or as "a" and a mark, *decomposed*. For a Linux disk these are two
names. For a Mac's they are one, which it lists in either spelling, and so usually are "Notes" and "notes".
Where both lead to one file, we use the composed spelling, as git does.
"""

import os
import unicodedata
from pathlib import Path


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def decomposed(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def folded(path: str) -> str:
    """Equal for paths that some disk takes for one."""
    return composed(path.casefold())


def preferred(root: Path | str, path: str) -> str:
    """The spelling by which we know this path below the root: with each name composed, where the disk allows that."""
    if unicodedata.is_normalized("NFC", path):
        return path
    folder = str(root)
    names = []
    for name in path.split("/"):
        if is_one_file(f"{folder}/{name}", f"{folder}/{composed(name)}"):
            name = composed(name)
        names.append(name)
        folder = f"{folder}/{name}"
    return "/".join(names)


def below(folder: str, path: str) -> str | None:
    """What follows the folder in a path, however either spells the folder. None if the path is not below it."""
    if not composed(path).startswith(f"{composed(folder)}/"):
        return None
    return path.split("/", folder.count("/") + 1)[-1]


def is_one_file(first: Path | str, second: Path | str) -> bool:
    try:
        return os.path.samestat(os.lstat(first), os.lstat(second))
    except OSError:
        return False


def would_be_one_file(folder: Path, first: str, second: str) -> bool:
    """For two paths that fold alike, and need not exist: whether the disk with this folder takes them for one."""
    from tempfile import NamedTemporaryFile

    other_spelling = "a\u0308" if composed(first) == composed(second) else "Ä"
    # The dot hides it from a scan.
    with NamedTemporaryFile(dir=folder, prefix=".", suffix="ä") as probe:
        return is_one_file(probe.name, probe.name[:-1] + other_spelling)
