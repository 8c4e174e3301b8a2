"""Makes results of cards. Such a result is the message that concludes its task, with the card and the card's score."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial

from cm_core.model.query import Query
from cm_core.model.task_messages import TaskMessages
from cm_core.search.corpus import Corpus
from cm_core.search.documents import Turn, chunk_key, position_of
from cm_core.search.meaning import Meaning
from cm_core.search.note_lookup import NoteLookup
from cm_core.search.scored import Excerpt, Scored
from cm_core.search.weights import Weights
from cm_core.search.work import card_matches
from cm_core.search.work.card_matches import CardMatch
from cm_core.text import word_overlap
from cm_core.text.pasted import outline, sentences
from cm_core.text.work.tasks import asks_for_fact

# These put a card's score on the scale of messages and notes.
_SIMILARITY = 1.25
_WORDS = 0.8
_PATHS = 0.6
_NAMED = 0.15
# Without vectors, the words stand in for the similarity at this rate.
_SIMILARITY_PER_WORDS = 0.8
_LEAST_SIMILARITY = 0.1
# A card gets at least this share of what the best message of its task scores more.
_SHARE_OF_MESSAGE = 0.3
# It gets all of that if the message has this score by keywords.
_KEYWORDS_FOR_FULL_SHARE = 0.5
# One result leads for each task. The others keep this share of their scores, so that other tasks get their turn.
_SHARE_BESIDE_LEADER = 0.8
# Only this many of the best messages are looked up, or four times the hits that are asked for.
_LEAST_MESSAGES = 40
_MESSAGES_PER_HIT = 4
# A long conclusion is shown by its matching sentence, if that has at least this score by keywords.
_LEAST_KEYWORDS_FOR_SENTENCE = 0.25


class Tasks:
    """The tasks of one workspace's coding conversations, during one search."""

    def __init__(self, corpus: Corpus, lookup: NoteLookup) -> None:
        self.corpus = corpus
        self._of_conversation = cache(lookup.tasks_of)

    def of_message(self, message: Scored) -> TaskMessages | None:
        """None for a message that stands by itself: of another kind of conversation, or of a task with no substance."""
        if message.turn is None or not message.document.is_coding:
            return None
        for task in self._of_conversation(message.document.note.title):
            if message.turn.id in task.message_ids:
                return task if task.has_substance else None
        return None

    def of_match(self, match: CardMatch) -> TaskMessages | None:
        """None if the index is a moment behind the files."""
        tasks = self._of_conversation(match.document.note.title)
        return next((task for task in tasks if task.path == match.document.path), None)

    def result_for(self, task: TaskMessages) -> Scored | None:
        """A result with no score yet. None if the index does not have the concluding message."""
        document = self.corpus.by_id.get(task.segment)
        turns = document.turns if document else ()
        turn = next((turn for turn in turns if turn.id == task.card.message_id), None)
        if document is None or turn is None:
            return None
        make_excerpt = partial(_excerpt_of_card, task, chunk_key(document.number, turn.start))
        return Scored(document, 0, {}, [], 0, make_excerpt, turn, card=task.card)


def with_cards(
    tasks: Tasks, messages: Sequence[Scored], query: Query, meaning: Meaning | None, weights: Weights
) -> list[Scored]:
    """Adds the cards that match to the messages, which come with the best first.

    A card takes the place of its conclusion and of the guesses before that.
    """
    cards: dict[str, Scored] = {}
    for match in card_matches.best(tasks.corpus, query, meaning if weights.vector else None):
        task = tasks.of_match(match)
        if task and (card := tasks.result_for(task)):
            _give_score(card, match, weights)
            cards[task.path] = card

    results = [message for message in messages if not message.document.is_coding]
    coding = [message for message in messages if message.document.is_coding]
    members: dict[str, list[Scored]] = defaultdict(list)
    tasks_by_path = {}
    for message in coding[: max(_LEAST_MESSAGES, _MESSAGES_PER_HIT * query.limit)]:
        task = tasks.of_message(message)
        card = (cards.get(task.path) or tasks.result_for(task)) if task else None
        if task and card:
            cards[task.path] = card
            tasks_by_path[task.path] = task
            members[task.path].append(message)
        else:
            results.append(message)
    for path, task in tasks_by_path.items():
        results += _beside_card(cards[path], task, members[path], query.text)
    in_time = [card for card in cards.values() if card.turn and query.filter.admits_time(card.turn.at)]
    return results + [card for card in in_time if card.channels]


def _beside_card(card: Scored, task: TaskMessages, messages: list[Scored], query: str) -> list[Scored]:
    """Settles the scores of a card and of its task's messages. Returns the messages that it does not replace."""
    kept = []
    for message in messages:
        if message.turn == card.turn:
            show_matching_sentence(card, message, query)
        elif message.turn and message.turn.id not in task.overtaken_ids:
            kept.append(message)
    best = messages[0]
    is_question = sentences.asks(query) and outline.of(query) is None
    _lift(card, best, 1 if is_question else _share_for(best))
    leader = card
    if best in kept and _tells_more_than_card(best, task, query):
        leader = best
        best.move("its card", max(best.score, card.score))
    for result in [card, *kept]:
        if result is not leader:
            result.move("same task", _SHARE_BESIDE_LEADER * min(result.score, leader.score))
    return kept


def _tells_more_than_card(message: Scored, task: TaskMessages, query: str) -> bool:
    """Whether a message comes before its card. People mention facts in passing, and look for just those later."""
    assert message.turn is not None
    if outline.of(query) or sentences.is_question(message.excerpt.snippet):
        return False
    if sentences.asks(query):
        return asks_for_fact(query)
    is_request = message.turn.id == task.prompt_id and task.has_steps
    has_keywords = message.parts.get("keyword", 0) >= _LEAST_KEYWORDS_FOR_SENTENCE
    in_message = word_overlap.share_kept(query, message.excerpt.snippet)
    in_outcome = word_overlap.share_kept(query, task.card.outcome)
    return has_keywords and in_message > in_outcome and not is_request


def show_matching_sentence(card: Scored, conclusion: Scored, query: str) -> None:
    """The outcome has only the start of a long conclusion. What was asked for can stand further down."""
    assert conclusion.turn is not None
    card.strength = max(card.strength, conclusion.strength)
    if outline.of(query) or conclusion.parts.get("keyword", 0) < _LEAST_KEYWORDS_FOR_SENTENCE:
        return
    if _is_beyond_start(conclusion, conclusion.turn):
        card.excerpt = conclusion.excerpt


def _is_beyond_start(message: Scored, turn: Turn) -> bool:
    return position_of(message.excerpt.key) > turn.start


def _share_for(message: Scored) -> float:
    """A message that has most of the query's words is what was looked for, whatever the rest of its task is about."""
    by_keywords = message.parts.get("keyword", 0) / _KEYWORDS_FOR_FULL_SHARE
    return min(max(by_keywords, _SHARE_OF_MESSAGE), 1)


def _give_score(card: Scored, match: CardMatch, weights: Weights) -> None:
    similarity = _SIMILARITY_PER_WORDS * match.words if match.similarity is None else match.similarity
    card.parts = {
        "vector": weights.vector * _SIMILARITY * similarity,
        "keyword": weights.keyword * (_WORDS * match.words + _PATHS * match.paths + _NAMED * match.named),
    }
    card.score = sum(card.parts.values())
    card.strength = similarity
    if match.words and weights.keyword:
        card.add_channel("keyword")
    if match.similarity is not None and match.similarity >= _LEAST_SIMILARITY:
        card.add_channel("vector")


def _lift(card: Scored, message: Scored, share: float) -> None:
    card.move("best message", card.score + share * max(message.score - card.score, 0))
    for channel in message.channels:
        card.add_channel(channel)


def _excerpt_of_card(task: TaskMessages, key: int) -> Excerpt:
    card = task.card
    return Excerpt(card.outcome or card.task, f"{card.task}\n{card.outcome}".strip(), key)
