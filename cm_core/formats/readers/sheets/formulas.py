"""A formula as its cell has it, for the files that store no result."""

import re

from cm_core.formats.readers.sheets.sheet import Place, column_letters, column_number

# What is in quotes or brackets is a text, or the name of a sheet or a table's column.
_LITERAL_OR_REFERENCE = re.compile(
    r"""
    "[^"]*" | '[^']*' | \[[^\[\]]*\]
    | (?<![\w.$]) (?P<reference> \$?[A-Z]{1,3}\$?\d+ | \$?[A-Z]{1,3}:\$?[A-Z]{1,3} | \$?\d+:\$?\d+ ) (?![\w.(!])
    """,
    re.VERBOSE,
)
_COORDINATE = re.compile(r"\$?[A-Z]+|\$?\d+")
# Excel stores the names of its newer functions with these.
_PREFIX = re.compile(r"_xl(?:fn|ws|pm)\.")
# A formula's language, and the brackets and dots of [.A1:.B2]. Its texts are matched so that they stay as they are.
_OPEN_DOCUMENT_SYNTAX = re.compile(r'^\w+:(?==)|("[^"]*")|\[\.?|\]|(?<=:)\.')


def shown(formula: str) -> str:
    return "=" + _PREFIX.sub("", formula).removeprefix("=")


def of_open_document(formula: str) -> str:
    return shown(_OPEN_DOCUMENT_SYNTAX.sub(r"\1", formula))


def moved(formula: str, origin: Place, place: Place) -> str:
    """A formula that was filled into many cells is stored once, for the first of them."""

    def move_coordinate(match: re.Match[str]) -> str:
        coordinate = match[0]
        if coordinate.startswith("$"):
            return coordinate
        if coordinate.isdecimal():
            return str(int(coordinate) + place.row - origin.row)
        return column_letters(column_number(coordinate) + place.column - origin.column)

    def move_reference(match: re.Match[str]) -> str:
        return _COORDINATE.sub(move_coordinate, match[0]) if match["reference"] else match[0]

    return _LITERAL_OR_REFERENCE.sub(move_reference, formula)
