"""Cuts written text, in German or English, into sentences."""

import re

from cm_core.text.dates import MONTHS

_POSSIBLE_END = re.compile(r"[.!?][\"”“»«)’'*_~]{0,3}(?P<gap>\s+)|[。！？](?P<narrow>\s*)|(?P<line>\n\s*)")
# Enough of the text on either side of a gap to judge it.
_CONTEXT = 80
_ABBREVIATION = re.compile(
    r"(?:(?<![\w'’/°])[^\W\d]|(?i:\b(?:mr|mrs|ms|dr|prof|st|vs|approx|ca|cf|fig|vol|rev|gen|jr|al|nr|hr|fr|bzw|ggf|evtl"
    r"|inkl|zzgl|vgl|sog|bspw|chr|mio|mrd|abs|str|tel)))\.$"
)
# These may end a sentence too, as may a number.
_CLOSING_ABBREVIATION = re.compile(r"(?i)(?:\b(?:etc|usw|inc|ltd|co|no|min|max|std|sec)|\d|\.\.)\.$")
_STEP_NUMBER = re.compile(r"(?:^|\n)\s*\d{1,3}\.$")
_SHORT_NUMBER = re.compile(r"(?:(?<![\w.,:])|(?<=\d\.))\d{1,3}\.$")
_GERMAN_ORDINAL = re.compile(
    r"(?i)\b(?:d[aei][emnrs]|am|im|vom|zum|zur|beim|(?:[ms]?ein|ihr|unser)(?:e[mnrs]?)?|frühen|späten) \d{1,3}\.$"
)
_COUNTED_BY_ORDINAL = re.compile(rf"(?i)(?:{'|'.join(MONTHS)}|jahrhunderts?|stock|klasse|quartal|platz|geburtstag)\b")
_OWN_LINE = re.compile(r"[-*+>|#]|\d+[.)]\s|```|\**\w[\w.'-]{0,20}(?: [\w.'-]{1,20})?\**:\** ")
# A line that was wrapped has at least this many characters.
_FULL_LINE = 60


def split(text: str) -> list[str]:
    """Each sentence stands in the text as it is returned. So does each heading, row and item of a list."""
    pieces = []
    start = 0
    for match in _POSSIBLE_END.finditer(text):
        gap_start = match.start(match.lastgroup or 0)
        before = text[max(gap_start - _CONTEXT, 0) : gap_start]
        after = text[match.end() : match.end() + _CONTEXT]
        if _is_end(before, text[gap_start : match.end()], after):
            pieces.append(text[start:gap_start])
            start = match.end()
    pieces.append(text[start:])
    return [piece.strip() for piece in pieces if re.search(r"\w", piece)]


def _is_end(before: str, gap: str, after: str) -> bool:
    if "\n" in gap:
        return gap.count("\n") > 1 or not _is_wrapped(before.rstrip(), after)
    if _ABBREVIATION.search(before) or _STEP_NUMBER.search(before) or _GERMAN_ORDINAL.search(before):
        return False
    if _SHORT_NUMBER.search(before) and _COUNTED_BY_ORDINAL.match(after):
        return False
    if _CLOSING_ABBREVIATION.search(before) or not before.endswith((".", "!", "?", "。", "！", "？")):
        return not (after[:1].islower() or after[:1].isdigit())
    return True


def _is_wrapped(before: str, after: str) -> bool:
    """Whether a sentence goes on in the next line."""
    line = before.rpartition("\n")[2]
    is_complete = line.startswith(("#", "|")) or line.endswith((".", "!", "?", ":", "。"))
    return len(line) >= _FULL_LINE and not is_complete and not _OWN_LINE.match(after)
