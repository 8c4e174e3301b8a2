"""How far the hooks have read each transcript. It has offsets and ids, and no text that a forget must find."""

import json
from contextlib import suppress
from dataclasses import dataclass, field

from cm_core.config.home import short_hash
from cm_core.store.local.hook_state import HookState

# The first release saves how far it has read the messages of the session's own transcript under this name.
_MESSAGES = "offset"


@dataclass
class Position:
    """What comes after `offset` was written after the time `read_at`."""

    # Identifies the transcript and the workspace. A saved position holds only while both are the same.
    fingerprint: str
    offset: int = 0
    read_at: float = 0
    # The offsets of the earlier lines that the reader has to see again.
    needed: list[int] = field(default_factory=list)
    # The id of the last message of each conversation.
    last_messages: dict[str, str] = field(default_factory=dict)


class Positions:
    """The positions in the transcripts of one session. The caller holds the session's lock."""

    def __init__(self, state: HookState) -> None:
        self._state = state

    def load(self, name: str, fingerprint: str, size: int) -> Position:
        """Returns the saved position, or the beginning if that is damaged or belongs to another transcript."""
        with suppress(ValueError, TypeError, IndexError):
            position = Position(**json.loads(self._state.read(_fact(name))[0]))
            offsets = [position.offset, *position.needed]
            if position.fingerprint == fingerprint and all(0 <= offset <= size for offset in offsets):
                return position
        return Position(fingerprint)

    def offset(self, name: str) -> int:
        """How many bytes have been read, if the file is still the same."""
        with suppress(ValueError, TypeError, KeyError, IndexError):
            return int(json.loads(self._state.read(_fact(name))[0])["offset"])
        return 0

    def save(self, name: str, position: Position) -> None:
        self._state.write(_fact(name), [json.dumps(vars(position))])

    def load_for_messages(self, fingerprint: str, size: int) -> Position:
        """How far any release has read the session's own transcript. An earlier one has taken no steps from it."""
        with suppress(ValueError):
            saved_fingerprint, offset, *rest = self._state.read(_MESSAGES)
            if saved_fingerprint == fingerprint and 0 <= int(offset) <= size:
                # The first release did not save the time.
                read_at = float(rest[0]) if rest else 0.0
                return Position(fingerprint, int(offset), read_at)
        return Position(fingerprint)

    def save_for_messages(self, position: Position) -> None:
        self._state.write(_MESSAGES, [position.fingerprint, str(position.offset), str(position.read_at)])


def _fact(name: str) -> str:
    return f"position-{short_hash(name)}"
