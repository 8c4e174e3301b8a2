"""Counts which notes are recalled, and with which others. It stays on this machine, in `.cm/`, and holds only ids.

A recall is only appended to a log, which is quick. `apply_recalls` later adds the log to the totals.
"""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations

from cm_core.store import files
from cm_core.store.workspace import Workspace

_HALF_LIFE_SECONDS = 30 * 86400
# A total that has faded below this is dropped.
_MIN_TOTAL = 0.02
_DECIMALS = 4
# The salience at which `relative_salience` is 0.5.
_MIDDLE_SALIENCE = 3

_LOG = "recalls.jsonl"
# The log has this name while it is being added to the totals, so that new recalls go into a new one.
_LOG_BEING_APPLIED = "recalls.folding"
_TOTALS = "usage.json"


@dataclass
class Usage:
    """A recall adds 1 to a note's salience, and to its link with each note beside it. Both halve in 30 days."""

    # When these totals were worked out, in seconds since 1970.
    at: float = 0
    salience: dict[str, float] = field(default_factory=dict)
    # By two ids in order, with a space between them.
    together: dict[str, float] = field(default_factory=dict)

    def relative_salience(self, note_id: str) -> float:
        """A note's salience on a scale from 0 to 1."""
        salience = self.salience.get(note_id, 0)
        return salience / (salience + _MIDDLE_SALIENCE)

    def recalled_with(self, note_id: str) -> list[str]:
        """The notes that have been recalled with this one, the most often first."""
        others: list[str] = []
        for pair in sorted(self.together, key=lambda pair: -self.together[pair]):
            ids = pair.split()
            if note_id in ids:
                others.extend(other for other in ids if other != note_id)
        return others


def record(workspace: Workspace, ids: Sequence[str]) -> None:
    """Log that these notes were recalled together. This never fails: a read must work where nothing can be written."""
    with suppress(OSError):
        if not workspace.local.is_dir():
            workspace.local.mkdir(mode=0o700, exist_ok=True)
        with open(f"{workspace.local}/{_LOG}", "ab", buffering=0, opener=files.owner_only) as log:
            line = json.dumps([int(time.time()), *ids]) + "\n"
            log.write(line.encode())


def load(workspace: Workspace) -> Usage:
    """The totals as `apply_recalls` last left them. They are empty if their file is missing or damaged."""
    try:
        stored = json.loads((workspace.local / _TOTALS).read_bytes())
        salience = {note_id: float(total) for note_id, total in stored["salience"].items()}
        together = {pair: float(total) for pair, total in stored["together"].items()}
        return Usage(float(stored["at"]), salience, together)
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return Usage()


def apply_recalls(workspace: Workspace) -> int:
    """Let the totals fade, and add the recalls that were logged since the last time. Returns their number."""
    log = workspace.local / _LOG
    log_being_applied = workspace.local / _LOG_BEING_APPLIED
    now = time.time()
    workspace.check_format()
    with workspace.lock():
        # If an earlier run was killed, its log is applied first, and the new one waits for the next run.
        if log.exists() and not log_being_applied.exists():
            log.replace(log_being_applied)
        totals = _faded(load(workspace), now)
        recalls = 0
        for line in (files.read(log_being_applied) or b"").splitlines():
            with suppress(ValueError, TypeError):
                at, *ids = json.loads(line)
                _add_recall(totals, at, ids)
                recalls += 1
        kept = Usage(now, _without_faded(totals.salience), _without_faded(totals.together))
        files.write_all({workspace.local / _TOTALS: json.dumps(vars(kept)).encode(), log_being_applied: None})
    return recalls


def _faded(old: Usage, now: float) -> Usage:
    """What is left of the totals now."""
    share = _share_left_after(now - old.at)
    salience = {note_id: total * share for note_id, total in old.salience.items()}
    together = {pair: total * share for pair, total in old.together.items()}
    return Usage(now, salience, together)


def _add_recall(totals: Usage, at: float, ids: list[str]) -> None:
    """Add what is left of a recall at the time `at`."""
    pairs = combinations(sorted(ids), 2)
    for note_id in ids:
        totals.salience[note_id] = totals.salience.get(note_id, 0) + _share_left_after(totals.at - at)
    for first, second in pairs:
        pair = " ".join([first, second])
        totals.together[pair] = totals.together.get(pair, 0) + _share_left_after(totals.at - at)


def _without_faded(totals: dict[str, float]) -> dict[str, float]:
    return {key: round(total, _DECIMALS) for key, total in totals.items() if total >= _MIN_TOTAL}


def _share_left_after(seconds: float) -> float:
    half_lives = max(seconds, 0) / _HALF_LIFE_SECONDS
    return float(0.5**half_lives)
