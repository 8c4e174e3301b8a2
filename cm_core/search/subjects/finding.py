"""From a workspace's passages to proposals: which conversation joins a thread, and which threads to start."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from cm_core.model.subjects import LEAST_CONVERSATIONS, Fit, Mention, Subject
from cm_core.search.documents import Floats
from cm_core.search.ranking import unit
from cm_core.search.subjects import grouping, joining, keywords, titles
from cm_core.search.subjects.likeness import Background
from cm_core.search.subjects.passages import Passage, Said
from cm_core.text import naming

_MOST_SUBJECTS = 30
_MOST_FITS_PER_THREAD = 50
_QUOTATION_CHARACTERS = 300
# Keeps a text of two words from being quoted for being short.
_WORDS_ADDED_TO_LENGTH = 10


@dataclass(frozen=True, kw_only=True)
class KnownThread:
    id: str
    conversations: frozenset[str]
    # No conversation is proposed for one that has ended.
    is_open: bool
    # Its title, text and summary.
    description: Passage


class Finder:
    def __init__(
        self,
        passages: Sequence[Passage],
        threads: Sequence[KnownThread],
        read: Callable[[Passage], list[Said]],
        embed: Callable[[str], Floats],
    ) -> None:
        """The passages are in order of time. `embed` gives the vector of a few words, on their scale."""
        self._passages = passages
        self._threads = threads
        self._read = read
        self._embed = embed
        self._conversations = [passage.conversation for passage in passages]
        self._background = Background(passages)
        self._likeness = self._background.likeness([*passages, *(thread.description for thread in threads)])
        self._least_link = grouping.least_link(len(passages))
        # By the passage's row.
        self._thread_of = self._assign_to_threads()

    def fits(self) -> list[Fit]:
        """The conversations that belong to a thread which does not have them, the latest first."""
        rows_by_pair: dict[tuple[str, str], list[int]] = defaultdict(list)
        for row, thread in sorted(self._thread_of.items(), reverse=True):
            if self._conversations[row] not in thread.conversations:
                rows_by_pair[thread.id, self._conversations[row]].append(row)
        fits = []
        counts: Counter[str] = Counter()
        for (thread_id, _), rows in rows_by_pair.items():
            counts[thread_id] += 1
            if counts[thread_id] <= _MOST_FITS_PER_THREAD:
                topical = Counter(self._thread_of[rows[0]].description.keywords)
                fits.append(Fit(thread_id=thread_id, mention=self._mention(sorted(rows), topical)))
        return fits

    def subjects(self, earlier: Sequence[Subject]) -> list[Subject]:
        """The subjects that have no thread. An `earlier` one with just the same passages is not worded again."""
        known = {_passages_of(subject.mentions): subject for subject in earlier}
        subjects = []
        for group in self._best_groups():
            names = frozenset(self._passages[row].name for row in group)
            subjects.append(known.get(names) or self._subject(group))
        return subjects

    def _assign_to_threads(self) -> dict[int, KnownThread]:
        """A passage belongs to the thread that it fits best, if it fits any."""
        best: dict[int, tuple[float, KnownThread]] = {}
        for description, thread in enumerate(self._threads, start=len(self._passages)):
            fits = joining.fits(self._likeness, self._conversations, description, thread.conversations)
            for row, conversation in enumerate(self._conversations):
                is_own = conversation in thread.conversations
                if not (is_own or thread.is_open) or fits[row] < joining.least_fit(self._least_link, is_own=is_own):
                    continue
                if row not in best or fits[row] > best[row][0]:
                    best[row] = float(fits[row]), thread
        return {row: thread for row, (_, thread) in best.items()}

    def _best_groups(self) -> list[list[int]]:
        """The strongest and the most recent take turns, so that a large import does not bury what is going on now."""
        free_rows = [row for row in range(len(self._passages)) if row not in self._thread_of]
        found = grouping.groups(self._likeness, self._passages, free_rows, self._least_link)
        strongest_first = [tuple(group) for group in found]
        latest_first = sorted(strongest_first, key=lambda rows: rows[-LEAST_CONVERSATIONS], reverse=True)
        in_turns = chain.from_iterable(zip(latest_first, strongest_first, strict=True))
        each_once = [list(rows) for rows in dict.fromkeys(in_turns)]
        return each_once[:_MOST_SUBJECTS]

    def _subject(self, group: list[int]) -> Subject:
        topical = Counter(word for row in group for word in self._passages[row].keywords)
        rows_by_conversation = defaultdict(list)
        for row in group:
            rows_by_conversation[self._conversations[row]].append(row)
        mentions = [self._mention(rows, topical) for rows in rows_by_conversation.values()]
        return Subject(title=self._title(group) or naming.default_title(mentions[0].quotation), mentions=mentions)

    def _mention(self, rows: list[int], topical: Mapping[str, int]) -> Mention:
        """It quotes the text that has the most topical words for its length. Of equal ones, the first."""
        passages = [self._passages[row] for row in rows]

        def telling(said: Said) -> float:
            words = set(keywords.of(said.text))
            weight = sum(topical.get(word, 0) ** 2 * self._background.rarity(word) for word in words)
            return float(weight / np.sqrt(len(words) + _WORDS_ADDED_TO_LENGTH))

        quoted = max((said for passage in passages for said in self._read(passage)), key=telling)
        return Mention(
            conversation=passages[0].conversation,
            at=passages[0].at,
            passages=[passage.name for passage in passages],
            quoted_id=quoted.id,
            quotation=naming.opening_line(quoted.text, _QUOTATION_CHARACTERS),
        )

    def _title(self, group: list[int]) -> str | None:
        passages = [self._passages[row] for row in group]
        texts: dict[str, str] = defaultdict(str)
        for passage in passages:
            texts[passage.conversation] += "".join(f"{said.without_names}\n" for said in self._read(passage))
        centre = unit(np.mean([self._background.meaning(passage) for passage in passages], axis=0))

        def closeness(words: str) -> float:
            return float(self._embed(words) @ centre)

        return titles.of(list(texts.values()), self._background.rarity, closeness)


def _passages_of(mentions: list[Mention]) -> frozenset[str]:
    return frozenset(name for mention in mentions for name in mention.passages)
