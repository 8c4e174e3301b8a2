"""Shows a text as its reader sees it, so that `**DB\\_PASSWORD:** x` is found like `DB_PASSWORD: x`."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from cm_core.text.privacy.secret_matching import compiled

# Each group is markup, and goes. A pattern is compiled only for a text that holds its clue.
_MARKUP_BY_CLUE = {
    # Before a quote or a bar, the backslash tells where a value or a cell ends.
    "\\": r"\\\\|(\\)[!#-&(-/:-@\[\]^_`{}~]",
    "*": r"(?<![*\\])(\*{1,3}+)(?!\s)(?:\\.|[^*\\\n])++(?<!\s)(\1)(?!\*)",
    "~~": r"(~~)[^~\n]++(~~)",
    " _": r" (__?+)[^\s_][^\n_]*+(\1)(?!\w)",
    " ==": r" (==)[^\s=][^\n=]*+(==)",
    "</": r"(</?(?:b|strong|i|em|u|s|del|ins|mark|code|kbd|tt)>)",
}
_CODE_SPAN = r"(?<!`)(?:(``+) |`)(?P<code>(?(1)\S++|[^`\n]++))(?(1) \1|`)"
_NEEDS_PROTECTION = r"\A(?=\S++\Z).*?(?:[*\\&<]|~~|%%|__|!\[)"
_PLAIN_FORMS = {'"': "„“”«»", "'": "‚‘’", " ": "\u00a0\u202f", ":": "："}


class PlainView:
    """The text without emphasis, escapes and typographic quotes, and the way back to its positions."""

    def __init__(self, source: str, markup: Iterable[tuple[int, int]]) -> None:
        """`markup` has the start and the end of each thing that is left out."""
        # For each gap: where it is in the view, and how many characters are missing up to its end.
        self._gaps = [0]
        self._missing = [0]
        pieces = []
        position = 0
        for start, end in sorted(markup):
            if start < position:
                continue
            pieces.append(source[position:start])
            self._gaps.append(start - self._missing[-1])
            self._missing.append(self._missing[-1] + end - start)
            position = end
        self.text = _with_plain_forms("".join(pieces) + source[position:])
        self._source = source

    def span_in_source(self, start: int, end: int) -> tuple[int, int]:
        """Markup inside the span belongs to it, and markup around it does not."""
        first = self._in_source(start)
        is_escaped = first > 0 and self._source[first - 1] == "\\" and self._in_source(start - 1) != first - 1
        return first - is_escaped, self._in_source(end - 1) + 1

    def _in_source(self, position: int) -> int:
        last_gap = max(0, bisect_right(self._gaps, position) - 1)
        return position + self._missing[last_gap]


def views_of(text: str) -> Iterator[PlainView]:
    """Backticks may quote a value. Or a document's reader has put them around a word such as -pS3*cret."""
    yield PlainView(text, _markup_in(text))
    if words := _protected_words(text):
        yield PlainView(text, _code_marks_and_markup_in(text, words))


def _protected_words(text: str) -> list[re.Match[str]]:
    if "`" not in text:
        return []
    code_spans = compiled(_CODE_SPAN).finditer(text)
    return [span for span in code_spans if compiled(_NEEDS_PROTECTION).search(span["code"])]


def _code_marks_and_markup_in(text: str, words: list[re.Match[str]]) -> Iterator[tuple[int, int]]:
    """What stands between the marks is no markup."""
    pieces = []
    position = 0
    for span in words:
        yield span.start(), span.start("code")
        yield span.end("code"), span.end()
        pieces += [text[position : span.start()], "x" * len(span[0])]
        position = span.end()
    yield from _markup_in("".join(pieces) + text[position:])


def _markup_in(text: str) -> Iterator[tuple[int, int]]:
    for clue, pattern in _MARKUP_BY_CLUE.items():
        if clue not in text:
            continue
        for match in compiled(pattern).finditer(text):
            for group, markup in enumerate(match.groups(), start=1):
                if markup:
                    yield match.span(group)


def _with_plain_forms(text: str) -> str:
    if text.isascii():
        return text
    for plain, typographic_forms in _PLAIN_FORMS.items():
        for typographic in typographic_forms:
            text = text.replace(typographic, plain)
    return text
