"""The transcripts that a hook has left to the background. Each is a file in the state folder until it has been read."""

import json
import os
import time
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from cm_core.config.home import Home, short_hash
from cm_core.store import files

# Sessions share so many locks, so that their files do not pile up.
_LOCK_NAME_CHARACTERS = 2


@dataclass(frozen=True, kw_only=True)
class CaptureJob:
    workspace: str
    session: str
    transcript: str
    # Where the session works.
    folder: str
    # The transcript of a subagent that has just stopped.
    subagent_transcript: str = ""
    # Whether the session is over, so that its checkpoint is to follow.
    ends: bool = False


def add(home: Home, job: CaptureJob) -> Path:
    file = _folder(home) / f"{time.time_ns()}-{os.getpid()}.{short_hash(job.workspace)}.json"
    files.write(file, json.dumps(vars(job)).encode())
    return file


def waiting(home: Home, workspace: str | None = None) -> list[Path]:
    """The files of the jobs of this workspace, or of all, the oldest first."""
    return sorted(_folder(home).glob(f"[0-9]*.{short_hash(workspace) if workspace else '*'}.json"))


def load(file: Path) -> CaptureJob | None:
    """None if the job has been done meanwhile, or is damaged."""
    with suppress(OSError, ValueError, TypeError):
        return CaptureJob(**json.loads(file.read_bytes()))
    return None


def lock(home: Home, session: str) -> AbstractContextManager[None]:
    """Held while a session's transcripts are read. Subagents that stop together have their hooks run together."""
    return files.locked(_folder(home) / f"{short_hash(session)[:_LOCK_NAME_CHARACTERS]}.lock")


def _folder(home: Home) -> Path:
    return home.state / "captures"
