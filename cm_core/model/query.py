"""What a search asks for, and which notes are valid on a given day."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from cm_core.model.note import Note
from cm_core.model.results.search import Hit
from cm_core.model.results.work import Card
from cm_core.model.vocab import RECORDS

_CURRENT = ("active", "upcoming")


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Which notes a search or a list may return."""

    types: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    as_of: str | None = None
    # Also what is outdated, superseded or expired.
    all: bool = False
    # Whether the caller may see private notes.
    private: bool = True
    kind: str | None = None
    today: str = ""
    # Only the notes with these ids, and only the conversations with these names. None admits all.
    note_ids: tuple[str, ...] | None = None
    conversations: tuple[str, ...] | None = None
    # For notes from the index, which does not know what is private through another note.
    is_private: Callable[[Note], bool] | None = None

    @property
    def narrows(self) -> bool:
        """Whether it may leave only a few notes."""
        if self.note_ids is not None or self.conversations is not None:
            return True
        return bool(self.types or self.tags or self.since or self.until or self.as_of)

    @property
    def wants_messages(self) -> bool:
        return self.kind != "note" and not self.tags and (not self.types or "message" in self.types)

    def admits_time(self, first: str, last: str = "") -> bool:
        """For a message, or for a run of them."""
        if self.since and day_of(last or first) < self.since:
            return False
        return all(day_of(first) <= end for end in (self.until, self.as_of) if end)

    def admits_run(self, stand_in: Note) -> bool:
        """For a run of messages or a card. The title of the note that stands in for it is the conversation's name."""
        if self.conversations is not None and stand_in.title not in self.conversations:
            return False
        return self.admits_time(stand_in.created, stand_in.updated)

    def admits(self, note: Note) -> bool:
        if not self.is_in_time(note):
            return False
        if self.note_ids is not None and note.id not in self.note_ids:
            return False
        has_wanted_type = note.type in self.types if self.types else note.type not in RECORDS
        if not has_wanted_type:
            return False
        if self.tags and not all(_has_tag(note, tag) for tag in self.tags):
            return False
        if self.since and note.date < self.since:
            return False
        if self.until and note.date > self.until:
            return False
        return self.shows(note)

    def shows(self, note: Note) -> bool:
        """Whether the caller may see it."""
        if self.private:
            return True
        if self.is_private:
            return not self.is_private(note)
        return not note.private

    def is_in_time(self, note: Note) -> bool:
        if self.as_of:
            return _had_begun(note, self.as_of) and (self.all or not _had_ended(note, self.as_of))
        return self.all or is_current(note, self.today)


@dataclass(frozen=True, kw_only=True)
class Query:
    """`also` holds other wordings of the text. `deep` asks for reranking, and `explain` for the parts of each score."""

    text: str
    limit: int
    filter: Filter
    also: tuple[str, ...] = ()
    deep: bool = False
    explain: bool = False
    # The shares of the vector, keyword and graph channels, where a caller sets them.
    mix: tuple[float, ...] = ()
    # Their weights, and then those of the bonuses, in place of the workspace's settings.
    weights: tuple[float, ...] = ()
    # The caller's own vector for the text. It is used only if it fits the model.
    vector: tuple[float, ...] = ()
    # The caller's working directory. If a code repository is around it, the hits get their caveats from that.
    folder: str = ""


def status_on(note: Note, today: str) -> str:
    """The header's status, unless the dates say otherwise."""
    if note.status == "active" and note.valid_until and note.valid_until < today:
        return "expired"
    if note.status == "superseded" and note.valid_until and note.valid_until >= today:
        # Its successor begins on a later day.
        return "active"
    if note.status == "active" and note.valid_from and note.valid_from > today:
        return "upcoming"
    return note.status


def is_current(note: Note, today: str) -> bool:
    return status_on(note, today) in _CURRENT


def day_of(moment: str) -> str:
    """The user's day of a moment in UTC. A plain day stays as it is."""
    try:
        return datetime.fromisoformat(moment).astimezone().date().isoformat()
    except (ValueError, OverflowError):
        return moment[: len("2026-01-31")]


def day_before(day: str) -> str:
    """The calendar's first day has none before it, and stays."""
    given = date.fromisoformat(day)
    if given == date.min:
        return given.isoformat()
    return (given - timedelta(days=1)).isoformat()


def hit_of(note: Note, today: str, snippet: str, score: float = 0.0, channels: Sequence[str] = ()) -> Hit:
    return Hit(
        id=note.id,
        title=note.title,
        type=note.type,
        tags=note.tags,
        date=note.date,
        workspace=note.workspace,
        path=note.path,
        status=status_on(note, today),
        snippet=snippet,
        score=score,
        channels=list(channels),
    )


def hit_of_card(card: Card, workspace: str) -> Hit:
    """A hit with the ids of the message that concludes the card's task. Without an outcome, that is the prompt."""
    speaker = "assistant" if card.outcome else "user"
    return Hit(
        id=f"{card.id}#{card.message_id}",
        kind="message",
        title=quoted_title(speaker, card.at),
        type="message",
        tags=[],
        status="active",
        date=day_of(card.at),
        workspace=workspace,
        path="",
        snippet=card.outcome or card.task,
        conversation=card.id,
        message_id=card.message_id,
        speaker=speaker,
        at=card.at,
        card=card,
    )


def quoted_title(speaker: str, at: str) -> str:
    return f"{speaker} said on {day_of(at)}"


def _has_tag(note: Note, asked: str) -> bool:
    """As in Obsidian, `role` also finds `role/system`."""
    return any(f"{tag}/".startswith(f"{asked}/") for tag in note.tags)


def _had_begun(note: Note, day: str) -> bool:
    if stated := note.valid_from or note.source_date:
        return stated <= day
    if note.date <= day:
        return True
    # A note that was written down well after it had ended does not say when it began.
    if note.valid_until:
        return note.valid_until < day_before(note.date)
    return False


def _had_ended(note: Note, day: str) -> bool:
    if note.valid_until and (note.valid_until < day or note.status != "outdated"):
        return note.valid_until < day
    # With no last day, the best guess is the day on which it was marked.
    return note.status != "active" and day_of(note.updated) <= day
