"""What a run of the golden set found, and what there was to find. A later run tells from it which hits are new."""

from dataclasses import dataclass
from typing import Any, Self

from cm_core.config.home import short_hash
from cm_core.model.results.search import Hit
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading


@dataclass(frozen=True)
class Snapshot:
    """Ids and names are hashed, so that nothing of a forgotten note or conversation stays here."""

    # The first hits, by query id.
    rankings: dict[str, list[str]]
    notes: frozenset[str]
    # For each conversation, the time of its last message and the number of its messages.
    conversations: dict[str, tuple[str, int]]

    @classmethod
    def take(cls, caller: Caller, rankings: dict[str, list[str]]) -> Self:
        workspace = caller.workspace()
        notes: set[str] = set()
        for scope in caller.scopes_around(workspace):
            with reading(caller, scope) as reader:
                notes.update(short_hash(note.id) for note in reader.notes())
        with reading(caller, workspace) as reader:
            listed = reader.dialogue.conversations()
        conversations = {short_hash(each.conversation): (each.last, each.messages) for each in listed}
        hashed_rankings = {query_id: hashed(ids) for query_id, ids in rankings.items()}
        return cls(hashed_rankings, frozenset(notes), conversations)

    @classmethod
    def from_json(cls, stored: Any) -> Self | None:
        """None if it is missing or damaged."""
        try:
            rankings = {query_id: list(map(str, ids)) for query_id, ids in stored["rankings"].items()}
            conversations = {name: (str(last), int(count)) for name, (last, count) in stored["conversations"].items()}
            return cls(rankings, frozenset(stored["notes"]), conversations)
        except (AttributeError, KeyError, TypeError, ValueError):
            return None

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"notes": sorted(self.notes)}

    def lacks(self, hit: Hit, later: "Snapshot") -> bool:
        """Whether a hit of a later run has been added since. Its date does not say, as an import brings old ones."""
        if hit.conversation is None:
            return short_hash(hit.id) not in self.notes
        name = short_hash(hit.conversation)
        if name not in self.conversations:
            return True
        last, _ = self.conversations[name]
        has_grown = later.conversations.get(name) != self.conversations[name]
        return has_grown and (hit.at or "") >= last


def hashed(ids: list[str]) -> list[str]:
    return [short_hash(result_id) for result_id in ids]
