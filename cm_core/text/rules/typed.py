"""Finds the sentences that a user has typed in a message, and leaves out what they have pasted or quoted."""

import re
from dataclasses import dataclass

from cm_core.text.pasted import harness
from cm_core.text.privacy.private_spans import without_private
from cm_core.text.rules.cues import QUOTATION

# A longer message is nothing but a paste.
_LONGEST_MESSAGE = 200_000
# Of more lines, only those at the two ends are read, which is where people put their own words.
_MOST_LINES = 200
_LONGEST_LINE = 3000
_LONGEST_SENTENCE = 500
# A line that hands a text over without a colon is at most this long.
_LONGEST_HANDOVER = 160
# A paragraph is a program's output if it has this many lines that look so, and they are at least half of it.
_LEAST_PRINTED_LINES = 2
# A full line of this many characters, with no mark at its end, was wrapped by an editor.
_WRAPPED_LENGTH = 60

_FENCE = re.compile(r'```|~~~|"""|\{(?:code|noformat)\b')
_OPENING_TAG = re.compile(r"<([a-zA-Z][\w-]*)(?: [^<>]*)?>")
_QUOTED_LINE = re.compile(r"\s*(?:>|\||⎿|⏺|●)")
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)])\s+(?:\[[ xX]\] )?")
_SLASH_COMMAND = re.compile(r"/[\w:-]+\s+")
_PRINTED = re.compile(
    r"\s{4,}[^\s*-]|\t|\s*(?:[$+%@{}<]|//|/\*|\*/|--\s|#|\[?\d{1,4}[-:/]\d\d|\[\w+\]|at \S+\(|File \")"
    r"|\s*(?:npm |\w*(?:Error|Exception|Warning)\b\S*:|(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAILED|E)\b[: ])"
    r"|\s*(?:error|warning|hint|fatal|remote|help)(?:\[\w+\]| \w+\d)?:|\s*\S+:\d+[: ]|.*[;{}]$|\s*[\w.\[\]]+ ?= ?\S"
)
# How a document, a mail, an attachment or a prompt for another model begins.
_DOCUMENT = re.compile(
    r"#{1,6} \S|-{3,}$|={3,}$|-+ ?(?:Original|Forwarded|Ursprüngliche)|\[[^\]]+\]$"
    r"|(?:From|Subject|Von|Betreff|Title|Steps to reproduce|User Agent):"
    r"|(?:Dear|Sehr geehrte\w*|Liebe\w?) \w+.{0,30},$|(?:Hi|Hello|Hey|Hallo) (?:all|team|everyone|folks|zusammen)\b"
    r"|You are (?:an?|the) (?:[\w-]+ ){0,4}(?:assistant|agent|expert|bot)\b|Du bist ein\w* (?:[\w-]+ ){0,3}Assistent"
)
# The words with which people hand over somebody else's text, or a text to work on.
_HANDING_OVER = re.compile(
    r"(?i)\b(?:says?|said|wrote|writes|sent|replied|reads|pasted?|pasting|copied|found this|got this|here(?:'s| is)"
    r"|translate|summari[sz]e|proofread|rephrase|reword|rewrite|tighten|shorten|(?:review|check|read|explain) this"
    r"|from (?:the|their|his|her|a|an|our)|according to|excerpt|readme|contributing|wiki|handbook|guide|article|blog"
    r"|e-?mail|mail|slack|ticket|issue|spec|paragraph|text|prompt|output|log|error|warning|transcript|draft|snippet"
    r"|steht|sagt|schreibt|schrieb|meint|laut|hier (?:ist|der|die|das)|aus (?:de[mr]|unsere[mr]|eine[mr])|kopiert"
    r"|übersetz\w*|zusammenfassen|fass\w? .{0,40}zusammen|korrigier\w*|auszug|handbuch|absatz|hinweis|anforderung\w*"
    r"|\w*meldung|ausgabe|fehler|entwurf)\b"
)
# With these, a user announces their own rules.
_ANNOUNCING = re.compile(
    r"(?i)\b(?:from now on|going forward|future|remember|(?:my|ground|house|some|few|new|general|standing) "
    r"(?:rules?|preferences)|how (?:i|we) work|(?:i|i've) (?:said|say)|when(?:ever)? you|always|never|ab jetzt"
    r"|ab sofort|zukunft|künftig|merk dir|grundregeln?|(?:meine|paar|neue) regeln?|wenn du|immer|nie)\b"
)
_POINTING_AHEAD = re.compile(r"(?i)\b(?:this|these|following|below|das|dies\w*|folgende\w*)\b")
_QUOTATION = re.compile(r"\"[^\"]{0,2000}\"|[„“»][^„“”»«]{0,2000}[“”«\"]|(?<![\w`])['‘][^'‘’\n]{2,300}['’](?!\w)")
_INLINE_CODE = re.compile(r"`[^`\n]+`")
# Inline code with more words than this is a quotation.
_MOST_WORDS_OF_CODE = 5
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bz\.B)(?<!\betc)(?<!\bbzw)(?<!\bvs)(?<!\bz\. B)[.!?]+\)?\s+")


@dataclass(frozen=True)
class Sentence:
    text: str
    # The same, with each quotation as one character.
    unquoted: str
    # The number of its line. Sentences of different lines are never joined.
    line: int
    # The line that introduces the list in which it stands, such as "A few rules:".
    heading: str = ""
    # Whether it comes after the start of a pasted text, whose end cannot be seen.
    may_be_pasted: bool = False


def sentences_of(message: str) -> list[Sentence]:
    """Returns the sentences outside of code, logs, quotations, tags and <private> spans."""
    text = without_private(message)
    if len(text) > _LONGEST_MESSAGE:
        return []
    text = _without_tagged_blocks(harness.without_harness(text))
    if command := _SLASH_COMMAND.match(text):
        text = text[command.end() :]
    if "\n" not in text:
        # In Claude Code, "#" before a prompt asks to remember it, and "!" makes it a shell command.
        text = "" if text.startswith("!") else text.removeprefix("#").strip()

    sentences = []
    heading = ""
    may_be_pasted = False
    lines = _prose_lines(text)
    for number, line in enumerate(lines):
        if not line:
            continue
        may_be_pasted = may_be_pasted or bool(_DOCUMENT.match(line))
        bullet = _BULLET.match(line)
        if bullet:
            line = line[bullet.end() :]
        elif number and lines[number - 1] != heading:
            heading = ""
        for typed, unquoted in _split(line):
            sentences.append(Sentence(typed, unquoted, number, heading, may_be_pasted))
        # A block of code or a quotation after the line is the text that it hands over.
        is_prose_next = number + 1 < len(lines) and bool(lines[number + 1])
        if is_prose_next and not bullet and _hands_over(line, is_first=number == 0):
            may_be_pasted = True
        if line.endswith(":") and not bullet:
            heading = line
    return sentences


def _without_tagged_blocks(text: str) -> str:
    """Claude Code puts a long paste between tags, and so do people."""
    kept = []
    position = 0
    # Looking for the end of one of these again would take long in a text that has thousands.
    unclosed_names = set()
    while tag := _OPENING_TAG.search(text, position):
        name = tag[1]
        closing = -1 if name in unclosed_names else text.find(f"</{name}", tag.end())
        if closing < 0:
            unclosed_names.add(name)
            kept.append(text[position : tag.end()])
            position = tag.end()
        else:
            kept.append(f"{text[position : tag.start()]}\n>\n")
            position = text.find(">", closing) + 1 or len(text)
    return "".join(kept) + text[position:]


def _prose_lines(text: str) -> list[str]:
    """The lines that are not blank. An empty text stands for a block of code, a quotation or a program's output."""
    lines: list[str] = []
    for paragraph in _paragraphs(text):
        printed = [line for line in paragraph if _PRINTED.match(line[:_LONGEST_SENTENCE])]
        is_output = len(printed) >= _LEAST_PRINTED_LINES and 2 * len(printed) >= len(paragraph)
        for position, line in enumerate(paragraph):
            # People put their own words right before or after a log.
            is_inside_output = is_output and 0 < position < len(paragraph) - 1
            is_printed = line in printed and not (_DOCUMENT.match(line) and not is_output)
            if is_inside_output or is_printed or _QUOTED_LINE.match(line) or len(line) > _LONGEST_LINE:
                lines.append("")
            elif position and _continues(lines[-1], line):
                lines[-1] += f" {line.strip()}"
            else:
                lines.append(line.strip())
    return lines


def _paragraphs(text: str) -> list[list[str]]:
    """The lines of each paragraph. A fenced block, or a quotation of several lines, becomes a line of its own, ">"."""
    lines = []
    for position, part in enumerate(_FENCE.split(text)):
        is_fenced = position % 2 == 1
        if is_fenced:
            lines += ["", ">", ""]
        else:
            lines += _QUOTATION.sub(_as_block_if_long, part).splitlines()
    if len(lines) > _MOST_LINES:
        # The gap ends the user's own words just as a rule across the page would.
        lines = [*lines[: _MOST_LINES // 2], "", "---", "", *lines[-_MOST_LINES // 2 :]]
    paragraphs: list[list[str]] = [[]]
    for line in lines:
        # Some terminals leave the backslash with which a line break was typed.
        if line := line.rstrip().removesuffix("\\"):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([])
    return paragraphs


def _as_block_if_long(quotation: re.Match[str]) -> str:
    return "\n>\n" if "\n" in quotation[0] else quotation[0]


def _continues(earlier: str, line: str) -> bool:
    is_wrapped = len(earlier) >= _WRAPPED_LENGTH and earlier[0].isupper() and earlier[-1] not in ".!?:"
    return is_wrapped and line[0].islower()


def _hands_over(line: str, *, is_first: bool) -> bool:
    """Whether a line says that somebody else's text follows, as "The wiki says:" and "Translate this." do."""
    last_sentence = _SENTENCE_END.split(line)[-1]
    if line.endswith(":"):
        return _names_other_text(last_sentence)
    if is_first and len(line) <= _LONGEST_HANDOVER and _POINTING_AHEAD.search(line):
        return _names_other_text(line)
    return False


def _names_other_text(introduction: str) -> bool:
    return bool(_HANDING_OVER.search(introduction)) and not _ANNOUNCING.search(introduction)


def _split(line: str) -> list[tuple[str, str]]:
    """Each sentence of a line, as typed and without its quotations. What follows "The docs say:" is left out."""
    # The mask is as long as the line, so that both can be cut at the same places.
    masked = _QUOTATION.sub(_mask_quotation, _INLINE_CODE.sub(_mask_code, line))
    sentences = []
    start = 0
    for end in [*(mark.end() for mark in _SENTENCE_END.finditer(masked)), len(line)]:
        typed = line[start:end].strip()
        unquoted = re.sub(f"{QUOTATION}+", QUOTATION, masked[start:end].strip())
        start = end
        introduction, colon, rest = unquoted.partition(": ")
        if colon and not rest.startswith(QUOTATION) and _names_other_text(introduction):
            break
        if typed and len(typed) <= _LONGEST_SENTENCE:
            sentences.append((typed, unquoted))
    return sentences


def _mask_code(code: re.Match[str]) -> str:
    if len(code[0].split()) > _MOST_WORDS_OF_CODE:
        return QUOTATION * len(code[0])
    return re.sub(r"[.!?:\"']", "_", code[0])


def _mask_quotation(quotation: re.Match[str]) -> str:
    mask = QUOTATION * len(quotation[0])
    if quotation[0][-2] in ".!?":
        # The sentence ends with its quotation.
        return f"{mask[1:]}."
    return mask
