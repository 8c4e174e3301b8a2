"""Says whether two errors are the same, though their paths, line numbers, ids, times and counts differ.

An error's *fingerprint* is its words without those parts. It needs a word that sets it apart, such as the name of a
module, a key or a port. An error that any program could have, such as `assert 404 == 200`, is set apart by its test or
function. One that has neither has no fingerprint, and is the same as no other.
"""

import re

from cm_core.text.pasted import log_lines
from cm_core.text.work import errors, purposes
from cm_core.text.work.words import words_in

# These say only that something has failed.
_EMPTY = """
a an the of to in on at for with by from and or but is was are were be been has have had it its this that as s t
error errors err exception assertionerror assertion assert assertionfailederror failed failure failures fail fails
failing fatal panic panicked e false true test tests build exit exited code status process command something went
wrong occurred unknown unexpected thread main npm make run running stop stopped aborted killed terminated
der die das den dem ein eine einer ist sind wurde wurden beim bei mit von im und oder fehler fehlgeschlagen aufgetreten
abgebrochen abbruch befehl vorgang prozess unbekannter unerwarteter etwas schiefgelaufen
"""
# These make up the errors that any program can have.
_COMMON = """
no not cannot can could couldn unable does doesn did must none nonetype null nil undefined object objects
attribute property properties read reading get set length len map id name named value values key index list dict
str string int type types tuple function subscriptable iterable callable out range bounds division divide zero
runtime invalid memory address pointer dereference segmentation fault core dumped expect expected received actual
left right want got tobe toequal tostrictequal tobetruthy equal equality deep deeply strictly match java lang org
opentest4j because invoke called option result unwrap module find found such file directory permission denied
timeout timed after errno maximum recursion depth exceeded stack overflow syntax missing defined connection
refused assignment entry raise
nicht kein keine kann konnte werden gefunden datei verzeichnis ordner berechtigung zugriff verweigert verbindung
"""
_EMPTY_WORDS = frozenset(_EMPTY.split())
_COMMON_WORDS = _EMPTY_WORDS.union(_COMMON.split())
_EXCEPTION_ENDINGS = ("error", "exception")

_IS_COMPARISON = re.compile(r"(?i)assert|\bexpect|\bwant\b")
_IS_ABOUT_NETWORK = re.compile(r"(?i)conn|listen|bind|dial|addr|http|socket")
_PORT = re.compile(r"(?:(?<=[\w\]:]:)|(?<= :)|(?<=PGSQL\.))(\d{2,5})\b(?![:.]\d|->)")
_TIME = re.compile(r"[\d/-]*[T ]?\d\d?:\d\d:\d\d[\d.,]*Z?")
# Where the error is, or which shell reports it.
_LOCATION = re.compile(
    r"(?:[^\s'\"(]+\.\w+|\(eval\))(?::\d+(?::\d+)?|\(\d+,\d+\)|:\[\d+,\d+\]|:\(\S+\))"
    r"| (?:imported )?from ['\"]?\S+\.[cm]?[jt]sx?\b['\"]?|(?<=<)[\w.]+\.(?=\w+ object at)"
    r"|^\S+: (?:(?:eval: )?(?:line|Zeile) )?\d+:|^(?:\S*/)?(?:ba|z|da)?sh:|^\d+:\d+ "
    r"|\bat \S+ line \d+|\(/[^\s()]+\)| \[/\S+\]$|^thread '\S+'|^make\[\d+\]:|^make:"
    r"|(?<=rejected\]) +\S+ -> \S+"
)
# The folder in which something was looked for. Its last name has no extension.
_FOLDER = re.compile(
    r" (?:in|under|below|unter|im)(?: (?:the |dem )?(?:folder|directory|Ordner|Verzeichnis))? ['\"„»]?"
    r"(?:~|\.\.?|[A-Z]:)?[/\\](?:[\w.@+-]+[/\\])*[\w@+-]*['\"“«]?(?=[.,:;]?(?: |$))"
)
# What masking leaves, and what it would have taken out.
_SECRET = re.compile(r"\[REDACTED:[\w-]+\]|(?<=://)[^\s/@]+@")
_TOKEN = re.compile(r"[\w@~./\\+-]+|[!=<>]=+")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[a-zµ]{1,3})?")
_VERSION = re.compile(r"v?\d+\.\d+\.\d+")
_HTTP_STATUS = re.compile(r"[45]\d\d")
# A number after one of these is no count.
_BEFORE_NAMING_NUMBER = frozenset(["port", "code", "status", "errno", "http", "version", "signal", "python", "node"])
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*")
# As in "job-8812", "upload_a81f3c" and "req_9fK2xQ7b". After capitals, it may be an error's code.
_RANDOM_END = re.compile(r"(?<=[a-z\d][_.-])(?:\d{3,}|(?=[a-zA-Z]*\d+[a-zA-Z]+\d)[a-zA-Z\d]{5,})(?=$|[_.-])")
_RANDOM_WORD = re.compile(r"(?:[a-zA-Z]*\d+[a-zA-Z]+){2}\w*|tmp\w{6,}(?:\.\w+)?")
_SHORTEST_RANDOM_WORD = 8
_IN_TEMPORARY_FOLDER = re.compile(r"(?:/tmp|/T|\\Temp)[/\\](?=[\w.-]*\d|[\w-]+[.-]?[a-z]*[A-Z]|tmp)[\w.-]+(?![\w./-])")

# A shorter quotation in a note could be about anything, unless each of its words sets it apart.
_FEWEST_QUOTED_WORDS = 3
_MOST_QUOTATIONS = 12
_LONGEST_NOTE = 20_000
_LONGEST_QUOTATION = 400
_QUOTED = re.compile(r"`([^`\n]+)`|[\"“„]([^\"“”\n]+)[\"”“]|(?<!\w)'([^'\n]+)'(?!\w)")
# As in "ECONNREFUSED 127.0.0.1:6379", which needs no quotation marks.
_CODE_WITH_ADDRESS = re.compile(r"\bE[A-Z]{5,} \S*:\d+")
# In a sentence with one of these, any quotation may be of an error.
_SPEAKS_OF_OUTPUT = re.compile(r"(?i)\b(?:sees?|says?|prints?|gets?|means|message|meldung|meldet|bedeutet|heißt)\b")
_ERROR_START = re.compile(r"\b(?:[\w.]{0,60}(?:Error|Exception)|error(?:\[\w+\]| TS\d+)?|ERROR|fatal|FATAL|panic): ")


class Fingerprint:
    def __init__(self, words: list[str], *, text: str, is_diagnostic: bool = False) -> None:
        self.words = words
        self.key = " ".join(words)
        # The error's own lines.
        self.text = text
        self.is_diagnostic = is_diagnostic

    def needed_words(self) -> list[str]:
        """What `words_in` finds in any output with this error. The word that is likely the rarest comes first."""
        needed = words_in(self.key) & words_in(self.text)
        return sorted(needed, key=lambda word: (is_common(word), -len(word), word))


def of_error(telling_lines: str) -> list[Fingerprint]:
    """The fingerprints of the errors that `errors.telling_lines` has returned."""
    groups: list[list[str]] = []
    for line in telling_lines.splitlines():
        if groups and line.startswith(errors.INDENT):
            groups[-1].append(line)
        else:
            groups.append([line])
    fingerprints = [_fingerprint(group) for group in groups]
    return [fingerprint for fingerprint in fingerprints if fingerprint]


def are_same(one: list[Fingerprint], other: list[Fingerprint]) -> bool:
    """Whether one output's errors are all among the other's.

    One error in common is not enough, since tools report many causes under one heading. It is for a compiler, whose
    errors each stand for themselves.
    """
    keys = {fingerprint.key for fingerprint in one}
    other_keys = {fingerprint.key for fingerprint in other}
    if not keys & other_keys:
        return False
    if keys <= other_keys or other_keys <= keys:
        return True
    return any(fingerprint.is_diagnostic and fingerprint.key in other_keys for fingerprint in one)


def quoted_in(note: str) -> list[Fingerprint]:
    """The errors that a note quotes. One that stands in a sentence may run on into the note's own words."""
    by_key: dict[str, Fingerprint] = {}
    for quotation in _quotations(note[:_LONGEST_NOTE]):
        if len(by_key) == _MOST_QUOTATIONS:
            break
        words = _words_of([quotation[:_LONGEST_QUOTATION]])
        if len(words) >= 2 and _stands_out(words):
            fingerprint = Fingerprint(words, text=quotation)
            by_key.setdefault(fingerprint.key, fingerprint)
    return list(by_key.values())


def beginning_of(quotation: Fingerprint) -> Fingerprint:
    """A quotation up to the first word that sets it apart. So much is surely of the error itself."""
    if not errors.speaks_of_trouble(quotation.text):
        # Its first words may be in any output.
        return quotation
    length = 2
    while length < len(quotation.words) and not _stands_out(quotation.words[:length]):
        length += 1
    return Fingerprint(quotation.words[:length], text=quotation.text)


def is_quoted(error: list[Fingerprint], quotation_key: str) -> bool:
    """Whether a note's quotation is a part of one of these errors, or has a whole line of one."""
    words = quotation_key.split()
    is_long_enough = len(words) >= _FEWEST_QUOTED_WORDS or not any(map(is_common, words))
    for fingerprint in error:
        if is_long_enough and f" {quotation_key} " in f" {fingerprint.key} ":
            return True
        first_line = _words_of(fingerprint.text.splitlines()[:1])
        if _stands_out(first_line) and f" {' '.join(first_line)} " in f" {quotation_key} ":
            return True
    return False


def _quotations(note: str) -> list[str]:
    """Those that speak of trouble come first, and then the phrases that may be a part of an error."""
    quotations = []
    phrases = []
    is_in_block = False
    for line in note.splitlines():
        line = line[: 2 * _LONGEST_QUOTATION]
        phrases += _quoted_phrases(line)
        if line.lstrip().startswith(("```", "~~~")):
            is_in_block = not is_in_block
        elif not errors.speaks_of_trouble(line):
            continue
        elif is_in_block or line.startswith(("    ", ">")):
            quotations.append(line.strip("> "))
        else:
            spans = ["".join(span) for span in _QUOTED.findall(line)]
            quotations += [span for span in spans if errors.speaks_of_trouble(span)]
            quotations += _CODE_WITH_ADDRESS.findall(line)
            if start := _ERROR_START.search(line):
                quotations.append(line[start.start() :])
    return quotations + phrases


def _quoted_phrases(line: str) -> list[str]:
    """Such as "database is locked", which has no word of trouble. Backticks mostly hold code."""
    phrases = []
    for in_backticks, *in_quotation_marks in _QUOTED.findall(line):
        phrase = in_backticks or "".join(in_quotation_marks)
        if len(phrase.split()) < _FEWEST_QUOTED_WORDS or _is_command(phrase):
            continue
        if not in_backticks or _SPEAKS_OF_OUTPUT.search(line) or errors.speaks_of_trouble(line):
            phrases.append(phrase)
    return phrases


def _is_command(phrase: str) -> bool:
    """Whether it has an option or a known program's subcommand. An error may repeat the command that has failed."""
    return " -" in phrase or any(" " in purpose.action for purpose in purposes.purposes_of(phrase))


def _fingerprint(lines: list[str]) -> Fingerprint | None:
    places = [line.removeprefix(errors.PLACE) for line in lines if line.startswith(errors.PLACE)]
    words = _words_of([line for line in lines if not line.startswith(errors.PLACE)])
    if _EMPTY_WORDS.issuperset(words):
        return None
    if not _stands_out(words):
        if not places or places[0] in _EMPTY_WORDS:
            return None
        words += places[0].lower().split()
    return Fingerprint(words, text="\n".join(lines), is_diagnostic=errors.is_diagnostic(lines[0]))


def _stands_out(words: list[str]) -> bool:
    return any(not is_common(word) for word in words)


def is_common(word: str) -> bool:
    """Whether a word in lower case says nothing of which error it is in."""
    return word in _COMMON_WORDS or word.endswith(_EXCEPTION_ENDINGS) or not any(map(str.isalpha, word))


def _words_of(lines: list[str]) -> list[str]:
    """The words that stay the same from run to run. A folder is among them only if nothing else sets them apart."""
    without_folders = [_FOLDER.sub("", line) for line in lines]
    words = _constant_words(without_folders)
    if without_folders == lines or _stands_out(words):
        return words
    return _constant_words(lines)


def _constant_words(lines: list[str]) -> list[str]:
    """The numbers of a comparison are among them."""
    keeps_numbers = any(_IS_COMPARISON.search(line) for line in lines)
    words: list[str] = []
    for line in lines:
        tokens = _TOKEN.findall(_without_changing_parts(line))
        for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
            token = token.rstrip(".")
            if not _NUMBER.fullmatch(token):
                words += _words_of_name(token)
            elif keeps_numbers or (_HTTP_STATUS.fullmatch(token) and following.istitle()):
                words.append(token)
            elif words and words[-1] in _BEFORE_NAMING_NUMBER:
                # Joined to its word, it sets the error apart.
                words[-1] += f"={token}"
    if words[:2] == ["assertionerror", "assert"]:
        # pytest names the class in some lines and not in others.
        return words[1:]
    return words


def _without_changing_parts(line: str) -> str:
    line = _SECRET.sub("", line.strip())
    line = _IN_TEMPORARY_FOLDER.sub("", line)
    if _IS_ABOUT_NETWORK.search(line) and not errors.is_diagnostic(line):
        line = _PORT.sub(r" port \1", _TIME.sub("", line))
    return log_lines.read(_LOCATION.sub("", line)).message


def _words_of_name(token: str) -> list[str]:
    """Of a file's path, only the last name counts. The whole name of a package does, as in `@acme/ui`."""
    first, *others = token.replace("\\", "/").rstrip("/").split("/")
    is_package = first.startswith("@") or "." in first.strip(".")
    is_path = not is_package and (first in ("", ".", "..", "~") or "." in "".join(others[-1:]))
    names = others[-1:] if others and is_path else [first, *others]
    words = []
    for name in names:
        is_random = len(name) >= _SHORTEST_RANDOM_WORD and _RANDOM_WORD.fullmatch(name)
        if _VERSION.fullmatch(name):
            words.append(f"v{name.removeprefix('v')}")
        elif not is_random and not _DATE.fullmatch(name) and not name.isdigit():
            parts = _RANDOM_END.sub("", name).lower().split(".")
            words += [part.strip("_-") for part in parts if part.strip("_-")]
    return words
