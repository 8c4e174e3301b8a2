"""Which notes are recalled, and with which. It stays on this machine, in `.cm/`, and holds ids and no text."""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations

from cm_core.store import files
from cm_core.store.workspace import Workspace

_HALF_LIFE_SECONDS = 30 * 86400
_FADED = 0.02
_LOG, _FOLDED, _USAGE = "recalls.jsonl", "recalls.folding", "usage.json"


@dataclass
class Usage:
    """A recall adds 1 to a note's salience, and to its link with each note beside it. Both halve in 30 days."""

    at: float = 0
    salience: dict[str, float] = field(default_factory=dict)
    # By two ids in order, with a space between them.
    together: dict[str, float] = field(default_factory=dict)

    def relative_salience(self, note_id: str) -> float:
        """From 0 to 1."""
        return (salience := self.salience.get(note_id, 0)) / (salience + 3)

    def recalled_with(self, note_id: str) -> list[str]:
        pairs = (pair.split() for pair in sorted(self.together, key=lambda pair: -self.together[pair]))
        return [other for pair in pairs if note_id in pair for other in pair if other != note_id]


def record(workspace: Workspace, ids: Sequence[str]) -> None:
    """Never fails: a read must work where nothing can be written."""
    with suppress(OSError):
        workspace.local.mkdir(mode=0o700, exist_ok=True)
        with open(workspace.local / _LOG, "ab", 0, opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            log.write(json.dumps([int(time.time()), *ids]).encode() + b"\n")


def load(workspace: Workspace) -> Usage:
    try:
        stored = json.loads((workspace.local / _USAGE).read_bytes())
        salience, together = ({k: float(v) for k, v in stored[name].items()} for name in ("salience", "together"))
        return Usage(float(stored["at"]), salience, together)
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return Usage()


def apply_recalls(workspace: Workspace) -> int:
    """Let the salience fade, and add the recalls since the last time. Returns their number."""
    log, folded, now = workspace.local / _LOG, workspace.local / _FOLDED, time.time()
    workspace.check_format()
    with workspace.lock():
        if log.exists() and not folded.exists():
            log.replace(folded)
        old, recalls = load(workspace), 0
        fading = _left_after(now - old.at)
        salience, together = ({k: v * fading for k, v in each.items()} for each in (old.salience, old.together))
        for line in (files.read(folded) or b"").splitlines():
            with suppress(ValueError, TypeError):
                at, *ids = json.loads(line)
                for counts, keys in ((salience, ids), (together, map(" ".join, combinations(sorted(ids), 2)))):
                    for key in keys:
                        counts[key] = counts.get(key, 0) + _left_after(now - at)
                recalls += 1
        kept = [{k: round(v, 4) for k, v in each.items() if v >= _FADED} for each in (salience, together)]
        files.write_all({workspace.local / _USAGE: json.dumps(vars(Usage(now, *kept))).encode(), folded: None})
    return recalls


def _left_after(seconds: float) -> float:
    return float(0.5 ** (max(seconds, 0) / _HALF_LIFE_SECONDS))
