"""Keeps a document's own characters from being taken for Markdown.

A note is read both as it is typed and as it is rendered. Backslashes would be wrong in the first, so a word such as
2*3*4 is set as code, which is right in both. What renders harmlessly, such as *this* or retry_after_ms, stays as it is.
"""

import re

_HTML_TAGS = (
    "a|audio|b|base|br|button|center|code|del|details|div|em|embed|font|form|h[1-6]|hr|i|iframe|img|input|kbd|li|link"
    "|mark|meta|object|ol|p|pre|s|script|small|source|span|strike|strong|style|sub|summary|sup|svg|table|t[dhr]"
    "|textarea|u|ul|video"
)
_LOOKS_LIKE_MARKUP = re.compile(
    rf"</?(?i:{_HTML_TAGS})(?:[\s/>]|$)|<!--"
    # Struck text, a comment in Obsidian, and a picture, whose address would be fetched.
    r"|~~|%%|!\["
    # Emphasis within a word or a pattern, and a name such as __init__.
    r"|\w\*+\w|\*[./]\S|[./]\*[./*]|(?<!\w)__[^\W_]"
    # An escape, as in \\server, and an entity.
    r"|\\[!-/:-@\[-`{-~]|&(?:[A-Za-z]{2,8}|#\w{2,7});"
)
# A <private> tag is never part of a word, since in code it would not count.
_TAG_OR_WORD = re.compile(r"<[^<>\n]{0,300}>|<?[^\s<]+")
PRIVATE_TAG = re.compile(r"(?i)</?private\b[^<>]*>")
# A heading, a quotation, a fence, the line below a heading, and the definition of a link.
_STARTS_A_BLOCK = re.compile(r"#{1,6}(?:\s|$)|>|```|(?:-+|=+)$|\[[^\]]+\]:")


def words(text: str) -> str:
    """The text with each word that looks like markup set as code."""
    if not _LOOKS_LIKE_MARKUP.search(text):
        return text
    # Code spans that touch would run into one another.
    protected = _TAG_OR_WORD.sub(_protected, text).replace("\0\0", " ")
    return joined(protected.split("\0"))


def joined(pieces: list[str]) -> str:
    """A <private> tag that touches a code span on both sides would not count, so it gets a space."""
    spaced = []
    for before, piece, after in zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False):
        is_enclosed = before.endswith("`") and after.startswith("`") and PRIVATE_TAG.fullmatch(piece)
        spaced.append(f" {piece}" if is_enclosed else piece)
    return "".join(spaced)


def lines(markdown: str) -> str:
    """The lines of a paragraph, of which none is empty or starts another kind of block."""
    kept = []
    for line in markdown.split("\n"):
        line = line.strip()
        if line:
            kept.append(f"\\{line}" if _STARTS_A_BLOCK.match(line) else line)
    return "\n".join(kept)


def code(text: str) -> str:
    """The text as a code span that nothing inside can close."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    ticks = "`" * (longest_run + 1)
    padding = " " if longest_run else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def _protected(match: re.Match[str]) -> str:
    word = match[0]
    if PRIVATE_TAG.match(word) or not _LOOKS_LIKE_MARKUP.search(word):
        return word
    return f"\0{code(word)}\0"
