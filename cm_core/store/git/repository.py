"""Runs git on one repository, unaffected by the user's hooks, signing and identity."""

import hashlib
import io
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from cm_core.model.errors import Unavailable
from cm_core.store import files
from cm_core.store.git import answers, import_stream, locks
from cm_core.store.git.import_stream import Commit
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
    # On a Mac, git would compose the paths in its arguments, and then miss a decomposed one in a commit.
    "core.precomposeUnicode": "false",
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
_INDEX_WAIT_SECONDS = 1
_INDEX_POLL_SECONDS = 0.05
_OBJECT_NAME = re.compile(r"[0-9a-f]{40}")
# With more paths than this, listing the whole tree is as quick, and the command line stays short.
_MOST_PATHS_IN_A_LISTING = 20
_BLOBS_PER_CALL = 500
_SPARE_HEAP_BYTES = 1_000_000
_OWNER_ONLY_UMASK = 0o077
# The exit statuses with which git says that a ref or a setting is not there, and that a setting to unset was not set.
_NOT_FOUND = 1
_WAS_NOT_SET = 5


@dataclass(frozen=True)
class Repository:
    """A git folder and its work tree. `prefix`, put before a path in here, gives that path in the workspace."""

    folder: Path
    work_tree: Path
    prefix: str = ""

    def command(self, *arguments: str) -> tuple[list[str], dict[str, str]]:
        """The command line and the environment variables that run git here."""
        options = []
        for key, value in _SETTINGS.items():
            options += ["-c", f"{key}={value}"]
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
            # Otherwise glibc returns zlib's buffers to the system after each object, and gets them back for the next.
            "MALLOC_TOP_PAD_": str(_SPARE_HEAP_BYTES),
        }
        return ["git", *options, *arguments], environment

    def run(self, *arguments: str, stdin: bytes = b"", allow: Collection[int] = ()) -> bytes:
        """Runs git and returns its output. `allow` lists the exit statuses, beside 0, that are not a failure."""
        command, environment = self.command(*arguments)
        # Reading has to work on a disk that is full or read-only, so it writes no marker.
        marking = nullcontext(None) if _only_reads(arguments) else locks.marked(self.folder)
        with marking as marker, self._file_for(stdin) as stream:
            stream.write(stdin)
            stream.seek(0)
            try:
                done = subprocess.run(
                    command,
                    cwd=self.work_tree if os.access(self.work_tree, os.X_OK) else None,
                    # The callers read git's messages, so those must not be translated.
                    env=os.environ | environment | {"LC_ALL": "C", "LANGUAGE": "C"},
                    stdin=stream,
                    capture_output=True,
                    umask=_OWNER_ONLY_UMASK,
                    pass_fds=[] if marker is None else [marker],
                    check=False,
                )
            except FileNotFoundError as error:
                raise Unavailable("git is not installed, or is not on the PATH") from error
        if done.returncode and done.returncode not in allow:
            why = complaint(done.stderr.decode(errors="replace")) or f"exit status {done.returncode}"
            raise Unavailable(f"git {arguments[0]} failed: {why}")
        return done.stdout

    def text(self, *arguments: str, allow: Collection[int] = ()) -> str:
        return _as_text(self.run(*arguments, allow=allow))

    @property
    def exists(self) -> bool:
        return (self.folder / "HEAD").exists() and (self.folder / "objects").exists()

    def head(self) -> str | None:
        return self.resolve("HEAD")

    def resolve(self, ref: str) -> str | None:
        """The object that a ref names, or None if there is no such ref."""
        if not self.exists:
            return None
        sources = None
        if not self._has_reftable:
            ref = self._target_of(ref) or ref
            if ref.startswith("refs/") and not self._target_of(ref):
                sources = [self.folder / ref, self.folder / "packed-refs"]
        return self._look_up(["rev-parse", "--quiet", "--verify", ref], sources) or None

    def tree(self, commit: str | None, paths: Collection[str] = ()) -> dict[str, str]:
        """The object of each file in a commit. `paths` only saves work: other files may come too."""
        if commit is None:
            return {}
        objects = {}
        for entry in self._listing(commit, paths).split(b"\0"):
            # The modes of links and submodules begin otherwise.
            if entry.startswith(b"100"):
                about, path = entry.split(b"\t", 1)
                objects[os.fsdecode(path)] = about[-len(NOTHING) :].decode()
        return objects

    def refs(self) -> dict[str, str]:
        """The object of each ref, by the ref's full name."""
        if not self.exists:
            return {}
        objects = {}
        for line in self.text("for-each-ref", "--format=%(objectname) %(refname)").splitlines():
            name, _, ref = line.partition(" ")
            objects[ref] = name
        return objects

    def stray_refs(self) -> list[Path]:
        """The conflict copies that a sync service has made among the refs."""
        folder = self.folder / "refs"
        return [file for file in folder.rglob("*") if conflict_copies.is_of_ref(file.name) and file.is_file()]

    def remote(self) -> str | None:
        """The address of `origin`, if there is one."""
        if not self.exists:
            return None
        return self._look_up(["config", "--local", "--get", "remote.origin.url"], [self.folder / "config"]) or None

    def setting(self, key: str) -> list[str]:
        """Every value that this repository's own configuration has for the key."""
        return self._look_up(["config", "--local", "--get-all", key], [self.folder / "config"]).splitlines()

    def blob(self, name: str) -> bytes:
        return self.run("cat-file", "blob", name)

    def blobs(self, names: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Each name with its bytes."""
        waiting = iter(names)
        while batch := list(islice(waiting, _BLOBS_PER_CALL)):
            request = "\n".join(batch).encode() + b"\n"
            output = io.BytesIO(self.run("cat-file", "--batch", stdin=request))
            for name in batch:
                # Git writes a line of name, type and size, then the bytes, and then a line break.
                size = int(output.readline().split()[2])
                data = output.read(size)
                output.read(1)
                yield name, data

    def store(self, blobs: Collection[bytes]) -> None:
        """Adds these contents to the objects."""
        if blobs:
            commands = [b"blob\ndata %d\n%s\n" % (len(blob), blob) for blob in blobs]
            self.run("fast-import", "--quiet", stdin=b"".join(commands))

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
        paths: set[str] = set()
        for commit in commits:
            paths.update(commit.files)
        known = self.tree(parent, paths)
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
            # A finished tree is made from the parent's, which git has only for the first commit.
            crowded = import_stream.crowded_folders(changed) if parent else {}
            stream.append(import_stream.commit_command(commit, branch, committer, parent))
            for folder, paths_in_folder in crowded.items():
                blobs = {path: changed.pop(path) for path in paths_in_folder}
                stream.append(import_stream.folder_command(folder, self._store_tree(parent, folder, blobs, commit)))
            for path in changed:
                stream.append(import_stream.file_command(path, commit.files[path]))
            # Git makes each later commit the child of the one before it.
            parent = None
        if not stream:
            return
        if ref is None:
            # The index comes first, because its lock is how another git says "wait".
            self.stage(staged)
        self.run("fast-import", "--quiet", "--done", stdin=b"".join(stream) + b"done\n")

    def create(self) -> None:
        files.make_folders(self.folder)
        self.run("init", "--quiet", "--template=", f"--initial-branch={BRANCH}")
        if sys.platform == "darwin":
            # The user's own git has to compose names as we do. Our setting has kept `init` from writing this.
            self.run("config", "core.precomposeUnicode", "true")
        # The bytes in history are the bytes on disk, whatever `core.autocrlf` or a filter would make of them.
        files.write(self.folder / "info" / "attributes", b"* -text -filter -ident -working-tree-encoding\n")
        if self.folder.parent == self.work_tree:
            # Without this, the workspace could not be moved.
            self.run("config", "--unset", "core.worktree", allow=[_WAS_NOT_SET])

    def branch(self) -> str:
        """The branch that takes commits. Raises while a person is in the middle of something."""
        is_under_way = any((self.folder / name).exists() for name in _UNDER_WAY)
        if self._has_reftable:
            is_under_way = is_under_way or any(self.resolve(ref) for ref in _UNDER_WAY_REFS)
            head = self.text("symbolic-ref", "--quiet", "HEAD", allow=[_NOT_FOUND])
        else:
            head = (self.folder / "HEAD").read_text().strip().removeprefix("ref: ")
        if is_under_way:
            raise Unavailable(f"a merge or rebase is under way in {self.work_tree}")
        if not head.startswith("refs/"):
            raise Unavailable(f"{self.work_tree} is not on a branch")
        return head

    def committer(self) -> str:
        """The user's name and address as git knows them, else ours."""
        listed = self._look_up(["config", "--get-regexp", r"^user\.(name|email)$"], self._files_with_settings())
        user = {}
        for line in listed.splitlines():
            key, _, value = line.partition(" ")
            user[key] = re.sub("[<>]", "", value)
        name = user.get("user.name") or "Context Memory"
        address = user.get("user.email") or "context-memory@localhost"
        return f"{name} <{address}>"

    def stage(self, objects: Mapping[str, str]) -> None:
        """Puts these objects into git's index, by path. `NOTHING` removes a path."""
        lock = self.folder / "index.lock"
        deadline = time.monotonic() + _INDEX_WAIT_SECONDS
        while lock.exists() and time.monotonic() < deadline:
            time.sleep(_INDEX_POLL_SECONDS)
        locks.free(self.folder, _ABANDONED_SECONDS)
        entries = []
        for path, name in objects.items():
            mode = "0" if name == NOTHING else import_stream.FILE_MODE
            entries.append(f"{mode} {name}\t{path}\0")
        self.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(entries)))

    def _store_tree(self, parent: str | None, folder: str, blobs: Mapping[str, str], commit: Commit) -> str:
        """Stores these files of a commit, and the parent's folder as it is with them. Returns the name of that tree."""
        contents = [commit.files[path] for path in blobs]
        self.store([data for data in contents if data is not None])
        listing = self.run("ls-tree", "-z", "--full-tree", str(parent), "--", f"{folder or '.'}/")
        edits = {path: None if blob == NOTHING else blob for path, blob in blobs.items()}
        tree = _as_text(self.run("mktree", "-z", stdin=import_stream.edited_listing(listing, edits)))
        # Some versions of mktree ignore `core.fsync`.
        os.sync()
        return tree

    @property
    def _has_reftable(self) -> bool:
        """In that format, refs are no files, and the file HEAD is only a placeholder."""
        return (self.folder / "reftable").is_dir()

    def _target_of(self, ref: str) -> str | None:
        """The ref that a symbolic ref such as HEAD points to. None for any other ref."""
        with suppress(OSError):
            content = os.fsdecode((self.folder / ref).read_bytes())
            if content.startswith("ref: refs/"):
                return content.removeprefix("ref: ").strip()
        return None

    def _look_up(self, arguments: list[str], sources: list[Path] | None) -> str:
        """Asks git for something that may not be there. `sources` are the files that decide it, if they are known."""

        def ask() -> bytes:
            return self.run(*arguments, allow=[_NOT_FOUND])

        if sources is None:
            return _as_text(ask())
        return _as_text(answers.remembered((self.folder, *arguments), sources, ask))

    def _listing(self, commit: str, paths: Collection[str]) -> bytes:
        """The output of `git ls-tree`, for these paths or for more."""
        arguments = ["ls-tree", "-r", "-z", commit, "--"]
        if len(paths) <= _MOST_PATHS_IN_A_LISTING and not answers.is_remembered((self.folder, *arguments)):
            arguments += paths
        if not _OBJECT_NAME.fullmatch(commit):
            return self.run(*arguments)
        # A commit never changes, so no file decides this answer.
        return answers.remembered((self.folder, *arguments), [], lambda: self.run(*arguments))

    def _files_with_settings(self) -> list[Path] | None:
        """The files that git reads its configuration from. None if a variable or an `include` may add others."""
        if any(name.startswith("GIT_CONFIG") for name in os.environ):
            return None
        home = Path(os.environ.get("HOME", "/"))
        sources = [
            self.folder / "config",
            self.folder / "config.worktree",
            home / ".gitconfig",
            Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "git", "config"),
            Path("/etc/gitconfig"),
        ]
        with suppress(OSError):
            contents = b"".join(files.read(source) or b"" for source in sources)
            if b"include" not in contents.lower():
                return sources
        return None

    def _file_for(self, stdin: bytes) -> BinaryIO:
        """An empty file for git's standard input. It lies in the workspace, because it may get the text of notes."""
        if stdin:
            return tempfile.TemporaryFile(dir=self.folder.parent)
        return open(os.devnull, "r+b")


def repositories(workspace: Workspace) -> dict[str, Repository]:
    """Each repository, by the prefix of its paths. A vault's history is kept outside the vault."""
    by_prefix = {}
    for prefix, root in workspace.roots().items():
        name = ".vault.git" if prefix else ".git"
        by_prefix[prefix] = Repository(workspace.path / name, root, prefix)
    return by_prefix


def prefix_of(path: str) -> str:
    """The prefix of the repository that has this path of a workspace."""
    return VAULT if path.startswith(VAULT) else ""


def object_name(data: bytes | None) -> str:
    """The name that git gives to a blob with these bytes."""
    if data is None:
        return NOTHING
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def complaint(errors: str) -> str:
    """The first two lines of git's error output that say what is wrong, as one line."""
    lines = [line for line in errors.splitlines() if line.strip() and not line.startswith(("hint:", "warning:", "To "))]
    words = " ".join(lines[:2]).split()
    return without_credentials(" ".join(words)).rstrip(".")


def without_credentials(text: str) -> str:
    return re.sub(r"(https?://)[^/\s]*@", r"\1", text)


def _only_reads(arguments: Sequence[str]) -> bool:
    return arguments[0] in _READING or "--get" in " ".join(arguments[:3])


def _as_text(output: bytes) -> str:
    return output.decode(errors="replace").strip()
