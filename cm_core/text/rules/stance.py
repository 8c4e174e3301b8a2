"""Says what a rule is for and what it is against, and whether two rules say the same or the opposite.

"We use uv here, never pip" wants `uv` and rejects `pip`. This goes by words, and by the synonyms of `terms.txt`. In
doubt, two rules are unrelated, since that only costs one more proposal.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from cm_core.text.rules import cues
from cm_core.text.rules.choices import in_plain_form
from cm_core.text.rules.cues import Cue
from cm_core.text.stopwords import STOP_WORDS

# The cues whose words can be what a rule is about.
_KNOWN_SUBJECTS = frozenset(("CRAFT", "TOOL", "PRODUCT", "CONDUCT", "TASK", "BEHAVES", "FAILS", "LIFE"))
_SUBJECTS = _KNOWN_SUBJECTS | {"CODE", "WORD", "PLURAL", "ING", "PARTICIPLE", "INFLECTED", "NUMBER", "YOU"}
# These terms count within any cue.
_TELLING_TERMS = frozenset(("ask", "commit", "pr", "test", "emoji", "apologize"))
_NEGATING = frozenset(("NEVER", "NOT", "DO_NOT", "STOP", "DISLIKE", "UNWANTED", "NEEDLESS"))
_NEGATING_WORDS = frozenset(("never", "nie"))
_REPLACING_WORDS = frozenset(("of", "than", "over", "statt", "anstatt", "anstelle"))
_CONDITIONS = frozenset(("without", "ohne", "unless", "ungefragt", "unasked"))
_CLAUSE_ENDS = frozenset(("BREAK", "COLON"))
_CONTRASTS = frozenset(("but", "aber", "sondern"))
_REASONS = frozenset(("because", "since", "weil", "damit", "sonst", "otherwise", "cause"))
# A clause that begins so explains the rule, as in "never use pip, it breaks the lock file".
_EXPLAINING = frozenset(("it", "it's", "its", "that's", "thats", "they", "they're", "das", "es"))
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|en|es|(?<!s)s|e)$")
_DOUBLED_LETTER = re.compile(r"([bgmnpt])\1$")

# A note states a rule if it has this share of the rule's terms.
_STATED_SHARE = 0.7
_LEAST_SHARED_TERMS = 2
# So many rules have one of these terms that it alone does not make two of them the same.
_BROAD_TERMS = frozenset(("ask", "commit", "push", "merge", "test", "edit", "delete", "dependency", "pr", "deploy"))
# These choices can be made for one kind of text and not for another.
_MANNERS = frozenset(("short", "long", "english", "german", "duzen", "siezen"))
# Beside two choices that exclude each other, one rule may have this many terms that the other lacks.
_MOST_EXTRA_TERMS = 2
# In cues.
_LONGEST_SCOPE = 3


@dataclass(frozen=True)
class Stance:
    wanted: frozenset[str]
    rejected: frozenset[str]
    # Those of the wanted terms that follow "use".
    chosen: frozenset[str] = frozenset()

    @property
    def terms(self) -> frozenset[str]:
        return self.wanted | self.rejected


class _Vocabulary(NamedTuple):
    # For the stems of one or two words, the term that they stand for.
    synonyms: dict[str, str]
    # For a term, the others that could be chosen in its place.
    alternatives: dict[str, frozenset[str]]
    # For such a term, those that add nothing beside it, as "install" does beside "pip".
    implied: dict[str, frozenset[str]]
    empty: frozenset[str]


def stance_of(text: str) -> Stance:
    wanted: set[str] = set()
    rejected: set[str] = set()
    chosen: set[str] = set()
    for clause in _clauses(cues.read(in_plain_form(text).replace("\n", ". "))):
        favoured, opposed = _sides(clause)
        wanted.update(_terms(favoured))
        rejected.update(_terms(opposed))
        names = [cue.name for cue in favoured]
        if "USE" in names:
            chosen.update(_terms(favoured[names.index("USE") :])[:1])
    for term in wanted | rejected:
        implied = _vocabulary().implied.get(term, frozenset())
        wanted -= implied
        rejected -= implied
    # In "never edit a migration, write a new migration", the second mention does not take the first back.
    return Stance(frozenset(wanted - rejected), frozenset(rejected), frozenset(chosen & (wanted - rejected)))


def is_repeat(first: Stance, second: Stance) -> bool:
    """Whether two rules say the same. One of them may say a little more, as "uv, never pip" does after "never pip"."""
    if _differing_choices(first, second):
        return False
    shared = first.terms & second.terms
    if len(shared) == 1 and shared <= _BROAD_TERMS:
        return (first.wanted, first.rejected) == (second.wanted, second.rejected)
    if _is_alike(first.wanted, second.wanted):
        return first.rejected <= second.rejected or second.rejected <= first.rejected
    if _is_alike(first.rejected, second.rejected):
        return _is_compatible(first.wanted, second.wanted)
    return False


def is_reversal(earlier: Stance, later: Stance) -> bool:
    """Whether the two cannot both hold. Rules for different cases, such as tabs in Go and spaces in YAML, can."""
    choices = _differing_choices(earlier, later)
    only_earlier = _subject(earlier) - later.terms - choices
    only_later = _subject(later) - earlier.terms - choices
    if only_earlier and only_later:
        return False
    extra_terms = only_earlier | only_later
    if len(extra_terms) > _MOST_EXTRA_TERMS:
        return False
    shared = earlier.terms & later.terms
    if _numbers(choices):
        # A number means little without all that it is about: the lines of a file, or those of a method.
        return not extra_terms
    if choices:
        return bool(shared) or _are_about_the_same(only_earlier, only_later, choices)
    if _turns_down_choice(earlier, later) or _turns_down_choice(later, earlier):
        return True
    # "Never push to main" is not reversed by "always push", nor "always run the tests" by "never skip the tests".
    if extra_terms and len(shared) < _LEAST_SHARED_TERMS:
        return False
    return _is_same_set(earlier.wanted, later.rejected) or _is_same_set(earlier.rejected, later.wanted)


def is_stated_in(rule: Stance, note: Stance) -> bool:
    """Whether a note, which may give reasons and examples as well, says what a rule says."""
    if is_repeat(rule, note):
        return True
    if _differing_choices(rule, note):
        return False
    agreed = (rule.wanted & note.wanted) | (rule.rejected & note.rejected)
    if rule.rejected and not agreed & rule.rejected:
        return False
    if (rule.wanted & note.rejected or rule.rejected & note.wanted) and len(agreed) < _LEAST_SHARED_TERMS:
        return False
    shared = rule.terms & note.terms
    is_specific = len(shared) >= _LEAST_SHARED_TERMS or bool(shared & _vocabulary().alternatives.keys())
    return is_specific and len(shared) >= _STATED_SHARE * len(rule.terms)


def related_terms(stance: Stance) -> frozenset[str]:
    """The terms of which a rule must have one to repeat or reverse this one."""
    alternatives = _vocabulary().alternatives
    return stance.terms.union(*(alternatives.get(term, ()) for term in stance.wanted))


def _turns_down_choice(rule: Stance, other: Stance) -> bool:
    """Whether a rule rejects a choice of the other's altogether, and not one use of it, such as `docker prune`."""
    choices = _vocabulary().alternatives.keys()
    return bool(rule.rejected & other.wanted & choices) and rule.rejected - other.terms <= choices


def _is_alike(first: frozenset[str], second: frozenset[str]) -> bool:
    smaller, larger = sorted((first, second), key=len)
    if not smaller or not smaller <= larger:
        return False
    return smaller == larger or (len(smaller) >= _LEAST_SHARED_TERMS and 2 * len(smaller) >= len(larger))


def _is_same_set(first: frozenset[str], second: frozenset[str]) -> bool:
    return bool(first) and first == second


def _is_compatible(first: frozenset[str], second: frozenset[str]) -> bool:
    """For what two rules want in place of the same thing. Terms that overlap only in part tell of different cases."""
    return first <= second or second <= first or first.isdisjoint(second)


def _subject(stance: Stance) -> frozenset[str]:
    """The terms without the choices that are turned down."""
    return stance.terms - (stance.rejected & _vocabulary().alternatives.keys())


def _are_about_the_same(only_earlier: frozenset[str], only_later: frozenset[str], choices: frozenset[str]) -> bool:
    """For two rules that share no term: "use npm" is reversed by "use yarn", but "be brief" not by "long names"."""
    is_named = choices.isdisjoint(_MANNERS)
    return is_named or not (only_earlier or only_later)


def _differing_choices(earlier: Stance, later: Stance) -> frozenset[str]:
    """The terms with which the two answer one question differently, such as `npm` and `yarn`, or 80 and 100."""
    only_earlier = earlier.wanted - later.wanted
    only_later = later.wanted - earlier.wanted
    alternatives = _vocabulary().alternatives
    choices: set[str] = set()
    for term in only_earlier:
        if others := only_later.intersection(alternatives.get(term, ())):
            choices |= others | {term}
    if choices or earlier.terms.isdisjoint(later.terms):
        return frozenset(choices)
    earlier_numbers = _numbers(earlier.terms - later.terms)
    later_numbers = _numbers(later.terms - earlier.terms)
    if earlier_numbers and later_numbers:
        return earlier_numbers | later_numbers
    # "We use Alembic for migrations", and "we use Atlas for migrations".
    if only_earlier and only_later and only_earlier <= earlier.chosen and only_later <= later.chosen:
        is_turned_down = only_earlier <= later.rejected
        is_known = not (only_earlier | only_later).isdisjoint(alternatives)
        if is_turned_down or not is_known:
            return only_earlier | only_later
    return frozenset()


def _numbers(terms: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in terms if term[0].isdigit())


def _clauses(sentence: list[Cue]) -> Iterator[list[Cue]]:
    """Yields the clauses that say what to do, without those that say why."""
    clauses: list[list[Cue]] = [[]]
    for position, cue in enumerate(sentence):
        following = [after.name for after in sentence[position + 1 : position + 2]]
        starts_anew = cue.name == "AND" and not {"ALWAYS", "USE", "WE"}.isdisjoint(following)
        if cue.name in _CLAUSE_ENDS and _is_only_scope(clauses[-1]):
            continue
        if cue.name in _CLAUSE_ENDS or cue.words[0] in _CONTRASTS or starts_anew:
            clauses.append([])
        elif cue.words[0] in _REASONS:
            clauses.append([cue])
        else:
            clauses[-1].append(cue)
    for position, clause in enumerate(filter(None, clauses)):
        opening = clause[0].words[0]
        is_explanation = position > 0 and opening in _EXPLAINING and all(cue.name != "TOOL" for cue in clause[:3])
        if opening not in _REASONS and not is_explanation:
            yield clause


def _is_only_scope(clause: list[Cue]) -> bool:
    """Whether these words only say where the next clause holds, as in "In tests, never sleep"."""
    return bool(clause) and clause[0].name == "PREPOSITION" and len(clause) <= _LONGEST_SCOPE


def _sides(clause: list[Cue]) -> tuple[list[Cue], list[Cue]]:
    """Divides a clause into what it favours and what it opposes."""
    for position, cue in enumerate(clause):
        if cue.name == "INSTEAD" and cue.words[-1] in _REPLACING_WORDS:
            return clause[:position], clause[position:]
    negations = [position for position, cue in enumerate(clause) if _negates(cue)]
    if not negations:
        return clause, []
    first = negations[0]
    if _is_double_negation(clause, first):
        return clause, []
    # "Use uv and not pip" favours what comes first. "Pip is banned" and "pip nutzen wir nicht" do not.
    follows_choice = first > 0 and clause[first - 1].name in ("AND", "TOOL") and _terms(clause[first + 1 :])
    is_lack = clause[first].words[0] in _CONDITIONS
    if follows_choice or is_lack:
        return clause[:first], clause[first:]
    return [], clause


def _negates(cue: Cue) -> bool:
    if cue.name == "CHANGED":
        return cue.words[0] in ("no", "nicht", "kein", "keine", "keinen")
    return cue.name in _NEGATING or cue.name == "FORBIDDEN" or not _NEGATING_WORDS.isdisjoint(cue.words)


def _is_double_negation(clause: list[Cue], first: int) -> bool:
    """ "Never commit without tests" asks for tests with a commit, and so does "never skip the tests"."""
    for position, cue in enumerate(clause):
        word = cue.words[0]
        if position != first and (word in _CONDITIONS or word in ("skip", "forget", "vergiss", "vergessen")):
            return True
    return False


def _terms(part: list[Cue]) -> list[str]:
    vocabulary = _vocabulary()
    stems = []
    for cue in part:
        for word in _subject_words(cue):
            stems += [_stem(piece) for piece in word.strip("`").split()]
    terms = []
    while stems:
        length = 2 if " ".join(stems[:2]) in vocabulary.synonyms else 1
        stem = " ".join(stems[:length])
        del stems[:length]
        if stem and stem not in vocabulary.empty:
            terms.append(vocabulary.synonyms.get(stem, stem))
    return terms


def _subject_words(cue: Cue) -> list[str]:
    # In "stop apologising", "when committing" and "kein yarn mehr", all but the first word can be the subject.
    if cue.name in ("STOP", "WHEN_YOU") or (cue.name == "CHANGED" and _negates(cue)):
        words = list(cue.words[1:])
    elif cue.name in _SUBJECTS:
        words = list(cue.words)
    else:
        words = [word for word in cue.words if _is_telling(word)]
    return [word for word in words if word not in STOP_WORDS]


def _is_telling(word: str) -> bool:
    """Whether a word within another cue says what the rule is about, as "asking" does in "without asking"."""
    return _vocabulary().synonyms.get(_stem(word)) in _TELLING_TERMS


def _stem(word: str) -> str:
    """Cuts an English or German ending off. A real stemmer needs the language, and a German rule has English words."""
    stem = _ENDING.sub("", word.removesuffix("()").rstrip("/"))
    return _DOUBLED_LETTER.sub(r"\1", stem)


def _stems(phrase: str) -> str:
    return " ".join(_stem(word) for word in phrase.split())


@cache
def _vocabulary() -> _Vocabulary:
    listed = cues.lines_by_section("terms.txt")
    synonyms = {}
    for line in listed["SYNONYMS"]:
        for phrase in line:
            synonyms[_stems(phrase)] = line[0]
    alternatives = {}
    implied = {}
    for line in listed["CHOICES"]:
        before_colon, _, after_colon = ", ".join(line).partition(": ")
        choices = before_colon.split(", ")
        for choice in choices:
            synonyms.setdefault(_stems(choice), choice)
            alternatives[choice] = frozenset(choices) - {choice}
            implied[choice] = frozenset(synonyms.get(_stems(word), _stems(word)) for word in after_colon.split(", "))
    empty: set[str] = set()
    for line in listed["EMPTY"]:
        empty.update(_stems(phrase) for phrase in line)
    return _Vocabulary(synonyms, alternatives, implied, frozenset(empty))
