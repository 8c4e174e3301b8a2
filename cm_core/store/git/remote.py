"""One branch of a git remote."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from cm_core.model.errors import BadInput, Unavailable
from cm_core.store.git import locks, repository
from cm_core.store.git.repository import Repository

SILENCE_SECONDS = 30
_SETTINGS = (
    # Otherwise a fetch of few objects reports no progress, however large they are.
    "fetch.unpackLimit=1",
    # So that git's helper for HTTP does not outlive a git that we have ended.
    "http.lowSpeedLimit=1",
    f"http.lowSpeedTime={2 * SILENCE_SECONDS}",
)
_PROGRESS = re.compile(r"(?m)^(?:remote: )?(?:\w+ (?:objects|deltas):|Delta compression|Total \d|From ).*$")
# What git says when someone else has pushed in the meantime.
_OVERTAKEN = re.compile(
    r"fetch first|non-fast-forward|stale info|cannot lock ref|failed to update ref|incorrect old value"
)


class Remote:
    def __init__(self, repository: Repository, url: str) -> None:
        self.repository, self._url = repository, url
        self._branch = "refs/heads/main"

    @staticmethod
    def address(typed: str, folder: Path) -> str:
        if (url := typed.strip()).startswith("-") or not url or not url.isprintable():
            raise BadInput(f'"{typed}" is not the address of a git repository.')
        return url if re.match(r"[^/]+:", url) else str((folder / os.path.expanduser(url)).resolve())

    @property
    def name(self) -> str:
        return repository.without_credentials(self._url)

    @property
    def ref(self) -> str:
        """Where `fetch` leaves the remote's commit."""
        return self._branch.replace("refs/heads/", "refs/remotes/origin/", 1)

    def fetch(self) -> str | None:
        """The remote's commit, or None if it is empty. Its default branch counts where it lacks ours."""
        listed = self._run("ls-remote", "--symref", "--", self._url)
        branches = re.findall(r"(?m)^[0-9a-f]{40}\t(refs/heads/\S+)$", listed)
        wanted = [self.repository.branch(), *re.findall(r"(?m)^ref: (refs/heads/\S+)\tHEAD$", listed)]
        self._branch = next(
            (name for name in wanted if name in branches), branches[0] if len(branches) == 1 else wanted[0]
        )
        if self._branch not in branches:
            return None
        self._run("fetch", "--progress", "--no-tags", "--no-auto-gc", "--", self._url, f"+{self._branch}:{self.ref}")
        return self.repository.refs()[self.ref]

    def remember(self) -> None:
        self.repository.run("config", "remote.origin.url", self._url)
        self.repository.run("config", "--replace-all", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")

    def push(self, expected: str | None, *, rewriting: bool) -> bool:
        """False if the remote is no longer at the expected commit."""
        if self.repository.head() in (expected, None):
            return True
        lease = [f"--force-with-lease={self._branch}:{expected}"] if rewriting else []
        try:
            self._run("push", "--progress", *lease, "origin", f"HEAD:{self._branch}")
        except Unavailable as error:
            if _OVERTAKEN.search(str(error)):
                return False
            raise
        if rewriting:
            self._prune()
        return True

    def _run(self, *arguments: str) -> str:
        """Run git for as long as it shows signs of life. A slow transfer may take any time."""
        command, environment = self.repository.command(*arguments)
        command[1:1] = [part for setting in _SETTINGS for part in ("-c", setting)]
        # In a session of its own, git can be ended with its ssh, but cannot ask a person for a password.
        is_apart = not _has_terminal()
        with locks.marked(self.repository.folder) as marker, TemporaryFile() as output, TemporaryFile() as errors:
            try:
                running = subprocess.Popen(
                    command,
                    cwd=self.repository.work_tree,
                    env=os.environ | environment | {"LC_ALL": "C", "LANGUAGE": "C"},
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=errors,
                    umask=0o077,
                    pass_fds=[marker],
                    start_new_session=is_apart,
                )
            except FileNotFoundError as error:
                raise Unavailable("git is not installed, or is not on the PATH") from error
            try:
                _wait_while_it_reports(running, errors)
            finally:
                _end(running, with_its_group=is_apart)
            if running.returncode:
                said = repository.complaint(_PROGRESS.sub("", _text_of(errors)))
                raise Unavailable(f"git {arguments[0]} failed: {said or f'exit status {running.returncode}'}")
            return _text_of(output)

    def _prune(self) -> None:
        """A remote on this machine has no host that would ever drop the old objects."""
        folder = Path(self._url.removeprefix("file://"))
        if folder.is_absolute() and (folder / "objects").is_dir():
            environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
            for command in ("reflog expire --expire=now --all", "gc --quiet --prune=now"):
                subprocess.run(["git", *command.split()], cwd=folder, env=environment, capture_output=True, check=False)


def _wait_while_it_reports(running: subprocess.Popen[bytes], progress: IO[bytes]) -> None:
    reported, silent_since = 0, time.monotonic()
    while running.poll() is None:
        size = os.fstat(progress.fileno()).st_size
        if size > reported:
            reported, silent_since = size, time.monotonic()
        if time.monotonic() - silent_since > SILENCE_SECONDS:
            raise Unavailable(f"it has not answered for {SILENCE_SECONDS} seconds")
        time.sleep(0.005)


def _end(running: subprocess.Popen[bytes], *, with_its_group: bool) -> None:
    if running.poll() is not None:
        return
    if with_its_group:
        os.killpg(running.pid, signal.SIGTERM)
    else:
        running.terminate()
    running.wait()


def _has_terminal() -> bool:
    return os.isatty(0) and os.isatty(2)


def _text_of(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read().decode(errors="replace").replace("\r", "\n")
