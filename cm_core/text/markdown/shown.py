"""What a reader sees of a note, as Markdown. Titles, snippets, quotations and exports are all made from this."""

import re

from cm_core.text.markdown import blobs, comments, marked_spans, structure, superscripts

_SCRIPT = re.compile(r"(?i)<(sup|sub)(?:\s[^<>]*)?>((?:(?!</?su[pb][\s>])[^\n]){1,200})</\1>")
_EMPHASIS_TAG = re.compile(r"(?i)</?(?:b|i|em|strong|small|span)(?:\s[^<>]*)?>")
_STRUCK_TAG = re.compile(r"(?i)<(/?)(?:del|s|strike)(?:\s[^<>]*)?>")
# Twice, for a script within a script.
_SCRIPT_DEPTH = 2


def of(markdown: str) -> str:
    """The text without comments and encoded data. HTML that strikes, raises or lowers text is spelled without tags."""
    markdown = blobs.without_drawing(markdown)
    markdown = comments.without(markdown)
    return of_message(markdown)


def of_message(markdown: str) -> str:
    """Like `of`, for a text that is not written in Obsidian, so that `%%` starts no comment."""
    markdown = blobs.left_out(markdown)
    if "</" not in markdown:
        return markdown
    for _ in range(_SCRIPT_DEPTH):
        markdown = structure.sub_in_prose(_SCRIPT, _script, markdown)
    return _with_struck_marks(markdown)


def _script(element: str) -> str:
    opening_tag, _, rest = element.partition(">")
    text = _EMPHASIS_TAG.sub("", rest.rpartition("<")[0])
    is_raised = opening_tag.lower().startswith("<sup")
    return superscripts.raised(text) if is_raised else superscripts.lowered(text)


def _with_struck_marks(markdown: str) -> str:
    """Replaces each pair of tags by `~~`. A tag that stands alone is being talked about, and stays."""
    pieces = []
    position = 0
    open_tags = []
    for tag in _STRUCK_TAG.finditer(structure.code_masked(markdown)):
        if not tag[1]:
            open_tags.append(tag)
            continue
        if not open_tags:
            continue
        opening = open_tags.pop()
        if not open_tags:
            inside = _STRUCK_TAG.sub("", markdown[opening.end() : tag.start()])
            pieces += [markdown[position : opening.start()], marked_spans.struck(inside)]
            position = tag.end()
    return "".join([*pieces, markdown[position:]])
