"""Limits what the hooks put into an agent's context, and records what has arrived there and why.

The budget is about room in a context. So a compaction, which empties the context, starts it over, and a subagent, which
has a context of its own, has a share of its own.

Each session has one log. It holds ids, hashes and numbers, and never a text, so there is nothing in it to forget. The
hook before a tool call uses this module, so it imports nothing that takes time.
"""

import time

from cm_core.config.quick_paths import short_hash
from cm_core.store import quick_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# A twentieth of a context of 200,000 tokens. `[hooks] session_tokens` in config.toml changes it.
DEFAULT_TOKENS = 10_000

# Why something arrives.
BRIEFING = "briefing"
RULE = "rule"
GUARD = "guard"
FIX = "fix"
PROMPT = "prompt"
FILE = "file"

# The share of the budget that an arrival must leave for what matters more. The others may use it up.
_SHARE_TO_LEAVE = {PROMPT: 0.15, FILE: 0.3}
# An agent opens hundreds of files, so the hints about them get at most this share.
_MOST_SHARE_FOR_FILES = 0.3
_SHARE_OF_A_SUBAGENT = 0.3
_BYTES_PER_TOKEN = 3
_SUFFIX = ".arrivals"

# The first field of a line says what it records.
_SESSION = "session"
_ARRIVED = "arrived"
_REFUSED = "refused"
_COMPACTED = "compacted"


class Arrival:
    """One thing that a hook has told an agent, or would have told it if the budget had allowed."""

    def __init__(self, fields: list[str]) -> None:
        """Raises ValueError unless these are the fields of such a line."""
        kind, subagent, at, event, why, tokens, keys, *ids = fields
        self.was_refused = kind == _REFUSED
        # A hash, or empty for the session's own agent.
        self.subagent = subagent
        # In seconds since 1970.
        self.at = float(at)
        self.event = event
        self.why = why
        self.tokens = int(tokens)
        self.hashed_keys = keys.split()
        self.ids = ids


class _Log:
    """What a session's file says. A damaged line is skipped, and a missing file is an empty log."""

    def __init__(self, file: str) -> None:
        self.session = ""
        self.arrivals: list[Arrival] = []
        # When each agent's context was last compacted, by the `subagent` of its arrivals.
        self.compacted_at: dict[str, float] = {}
        self._in_context: dict[str, list[Arrival]] = {}
        # What follows the last line break is empty, or is a line that was cut off.
        for line in quick_files.read_text(file).split("\n")[:-1]:
            try:
                self._take(line.split("\t"))
            except ValueError:
                continue

    def in_context(self, subagent: str = "") -> list[Arrival]:
        """What an agent has been told since its last compaction."""
        return self._in_context.get(subagent, [])

    def _take(self, fields: list[str]) -> None:
        if fields[0] == _SESSION:
            _, self.session = fields
        elif fields[0] == _COMPACTED:
            _, subagent, at = fields
            self.compacted_at[subagent] = float(at)
            self._in_context[subagent] = []
        elif fields[0] in (_ARRIVED, _REFUSED):
            arrival = Arrival(fields)
            self.arrivals.append(arrival)
            if not arrival.was_refused:
                self._in_context.setdefault(arrival.subagent, []).append(arrival)


class Budget:
    """The budget of one agent: a session's own, or a subagent's. No method raises an error.

    Ask `has_had` and `tokens_left` while you choose what to say. Then say it only if `spend` returns True.
    `loaded` has the ids of the notes whose text the agent has loaded by itself. They count as had.
    """

    def __init__(self, state: str, session: str, subagent: str = "", loaded: set[str] | None = None) -> None:
        self.loaded = loaded or set()
        self._state = state
        self.session = session
        self._subagent = short_hash(subagent) if subagent else ""
        # It lies among the facts of `hook_state.py`, which deletes old ones.
        self._file = f"{state}/hooks/{short_hash(session)}{_SUFFIX}"
        self._session_tokens = _recorded_limit(state)
        self._load()

    @property
    def limit(self) -> int:
        if self._subagent:
            return int(self._session_tokens * _SHARE_OF_A_SUBAGENT)
        return self._session_tokens

    @property
    def compacted_at(self) -> float | None:
        """When this agent's context was last compacted, in seconds since 1970."""
        return self._log.compacted_at.get(self._subagent)

    @property
    def arrivals(self) -> list[Arrival]:
        """All of the session and of its subagents, the earliest first, with those that were refused."""
        return self._log.arrivals

    def in_context(self) -> list[Arrival]:
        return self._log.in_context(self._subagent)

    def has_had(self, key: str) -> bool:
        """Whether this id, or other key given to `spend`, has arrived since the agent's last compaction."""
        return short_hash(key) in self.hashed_keys

    def tokens_left(self, why: str) -> int:
        """The most that may now arrive for this reason."""
        arrivals = self.in_context()
        reserved = self.limit * _SHARE_TO_LEAVE.get(why, 0)
        left = self.limit - reserved - sum(arrival.tokens for arrival in arrivals)
        if why == FILE:
            used_for_files = sum(arrival.tokens for arrival in arrivals if arrival.why == FILE)
            left = min(left, self.limit * _MOST_SHARE_FOR_FILES - used_for_files)
        return max(int(left), 0)

    def spend(
        self,
        event: str,
        why: str,
        ids: list[str],
        tokens: int,
        *,
        keys: list[str] | None = None,
        also: list[str] | None = None,
    ) -> bool:
        """Records an arrival, and returns whether it may be sent.

        `ids` names the notes, messages or conversations in it, for `cm status`. `keys` is what `has_had` is true of
        from now on, and is by default the ids. It is refused if it does not fit, or if another hook has just sent all
        of its keys. A guard's refusal is only counted, and always sent. `also` has further keys for `has_had`,
        which play no part in that refusal.
        """
        hashed_keys = [short_hash(key) for key in (ids if keys is None else keys)]
        all_hashed_keys = hashed_keys + [short_hash(key) for key in also or []]
        fields = [self._subagent, _now(), event, why, str(tokens), " ".join(all_hashed_keys), *ids]
        try:
            with quick_files.Appending(self._file) as file:
                self._load()
                if why != GUARD and hashed_keys and self.hashed_keys.issuperset(hashed_keys):
                    return False
                if self.session and not self._log.session:
                    file.append(_line([_SESSION, self.session]))
                fits = why == GUARD or tokens <= self.tokens_left(why)
                if fits:
                    file.append(_line([_ARRIVED, *fields]))
                elif not self._was_refused(all_hashed_keys):
                    file.append(_line([_REFUSED, *fields]))
        except OSError:
            # What comes twice is better than what never comes.
            return why == GUARD or tokens <= self.tokens_left(why)
        self._load()
        return fits

    def set_limit(self, session_tokens: int) -> None:
        """Records the setting, which the hook before a tool call has no time to read."""
        if session_tokens != self._session_tokens:
            self._session_tokens = session_tokens
            _record_limit(self._state, session_tokens)

    def start_over(self) -> None:
        """Call this when the agent's context has been compacted. Everything can then arrive again."""
        try:
            with quick_files.Appending(self._file) as file:
                file.append(_line([_COMPACTED, self._subagent, _now()]))
        except OSError:
            return
        self._load()

    def _was_refused(self, hashed_keys: list[str]) -> bool:
        """A hint is refused each time that its file is opened, and the log needs that only once."""
        return any(arrival.was_refused and arrival.hashed_keys == hashed_keys for arrival in self._log.arrivals)

    def _load(self) -> None:
        self._log = _Log(self._file)
        # The `short_hash` of each key that `has_had` is true of.
        self.hashed_keys = {short_hash(note_id) for note_id in self.loaded}
        for arrival in self.in_context():
            self.hashed_keys.update(arrival.hashed_keys)


def latest_sessions(state: str) -> "Iterator[str]":
    """Yields the sessions of all workspaces that have a log, the one with the latest arrival first."""
    for file in quick_files.latest_first(f"{state}/hooks", _SUFFIX):
        if session := _Log(file).session:
            yield session


def rough_tokens(text: str) -> int:
    """An estimate on the high side, for a hook that has no time to import `quoting.tokens`."""
    return len(text.encode(errors="replace")) // _BYTES_PER_TOKEN + 1


def _limit_file(state: str) -> str:
    return f"{state}/hooks/session-tokens"


def _recorded_limit(state: str) -> int:
    try:
        return int(quick_files.read_text(_limit_file(state)))
    except ValueError:
        return DEFAULT_TOKENS


def _record_limit(state: str, tokens: int) -> None:
    try:
        quick_files.replace(_limit_file(state), str(tokens).encode())
    except OSError:
        return


def _now() -> str:
    return f"{time.time():.3f}"


def _line(fields: list[str]) -> str:
    return "\t".join(field.replace("\t", " ").replace("\n", " ") for field in fields) + "\n"
