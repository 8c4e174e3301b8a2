"""Writes the card of a task, or of a whole conversation. It only picks sentences, and never words anything itself."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cm_core.model.results.conversations import Message
from cm_core.model.results.work import CHANGE, PLAN, READ, Card, WorkStep
from cm_core.model.task_messages import TaskMessages
from cm_core.text import naming
from cm_core.text.pasted import outline, sentences
from cm_core.text.work import by_products, cues, fixes, narration, requests
from cm_core.text.work.tasks import Task

_LONGEST_TASK = 300
_LONGEST_OUTCOME = 600
# Only this many characters of a prompt or a conclusion are read.
_LONGEST_SOURCE = 8000
_MOST_CHANGED_FILES = 50
_MOST_READ_FILES = 10
_MOST_FIXES = 20
_MOST_OPEN = 10
_MOST_LATER_TASKS = 7
# What an agent writes to try something out, and what lies outside the repository.
_SCRATCH = re.compile(r"^[/~]|^(?:repro|debug|scratch|te?mp|verify_|check_|test_)[^/]*$")


def of_task(task: Task) -> Card:
    last_message = task.messages[-1]
    ending = task.conclusion or task.prompt or last_message
    card = Card(
        id=last_message.conversation,
        task=_request_in(task.prompt),
        outcome=summary(task.conclusion.text) if task.conclusion else "",
        message_id=ending.message_id,
        at=ending.at,
    )
    return _with_steps(card, [task])


def of_conversation(tasks: Sequence[Task]) -> Card:
    """Several tasks are numbered, and so are their outcomes. Of very many, only the first and the latest are named."""
    named = [task for task in tasks if task.has_substance] or tasks[-1:]
    task_cards = [of_task(task) for task in [*named[:1], *named[1:][-_MOST_LATER_TASKS:]]]
    concluded = [card for card in task_cards if card.outcome]
    whole = (concluded or task_cards)[-1]
    if len(task_cards) > 1:
        requests_text = _numbered([card.task for card in task_cards])
        whole = replace(whole, task=requests_text, outcome=_numbered([card.outcome for card in task_cards]))
    return _with_steps(whole, tasks)


def described(task: Task, path: str, segment_of: Mapping[str, str]) -> TaskMessages:
    """The task's card, with the part that each message has played. `segment_of` is by the messages' ids."""
    messages = task.messages
    card = of_task(task)
    return TaskMessages(
        path=path,
        segment=segment_of[card.message_id],
        card=card,
        last=max([messages[-1].at, *(step.at for step in task.steps)]),
        has_substance=task.has_substance,
        has_steps=bool(task.steps),
        message_ids=[message.message_id for message in messages],
        prompt_id=task.prompt.message_id if task.prompt else None,
        overtaken_ids=[message.message_id for message in task.overtaken()],
        settled_ids=[message.message_id for message in task.settled()],
    )


def summary(answer: str) -> str:
    """What an answer tells, in one line. Of a long one, the sentence that names the cause comes first."""
    told = [_finished(sentence) for sentence in narration.findings(answer[:_LONGEST_SOURCE])]
    if not told:
        told = answer[:_LONGEST_SOURCE].split()
    if len(" ".join(told)) > _LONGEST_OUTCOME:
        causes = [position for position, sentence in enumerate(told) if cues.CAUSE.search(sentence)]
        if causes:
            told = told[causes[0] :] + told[: causes[0]]
    return naming.shorten(" ".join(told), _LONGEST_OUTCOME)


def _finished(sentence: str) -> str:
    """The items of a list would run together without a mark at their ends."""
    return sentence if sentences.is_finished(sentence) or sentence.endswith((":", ";", ",")) else f"{sentence}."


def _numbered(texts: list[str]) -> str:
    return " ".join(f"({number}) {text}" for number, text in enumerate(texts, 1) if text)


def _request_in(prompt: Message | None) -> str:
    """A short prompt as it is. Of a report or a log, the title, the chief errors and the first sentences."""
    if prompt is None:
        return ""
    text = requests.subject_of(prompt.text)[:_LONGEST_SOURCE]
    pasted = outline.of(text) if len(text) > _LONGEST_TASK else None
    if pasted and pasted.gist:
        text = pasted.gist
    return naming.shorten(" ".join(text.split()), _LONGEST_TASK)


def _with_steps(card: Card, tasks: Sequence[Task]) -> Card:
    steps = []
    for task in tasks:
        steps += task.steps
    by_product_ids = by_products.ids_among(steps)
    lasting_steps = [step for step in steps if step.id not in by_product_ids]
    changed = _paths(lasting_steps, CHANGE)[:_MOST_CHANGED_FILES]
    ever_changed = set(_paths(steps, CHANGE))
    only_read = [path for path in _paths(steps, READ) if path not in ever_changed]
    branches = [step.branch for step in steps if step.branch]
    commits = [step.commit for step in steps if step.commit]
    return replace(
        card,
        files=changed + only_read[:_MOST_READ_FILES],
        changed=changed,
        fixes=fixes.fixes_in_tasks(tasks)[-_MOST_FIXES:],
        open=_left_open(lasting_steps)[:_MOST_OPEN],
        branch=branches[-1] if branches else None,
        commit=commits[-1] if commits else None,
    )


def _paths(steps: Sequence[WorkStep], kind: str) -> list[str]:
    """Those with the most steps first, and scratch files last."""
    counts = Counter(step.path for step in steps if step.kind == kind and step.path)
    paths = [path for path, _ in counts.most_common()]
    return sorted(paths, key=lambda path: bool(_SCRATCH.search(path)))


def _left_open(steps: Sequence[WorkStep]) -> list[str]:
    plans = [step for step in steps if step.kind == PLAN and not step.subagent]
    items = plans[-1].open_items if plans else []
    return items + [f"Still fails: {step.command}" for step in fixes.still_failing(steps)]
