"""Turns a form's check box or list of choices into Word's."""

from cm_core.formats.readers.ooxml.tree import MISSING, Node, element, setting
from cm_core.formats.readers.rtf.syntax import Group, Word

_CHECK_BOX = 1
_CHOICES = 2
# In place of a result, this says that the default holds.
_NO_RESULT = 25


def as_in_word(field: Group, codec: str) -> Node:
    form = next(field.below("formfield"), Group())
    words = {item.name: item.number or 0 for item in form.all_items() if isinstance(item, Word)}
    result = words.get("ffres", _NO_RESULT)
    if result == _NO_RESULT:
        result = words.get("ffdefres", 0)
    if words.get("fftype") == _CHECK_BOX:
        return element("w:ffData", element("w:checkBox", setting("w:checked", result)))
    if words.get("fftype") == _CHOICES:
        entries = [setting("w:listEntry", entry.text(codec)) for entry in form.below("ffl")]
        return element("w:ffData", element("w:ddList", setting("w:result", result), *entries))
    return MISSING
