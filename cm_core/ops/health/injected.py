"""Reports what the hooks have put into agents' contexts. Their log has only ids, so the titles are looked up now."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import cache
from itertools import islice

from cm_core.model.errors import BadInput
from cm_core.model.note import Reference
from cm_core.model.results.health import Arrival, SessionBudget
from cm_core.ops.caller import Caller
from cm_core.ops.reader import Reader, reading
from cm_core.store import dialogue
from cm_core.store.local import hook_state, working_memory_file
from cm_core.store.local.work import hooked_sessions
from cm_core.store.local.work.budget import DEFAULT_TOKENS, Budget, latest_sessions
from cm_core.text import dates, naming

_MOST_ARRIVALS = 20
_MOST_SESSIONS = 20
# A workspace's sessions are looked for among so many latest ones of all workspaces.
_SESSIONS_READ = 200
_TITLE_CHARACTERS = 80


def budget(caller: Caller) -> SessionBudget:
    tokens = DEFAULT_TOKENS
    # The status reports invalid settings as a problem.
    with suppress(BadInput):
        tokens = caller.home.settings().hooks_session_tokens
    latest = next(_budgets(caller), None)
    if latest is None:
        return SessionBudget(tokens=tokens)
    sent = [arrival for arrival in latest.arrivals if not arrival.was_refused]
    return SessionBudget(
        tokens=tokens,
        session=latest.session,
        used=sum(arrival.tokens for arrival in latest.in_context()),
        used_by_subagents=sum(arrival.tokens for arrival in sent if arrival.subagent),
        held_back=len(latest.arrivals) - len(sent),
    )


def arrivals(caller: Caller) -> list[Arrival]:
    """Returns the latest ones in the workspace's sessions, the latest first."""
    logged = []
    for session_budget in islice(_budgets(caller), _MOST_SESSIONS):
        # An entry with no tokens only records what a fork has inherited.
        logged += [(session_budget.session, entry) for entry in session_budget.arrivals if entry.tokens]
    logged.sort(key=lambda pair: pair[1].at, reverse=True)
    with ExitStack() as stack:
        titles = _Titles([stack.enter_context(reading(caller, scope)) for scope in caller.scopes()])
        latest = []
        for session, entry in logged[:_MOST_ARRIVALS]:
            arrival = Arrival(
                at=dates.stamp(datetime.fromtimestamp(entry.at, UTC)),
                session=session,
                event=entry.event,
                why=entry.why,
                tokens=entry.tokens,
                items=titles.references(entry.ids),
                for_subagent=bool(entry.subagent),
                held_back=entry.was_refused,
            )
            latest.append(arrival)
    return latest


def _budgets(caller: Caller) -> Iterator[Budget]:
    """Yields those of the workspace's sessions, the latest first."""
    state = str(caller.home.state)
    name = caller.workspace().name
    for session in islice(latest_sessions(state), _SESSIONS_READ):
        # A session that has called only the hooks at a tool call has just a beginning.
        known = hooked_sessions.load(caller.home, session) or hook_state.beginning(caller.home, session)
        if known and known.workspace == name:
            yield Budget(state, session)


class _Titles:
    """Names what an id stands for now. What is forgotten, deleted or hidden from the caller has no title."""

    def __init__(self, readers: list[Reader]) -> None:
        self._readers = readers
        self._texts_in = cache(self._read_conversation)

    def references(self, ids: list[str]) -> list[Reference]:
        references = []
        for item_id in dict.fromkeys(ids):
            if title := self._title_of(item_id):
                references.append(Reference(item_id, naming.opening_line(title, _TITLE_CHARACTERS)))
        return references

    def _title_of(self, item_id: str) -> str | None:
        if "#" in item_id:
            return self._texts_in(item_id.partition("#")[0]).get(item_id)
        for reader in self._readers:
            if file := reader.load(item_id, scan=False):
                return file.note.title
            if tasks := reader.cards.tasks_of(item_id):
                return tasks[0].card.task
            for entry in working_memory_file.load(reader.workspace):
                if entry.id == item_id:
                    return entry.content
        return None

    def _read_conversation(self, conversation: str) -> dict[str, str]:
        """Returns the text of each of its messages by id."""
        for reader in self._readers:
            if messages := dialogue.read(reader.workspace, dialogue.stem_of(conversation)).messages:
                return {message.id: message.text for message in messages}
        return {}
