"""What an OpenDocument cell shows if a script has stored only its value, and no text."""

import re

from cm_core.formats.readers.sheets.xml_elements import Element, attribute, is_on, name_of

NUMBER_STYLES = ("number-style", "percentage-style", "currency-style")
_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M(\d+)(?:\.0*)?S")
_MOST_DIGITS = 20


def code_of(style: Element) -> str:
    """Excel's code for one of the `NUMBER_STYLES`, or "" if it has a part that is not translated."""
    code = ""
    for part in style:
        match name_of(part):
            case "number" if attribute(part, "decimal-places"):
                integer = "#,##0" if is_on(part, "grouping") else _zeros(part, "min-integer-digits") or "0"
                code += f"{integer}.{_zeros(part, 'decimal-places')}".removesuffix(".")
            case "text" | "currency-symbol":
                text = (part.text or "").replace('"', "")
                is_percent = name_of(style) == "percentage-style" and "%" in text
                code += text if is_percent else f'"{text}"'
            case "text-properties":
                pass
            case _:
                return ""
    return code


def time_of(duration: str) -> str:
    """37:30 for PT37H30M00S."""
    match = _DURATION.fullmatch(duration)
    if not match:
        return duration
    hours, minutes, seconds = map(int, match.groups()[1:])
    return f"{match[1]}{hours}:{minutes:02}" + (f":{seconds:02}" if seconds else "")


def _zeros(number: Element, name: str) -> str:
    count = attribute(number, name)
    return "0" * min(int(count), _MOST_DIGITS) if count.isdecimal() else ""
