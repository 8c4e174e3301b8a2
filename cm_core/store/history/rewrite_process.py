"""The process in which git-filter-repo carries out a `RewritePlan`.

Every forget waits for it to start, so it imports as little as it can.
"""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cm_core.config import process

# The files in the scratch repository through which the filter's process gets its work, and answers.
REQUEST_FILE = "request.json"
RESULT_FILE = "refs.json"
_OWNER_ONLY_UMASK = 0o077
_FILE_MODE = b"100644"
_PATTERN_THAT_NEVER_MATCHES = "(?!)"


@dataclass
class RewritePlan:
    """What is to change in each commit of a history."""

    # By commit hash: the blob that each path gets, or None to delete the file.
    files: dict[str, dict[str, str | None]] = field(default_factory=dict)
    # By commit hash: the phrases that are taken out of its message.
    phrases: dict[str, list[str]] = field(default_factory=dict)
    # The ids of the notes whose titles are taken out of every message.
    ids: list[str] = field(default_factory=list)
    # What stands in a message in the place of a phrase.
    placeholder: str = ""


def main() -> None:
    """The filter's process, which `rewrite.apply` starts."""
    process.serve_task(lambda report: _run_filter(Path(sys.argv[1])))


def _run_filter(scratch: Path) -> None:
    """Rewrites the requested refs in the scratch repository, and writes down where they point afterwards."""
    request = json.loads((scratch / REQUEST_FILE).read_text())
    plan = RewritePlan(**request["plan"])
    any_id = "|".join(plan.ids) or _PATTERN_THAT_NEVER_MATCHES
    id_and_title = re.compile(rf"\b({any_id}): .*")
    _enter_scratch_repository(scratch, request["refs"])

    import git_filter_repo

    def rewrite_commit(commit: Any, metadata: object) -> None:
        commit_hash = commit.original_id.decode()
        commit.file_changes = _with_blobs(commit.file_changes, plan.files.get(commit_hash, {}))
        message = id_and_title.sub(r"\1", commit.message.decode(errors="surrogateescape"))
        if phrases := plan.phrases.get(commit_hash):
            any_phrase = "|".join(re.escape(phrase) for phrase in phrases)
            message = re.sub(rf"(?<![\w\[-])(?:{any_phrase})(?![\w-])", plan.placeholder, message)
        commit.message = message.encode(errors="surrogateescape")

    keep_the_rest = ["--prune-empty", "never", "--prune-degenerate", "never", "--preserve-commit-hashes"]
    arguments = ["--force", "--quiet", "--replace-refs", "delete-no-add", *keep_the_rest, "--refs", *request["refs"]]
    options = git_filter_repo.FilteringOptions.parse_args(arguments)
    git_filter_repo.RepoFilter(options, commit_callback=rewrite_commit).run()

    listing = subprocess.run(["git", "show-ref"], capture_output=True, text=True, check=True).stdout
    new_refs = {}
    for line in listing.splitlines():
        commit_hash, _, ref = line.partition(" ")
        new_refs[ref] = commit_hash
    (scratch / RESULT_FILE).write_text(json.dumps(new_refs))


def _enter_scratch_repository(scratch: Path, refs: dict[str, str]) -> None:
    """Points this process's git at a new repository with these refs, which uses the objects of the real one."""
    for name in list(os.environ):
        if name.startswith("GIT_"):
            del os.environ[name]
    os.environ.update(
        GIT_OBJECT_DIRECTORY=str(scratch.parent / "objects"),
        GIT_CONFIG_GLOBAL=os.devnull,
        GIT_DIR=str(scratch),
        GIT_CONFIG_NOSYSTEM="1",
        GIT_DEFAULT_HASH="sha1",
    )
    os.umask(_OWNER_ONLY_UMASK)
    os.chdir(scratch)
    subprocess.run(["git", "init", "--quiet", "--bare", "--template="], check=True)
    creations = "".join(f"create {ref} {commit}\n" for ref, commit in refs.items())
    subprocess.run(["git", "update-ref", "--stdin"], input=creations.encode(), check=True)


def _with_blobs(file_changes: list[Any], blobs: dict[str, str | None]) -> list[Any]:
    """The `FileChange`s of a commit, changed so that these paths get these blobs. Deletions come first."""
    import git_filter_repo

    blob_by_path = {os.fsencode(path): blob for path, blob in blobs.items()}
    modes = {change.filename: change.mode for change in file_changes}
    changes = [change for change in file_changes if change.filename not in blob_by_path]
    for path, blob in blob_by_path.items():
        if blob:
            changes.append(git_filter_repo.FileChange(b"M", path, blob.encode(), modes.get(path) or _FILE_MODE))
        else:
            changes.insert(0, git_filter_repo.FileChange(b"D", path))
    return changes
