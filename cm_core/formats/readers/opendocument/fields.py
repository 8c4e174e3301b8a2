"""The fields that do not simply hold the text which they show."""

from cm_core.formats.readers.content import paragraphs
from cm_core.formats.readers.content.blocks import Inline, Kind, LeftOut
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, is_on, name_of

# These always show something. A script may leave it to the program to work that out.
_COMPUTED = {
    *("date", "time", "sequence", "expression", "table-formula", "variable-get", "user-field-get", "user-defined"),
    *("bookmark-ref", "reference-ref", "sequence-ref", "note-ref"),
}
_VALUES = ("string-value", "date-value", "value")


def shown(field: Element) -> str | Inline | None:
    """None for an element whose content is what it shows."""
    name = name_of(field)
    if name == "fieldmark":
        return _form_field(field)
    if name == "hidden-text":
        text = field.text or attribute(field, "string-value")
        return paragraphs.HIDDEN if is_on(field, "is-hidden") and text.strip() else text
    if attribute(field, "display") == "none":
        return ""
    if name in _COMPUTED and not field.text and not len(field):
        value = next(filter(None, (attribute(field, kind) for kind in _VALUES)), "")
        return value or LeftOut(Kind.FIELD, attribute(field, "name") or attribute(field, "ref-name") or name)
    return None


def is_unfilled(element: Element) -> bool:
    """Whether it shows a prompt, which must not be taken for a value."""
    return name_of(element) == "placeholder" or is_on(element, "showing-place-holder")


def _form_field(field: Element) -> str:
    """A check box or a list of choices, as Word has them."""
    settings = [(attribute(setting, "name"), attribute(setting, "value")) for setting in field]
    if attribute(field, "type").endswith("FORMCHECKBOX"):
        return "☒" if ("Checkbox_Checked", "true") in settings else "☐"
    choices = [value for name, value in settings if name == "Dropdown_ListEntry"]
    chosen = dict(settings).get("Dropdown_Selected", "0")
    return next((choice for position, choice in enumerate(choices) if str(position) == chosen), "")
