"""Tells a new session where the last one on its branch left off: the task, how it ended, the files, and what is open.

It rests on the cards, which follow the captured conversations. So it needs no checkpoint, and no orderly end.
"""

from functools import partial
from itertools import islice

from cm_core.model.query import day_of
from cm_core.model.results.work import Card
from cm_core.model.task_messages import TaskMessages
from cm_core.ops.agent.context_block import Item
from cm_core.ops.conversations import checkpoints
from cm_core.ops.project import caveats
from cm_core.ops.reader import Reader
from cm_core.store import dialogue
from cm_core.store.local.work import hooked_sessions
from cm_core.store.project import refs
from cm_core.text import quoting

# A task with no tool call names no branch. Such ones are looked for among this many latest tasks.
_LATEST_TASKS = 50
# A conversation with no substance, no file and only shorter requests than this was a greeting.
_LEAST_WORDS_IN_REQUEST = 4
# Of an item's tokens, the share for what is open.
_SHARE_FOR_OPEN = 0.3
_MOST_READ_FILES = 3


def items(reader: Reader, *, but: str) -> list[Item]:
    """Returns an item for each task that is worth telling, the last first. `but` is the new session."""
    branch = refs.branch_in(reader.caller.folder)
    latest = _latest_card(reader, branch, but)
    if latest is None:
        return []
    # A forget on another machine or a hand edit may have changed it since the catalog has read it.
    reader.dialogue.refresh([dialogue.stem_of(latest.id)])
    cards = [task.card for task in reader.cards.tasks_of(latest.id) if may_be_on(reader, task.card, branch)]
    told = checkpoints.worth_telling(cards)
    task_items = []
    for card in reversed(told):
        marks = _marks(reader, card, branch)
        if card is told[-1]:
            still_open = _still_open(reader, cards)
        else:
            marks.append("before that")
            still_open = []
        write = partial(_lines, card, marks, still_open)
        read_text = partial(quoting.joined, card.task, card.outcome)
        task_items.append(Item(f"{card.id}#{card.message_id}", day_of(card.at), read_text, write=write))
    return task_items


def may_be_on(reader: Reader, card: Card, branch: str | None) -> bool:
    """Whether nothing says that the task was done on another branch. With no branch, every task may be."""
    card_branch = card.branch
    if card_branch is None:
        hooked = hooked_sessions.load(reader.caller.home, card.id)
        card_branch = hooked.branch if hooked else None
    return branch is None or card_branch in (None, branch)


def _latest_card(reader: Reader, branch: str | None, but: str) -> Card | None:
    """A greeting does not hide the session before it."""
    for card in islice(reader.cards.of_tasks(), _LATEST_TASKS):
        if card.id == but or not may_be_on(reader, card, branch):
            continue
        tasks = reader.cards.tasks_of(card.id)
        if not all(_is_greeting(task) for task in tasks):
            return card
    if branch is None:
        return None
    return reader.cards.last_on(branch, but=but)


def _is_greeting(task: TaskMessages) -> bool:
    card = task.card
    return not (task.has_substance or card.files or card.open or len(card.task.split()) >= _LEAST_WORDS_IN_REQUEST)


def _marks(reader: Reader, card: Card, branch: str | None) -> list[str]:
    """Names the card's branch, unless it is the one that is checked out."""
    if card.branch in (None, branch):
        return []
    return quoting.caveat_marks(caveats.of_card(reader, card)) or [f"on branch {card.branch}"]


def _still_open(reader: Reader, cards: list[Card]) -> list[str]:
    """What an earlier task has left open, a later one may have done. Only the whole conversation's card can tell."""
    last = cards[-1]
    if not any(card.open for card in cards[:-1]):
        return last.open
    whole = reader.cards.of(last.id)
    return whole.open if whole and whole.branch in {card.branch for card in cards} else last.open


def _lines(card: Card, marks: list[str], still_open: list[str], most_tokens: int) -> str:
    details = []
    if still_open:
        details.append(quoting.detail("open:", "; ".join(still_open), int(most_tokens * _SHARE_FOR_OPEN)))
    if card.files and not card.changed:
        paths = ", ".join(card.files[:_MOST_READ_FILES])
        details.append(quoting.detail("read:", paths, int(most_tokens * _SHARE_FOR_OPEN)))
    tokens_left = most_tokens - sum(quoting.tokens(f"\n{detail}") for detail in details)
    return "\n".join([quoting.card_line(card, tokens_left, marks), *details])
