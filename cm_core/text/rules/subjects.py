"""Says whether a rule concerns a prompt, from their words alone, so that it works without the daemon.

A subject is a program, a file or an activity that a text speaks of, or the start of one of its other words.
"""

from cm_core.text import word_overlap
from cm_core.text.rules import activities, mentions
from cm_core.text.stopwords import STOP_WORDS

# Marks a subject that is only a word. One shared word is too little.
_WORD = "~"
# So many letters stand for a word, whatever its ending.
_STEM_LETTERS = 5
_LEAST_SHARED_WORDS = 2
# Of a rule's words, a prompt must have this share. A long prompt has many words by chance.
_LEAST_SHARE = 0.3
_LEAST_SHARE_OF_LONG_PROMPT = 0.6
_WORDS_OF_LONG_PROMPT = 60
# A long rule names programs and activities in passing, so one of them and its word are too little.
_WORDS_OF_LONG_RULE = 12
_LEAST_SHARED_WITH_LONG_RULE = 4
# Of a long prompt, so many characters at each end are read. A pasted log is between them.
_END_LENGTH = 1000
# Too many prompts and rules name these.
_TOO_COMMON = frozenset(["git", "python", "node", "src"])
_RULE_WORDS = """
always never use using used don dont must please make sure every file files code project repo new instead now run immer
nie niemals kein keine bitte nutzen benutzen verwenden projekt datei dateien neue statt mehr
"""
_UNTELLING = STOP_WORDS | frozenset(_RULE_WORDS.split())


def of_rule(rule: str) -> list[str]:
    """The subjects of a rule. One about a program is also about its job: pip is about dependencies."""
    subjects = _of_text(rule)
    for job, programs in activities.ALTERNATIVES:
        if subjects.intersection(programs):
            subjects.add(job)
            subjects.update(set(programs) - activities.AMBIGUOUS)
    return sorted(subjects)


def of_prompt(prompt: str) -> set[str]:
    """The subjects of what the user has written. A pasted log or template names many programs by chance."""
    from cm_core.text.pasted import outline

    pasted = outline.of(prompt)
    if pasted and not pasted.is_all_written:
        prompt = "\n".join(pasted.texts(outline.Kind.TITLE) + pasted.texts(outline.Kind.PROSE))
    if len(prompt) > 2 * _END_LENGTH:
        prompt = f"{prompt[:_END_LENGTH]}\n{prompt[-_END_LENGTH:]}"
    return _of_text(prompt)


def closeness(rule_subjects: list[str], prompt_subjects: set[str]) -> int:
    """How many subjects a rule shares with a prompt, or 0 if these are too few for it to be concerned."""
    shared = prompt_subjects.intersection(rule_subjects)
    rule_words = [subject for subject in rule_subjects if subject.startswith(_WORD)]
    if any(not subject.startswith(_WORD) for subject in shared):
        is_in_passing = len(rule_words) > _WORDS_OF_LONG_RULE and len(shared) < _LEAST_SHARED_WITH_LONG_RULE
        return 0 if is_in_passing else len(shared)
    share = _LEAST_SHARE_OF_LONG_PROMPT if len(prompt_subjects) > _WORDS_OF_LONG_PROMPT else _LEAST_SHARE
    is_enough = len(shared) >= max(_LEAST_SHARED_WORDS, share * len(rule_words))
    return len(shared) if is_enough else 0


def _of_text(text: str) -> set[str]:
    named = mentions.find(text)
    subjects = {command[0] for command in named.commands}
    subjects.update(named.options, named.code)
    spoken = list(named.prose)
    for command in named.commands:
        spoken += command[1:]
    for path in named.paths:
        name = path.rstrip("/*").rpartition("/")[2].lower()
        subjects.add(name)
        subjects.add(_WORD + name[:_STEM_LETTERS])
        if path.endswith("/"):
            spoken.append(name)
    subjects.update(activity.subject for activity in activities.named_in(" ".join(spoken)))
    for word in word_overlap.words(text) - _UNTELLING:
        if len(word) > 1:
            subjects.add(_WORD + word[:_STEM_LETTERS].removesuffix("s"))
    return subjects - _TOO_COMMON - {""}
