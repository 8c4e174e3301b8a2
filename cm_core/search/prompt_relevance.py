"""Decides what is relevant enough to arrive unasked with a prompt. Saying nothing is the default.

A result has to pass two steps: its `strength` must reach a threshold, and then the cross-encoder must agree. For a
pasted text the strength decides alone, because the cross-encoder has learnt only what answers a question.
"""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from datetime import datetime

from cm_core.model.vocab import MOST_HITS_WITH_PROMPT
from cm_core.search import blending
from cm_core.search.rivals.recall import Rivals
from cm_core.search.scored import Scored
from cm_core.text import terms, word_overlap
from cm_core.text.pasted import outline, sentences
from cm_core.text.pasted.outline import Kind, Outline

# Takes pairs of a query and a passage, and returns the cross-encoder's logit for each.
Logits = Callable[[list[tuple[str, str]]], list[float]]

# These were measured for the default embedder and cross-encoder, by bench/prompts.py.
_LEAST_STRENGTH = 0.33
_STRENGTH_PER_LOGIT = 0.05
_LEAST_STRENGTH_WITH_LOGIT = 0.36
# Without the cross-encoder's verdict, the first step is the only one, and stricter.
_LEAST_STRENGTH_ALONE = 0.54
# From here on hardly any verdict would change the outcome, so the prompt does not wait for one.
_CERTAIN_STRENGTH = 0.75
# For a pasted text as a whole. Different errors are worded much alike, and mere prose is mostly an ordinary request.
_LEAST_STRENGTH_FOR_ERRORS = 0.59
_LEAST_STRENGTH_FOR_PROSE = 0.50
_LEAST_STRENGTH_FOR_REPORT = 0.45
# Beside a much better match for a pasted text, another one is only similar.
_LEAST_SHARE_OF_STRONGEST = 0.75

# Each sentence is a search of its own, so their number and their characters are bounded.
_MOST_SENTENCES = 6
_SENTENCES_BESIDE_PASTED = 2
_SENTENCE_LENGTH = 400
# A prompt with fewer characters is searched as a whole too, since its sentences probably belong together.
_SHORT_PROMPT = 200
# One word, such as "Thanks", neither asks nor tells anything.
_LEAST_WORDS = 2

# A message has to add this many words to the sentence. An answer can be one word, but a statement should not just
# bring back an earlier way of saying the same.
_NEW_WORDS_FOR_QUESTION = 1
_NEW_WORDS_FOR_STATEMENT = 4


@dataclass(frozen=True)
class Candidate:
    """A result, and the one of the prompt's `queries` for which it was found."""

    query: str
    result: Scored
    # Among the results for that query.
    rivals: Rivals

    @property
    def id(self) -> str:
        return self.result.id

    @property
    def is_for_pasted(self) -> bool:
        return outline.of(self.query) is not None


@dataclass(frozen=True)
class OwnConversation:
    """That of the session which the prompt belongs to. `compacted_at` is in seconds since 1970."""

    name: str
    compacted_at: float | None = None

    def has_in_context(self, result: Scored) -> bool:
        """Whether the agent has this message before it. A compaction has taken out those that were said earlier."""
        if result.turn is None or result.document.note.title != self.name:
            return False
        return self.compacted_at is None or datetime.fromisoformat(result.turn.at).timestamp() > self.compacted_at


def queries(prompt: str) -> list[str]:
    """Returns the texts to search for, the most important first.

    A question inside other talk is found only half as often as by itself, so sentences are searched one by one.
    """
    pasted = outline.of(prompt)
    if pasted is None:
        all_sentences = sentences.split(prompt.strip())
        parts = _best_sentences(all_sentences, _MOST_SENTENCES)
        if not parts or (len(all_sentences) > 1 and len(prompt) < _SHORT_PROMPT):
            parts.append(prompt.strip()[:_SENTENCE_LENGTH])
        return list(dict.fromkeys(parts))
    titles = pasted.texts(Kind.TITLE)
    prose = pasted.texts(Kind.PROSE)
    if pasted.is_all_written:
        return [prompt, *_best_sentences(titles + prose, _MOST_SENTENCES - 1)]
    if titles:
        # The statements of a report are often its template's, and would bring notes from the same template.
        prose = [sentence for sentence in prose if sentences.is_question(sentence)]
    return [prompt, *_best_sentences(titles, 1), *_best_sentences(prose, _SENTENCES_BESIDE_PASTED)]


def may_arrive(result: Scored, query: str, own: OwnConversation) -> bool:
    """Whether a message may be a candidate. Unlike a note, it has to tell something that the query does not.

    An earlier question does not, and neither does "Committed and pushed".
    """
    if own.has_in_context(result):
        return False
    statements = [part for part in sentences.split(result.excerpt.snippet) if not sentences.is_question(part)]
    told_words = word_overlap.keyword_starts(" ".join(statements))
    new_words = told_words - word_overlap.keyword_starts(query)
    least_new_words = _NEW_WORDS_FOR_QUESTION if sentences.asks(query) else _NEW_WORDS_FOR_STATEMENT
    return len(told_words) >= _LEAST_WORDS and len(new_words) >= least_new_words


def choose(
    candidates: list[Candidate], seen: Container[str], logits: Logits | None, cards: Sequence[Candidate] = ()
) -> list[Scored]:
    """Returns up to three results: those that pass both steps, each after its rivals, which need not pass.

    `seen` has the ids that have arrived before. A rival that is new to the session arrives also if the
    earlier statement has come already. `cards` have passed a test of their own, and come with the best first.
    """
    strong = _strong_enough(candidates, has_cross_encoder=logits is not None)
    arriving: dict[str, Scored] = {}
    for candidate in _seen_and_sure(strong, seen) + _passing(strong, seen, logits, cards):
        rivals = candidate.rivals
        chosen = [candidate.result]
        if not arriving and candidate.id not in seen:
            chosen = rivals.with_doubtful(chosen, for_prompt=True)
        for result in rivals.before(chosen):
            # Where the session has had a rival already, the earlier statement would now stand alone.
            if result.id not in seen and all(rival_id in arriving for rival_id in result.rivals):
                arriving.setdefault(result.id, result)
        if len(arriving) >= MOST_HITS_WITH_PROMPT:
            break
    return list(arriving.values())[:MOST_HITS_WITH_PROMPT]


def _seen_and_sure(strong: list[Candidate], seen: Container[str]) -> list[Candidate]:
    """Those that have arrived before, and would pass without the cross-encoder."""
    arrived = [candidate for candidate in strong if candidate.id in seen]
    return [candidate for candidate in arrived if candidate.result.strength >= _LEAST_STRENGTH_ALONE]


def _passing(
    strong: list[Candidate], seen: Container[str], logits: Logits | None, cards: Sequence[Candidate]
) -> list[Candidate]:
    """Returns the candidates that are new and pass the second step too: notes, answers to a question, cards, others."""
    notes = [candidate for candidate in strong if candidate.result.turn is None]
    # The cross-encoder reads no more than can arrive, since it is slow and the prompt waits for it.
    unseen_notes = [note for note in notes if note.id not in seen][:MOST_HITS_WITH_PROMPT]
    chosen_notes = _confirmed(unseen_notes, logits)

    # A message is left out where a later note may have corrected it, also if that note has arrived earlier.
    seen_notes = _seen_and_sure(notes, seen)
    messages = [candidate for candidate in strong if candidate.result.turn and candidate.id not in seen]
    messages = [message for message in messages if not _has_later_note(message, chosen_notes + seen_notes)]

    places = MOST_HITS_WITH_PROMPT - len(unseen_notes)
    if not chosen_notes:
        # The cross-encoder may have read three notes and refused them all. The best message still gets its turn.
        places = max(places, 1)
    chosen_messages = _confirmed(messages[:places], logits)
    answers = [message for message in chosen_messages if sentences.asks(message.query) and not message.is_for_pasted]
    # A note rarely says all that a card does. If it corrects the card, it comes first and has the later date.
    new_cards = [card for card in cards if card.id not in seen]
    return chosen_notes + answers + new_cards + [message for message in chosen_messages if message not in answers]


def _best_sentences(texts: list[str], most: int) -> list[str]:
    """Of many sentences, the questions come first, and then those nearest to the two ends."""
    parts = [text.strip()[:_SENTENCE_LENGTH] for text in texts]
    parts = sentences.from_both_ends([part for part in parts if len(terms.query_words(part)) >= _LEAST_WORDS])
    parts.sort(key=lambda part: not sentences.is_question(part))
    return parts[:most]


def _strong_enough(candidates: list[Candidate], *, has_cross_encoder: bool) -> list[Candidate]:
    """The first step. Returns each note or message once, those for a pasted text first, and then the strongest."""
    usable = [candidate for candidate in candidates if not candidate.result.ranks_last]
    usable.sort(key=lambda candidate: (not candidate.is_for_pasted, -candidate.result.strength))
    by_id: dict[str, Candidate] = {}
    for candidate in usable:
        if pasted := outline.of(candidate.query):
            least_strength = max(_least_strength_for(pasted), _LEAST_SHARE_OF_STRONGEST * usable[0].result.strength)
        else:
            least_strength = _LEAST_STRENGTH if has_cross_encoder else _LEAST_STRENGTH_ALONE
        if candidate.result.strength >= least_strength:
            by_id.setdefault(candidate.id, candidate)
    return list(by_id.values())


def _least_strength_for(pasted: Outline) -> float:
    if pasted.has_errors:
        return _LEAST_STRENGTH_FOR_ERRORS
    return _LEAST_STRENGTH_FOR_PROSE if pasted.is_all_written else _LEAST_STRENGTH_FOR_REPORT


def _confirmed(candidates: list[Candidate], logits: Logits | None) -> list[Candidate]:
    """The second step. Returns the candidates but those that the cross-encoder refuses."""
    doubtful = [candidate for candidate in candidates if _needs_verdict(candidate)]
    if not logits or not doubtful:
        return candidates
    pairs = [(candidate.query, candidate.result.excerpt.passage) for candidate in doubtful]
    refused = []
    for candidate, logit in zip(doubtful, logits(pairs), strict=True):
        if candidate.result.strength + _STRENGTH_PER_LOGIT * logit < _LEAST_STRENGTH_WITH_LOGIT:
            refused.append(candidate)
    return [candidate for candidate in candidates if candidate not in refused]


def _needs_verdict(candidate: Candidate) -> bool:
    return not candidate.is_for_pasted and candidate.result.strength < _CERTAIN_STRENGTH


def _has_later_note(message: Candidate, notes: list[Candidate]) -> bool:
    turn = message.result.turn
    assert turn is not None
    return any(blending.is_later(note.result.document.note, turn.at) for note in notes)
