"""Finds the sentences that a user has typed in a message, and leaves out what they have pasted or quoted."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from cm_core.text.pasted import harness
from cm_core.text.privacy.private_spans import without_private
from cm_core.text.rules.cues import QUOTATION

# A longer message is nothing but a paste.
_LONGEST_MESSAGE = 200_000
# Of more lines or sentences, only those at the two ends are read, which is where people put their own words.
_MOST_LINES = 200
_MOST_SENTENCES = 80
_LONGEST_LINE = 3000
_LONGEST_SENTENCE = 500
# A line that hands a text over without a colon is at most this long.
_LONGEST_HANDOVER = 160
# Of a few words above a paste, such as "from the vendor".
_LONGEST_LABEL = 60
_LEAST_FRAMED_LINES = 3
# A paragraph is a program's output if it has this many lines that look so, and they are at least half of it.
_LEAST_PRINTED_LINES = 2
# A full line of this many characters, with no mark at its end, was wrapped by an editor.
_WRAPPED_LENGTH = 60

_FENCE = re.compile(r'```|~~~|"""|\{(?:code|noformat)\b')
_OPENING_TAG = re.compile(r"<([a-zA-Z][\w-]*)(?: [^<>]*)?>")
_CLOSING_TAG = re.compile(r"</([a-zA-Z][\w-]*)(?: [^<>]*)?>")
_QUOTED_LINE = re.compile(r"\s*(?:>|\||⎿|⏺|●)")
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)])\s+(?:\[[ xX]\] )?")
_SLASH_COMMAND = re.compile(r"/[\w:-]+\s+")
_PRINTED = re.compile(
    r"\s{4,}[^\s*-]|\t|\s*(?:[$+%@{}<]|//|/\*|\*/|--\s|#|\[?\d{1,4}[-:/]\d\d|\[\w+\]|at \S+\(|File \")"
    r"|Exception in thread|\s*(?:npm (?:ERR|WARN|error|warn)"
    r"|\w*(?:Error|Exception|Warning)\b\S*:|(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAILED|E)\b[: ])"
    r"|\s*(?:error|warning|hint|fatal|remote|help)(?:\[\w+\]| \w+\d)?:|\s*\S+:\d+[: ]|.*[;{}]$|\s*[\w.\[\]]+ ?= ?\S"
)
# How a document, a mail, an attachment or a prompt for another model begins.
_DOCUMENT = re.compile(
    r"#{1,6} \S|-{3,}$|={3,}$|-+ ?(?:Original|Forwarded|Ursprüngliche)|\[[^\]]+\]$"
    r"|(?:From|Subject|Von|Betreff|Title|Steps to reproduce|User Agent):"
    r"|(?:Dear|Sehr geehrte\w*|Liebe\w?) \w+.{0,30},$|(?:Hi|Hello|Hey|Hallo) (?:all|team|everyone|folks|zusammen)\b"
    r"|(?:Hi|Hello|Hallo|Guten Tag) (?:Herr |Frau |Mrs?\.? |Ms\.? )?(?!Claude)[A-Z][a-z]+,"
    r"|You are (?:an?|the) (?:[\w-]+ ){0,4}(?:assistant|agent|expert|bot)\b|Du bist ein\w* (?:[\w-]+ ){0,3}Assistent"
)
# The words with which people hand over somebody else's text, or a text to work on.
_HANDING_OVER = re.compile(
    r"(?i)\b(?:says?|said|wrote|writes|sent|replied|reads|pasted?|pasting|copied|told me"
    r"|(?:found|got) this|according to|excerpt"
    r"|translate|summari[sz]e|proofread|rephrase|reword|tighten|shorten|(?:review|read|explain) this|think (?:of|about)"
    r"|readme|contributing|wiki|handbook|guide|article|blog|e-?mail|mail|slack|paragraph|transcript"
    r"|steht|sagt|schreibt|schrieb|gesagt|antwort vo[nm]|meint|kam vo[nm]|laut|kopiert|auszug|handbuch|absatz"
    r"|übersetz\w*|zusammenfassen|fass\w? .{0,40}zusammen|korrigier\w*)\b"
)
# These do so only before a colon.
_NAMING_TEXT = re.compile(
    r"(?i)\b(?:here(?:'s| is)|from (?:the|their|his|her|a|an|our)|following|rewrite|ticket|issue|spec|text|prompt|draft"
    r"|snippet|docs|comment|kommentar"
    r"|hier (?:ist|der|die|das)|aus (?:de[mr]|unsere[mr]|eine[mr])|den hinweis|anforderung\w*|entwurf)\b"
)
# Unlike a document, a program's output ends with its paragraph.
_NAMING_OUTPUT = re.compile(r"(?i)\b(?:output|logs?|errors?|warning|trace\w*|\w*meldung|ausgabe|fehler)\b")
# With these, a last line shows that the user speaks again.
_RESUMING = re.compile(r"(?i)(?:and|also|btw|by the way|anyway|oh|ok|okay|p\.?s|und|übrigens|außerdem|ach)\b")
# With these, a user announces their own rules.
_ANNOUNCING = re.compile(
    r"(?i)\b(?:from now on|going forward|future|remember|(?:my|ground|house|some|few|new|general|standing"
    r"|following) (?:rules?|preferences|conventions)|how (?:i|we) work|(?:i|i've) (?:said|say)|when(?:ever)? you"
    r"|always|never|ab jetzt"
    r"|ab sofort|zukunft|künftig|merk dir|grundregeln?|(?:meine|paar|neue) regeln?|wenn du|immer|nie)\b"
)
_SPEAKING_UP = re.compile(
    r"(?i)\b(?:things?|note|also|btw|important|reminder|rules?|conventions?|preferences?|feedback|request|again|general"
    r"|sachen?|noch (?:et)?was|wichtig|übrigens|\w*regeln?|konvention\w*|bitte|generell|grundsätzlich)\b"
)
# A request to do something with the text below.
_REWORKING = re.compile(
    r"(?i)(?:(?:please|bitte|can you|could you|kannst du) )?"
    r"(?:(?:make|turn|put|format|polish|improve|edit|rewrite|clean up|tidy|convert) (?:this|these|the following) "
    r"(?:\w+ )?(?:notes|text|list|into|more|less|sound|shorter|friendlier|clearer|nicer)"
    r"|(?:mach|formulier|formatier|überarbeit|kürz)\w* (?:mir |bitte |mal )*"
    r"(?:aus de[nmr]|das \w+er|den text|folgende))"
)
_ASKING_ABOUT = re.compile(r"(?i)\?$|^(?:which|what|is|are|does|do|can|should|welche\w*|was|ist|stimmt|kannst)\b")
_POINTING_BACK = re.compile(r"(?i)\b(?:above|oben|obige\w*)\b")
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


class _Line(NamedTuple):
    # Empty for a block of code, a quotation or a program's output.
    text: str
    paragraph: int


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
    previous_line = ""
    for number, line in enumerate(_without_pasted_prose(_prose_lines(text))):
        bullet = _BULLET.match(line)
        if bullet:
            line = line[bullet.end() :]
            heading = heading or previous_line
        elif heading != previous_line or not heading.endswith(":") or not _ANNOUNCING.search(heading):
            heading = ""
        if not bullet:
            previous_line = line
        sentences += [Sentence(typed, unquoted, number, heading) for typed, unquoted in _split(line)]
        if line.endswith(":") and not bullet:
            heading = line
    if len(sentences) > _MOST_SENTENCES:
        del sentences[_MOST_SENTENCES // 2 : -_MOST_SENTENCES // 2]
    return sentences


def _without_pasted_prose(lines: list[_Line]) -> list[str]:
    """Leaves out a text that is pasted with no marks around it. Its end cannot be seen, so the rest goes with it."""
    if len(lines) > 1 and _POINTING_BACK.search(lines[-1].text) and _hands_over(lines[-1].text):
        return [lines[-1].text]
    if _is_framed(lines):
        return [lines[0].text, lines[-1].text]
    kept: list[str] = []
    output_paragraph = None
    for position, (text, paragraph) in enumerate(lines):
        if paragraph == output_paragraph:
            continue
        if _DOCUMENT.match(text):
            return kept + _resumption(lines[position:])
        kept.append(text)
        following = lines[position + 1 :]
        # A block of code or a quotation after the line is the text that it hands over.
        if not following or not following[0].text or _BULLET.match(text):
            continue
        if text.endswith(":") and _names_output(_last_sentence(text)):
            output_paragraph = following[0].paragraph
        elif _introduces_paste(text, is_first=position == 0, is_list_next=bool(_BULLET.match(following[0].text))):
            return kept + _resumption(following)
    return kept


def _is_framed(lines: list[_Line]) -> bool:
    """Whether a text stands between a few words that introduce it and a question about it, each in a paragraph."""
    if len(lines) < _LEAST_FRAMED_LINES or not lines[1].text:
        return False
    first = lines[0]
    last = lines[-1]
    are_apart = first.paragraph != lines[1].paragraph and last.paragraph != lines[-2].paragraph
    is_label = 0 < len(first.text) <= _LONGEST_LABEL and first.text[-1].isalpha()
    return are_apart and is_label and bool(_ASKING_ABOUT.search(last.text)) and not _ANNOUNCING.search(first.text)


def _introduces_paste(line: str, *, is_first: bool, is_list_next: bool) -> bool:
    if line.endswith(":"):
        # Prose below a colon is somebody else's, unless the user has announced a word of their own.
        introduction = _last_sentence(line)
        is_own = is_list_next or _ANNOUNCING.search(introduction) or _SPEAKING_UP.search(introduction)
        return _names_other_text(introduction) or not is_own
    if is_first and len(line) <= _LONGEST_HANDOVER and _REWORKING.match(line) and not _ANNOUNCING.search(line):
        return True
    if not is_first or not _hands_over(line):
        return False
    # "Here's what Ben sent" has no mark at its end, and a sentence that stands for itself has.
    return bool(_POINTING_AHEAD.search(line)) or line[-1].isalpha()


def _resumption(pasted: list[_Line]) -> list[str]:
    """The last line, if it stands apart and the user speaks again in it."""
    last = pasted[-1]
    is_apart = len(pasted) > 1 and last.paragraph != pasted[-2].paragraph
    return [last.text] if is_apart and _RESUMING.match(last.text) else []


def _last_sentence(line: str) -> str:
    return _SENTENCE_END.split(line)[-1]


def _without_tagged_blocks(text: str) -> str:
    """Claude Code puts a long paste between tags, and so do people."""
    kept = []
    position = 0
    last_closings = {closing[1]: closing.start() for closing in _CLOSING_TAG.finditer(text)}
    while tag := _OPENING_TAG.search(text, position):
        name = tag[1]
        if last_closings.get(name, 0) < tag.end():
            kept.append(text[position : tag.end()])
            position = tag.end()
        else:
            kept.append(f"{text[position : tag.start()]}\n>\n")
            closing = text.find(f"</{name}", tag.end())
            position = text.find(">", closing) + 1
    return "".join(kept) + text[position:]


def _prose_lines(text: str) -> list[_Line]:
    """The lines that are not blank."""
    lines: list[_Line] = []
    for number, paragraph in enumerate(filter(None, _paragraphs(text))):
        printed = [line for line in paragraph if _PRINTED.match(line[:_LONGEST_SENTENCE])]
        is_output = len(printed) >= _LEAST_PRINTED_LINES and 2 * len(printed) >= len(paragraph)
        for position, line in enumerate(paragraph):
            # People put their own words right before or after a log.
            is_inside_output = is_output and 0 < position < len(paragraph) - 1
            is_printed = line in printed and not (_DOCUMENT.match(line) and not is_output)
            if is_inside_output or is_printed or _QUOTED_LINE.match(line) or len(line) > _LONGEST_LINE:
                lines.append(_Line("", number))
            elif position and _continues(lines[-1].text, line):
                lines[-1] = _Line(f"{lines[-1].text} {line.strip()}", number)
            else:
                lines.append(_Line(line.strip(), number))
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


def _hands_over(line: str) -> bool:
    """Whether a line says that the text beside it is somebody else's, as "Translate this." does."""
    return len(line) <= _LONGEST_HANDOVER and bool(_HANDING_OVER.search(line)) and not _ANNOUNCING.search(line)


def _names_other_text(introduction: str) -> bool:
    """Whether the words before a colon do so, as "The wiki says" does."""
    is_named = _HANDING_OVER.search(introduction) or _NAMING_TEXT.search(introduction)
    return bool(is_named) and not _ANNOUNCING.search(introduction)


def _names_output(introduction: str) -> bool:
    return bool(_NAMING_OUTPUT.search(introduction)) and not _ANNOUNCING.search(introduction)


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
        is_unmarked = colon and not rest.startswith(QUOTATION)
        if is_unmarked and _names_output(introduction):
            continue
        if is_unmarked and _names_other_text(introduction):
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
