"""Fetches from and pushes to one branch of a git remote."""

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
_POLL_SECONDS = 0.005
_STEPS_BRANCH = "refs/heads/context-memory-steps"
_ALL_BRANCHES = "+refs/heads/*:refs/remotes/origin/*"
_SETTINGS = (
    # Otherwise a fetch of few objects reports no progress, however large they are.
    "fetch.unpackLimit=1",
    # So that git's helper for HTTP does not outlive a git that we have ended.
    "http.lowSpeedLimit=1",
    f"http.lowSpeedTime={2 * SILENCE_SECONDS}",
)
_PROGRESS = re.compile(r"(?m)^(?:remote: )?(?:\w+ (?:objects|deltas):|Delta compression|Total \d|From ).*$")
# Lines in the output of `git ls-remote --symref`.
_BRANCH = re.compile(r"(?m)^([0-9a-f]{40})\t(refs/heads/\S+)$")
_DEFAULT_BRANCH = re.compile(r"(?m)^ref: (refs/heads/\S+)\tHEAD$")
# What git says when someone else has pushed in the meantime.
_OVERTAKEN = re.compile(
    r"fetch first|non-fast-forward|stale info|cannot lock ref|failed to update ref|incorrect old value"
)


class Remote:
    def __init__(self, repository: Repository, url: str, *, of_steps: bool = False) -> None:
        """With `of_steps`, it is the remote's branch for steps, whatever ours is called."""
        self.repository = repository
        self._url = url
        self._is_of_steps = of_steps
        self._branch = _STEPS_BRANCH if of_steps else "refs/heads/main"
        # Whether the last `fetch` has seen a branch for steps.
        self.has_steps = False

    @staticmethod
    def address(typed: str, folder: Path) -> str:
        """What a person has typed, as an address for git. A relative path starts at `folder`."""
        url = typed.strip()
        if not url or url.startswith("-") or not url.isprintable():
            raise BadInput(f'"{typed}" is not the address of a git repository.')
        if re.match(r"[^/]+:", url):
            return url
        return str((folder / os.path.expanduser(url)).resolve())

    @property
    def name(self) -> str:
        return repository.without_credentials(self._url)

    @property
    def ref(self) -> str:
        """Where `fetch` leaves the remote's commit."""
        return self._branch.replace("refs/heads/", "refs/remotes/origin/", 1)

    def fetch(self) -> str | None:
        """Fetches the remote's commit and returns it, or None if the remote is empty."""
        listed = self._run("ls-remote", "--symref", "--", self._url)
        commits: dict[str, str] = {branch: commit for commit, branch in _BRANCH.findall(listed)}
        self.has_steps = _STEPS_BRANCH in commits
        if not self._is_of_steps:
            others = [branch for branch in commits if branch != _STEPS_BRANCH]
            self._branch = self._choose_branch(others, _DEFAULT_BRANCH.findall(listed))
        if self._branch not in commits:
            return None
        commit = commits[self._branch]
        # `refs` leaves out a ref whose commit is lost, so that one is fetched again.
        if self.repository.resolve(self.ref) == commit and self.ref in self.repository.refs():
            return commit
        self._run("fetch", "--progress", "--no-tags", "--no-auto-gc", "--", self._url, f"+{self._branch}:{self.ref}")
        return self.repository.refs()[self.ref]

    def remember(self) -> None:
        """Makes this remote the repository's `origin`."""
        if self.repository.setting("remote.origin.url") != [self._url]:
            self.repository.run("config", "remote.origin.url", self._url)
        if self.repository.setting("remote.origin.fetch") != [_ALL_BRANCHES]:
            self.repository.run("config", "--replace-all", "remote.origin.fetch", _ALL_BRANCHES)

    def push(self, expected: str | None, *, rewriting: bool) -> bool:
        """Pushes our branch. Returns False if the remote is no longer at the expected commit."""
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

    def _choose_branch(self, branches: list[str], default_branches: list[str]) -> str:
        """The branch with the name of ours, else the remote's default branch, else its only one."""
        ours = self.repository.branch()
        for branch in (ours, *default_branches):
            if branch in branches:
                return branch
        if len(branches) == 1:
            return branches[0]
        return ours

    def _run(self, *arguments: str) -> str:
        """Run git for as long as it shows signs of life. A slow transfer may take any time."""
        (program, *usual_arguments), environment = self.repository.command(*arguments)
        command = [program]
        for setting in _SETTINGS:
            command += ["-c", setting]
        command += usual_arguments
        # In a session of its own, git can be ended with its ssh, but cannot ask a person for a password.
        has_own_session = not _has_terminal()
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
                    start_new_session=has_own_session,
                )
            except FileNotFoundError as error:
                raise Unavailable("git is not installed, or is not on the PATH") from error
            try:
                _wait_while_it_reports(running, errors)
            finally:
                _end(running, with_its_group=has_own_session)
            if running.returncode:
                complaint = repository.complaint(_PROGRESS.sub("", _text_of(errors)))
                why = complaint or f"exit status {running.returncode}"
                raise Unavailable(f"git {arguments[0]} failed: {why}")
            return _text_of(output)

    def _prune(self) -> None:
        """Drops the old objects from a remote on this machine, which has no host that would ever do so."""
        folder = Path(self._url.removeprefix("file://"))
        if folder.is_absolute() and (folder / "objects").is_dir():
            environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
            for command in ("reflog expire --expire=now --all", "gc --quiet --prune=now"):
                subprocess.run(["git", *command.split()], cwd=folder, env=environment, capture_output=True, check=False)


def _wait_while_it_reports(running: subprocess.Popen[bytes], progress: IO[bytes]) -> None:
    """Returns when git has ended. Raises if it writes no progress for too long."""
    reported = 0
    silent_since = time.monotonic()
    while running.poll() is None:
        size = os.fstat(progress.fileno()).st_size
        if size > reported:
            reported = size
            silent_since = time.monotonic()
        if time.monotonic() - silent_since > SILENCE_SECONDS:
            raise Unavailable(f"it has not answered for {SILENCE_SECONDS} seconds")
        time.sleep(_POLL_SECONDS)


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
