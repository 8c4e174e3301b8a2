"""Writes that are whole or absent, and on disk once they return."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from cm_core.model.errors import StoreError, reason

TEMPORARY = ".cm-tmp"
_LOCK_SECONDS = 120
_MANY = 100


def read(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_plain(file: Path) -> bytes | None:
    """None also for a symbolic link, which could lead anywhere."""
    return None if file.is_symlink() or file.parent.is_symlink() else read(file)


def write_stream(file: Path, blocks: Iterable[bytes]) -> None:
    """For a file that is too large to hold."""
    make_folders(file.parent)
    temporary = _beside(file)
    try:
        _stage(temporary, file, blocks, durably=True)
        temporary.replace(file)
    finally:
        temporary.unlink(missing_ok=True)


def write(file: Path, data: bytes) -> None:
    write_all({file: data})


def write_all(contents: Mapping[Path, bytes | None]) -> None:
    """None removes a file. Nothing is replaced until everything is on disk, so a full disk changes nothing."""
    # One sync of the machine is much quicker than thousands of files one by one.
    in_bulk = len(contents) > _MANY
    staged: dict[Path, Path] = {}
    try:
        for file, data in contents.items():
            if data is not None:
                make_folders(file.parent)
                staged[file] = _beside(file)
                _stage(staged[file], file, [data], durably=not in_bulk)
        if in_bulk:
            os.sync()
        for file, temporary in staged.items():
            temporary.replace(file)
    except BaseException:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)
        raise
    for file in contents.keys() - staged:
        file.unlink(missing_ok=True)
    for folder in {file.parent for file in contents}:
        _sync(folder)


def make_folders(folder: Path) -> None:
    if not folder.is_dir():
        make_folders(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        _sync(folder.parent)


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """The system frees the lock when its holder dies, so it is never stuck."""
    from filelock import FileLock, Timeout

    make_folders(file.parent)
    try:
        with FileLock(file, timeout=_LOCK_SECONDS, mode=0o600, poll_interval=0.01):
            yield
    except Timeout as error:
        raise StoreError(f"Another process has held {file} for two minutes. Try again when it is done.") from error


@contextmanager
def explained(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"Cannot {action}: {reason(error)}.") from error


def _beside(file: Path) -> Path:
    # The leading dot hides it from Obsidian and from our own scan.
    return file.with_name(f".{os.urandom(6).hex()}{TEMPORARY}")


def _stage(temporary: Path, file: Path, blocks: Iterable[bytes], *, durably: bool) -> None:
    with open(temporary, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        if file.exists():
            _inherit(file.stat(), stream.fileno())
        stream.writelines(blocks)
        if durably:
            stream.flush()
            os.fsync(stream.fileno())


def _inherit(old: os.stat_result, descriptor: int) -> None:
    if os.geteuid() == 0:
        os.fchown(descriptor, old.st_uid, old.st_gid)
    os.fchmod(descriptor, old.st_mode & 0o777)


def _sync(folder: Path) -> None:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except (PermissionError, FileNotFoundError):
        return
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
