"""Draws queries for the evaluation from what users have said, or from the search log."""

import random
from collections import Counter
from collections.abc import Iterator

from cm_core.model import speakers
from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.conversations import Message
from cm_core.model.results.eval import EvalQueries, EvalQuery
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.declaration import operation
from cm_core.ops.eval import queries
from cm_core.ops.eval.eval_set import EvalSet, length_of
from cm_core.ops.search import filters
from cm_core.store.local import search_log
from cm_core.text import terms

# The share of the queries that should have each length. One that falls short by more than the tolerance is reported.
_LENGTH_SHARES = {"short": 0.4, "medium": 0.4, "long": 0.2}
_SHARE_TOLERANCE = 0.1
_MIN_PER_CONVERSATION = 3
_MAX_PER_CONVERSATION = 5
# What a message needs in order to serve as a query.
_MAX_CHARACTERS = 2000
_MIN_WORDS = 3


@operation
def eval_sample(caller: Caller, count: int = 100, *, searches: bool = False) -> EvalQueries:
    """Draw new queries from users' messages, or with `searches` from the search log. Returns them for review.

    Of the messages, 40% have one or two sentences, 40% three to five, and 20% more than five. Three to five are taken
    from each conversation.
    """
    eval_set = EvalSet.for_person(caller)
    count = filters.checked_limit(count)
    # Seeded, so that the same workspace always gives the same sample.
    randomness = random.Random(len(eval_set.queries))
    seen_texts = {terms.fold(query.text) for query in eval_set.queries.values()}

    if searches:
        logged = [text for text in search_log.queries(eval_set.workspace) if terms.fold(text) not in seen_texts]
        entries = [{"text": text} for text in randomness.sample(logged, min(count, len(logged)))]
    else:
        conversations = _usable_messages(caller, seen_texts, randomness)
        entries = [{"message": message.id} for message in _draw(conversations, count)]
    if not entries:
        what = "logged searches" if searches else f"conversations with {_MIN_PER_CONVERSATION} messages of a user"
        raise BadInput(f"There are no {what} left to draw from. cm eval add takes a query of your own.")

    added = queries.load(caller, queries.store(eval_set, entries))
    warnings = []
    if len(entries) < count:
        warnings.append(Notice(Code.FEWER_QUERIES_DRAWN, drawn=len(entries), wanted=count))
    if not searches:
        warnings += _scarce_length_warnings(added)
    return EvalQueries(added, warnings)


def _usable_messages(caller: Caller, seen_texts: set[str], randomness: random.Random) -> Iterator[list[Message]]:
    """Yields, for one conversation after another, the messages that could be new queries. Both orders are random."""
    names = [summary.conversation for summary in messages.conversations(caller).conversations]
    for name in randomness.sample(names, len(names)):
        usable = []
        for message in _by_people(messages.messages(caller, name).messages):
            if not _could_be_a_query(message):
                continue
            folded = terms.fold(message.text)
            if folded not in seen_texts:
                seen_texts.add(folded)
                usable.append(message)
        if len(usable) >= _MIN_PER_CONVERSATION:
            yield randomness.sample(usable, len(usable))


def _by_people(conversation: list[Message]) -> list[Message]:
    """Whoever talks with "the user" is taken for an assistant, since that can have any name."""
    by_user = [message for message in conversation if speakers.is_user(message.speaker)]
    return [message for message in by_user or conversation if not _is_by_machine(message)]


def _is_by_machine(message: Message) -> bool:
    """An imported message may have a role beside its speaker."""
    return speakers.is_machine(message.speaker) or speakers.is_machine(str(message.metadata.get("role", "")))


def _could_be_a_query(message: Message) -> bool:
    if len(message.text) > _MAX_CHARACTERS:
        return False
    return len(terms.query_words(message.text)) >= _MIN_WORDS


def _draw(conversations: Iterator[list[Message]], count: int) -> list[Message]:
    """Picks `count` messages, a few from each conversation, or fewer if the conversations run out."""
    drawn: list[Message] = []
    drawn_lengths: Counter[str] = Counter()
    for candidates in conversations:
        quota = _quota(count - len(drawn))
        for _ in range(min(quota, len(candidates))):
            message = _of_most_needed_length(candidates, drawn_lengths)
            candidates.remove(message)
            drawn.append(message)
            drawn_lengths[length_of(message.text)] += 1
        if len(drawn) >= count:
            break
    return drawn


def _quota(still_needed: int) -> int:
    """How many messages to take from the next conversation."""
    if still_needed <= _MAX_PER_CONVERSATION:
        return still_needed
    # Leave enough for the last conversation, so that it does not give just one or two.
    return min(_MAX_PER_CONVERSATION, still_needed - _MIN_PER_CONVERSATION)


def _of_most_needed_length(candidates: list[Message], drawn_lengths: Counter[str]) -> Message:
    """The first candidate of the length that is furthest behind its share."""
    next_total = drawn_lengths.total() + 1
    shortfall = {length: share * next_total - drawn_lengths[length] for length, share in _LENGTH_SHARES.items()}
    return max(candidates, key=lambda message: shortfall[length_of(message.text)])


def _scarce_length_warnings(drawn: list[EvalQuery]) -> list[Notice]:
    lengths = Counter(query.length for query in drawn)
    warnings = []
    for length, share in _LENGTH_SHARES.items():
        if lengths[length] < (share - _SHARE_TOLERANCE) * len(drawn):
            warnings.append(Notice(Code.FEW_MESSAGES, length=length))
    return warnings
