"""Makes a folder behave, for this process, like a Mac's disk: a name matches in either case and either spelling.

Other processes, such as git, see the folder as it is.
"""

import builtins
import io
import os
import unicodedata

_real_listdir = os.listdir
_real_rename = os.rename
_TAKE_A_PATH = ("stat", "lstat", "open", "unlink", "mkdir", "rmdir", "scandir", "listdir", "utime", "access", "chmod")


def pretend(monkeypatch, root, *, decomposes=False):
    """APFS keeps a name as it was given. With `decomposes`, this is HFS+, which stores every name decomposed."""
    disk = _Disk(str(root), decomposes)
    for name in _TAKE_A_PATH:
        monkeypatch.setattr(os, name, disk.looking_up(getattr(os, name)))
    for module in (builtins, io):
        monkeypatch.setattr(module, "open", disk.looking_up(module.open))
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, disk.rename)


class _Disk:
    def __init__(self, root, decomposes):
        self.root = root
        self.decomposes = decomposes

    def looking_up(self, function):
        return lambda path=".", *arguments, **options: function(self.find(path), *arguments, **options)

    def rename(self, source, target):
        found = self.find(target)
        _real_rename(self.find(source), found)
        folder = os.path.dirname(found)
        _real_rename(found, os.path.join(folder, self.as_stored(os.path.basename(target))))

    def as_stored(self, name):
        return unicodedata.normalize("NFD", name) if self.decomposes else name

    def find(self, path):
        if not isinstance(path, str | os.PathLike) or not os.fspath(path).startswith(f"{self.root}/"):
            return path
        found = self.root
        for name in os.fspath(path).removeprefix(f"{self.root}/").split("/"):
            matches = [stored for stored in _names_in(found) if _folded(stored) == _folded(name)]
            found += "/" + (matches[0] if matches else self.as_stored(name))
        return found


def _names_in(folder):
    try:
        return _real_listdir(folder)
    except OSError:
        return []


def _folded(name):
    return unicodedata.normalize("NFD", name).lower()
