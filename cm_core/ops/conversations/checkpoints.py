"""What a checkpoint says of a session's work: the tasks, how each ended, the files, and what is open.

Its file holds only the ids of messages, because notes are synced and conversations may not be. The rest is told from
the conversation when the checkpoint is read.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cm_core.model.note import Note
from cm_core.model.results.conversations import Message
from cm_core.model.results.work import Card
from cm_core.ops.reader import Reader
from cm_core.store import dialogue, steps
from cm_core.store.workspace import Workspace
from cm_core.text import naming

# These modules are slow to import, and most commands read no checkpoint.
if TYPE_CHECKING:
    from cm_core.text.work.tasks import Task

_MOST_CONVERSATIONS = 3
_MOST_FILES = 8
_QUOTATION_CHARACTERS = 300


def worth_telling(cards: Sequence[Card]) -> list[Card]:
    """Of a session's tasks, the last and the latest before it that changed a file. The last is often a small one."""
    with_changes = [card for card in cards[:-1] if card.changed]
    return [*with_changes[-1:], *cards[-1:]]


def key_messages(workspace: Workspace, conversations: list[str], started: str) -> list[tuple[str, Message]]:
    """Returns the request and the conclusion of each task that is worth telling, in order and each with its label.

    If nothing has been said since the session began, its conversations' earlier tasks are taken.
    """
    from cm_core.text.work import cards

    all_tasks = [_tasks_in(workspace, conversation) for conversation in conversations]
    recent_tasks = []
    for tasks in all_tasks:
        recent_tasks.append([task for task in tasks if task.messages[-1].at >= started])
    by_conversation = [tasks for tasks in recent_tasks if tasks] or [tasks for tasks in all_tasks if tasks]
    by_conversation.sort(key=lambda tasks: tasks[-1].messages[-1].at)

    labelled = []
    for tasks in by_conversation[-_MOST_CONVERSATIONS:]:
        task_cards = [cards.of_task(task) for task in tasks]
        chosen_cards = worth_telling(task_cards)
        for task, card in zip(tasks, task_cards, strict=True):
            if card in chosen_cards:
                labelled += _request_and_conclusion(task)
    return labelled


def cards_of(reader: Reader, checkpoint: Note) -> list[Card]:
    """The cards of a checkpoint's last conversation. There are none unless that is a coding one, on this machine."""
    conversations = _conversations_of(checkpoint)
    if not conversations:
        return []
    return [task.card for task in reader.cards.tasks_of(conversations[-1])]


def text_of(reader: Reader, checkpoint: Note) -> str:
    """Returns a checkpoint's text, with the work in place of the ids of the messages that this machine has."""
    told = []
    replaced_ids: set[str] = set()
    for conversation in _conversations_of(checkpoint):
        tasks = _tasks_in(reader.workspace, conversation, as_of=checkpoint)
        named_tasks = []
        for task in tasks:
            if named_ids := {message.id for message in task.messages}.intersection(checkpoint.source_ids):
                named_tasks.append(task)
                replaced_ids |= named_ids
        if named_tasks:
            told += _lines_about(named_tasks, among=tasks)
    if not told:
        return checkpoint.content
    endings = tuple(f": {message_id}" for message_id in replaced_ids)
    other_lines = [line for line in checkpoint.content.splitlines() if line and not line.endswith(endings)]
    return "\n\n".join(told + other_lines)


def _conversations_of(checkpoint: Note) -> list[str]:
    message_ids = [source_id for source_id in checkpoint.source_ids if "#" in source_id]
    return list(dict.fromkeys(message_id.partition("#")[0] for message_id in message_ids))


def _tasks_in(workspace: Workspace, conversation: str, *, as_of: Note | None = None) -> list["Task"]:
    """`as_of` leaves out what came after that checkpoint, since a conversation can be resumed."""
    from cm_core.text.work import tasks

    stem = dialogue.stem_of(conversation)
    messages = dialogue.read(workspace, stem).messages
    work_steps = steps.read(workspace, stem)
    if as_of:
        source_times = [message.at for message in messages if message.id in as_of.source_ids]
        end = max([as_of.created, *source_times])
        messages = [message for message in messages if message.at <= end]
        work_steps = [step for step in work_steps if step.at <= end]
    return tasks.tasks_in(messages, work_steps)


def _request_and_conclusion(task: "Task") -> list[tuple[str, Message]]:
    request = task.prompt or task.messages[0]
    labelled = [("Task", request)]
    if task.conclusion and task.conclusion != request:
        labelled.append(("Outcome", task.conclusion))
    return labelled


def _lines_about(tasks: list["Task"], *, among: list["Task"]) -> list[str]:
    from cm_core.text.work import cards

    lines = []
    for task in tasks:
        card = cards.of_task(task)
        request = card.task or naming.opening_line(task.messages[0].text, _QUOTATION_CHARACTERS)
        lines.append(f"Task: {request}")
        if task.conclusion is None:
            lines.append("It ended with no answer.")
        elif task.conclusion is not task.messages[0]:
            lines.append(f"Outcome: {card.outcome}")
        if card.changed:
            lines.append(f"Changed: {naming.first_few(card.changed, _MOST_FILES)}")
    whole = cards.of_conversation(among)
    if whole.open:
        lines.append(f"Open: {'; '.join(whole.open)}")
    if whole.branch:
        lines.append(f"Branch: {whole.branch}")
    return lines
