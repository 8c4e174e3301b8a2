"""Picks those of the daemon's proposals about threads that are still open, and carries out an accepted one.

An answer to a proposed thread is stored once for each of its conversations, under the name of a passage there. So the
subject is known as answered when more conversations come, and on every machine.
"""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import replace

from cm_core.model.note import Note
from cm_core.model.subjects import LEAST_CONVERSATIONS, TITLE_SEPARATOR, Fit, Mention, Subject
from cm_core.model.threads import conversations_of
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import threads
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import Reader
from cm_core.store import answers
from cm_core.store.change import Change
from cm_core.text.markdown.header import Value

THREAD = "thread"

# The inbox shows no more than this at a time. Others come up as these are answered.
_MOST_SUBJECTS = 8
_MOST_FITS = 15
_MOST_FITS_PER_THREAD = 5
# A single answered conversation may have been in a proposal about something else.
_ANSWERED_TO_SETTLE = 2


def waiting(reader: Reader) -> list[Subject | tuple[Fit, Note]]:
    """What the inbox shows: conversations for threads, each with that thread, and then new threads."""
    shown_fits = []
    counts: Counter[str] = Counter()
    for fit, thread in open_fits(reader):
        counts[thread.id] += 1
        if counts[thread.id] <= _MOST_FITS_PER_THREAD:
            shown_fits.append((fit, thread))
    return [*shown_fits[:_MOST_FITS], *list(open_subjects(reader))[:_MOST_SUBJECTS]]


def open_subjects(reader: Reader) -> Iterator[Subject]:
    answered = answers.answered(reader.workspace)
    for subject in _with_namesakes_merged(reader.thread_proposals.subjects()):
        unanswered = [mention for mention in subject.mentions if not _is_answered(mention, answered)]
        is_settled = len(subject.mentions) - len(unanswered) >= _ANSWERED_TO_SETTLE
        if not is_settled and len(unanswered) >= LEAST_CONVERSATIONS:
            yield replace(subject, mentions=unanswered)


def open_fits(reader: Reader) -> Iterator[tuple[Fit, Note]]:
    """Each comes with its thread. One for a thread that the caller may not see is left out."""
    answered = answers.answered(reader.workspace)
    fits = [fit for fit in reader.thread_proposals.fits() if id_of_fit(fit) not in answered]
    listed = filter(None, map(reader.note, {fit.thread_id for fit in fits}))
    threads_by_id = {note.id: note for note in reader.read(listed) if note.status == "active"}
    for fit in fits:
        thread = threads_by_id.get(fit.thread_id)
        if thread and fit.mention.conversation not in conversations_of(thread):
            yield fit, thread


def ids_of_subject(subject: Subject) -> list[str]:
    """The ids under which its answer is stored. The first is the item's, and stays when later conversations come."""
    return [answers.item_id(THREAD, [mention.passages[0]]) for mention in subject.mentions]


def id_of_fit(fit: Fit) -> str:
    return answers.item_id(THREAD, [fit.mention.conversation, fit.thread_id])


def start_thread(subject: Subject, caller: Caller, change: Change) -> str:
    """Returns the thread's id. If one with that title exists, the conversations join it."""
    title = threads.checked_title(Draft(caller.today), subject.title)
    conversations = [mention.conversation for mention in subject.mentions]
    file = threads.find_by_name(caller, change, title, types=("thread",))
    changes: dict[str, Value] = {"conversations": threads.with_conversations(file, conversations)}
    if file:
        return change.edit(file, changes).note.id
    return threads.create_thread(caller, change, title, changes, is_candidate=False).note.id


def join_thread(fit: Fit, caller: Caller, change: Change) -> None:
    file = lookup.load_for_change(caller, change, fit.thread_id)
    change.edit(file, {"conversations": threads.with_conversations(file, [fit.mention.conversation])})


def _with_namesakes_merged(subjects: list[Subject]) -> list[Subject]:
    """Two subjects whose titles begin with the same phrase are one."""
    by_phrase: dict[str, Subject] = {}
    for subject in subjects:
        phrase = subject.title.partition(TITLE_SEPARATOR)[0].casefold()
        first = by_phrase.get(phrase, subject)
        mentions = {mention.conversation: mention for mention in [*subject.mentions, *first.mentions]}
        by_phrase[phrase] = replace(first, mentions=sorted(mentions.values(), key=lambda mention: mention.at))
    return list(by_phrase.values())


def _is_answered(mention: Mention, answered: Container[str]) -> bool:
    return any(answers.item_id(THREAD, [name]) in answered for name in mention.passages)
