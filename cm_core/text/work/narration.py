"""Tells what an agent has found from what it merely announces, such as "Let me check the tests"."""

import re
from collections.abc import Iterator
from functools import lru_cache

from cm_core.text import word_overlap
from cm_core.text.markdown import structure
from cm_core.text.pasted import sentences
from cm_core.text.stopwords import STOP_WORDS

# Narration is short, so a longer message is not read to find out.
_LONGEST_NARRATION = 600

# Claude Code puts this in the place of an answer that never came.
_FAILED_REQUEST = "API Error:"

_LEAD_IN = (
    r"(?:(?:now|next|first|then|finally|so|ok|okay|alright|good|great|perfect|excellent|sure|right|and|but|also"
    r"|actually|wait|hmm|yes|gut|super|perfekt|und)\W+)*"
)
_LOOKING = (
    r"look|check|read|see|search|find|run|re-?run|test|verify|examine|explore|investigate|inspect|understand|open|try"
    r"|start|begin|take|trace|confirm|reproduce|dig|review|analy[sz]e|grep|debug|help"
)
_DOING = r"add|update|fix|create|write|apply|implement|make|change|edit|modify|remove|clean|commit|install|push"
# These announce something whatever follows.
_ANNOUNCEMENT = re.compile(
    rf"(?i){_LEAD_IN}(?:let me|let['’]s|lass mich|lass uns|schauen wir|mal sehen|one moment|einen moment"
    r"|time to|moving on|next up|on to|weiter mit"
    rf"|i(?:['’]ll| will|['’]m going to| am going to| need to| want to| should)"
    rf"(?: \w+ly| now| first| also| just| then)* (?:{_LOOKING})\b"
    r"|(?:now|next|first)\W+(?:i['’]ll|i will|i need to|i['’]m going to|we need to)"
    r"|ich (?:schaue?|sehe mir|prüfe|lese|suche|untersuche|starte|führe|öffne|teste|werde)\b"
    r"|(?:jetzt|nun|zuerst|zunächst|als nächstes|dann) \w+ ich\b)"
)
# These can also begin a statement, as in "Running the tests needs Docker", so they count only in few words.
_SHORT_ANNOUNCEMENT = re.compile(
    rf"(?i){_LEAD_IN}(?:(?:looking|checking|reading|searching|running|re-?running|verifying|opening|applying)"
    r" (?:at|for|into|the|it|them|that|this|all|how|what|where|whether|if)\b"
    rf"|i(?:['’]ll| will) (?:{_DOING}) (?:it|that|this|them|the|a)\b"
    rf"|(?:now|next|jetzt|nun)\W+(?:{_LOOKING}|{_DOING}|the|for|die|der|das|den)\b)"
)
_MOST_WORDS_IN_SHORT_ANNOUNCEMENT = 9
# After "how" and its like, a verb states nothing.
_INDIRECT_QUESTION = re.compile(r"(?i)\b(?:how|what|where|whether|if)\b.*")
_STATING_VERB = re.compile(r"(?i)\b(?:is|are|was|needs|requires|takes|fails|uses|has|ist|sind|braucht)\b")
_REASON = re.compile(r"(?i)\b(?:because|from now on|weil|denn|ab jetzt)\b")
# The agent often reports and announces in one sentence: "The path is wrong, so let me fix it."
_TRAILING_ANNOUNCEMENT = re.compile(r"(?i)\s*[.,;:—–-]+\s*(?:so |and |but |now )*let me\b.*")

# A sentence of only these words says that things are going well, and not what they are.
_EMPTY_WORDS = frozenset(
    word_overlap.sequence(
        "perfect great excellent good ok okay done sure right yes now see understand found got clear clearly picture "
        "interesting issue problem bug cause root fix fixed works working worked complete completed successfully "
        "implemented resolved reproduced confirmed confirms test tests suite pass passes passed passing green existing "
        "new still everything expected correctly summary change changes made solution look looks exactly happening "
        "going re ve s ll welcome glad help helped let know need anything else absolutely thanks sorry "
        "hello hi hallo minimal targeted backward backwards compatible compatibility regressions reproduce "
        "reproduction script runs verified place something "
        "perfekt super gut fertig erledigt gerne gern jetzt sehe verstehe gefunden fehler ursache behoben laufen läuft "
        "grün bestehen alles funktioniert zusammenfassung klar danke"
    )
)
_OFFER = re.compile(r"(?i)(?:let me know|would you like|do you want|want me to|shall i|soll ich|sag bescheid)\b")
_LINE_MARK = re.compile(r"^\s*(?:[-*+>]|\d+[.)])\s+")
_HEADING = re.compile(r"\s*#{1,6}\s")
_LONGEST_LABEL = 4


# Deriving a card asks about each message several times.
@lru_cache(maxsize=2000)
def is_narration(text: str) -> bool:
    """Whether a message of an agent tells nothing: it announces a step, or says that all is well."""
    if text.startswith(_FAILED_REQUEST):
        return True
    if len(text) > _LONGEST_NARRATION or "```" in text:
        return False
    return next(findings(text), None) is None


def findings(text: str) -> Iterator[str]:
    """Yields the sentences of an agent's message that tell something. Code blocks and mere labels are left out."""
    for line, is_code in structure.lines(text):
        if is_code or _is_label(line):
            continue
        plain_line = _LINE_MARK.sub("", line).replace("**", "").lstrip("# ✅✓✔☑\ufe0f")
        for sentence in sentences.split(plain_line):
            told = _TRAILING_ANNOUNCEMENT.sub(".", sentence.strip())
            if _has_content(told) and not _announces(told) and not _OFFER.match(told):
                yield told


def _is_label(line: str) -> bool:
    return bool(_HEADING.match(line)) and len(word_overlap.sequence(line)) <= _LONGEST_LABEL


def _has_content(sentence: str) -> bool:
    words = word_overlap.words(sentence)
    other_words = words - STOP_WORDS - _EMPTY_WORDS
    if not words.isdisjoint(("tests", "passed")):
        # "All 42 tests pass" says no more than "All tests pass".
        return not all(word.isdigit() for word in other_words)
    return bool(other_words)


def _announces(sentence: str) -> bool:
    if _REASON.search(sentence):
        return False
    if _ANNOUNCEMENT.match(sentence):
        return True
    is_short = len(sentence.split()) <= _MOST_WORDS_IN_SHORT_ANNOUNCEMENT
    states_something = _STATING_VERB.search(_INDIRECT_QUESTION.sub("", sentence))
    return is_short and bool(_SHORT_ANNOUNCEMENT.match(sentence)) and not states_something
