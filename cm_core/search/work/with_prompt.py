"""Decides which cards arrive unasked with a prompt. The figures were measured by `python -m bench.work`.

The cross-encoder has no say. It has learnt what answers a question, and not which tasks are alike.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from cm_core.model import speakers
from cm_core.model.query import Query
from cm_core.model.task_messages import TaskMessages
from cm_core.search import query_words
from cm_core.search.corpus import Corpus
from cm_core.search.meaning import Meaning
from cm_core.search.query_words import QueryWords
from cm_core.search.scored import Scored
from cm_core.search.work import card_matches, card_results
from cm_core.search.work.card_documents import TERM_MARK
from cm_core.search.work.card_matches import CardMatch
from cm_core.search.work.card_results import Tasks
from cm_core.text.pasted import outline, sentences
from cm_core.text.work import requests
from cm_core.text.work.tasks import asks_for_chore, asks_for_fact

_CARDS_WEIGHED = 6
# A line belongs to a template if this many tasks began with it, and this share of all.
_LEAST_CARDS_FOR_TEMPLATE = 3
_LEAST_SHARE_FOR_TEMPLATE = 0.2
# The best of many cards is near to any prompt by chance. So this much is taken off for each e-fold of their number.
_CHANCE = 0.027
# For a prompt that names a file which the task changed.
_NAMED = 0.1
# A request in a sentence or two. Few words are matched by accident, so they count in full only from twelve on.
_LEAST_FOR_REQUEST = 0.285
_WORDS_FOR_REQUEST = 0.35
_WORDS_OF_FULL_REQUEST = 12
# A bug report or a log. Those of any two projects are alike, and the names of the files tell them apart.
_LEAST_FOR_REPORT = 0.46
_WORDS_FOR_REPORT = 0.15
_PATHS_FOR_REPORT = 1.3
# Once one card passes, the report is known to be about this project, and the others need this much less.
_ALLOWANCE_IN_PROJECT = 0.1
# Among the cards that pass, the order is that of their similarity plus this much of their words and paths.
_WORDS_FOR_ORDER = 0.35
_NAMED_FOR_ORDER = 0.11
# Beside a card of the very same task, one that is merely similar is a distraction.
_LEAST_SHARE_OF_BEST = 0.6
# One message can bring its card, if the card as a whole misses its threshold by no more than this.
_ALLOWANCE_FOR_MESSAGE = 0.05
# Or if the message is as strong as this, as when it quotes the same error.
_CERTAIN_FOR_REQUEST = 0.7
_CERTAIN_FOR_REPORT = 1.1


class PromptCards:
    """The cards for one prompt. `is_in_context` says whether the agent still has a result's message before it."""

    def __init__(self, tasks: Tasks, prompt: Query, meaning: Meaning, is_in_context: Callable[[Scored], bool]) -> None:
        self._tasks = tasks
        words = query_words.of(prompt.text)
        self._is_report = outline.is_report(prompt.text)
        by_chance = _CHANCE * math.log(max(card_matches.count(tasks.corpus), 1))
        # Every task ends with "commit and push", and none has anything to tell about it.
        self._is_chore = asks_for_chore(prompt.text)
        matches = []
        if not self._is_chore:
            matches = card_matches.best(tasks.corpus, prompt, meaning)
        matches.sort(key=lambda match: (-_rank(match), match.document.path))
        # By how much each card passes its threshold, by its path.
        self._margins = {match.document.path: self._margin(match, words) - by_chance for match in matches}
        self.passing = self._passing_among(matches[:_CARDS_WEIGHED], is_in_context)

    def _passing_among(self, best: list[CardMatch], is_in_context: Callable[[Scored], bool]) -> list[Scored]:
        """The results for those of the best matches that are good enough, in the same order."""
        passing: list[Scored] = []
        least_margin = 0.0
        if self._is_report and any(self._margins[match.document.path] >= 0 for match in best):
            least_margin = -_ALLOWANCE_IN_PROJECT
        for match in best:
            if self._margins[match.document.path] < least_margin:
                continue
            task = self._tasks.of_match(match)
            card = self._tasks.result_for(task) if task else None
            if card is None or is_in_context(card):
                continue
            card.score = _rank(match)
            card.strength = match.similarity or 0
            if not passing or card.score >= _LEAST_SHARE_OF_BEST * passing[0].score:
                passing.append(card)
        return passing

    def standing_for(self, message: Scored, query: str) -> Scored | None:
        """What may arrive for a message that matches a part of the prompt: itself, its task's card, or nothing."""
        if self._is_chore and message.document.is_coding:
            return None
        task = self._tasks.of_message(message)
        if task is None:
            return message
        is_question = sentences.asks(query) and not self._is_report
        if not self._is_report and _stands_by_itself(message, task, query):
            return message
        margin = self._margins.get(task.path, -math.inf)
        # The lines of a report match those of many others. Only the card as a whole tells whether it is the same.
        is_certain = message.strength >= (_CERTAIN_FOR_REPORT if self._is_report else _CERTAIN_FOR_REQUEST)
        is_near = margin >= (0 if self._is_report else -_ALLOWANCE_FOR_MESSAGE)
        # "Is it still happening?" matches a follow-up in any task, and is about none of them.
        is_asked_about = is_question and message.turn is not None and not speakers.is_user(message.turn.speaker)
        card = self._tasks.result_for(task) if is_asked_about or is_certain or is_near else None
        if card is None:
            return None
        card.score = message.score
        card.strength = message.strength
        # The cross-encoder reads what has matched.
        card.excerpt = card.excerpt._replace(passage=message.excerpt.passage)
        if self._is_report or message.turn is None:
            return card
        if message.turn == card.turn:
            card_results.show_matching_sentence(card, message, query)
        elif message.turn.id == task.prompt_id and message.excerpt.snippet not in task.card.task:
            card.card = replace(task.card, task=message.excerpt.snippet)
        return card

    def _margin(self, match: CardMatch, prompt: QueryWords) -> float:
        if match.similarity is None:
            return -math.inf
        likeness = match.similarity + _NAMED * match.named
        if self._is_report:
            return likeness + _WORDS_FOR_REPORT * match.words + _PATHS_FOR_REPORT * match.paths - _LEAST_FOR_REPORT
        fullness = min(len(prompt.words) / _WORDS_OF_FULL_REQUEST, 1)
        margin = likeness + _WORDS_FOR_REQUEST * fullness * match.words - _LEAST_FOR_REQUEST
        if prompt.pasted:
            # A long request in prose lies between the two.
            margin -= (_LEAST_FOR_REPORT - _LEAST_FOR_REQUEST) / 2
        return margin


def without_template(prompt: str, corpus: Corpus) -> str:
    """Leaves out the lines that many earlier prompts had too, since those would make all tasks look alike."""
    subject = requests.subject_of(prompt)
    marks = requests.line_marks(subject)
    postings = corpus.postings([TERM_MARK + mark for mark in marks.values()])
    least_cards = max(_LEAST_CARDS_FOR_TEMPLATE, _LEAST_SHARE_FOR_TEMPLATE * card_matches.count(corpus))
    common = {line for line, mark in marks.items() if len(postings.get(TERM_MARK + mark, ())) >= least_cards}
    if len(common) == len(marks):
        # It is the same task once more.
        return subject
    return "\n".join(line for line in subject.splitlines() if line not in common)


def _stands_by_itself(message: Scored, task: TaskMessages, query: str) -> bool:
    """Any message can have a fact, unless the conclusion may refute it. For a new task, the card says it better."""
    assert message.turn is not None
    if message.turn.id == task.card.message_id:
        # Where nothing was changed, the card would add nothing to a plain answer.
        return asks_for_fact(query) and not task.card.changed
    if asks_for_fact(query):
        return message.turn.id not in task.overtaken_ids
    return message.turn.id in task.settled_ids


def _rank(match: CardMatch) -> float:
    return (match.similarity or 0) + _WORDS_FOR_ORDER * (match.words + match.paths) + _NAMED_FOR_ORDER * match.named
