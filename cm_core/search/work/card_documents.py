"""A task of a coding conversation as one document.

It has three chunks, which are there for their vectors: the task, the outcome, and the files that were changed. Its
postings are those of all that was said and done, and belong to the first chunk. Their terms begin with `TERM_MARK`,
so that a search for messages never meets them, and a word is rare among cards whatever it is among messages.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from cm_core.model.note import Note
from cm_core.model.results.work import Card
from cm_core.search import documents
from cm_core.search.documents import Analysis, Document
from cm_core.search.work import file_names
from cm_core.text import chunks, terms
from cm_core.text.work import cards, requests
from cm_core.text.work.tasks import Task

TERM_MARK = "§"
CHUNKS = 3

# A posting counts in whole numbers. An ordinary mention of a word adds this much, and the others more or less.
MENTION = 2
_IN_PASSING = 1
_IN_CHANGED_PATH = 6
# A posting has little room for the document's length, so that is counted in units of this size.
_LENGTH_UNIT = 16
_LONGEST_TEXT = 8000
_FILES_IN_CHUNK = 5


def analyse(number: int, path: str, about: Note, task: Task) -> Analysis:
    card = cards.of_task(task)
    counts: Counter[str] = Counter()
    for text, weight in _weighted_texts(task, card):
        text_counts, _ = terms.count(text[:_LONGEST_TEXT])
        for term, count in text_counts.items():
            counts[term] += weight * count
    if task.prompt:
        counts.update(requests.line_marks(task.prompt.text).values())
    counts.update(file_names.of_paths(card.changed))
    path_terms, _ = terms.count(" ".join(card.changed))
    length = 1 + counts.total() // _LENGTH_UNIT
    postings: dict[str, list[int]] = defaultdict(list)
    for term, count in counts.items():
        posting = documents.posting(documents.chunk_key(number, 0), count, length, is_in_head=term in path_terms)
        postings[TERM_MARK + term].append(posting)

    texts = _chunks(card)
    document = Document(
        number=number,
        path=path,
        note=about,
        chunks=CHUNKS,
        words=sum(len(text.split()) for text in texts),
        body=0,
        longest=chunks.LONGEST,
        day=about.date,
    )
    return Analysis(document, texts, postings)


def _weighted_texts(task: Task, card: Card) -> Iterator[tuple[str, int]]:
    """A prompt can be a long report, so its gist counts once more. Even narration names what the agent looked at."""
    yield card.task, MENTION
    yield " ".join(card.changed), _IN_CHANGED_PATH
    for exchange in task.exchanges:
        reply_ids = {reply.id for reply in exchange.replies}
        for message in exchange.messages:
            yield message.text, MENTION if message.id in reply_ids else _IN_PASSING
    # An agent runs the same command, and meets the same error, many times.
    step_texts: set[str | None] = set()
    for step in task.steps:
        step_texts.update((step.path, step.command, step.error))
    for text in filter(None, step_texts):
        yield text, _IN_PASSING


def _chunks(card: Card) -> list[str]:
    """Where one of the three is missing, another stands in."""
    files = ", ".join(card.changed[:_FILES_IN_CHUNK])
    task_text = card.task or card.outcome or files
    outcome_text = card.outcome or task_text
    files_text = files or outcome_text
    return [text[: chunks.LONGEST] for text in (task_text, outcome_text, files_text)]
