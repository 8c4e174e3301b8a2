"""Reads, writes and locks files. A write is atomic, and is on disk by the time it returns.

On a Mac, that means only that the drive has it in its cache. What must survive a power cut is followed by `settle`.
"""

import fcntl
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from cm_core.model.errors import StoreError, reason

# How the name of a file ends while it is being written.
TEMPORARY = ".cm-tmp"
_LOCK_SECONDS = 120
# For more files than this, one sync of the machine is much quicker than a sync of each.
_MAX_SINGLE_SYNCS = 100
_LOCK_POLL_SECONDS = 0.01
_THREADS = 8


def read(file: Path | str) -> bytes | None:
    """A file's bytes, or None if there is no such file."""
    try:
        with open(file, "rb", buffering=0) as stream:
            return stream.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def read_plain(file: Path) -> bytes | None:
    """Like `read`, but None also for a symbolic link, which could lead anywhere."""
    if file.is_symlink() or file.parent.is_symlink():
        return None
    return read(file)


def write_stream(file: Path, blocks: Iterable[bytes]) -> None:
    """Like `write`, for a file that is too large to hold in memory."""
    make_folders(file.parent)
    temporary = _temporary_beside(file)
    try:
        _stage(temporary, file, blocks, durably=True)
        os.replace(temporary, file)
    finally:
        _remove(temporary)


def write(file: Path, data: bytes) -> None:
    write_all({file: data})


def write_all(contents: Mapping[Path, bytes | None] | Mapping[str, bytes | None]) -> None:
    """Write several files, and remove those whose content is None.

    Nothing is replaced until every new content is on disk, so a full disk changes nothing.
    """
    # On a Mac, `sync` may return before the data is written, and `fsync` costs little.
    in_bulk = len(contents) > _MAX_SINGLE_SYNCS and not hasattr(fcntl, "F_FULLFSYNC")
    to_write = {os.fspath(file): data for file, data in contents.items() if data is not None}
    to_remove = [os.fspath(file) for file, data in contents.items() if data is None]
    for folder in _folders_of(to_write):
        make_folders(folder)
    staged: dict[str, str] = {}
    try:
        for file, data in to_write.items():
            staged[file] = _temporary_beside(file)
            _stage(staged[file], file, [data], durably=not in_bulk)
        if in_bulk:
            os.sync()
        _for_all(list(staged), lambda file: os.replace(staged[file], file))
    except BaseException:
        for temporary in staged.values():
            _remove(temporary)
        raise
    _for_all(to_remove, _remove)
    for folder in _folders_of([*to_write, *to_remove]):
        _sync_folder(folder)


def settle(place: Path) -> None:
    """Have the drive with this file or folder store all that has been synced. Only a Mac needs to be asked.

    That takes far longer than an `fsync`, and covers every file of the drive. So call it once for a whole save.
    """
    request = getattr(fcntl, "F_FULLFSYNC", None)
    if request is None:
        return
    # Network drives refuse it, and the data has been synced as far as they allow.
    with suppress(OSError):
        descriptor = os.open(place, os.O_RDONLY)
        try:
            fcntl.fcntl(descriptor, request)
        finally:
            os.close(descriptor)


def make_folders(folder: Path) -> None:
    """Create a folder and its missing parents, for the owner alone."""
    if not folder.is_dir():
        make_folders(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        _sync_folder(folder.parent)


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """Hold a lock that other processes wait for. The system frees it when its holder dies, so it is never stuck."""
    make_folders(file.parent)
    descriptor = _lock_at_once(file)
    if descriptor is not None:
        try:
            yield
        finally:
            # Closing would not be enough while a fork of this process has the descriptor too.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)
        return
    from filelock import FileLock, Timeout

    try:
        with FileLock(file, timeout=_LOCK_SECONDS, mode=0o600, poll_interval=_LOCK_POLL_SECONDS):
            yield
    except Timeout as error:
        raise StoreError(f"Another process has held {file} for two minutes. Try again when it is done.") from error


def is_locked(file: Path) -> bool:
    """Whether `locked` would have to wait."""
    with suppress(OSError), file.open("rb") as stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _lock_at_once(file: Path) -> int | None:
    """Takes the same lock as `filelock` would, if it is there and free. That library takes 20 ms to import.

    Creating the file, waiting, and file systems that have no `flock` are left to the library.
    """
    try:
        descriptor = os.open(file, os.O_RDWR | os.O_NOFOLLOW)
    except OSError:
        return None
    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # Some versions of the library delete the file when they let go of it.
        if os.fstat(descriptor).st_nlink:
            return descriptor
    os.close(descriptor)
    return None


@contextmanager
def explained(action: str) -> Iterator[None]:
    """Turn an `OSError` in the block into a `StoreError` that says what could not be done."""
    try:
        yield
    except OSError as error:
        raise StoreError(f"Cannot {action}: {reason(error)}.") from error


def owner_only(path: str, flags: int) -> int:
    """An `opener` for `open`, which creates the file so that only its owner can read it."""
    return os.open(path, flags, 0o600)


def _for_all(locations: list[str], replace_or_remove: Callable[[str], None]) -> None:
    """Calls the function for each file. Freeing a file's space can wait for the disk, so many are done side by side."""

    def do_share(share: list[str]) -> None:
        for location in share:
            replace_or_remove(location)

    if len(locations) <= _MAX_SINGLE_SYNCS:
        do_share(locations)
        return
    from concurrent.futures import ThreadPoolExecutor

    shares = [locations[start::_THREADS] for start in range(_THREADS)]
    with ThreadPoolExecutor(_THREADS) as threads:
        list(threads.map(do_share, shares))


def _folders_of(locations: Iterable[str]) -> list[Path]:
    return [Path(folder) for folder in {os.path.dirname(location) for location in locations}]


def _remove(file: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(file)


def _temporary_beside(file: Path | str) -> str:
    folder, slash, _ = os.fspath(file).rpartition("/")
    # The leading dot hides it from Obsidian and from our own scan.
    return f"{folder}{slash}.{os.urandom(6).hex()}{TEMPORARY}"


def _stage(temporary: str, file: Path | str, blocks: Iterable[bytes], *, durably: bool) -> None:
    """Write the temporary file that is to replace `file`."""
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        if old := _status_of(file):
            _copy_owner_and_mode(old, descriptor)
        for block in blocks:
            unwritten = memoryview(block)
            while unwritten:
                unwritten = unwritten[os.write(descriptor, unwritten) :]
        if durably:
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _status_of(file: Path | str) -> os.stat_result | None:
    try:
        return os.stat(file)
    except OSError:
        return None


def _copy_owner_and_mode(old: os.stat_result, descriptor: int) -> None:
    if os.geteuid() == 0:
        os.fchown(descriptor, old.st_uid, old.st_gid)
    os.fchmod(descriptor, old.st_mode & 0o777)


def _sync_folder(folder: Path) -> None:
    """Put a folder's list of names on disk, so that a rename or a removal survives a power cut."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except (PermissionError, FileNotFoundError):
        return
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
