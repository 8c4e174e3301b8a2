"""The fields of a form, each as a word that stands beside its label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pypdfium2 import raw

from cm_core.formats.readers.content.blocks import Aside, paragraph
from cm_core.formats.readers.layout.items import ASCENT, DESCENT, Box, Nearby, Word
from cm_core.formats.readers.pdf.sheet import Sheet, string

CHECKED = "☒"
UNCHECKED = "☐"
_SWITCHES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
# In points.
_USUAL_SIZE = 10
_FARTHEST_LABEL = 250
_FARTHEST_LABEL_OF_A_SWITCH = 30


@dataclass(frozen=True)
class Field:
    box: Box
    value: str
    # The name for programs, which is shown only where nothing else says what the field is.
    name: str
    # The name for people, which a viewer shows under the pointer.
    tooltip: str
    is_switch: bool = False


def of(sheet: Sheet, widget: Any, box: Box) -> Field | None:
    """None for a button that only does something."""
    form = sheet.page.pdf.formenv
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget) if form else -1
    if kind < 0:
        return _without_form(widget, box)
    if kind == raw.FPDF_FORMFIELD_PUSHBUTTON:
        return None
    name = string(raw.FPDFAnnot_GetFormFieldName, form, widget)
    tooltip = string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    if kind == raw.FPDF_FORMFIELD_RADIOBUTTON:
        name = f"{tooltip or name}, {string(raw.FPDFAnnot_GetFormFieldExportValue, form, widget)}"
    if kind in _SWITCHES:
        return Field(box, CHECKED if _is_on(form, widget) else UNCHECKED, name, tooltip, is_switch=True)
    return Field(box, _value(form, widget, kind), name, tooltip)


def as_words(fields: Sequence[Field], printed: Nearby[Word], first_order: int) -> list[Word]:
    return [_as_word(field, printed, order) for order, field in enumerate(fields, first_order)]


def _is_on(form: Any, widget: Any) -> bool:
    state = string(raw.FPDFAnnot_GetStringValue, widget, b"AS")
    if state:
        return state != "Off"
    value = string(raw.FPDFAnnot_GetStringValue, widget, b"V")
    return bool(raw.FPDFAnnot_IsChecked(form, widget)) or value not in ("", "Off")


def _value(form: Any, widget: Any, kind: int) -> str:
    if kind == raw.FPDF_FORMFIELD_SIGNATURE:
        return "signed" if raw.FPDFAnnot_HasKey(widget, b"V") else "not signed"
    value = string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    if kind in _CHOICES:
        options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
        chosen = [option for option in options if raw.FPDFAnnot_IsOptionSelected(form, widget, option)]
        return ", ".join(string(raw.FPDFAnnot_GetOptionLabel, form, widget, option) for option in chosen) or value
    is_password = raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    return "a password, which is not shown" if is_password and value else value


def _without_form(widget: Any, box: Box) -> Field:
    """Programs that merge files often keep the fields, and lose the list of them."""
    value, state, name, tooltip = (
        string(raw.FPDFAnnot_GetStringValue, widget, key) for key in (b"V", b"AS", b"T", b"TU")
    )
    if state:
        return Field(box, UNCHECKED if state == "Off" else CHECKED, name, tooltip, is_switch=True)
    return Field(box, value, name, tooltip)


def _as_word(field: Field, printed: Nearby[Word], order: int) -> Word:
    box = field.box
    label = _label(field, printed)
    size = label.size if label else _USUAL_SIZE
    baseline = label.baseline if label else box.top + min(box.height, size)
    place = Box(box.left, baseline - ASCENT * size, box.right, baseline + DESCENT * size)
    is_near = label and max(label.box.left - box.right, box.left - label.box.right) <= _FARTHEST_LABEL_OF_A_SWITCH
    if field.is_switch and (is_near or field.value == UNCHECKED):
        return Word(field.value, place, baseline, size, order, is_field=True)
    name = field.tooltip or field.name
    if label and not field.is_switch and (not field.tooltip or label.text.strip(":") in field.tooltip):
        name = ""
    elif field.is_switch and field.name.startswith(field.tooltip):
        name = field.name
    aside = Aside(f"Field {name}".strip(), [paragraph(field.value.strip() or "(empty)")])
    return Word("", place, baseline, size, order, extras=(aside,), is_field=True)


def _label(field: Field, printed: Nearby[Word]) -> Word | None:
    """The nearest word on the field's first line. Only a switch has its label after it."""
    box = field.box
    right = box.right + _FARTHEST_LABEL_OF_A_SWITCH if field.is_switch else box.left
    beside = Box(box.left - _FARTHEST_LABEL, box.top, right, box.bottom)
    words = [word for word in printed.touching(beside) if box.top - 2 <= word.box.centre[1] <= box.bottom + 2]

    def distance(word: Word) -> float:
        across = max(word.box.left - box.right, box.left - word.box.right, 0)
        return across + 5 * abs(word.box.centre[1] - min(box.centre[1], box.top + word.size))

    return min(words, key=distance, default=None)
