"""Words a title for a subject, from the rare phrases that its conversations share and that are near in meaning."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from cm_core.model.subjects import TITLE_SEPARATOR
from cm_core.search.subjects import keywords

_MOST_WORDS_IN_PHRASE = 3
# A phrase of several words must be in this share of the conversations.
_LEAST_SHARE_OF_TEXTS = 0.2
# So many of the most used phrases are embedded.
_PHRASES_COMPARED = 12
_WEIGHT_OF_MEANING = 3.0
# A single word gets a second phrase after it, if it scores at least this share of the first.
_LEAST_SHARE_OF_BEST = 0.5
# A phrase is worth this much more for each further word, and if it is always used as a noun or a name.
_BONUS_FOR_WORD = 0.35
_BONUS_FOR_NOUN = 1.0
_BEFORE_NOUN = re.compile(r"(?i)\b(?:the|an?|my|our|your|his|her|their|this|each|of|for|in|on|about) $")
_IN_SENTENCE = re.compile(r"[\w,] $")
_POSSESSIVE = re.compile(r"['’]s$")
_CHARACTERS_LOOKED_BACK = 8

# The stems of a phrase's words.
_Stems = tuple[str, ...]


@dataclass
class _Uses:
    """How a phrase is used. `texts` has the numbers of those that have it."""

    texts: set[int] = field(default_factory=set)
    spellings: Counter[str] = field(default_factory=Counter)
    as_noun: int = 0


def of(texts: Sequence[str], rarity: Callable[[str], float], closeness: Callable[[str], float]) -> str | None:
    """`texts` has one for each conversation. `closeness` says how near some words are to the group's meaning."""
    uses = _uses(texts)
    least_texts = max(2, _LEAST_SHARE_OF_TEXTS * len(texts))
    usable = {stems: used for stems, used in uses.items() if len(stems) == 1 or len(used.texts) >= least_texts}
    texts_by_start = Counter(start for text in texts for start in set(keywords.of(text)))
    by_use = {stems: _score(stems, used, rarity, texts_by_start) for stems, used in usable.items()}
    shortlist = sorted(by_use, key=lambda stems: (-by_use[stems], stems))[:_PHRASES_COMPARED]
    spellings = {stems: uses[stems].spellings.most_common(1)[0][0] for stems in shortlist}
    scores = {stems: by_use[stems] * math.exp(_WEIGHT_OF_MEANING * closeness(spellings[stems])) for stems in shortlist}
    if not scores:
        return None
    best, *others = sorted(shortlist, key=lambda stems: -scores[stems])
    phrases = [spellings[best]]
    for stems in others:
        is_good = len(uses[stems].texts) > 1 and scores[stems] >= _LEAST_SHARE_OF_BEST * scores[best]
        if len(best) == 1 and is_good and not any(stem in best[0] or best[0] in stem for stem in stems):
            phrases.append(spellings[stems])
            break
    title = TITLE_SEPARATOR.join(phrases)
    return title[0].upper() + title[1:]


def _uses(texts: Sequence[str]) -> dict[_Stems, _Uses]:
    uses: dict[_Stems, _Uses] = defaultdict(_Uses)
    for number, text in enumerate(texts):
        for stems, start, end in _phrases(text):
            used = uses[stems]
            used.texts.add(number)
            used.spellings[_POSSESSIVE.sub("", text[start:end])] += 1
            used.as_noun += _looks_like_noun(text, start)
    return uses


def _phrases(text: str) -> Iterator[tuple[_Stems, int, int]]:
    """Each run of a few keywords with only a space or a hyphen between them, and where it starts and ends."""
    run: list[tuple[str, int]] = []
    end = 0
    for word in keywords.WORD.finditer(text):
        stem = keywords.stem_of(word[0])
        if stem is None or text[end : word.start()] not in (" ", "-"):
            run = []
        end = word.end()
        if stem is None:
            continue
        run = [*run, (stem, word.start())][-_MOST_WORDS_IN_PHRASE:]
        for first, (_, start) in enumerate(run):
            yield tuple(stem for stem, _ in run[first:]), start, end


def _looks_like_noun(text: str, start: int) -> bool:
    before = text[max(start - _CHARACTERS_LOOKED_BACK, 0) : start]
    is_capitalised = text[start].isupper() and _IN_SENTENCE.search(before)
    return bool(is_capitalised or _BEFORE_NOUN.search(before))


def _score(stems: _Stems, used: _Uses, rarity: Callable[[str], float], texts_by_start: Counter[str]) -> float:
    """A text that has a word only as the start of a compound counts half."""
    times = used.spellings.total()
    starts = [keywords.start_of(stem) for stem in stems]
    texts_with_start = texts_by_start[starts[0]] if len(stems) == 1 else len(used.texts)
    frequency = (len(used.texts) + texts_with_start) / 2 + math.log(times / len(used.texts))
    bonus = 1 + _BONUS_FOR_WORD * (len(stems) - 1) + _BONUS_FOR_NOUN * used.as_noun / times
    return frequency * bonus * math.sqrt(max(map(rarity, starts)))
