"""Runs git on one repository, unaffected by the user's hooks, signing and identity."""

import hashlib
import io
import os
import re
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from cm_core.model.errors import Unavailable
from cm_core.store import files
from cm_core.store.git import locks
from cm_core.store.workspace import VAULT, Workspace
from cm_core.text import conflict_copies

BRANCH = "main"
# Our own refs, which no sync pushes. The first holds the notes that `.gitignore` covers, and the others hold
# commits that no branch has any more.
OWN_REFS = "refs/context-memory/"
LOCAL_REF = f"{OWN_REFS}local"
SET_ASIDE_REFS = f"{OWN_REFS}set-aside/"
NOTHING = "0" * 40
_SETTINGS = {
    "core.excludesFile": os.devnull,
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.fsync": "committed",
    "core.ignoreCase": "false",
    "core.logAllRefUpdates": "true",
    "core.quotePath": "false",
    "gc.autoDetach": "false",
    "log.showSignature": "false",
}
_READING = (
    "cat-file",
    "check-ignore",
    "diff-tree",
    "for-each-ref",
    "fsck",
    "log",
    "ls-files",
    "ls-tree",
    "merge-base",
    "rev-list",
    "rev-parse",
)
_UNDER_WAY_REFS = ("CHERRY_PICK_HEAD", "REVERT_HEAD")
_UNDER_WAY = ("MERGE_HEAD", "rebase-merge", "rebase-apply", *_UNDER_WAY_REFS)
# Git holds the index for moments. An editor opened by `git commit` can hold it for minutes.
_ABANDONED_SECONDS = 600


@dataclass(frozen=True)
class Commit:
    """`files` holds the new bytes by path, or None for a file that is removed.

    `machine` keeps apart the commits of two machines that write the same file in the same second.
    """

    message: str
    author: str
    time: int
    files: Mapping[str, bytes | None]
    second_parent: str | None = None
    machine: str = ""


@dataclass(frozen=True)
class Repository:
    """`prefix` makes a workspace's path of a path in this repository."""

    folder: Path
    work_tree: Path
    prefix: str = ""

    def command(self, *arguments: str) -> tuple[list[str], dict[str, str]]:
        """The words and the environment that run git here."""
        options = [part for key, value in _SETTINGS.items() for part in ("-c", f"{key}={value}")]
        # All of these are set, because a caller inside another repository's git hook has them point there.
        environment = {
            "GIT_DIR": str(self.folder),
            "GIT_COMMON_DIR": str(self.folder),
            "GIT_WORK_TREE": str(self.work_tree),
            "GIT_INDEX_FILE": str(self.folder / "index"),
            "GIT_OBJECT_DIRECTORY": str(self.folder / "objects"),
            # What we create stays readable by every git that we support. A clone may have another ref format.
            "GIT_DEFAULT_HASH": "sha1",
            "GIT_DEFAULT_REF_FORMAT": "files",
            "GIT_LITERAL_PATHSPECS": "0" if arguments[0] == "check-ignore" else "1",
            # A sync service's conflict copy of a ref is skipped, instead of failing whatever lists the refs.
            "GIT_REF_PARANOIA": "0",
        }
        return ["git", *options, *arguments], environment

    def run(self, *arguments: str, stdin: bytes = b"", allow: Collection[int] = ()) -> bytes:
        """`allow` lists the exit statuses, beside 0, that are an answer and not a failure."""
        os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
        import git

        command, environment = self.command(*arguments)
        # Reading has to work on a disk that is full or read-only.
        is_reading = arguments[0] in _READING or "--get" in " ".join(arguments[:3])
        with (
            nullcontext(None) if is_reading else locks.marked(self.folder) as marker,
            tempfile.TemporaryFile(dir=self.folder.parent) if stdin else open(os.devnull, "r+b") as stream,
        ):
            stream.write(stdin)
            stream.seek(0)
            try:
                status, output, errors = git.Git(self.work_tree).execute(
                    command,
                    istream=stream,
                    env=environment,
                    with_extended_output=True,
                    with_exceptions=False,
                    stdout_as_string=False,
                    strip_newline_in_stdout=False,
                    umask=0o077,
                    pass_fds=[] if marker is None else [marker],
                )
            except git.GitCommandNotFound as error:
                raise Unavailable("git is not installed, or is not on the PATH") from error
        if status and status not in allow:
            raise Unavailable(f"git {arguments[0]} failed: {complaint(errors) or f'exit status {status}'}")
        return bytes(output)

    def text(self, *arguments: str, allow: Collection[int] = ()) -> str:
        return self.run(*arguments, allow=allow).decode(errors="replace").strip()

    @property
    def exists(self) -> bool:
        return (self.folder / "HEAD").exists() and (self.folder / "objects").exists()

    def head(self) -> str | None:
        return self.resolve("HEAD")

    def resolve(self, ref: str) -> str | None:
        return (self.exists and self.text("rev-parse", "--quiet", "--verify", ref, allow=[1])) or None

    def tree(self, commit: str | None, paths: Collection[str] = ()) -> dict[str, str]:
        """The object of each file in a commit. `paths` only saves work: other files may come too."""
        if commit is None:
            return {}
        listing = self.run("ls-tree", "-r", "-z", commit, "--", *(paths if len(paths) <= 20 else ()))
        entries = (entry.split(b"\t", 1) for entry in listing.split(b"\0") if entry)
        return {os.fsdecode(path): about[-40:].decode() for about, path in entries if about.startswith(b"100")}

    def refs(self) -> dict[str, str]:
        if not self.exists:
            return {}
        lines = self.text("for-each-ref", "--format=%(objectname) %(refname)").splitlines()
        return {line[41:]: line[:40] for line in lines}

    def stray_refs(self) -> list[Path]:
        """The conflict copies that a sync service has made among the refs."""
        folder = self.folder / "refs"
        return [file for file in folder.rglob("*") if conflict_copies.is_of_ref(file.name) and file.is_file()]

    def remote(self) -> str | None:
        return (self.exists and self.text("config", "--local", "--get", "remote.origin.url", allow=[1])) or None

    def blob(self, name: str) -> bytes:
        return self.run("cat-file", "blob", name)

    def blobs(self, names: Collection[str]) -> Iterator[tuple[str, bytes]]:
        waiting = iter(names)
        while batch := list(islice(waiting, 500)):
            output = io.BytesIO(self.run("cat-file", "--batch", stdin="\n".join(batch).encode() + b"\n"))
            for name in batch:
                yield name, output.read(int(output.readline().split()[2]) + 1)[:-1]

    def store(self, blobs: Collection[bytes]) -> None:
        if blobs:
            self.run("fast-import", "--quiet", stdin=b"".join(b"blob\ndata %d\n%s\n" % (len(b), b) for b in blobs))

    def commit(self, commits: Sequence[Commit], *, ref: str | None = None) -> None:
        """Add commits that hold exactly their own files, whatever is staged or lies in the work tree.

        They go to `ref`, else to the current branch. A commit that would change nothing is left out.
        """
        if not self.exists:
            self.create()
        # A git that has outlived its writer may be about to move the branch.
        locks.recover(self.folder)
        branch = ref or self.branch()
        parent = self.resolve(branch)
        known = self.tree(parent, {path for commit in commits for path in commit.files})
        committer = self.committer()
        stream: list[bytes] = []
        staged: dict[str, str] = {}
        for commit in commits:
            objects = {path: object_name(data) for path, data in commit.files.items()}
            changed = {path: name for path, name in objects.items() if name != known.get(path, NOTHING)}
            if not changed and not commit.second_parent:
                continue
            known |= changed
            staged |= changed
            message = commit.message.encode() + b"\n"
            author = re.sub(r"[<>\x00-\x1f]", "", commit.author)
            address = f"context-memory+{commit.machine}@localhost" if commit.machine else "context-memory@localhost"
            stream.append(
                f"commit {branch}\nauthor {author} <{address}> {commit.time} +0000\n"
                f"committer {committer} {int(time.time())} +0000\ndata {len(message)}\n".encode()
                + message
                + (f"from {parent}\n".encode() if parent else b"")
                + (f"merge {commit.second_parent}\n".encode() if commit.second_parent else b"")
            )
            parent = None
            stream += (_file_command(path, commit.files[path]) for path in changed)
        if stream and ref is None:
            # The index comes first, because its lock is how another git says "wait".
            self.stage(staged)
        if stream:
            self.run("fast-import", "--quiet", "--done", stdin=b"".join(stream) + b"done\n")

    def create(self) -> None:
        files.make_folders(self.folder)
        self.run("init", "--quiet", "--template=", f"--initial-branch={BRANCH}")
        # The bytes in history are the bytes on disk, whatever `core.autocrlf` or a filter would make of them.
        files.write(self.folder / "info" / "attributes", b"* -text -filter -ident -working-tree-encoding\n")
        if self.folder.parent == self.work_tree:
            # Without this, the workspace could not be moved.
            self.run("config", "--unset", "core.worktree", allow=[5])

    def branch(self) -> str:
        """The branch that takes commits. Raises while a person is in the middle of something."""
        is_under_way = any((self.folder / name).exists() for name in _UNDER_WAY)
        if (self.folder / "reftable").is_dir():
            # In this format, refs are no files, and the file HEAD is only a placeholder.
            is_under_way = is_under_way or any(map(self.resolve, _UNDER_WAY_REFS))
            head = self.text("symbolic-ref", "--quiet", "HEAD", allow=[1])
        else:
            head = (self.folder / "HEAD").read_text().strip().removeprefix("ref: ")
        if is_under_way:
            raise Unavailable(f"a merge or rebase is under way in {self.work_tree}")
        if not head.startswith("refs/"):
            raise Unavailable(f"{self.work_tree} is not on a branch")
        return head

    def committer(self) -> str:
        lines = self.text("config", "--get-regexp", r"^user\.(name|email)$", allow=[1]).splitlines()
        user = {key: re.sub("[<>]", "", value) for key, _, value in (line.partition(" ") for line in lines)}
        return f"{user.get('user.name') or 'Context Memory'} <{user.get('user.email') or 'context-memory@localhost'}>"

    def stage(self, objects: Mapping[str, str]) -> None:
        lock = self.folder / "index.lock"
        deadline = time.monotonic() + 1
        while lock.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        locks.free(self.folder, _ABANDONED_SECONDS)
        entries = (f"{0 if name == NOTHING else 100644} {name}\t{path}\0" for path, name in objects.items())
        self.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(entries)))


def repositories(workspace: Workspace) -> dict[str, Repository]:
    """Each repository, by the prefix of its paths. A vault's history is kept outside the vault."""
    return {
        prefix: Repository(workspace.path / (".vault.git" if prefix else ".git"), root, prefix)
        for prefix, root in workspace.roots().items()
    }


def prefix_of(path: str) -> str:
    return VAULT if path.startswith(VAULT) else ""


def object_name(data: bytes | None) -> str:
    if data is None:
        return NOTHING
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def _file_command(path: str, data: bytes | None) -> bytes:
    quoted = b'"%s"' % re.sub(rb'["\\\x00-\x1f]', lambda found: b"\\%03o" % found.group()[0], os.fsencode(path))
    return b"D %s\n" % quoted if data is None else b"M 100644 inline %s\ndata %d\n%s\n" % (quoted, len(data), data)


def complaint(errors: str) -> str:
    lines = [line for line in errors.splitlines() if not line.startswith(("hint:", "warning:", "To ")) and line.strip()]
    return without_credentials(" ".join(" ".join(lines[:2]).split())).rstrip(".")


def without_credentials(text: str) -> str:
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)
