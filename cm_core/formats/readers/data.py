"""JSON, YAML and XML. They are kept as typed, since loading would turn 1.10 into 1.1, and parsed only as a check."""

import html
import json
import re
from xml.parsers import expat

import yaml

from cm_core.formats.readers import plain
from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.model.errors import BadInput, reason
from cm_core.model.vocab import MAX_NESTING
from cm_core.text.markdown.structure import fenced

# A bracket, or a whole string, since the brackets in that do not count.
_JSON_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[\[\]{}]')
# An escaped backslash, or a run of escapes for characters beyond ASCII.
_JSON_ESCAPES = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")
_XML_CHARACTER_REFERENCE = re.compile(r"&#x?\w+;")
_TOO_DEEP = f"It is nested more than {MAX_NESTING} levels deep."


class _Nesting:
    """Follows how deep a parser is in a document, and refuses one that is too deep."""

    def __init__(self) -> None:
        self._depth = 0

    def enter(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise BadInput(_TOO_DEEP)

    def leave(self) -> None:
        self._depth -= 1


def json_text(data: bytes, name: str) -> Parsed:
    text = plain.decoded(data)
    nesting = _Nesting()
    for token in _JSON_TOKEN.finditer(text):
        if token[0] in ("[", "{"):
            nesting.enter()
        elif token[0] in ("]", "}"):
            nesting.leave()
    syntax_error = None
    is_json_lines = name.endswith(("l", "ndjson"))
    if not is_json_lines:
        try:
            json.loads(text, parse_int=str)
        except ValueError as error:
            syntax_error = error
    # As "M\u00fcnchen", the word would not be found.
    readable = _JSON_ESCAPES.sub(_unescape_json, text)
    return _as_code_block(readable, name, "json", syntax_error)


def yaml_text(data: bytes, name: str) -> Parsed:
    text = plain.decoded(data)
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    nesting = _Nesting()
    syntax_error = None
    try:
        for event in yaml.parse(text, loader):
            if isinstance(event, yaml.CollectionStartEvent):
                nesting.enter()
            elif isinstance(event, yaml.CollectionEndEvent):
                nesting.leave()
    except yaml.YAMLError as error:
        # libyaml looks ahead, and can reach a limit of its own first. Only its message tells.
        if "depth" in str(error):
            raise BadInput(_TOO_DEEP) from error
        syntax_error = error
    return _as_code_block(text, name, "yaml", syntax_error)


def xml_text(data: bytes, name: str) -> Parsed:
    text = plain.decoded(data)
    nesting = _Nesting()
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: nesting.enter()
    parser.EndElementHandler = lambda tag: nesting.leave()
    parser.EntityDeclHandler = _check_entity
    syntax_error = None
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        syntax_error = error
    readable = _XML_CHARACTER_REFERENCE.sub(_unescape_xml, text)
    return _as_code_block(readable, name, "xml", syntax_error)


def _check_entity(entity: str, is_parameter: bool, value: str | None, *rest: object) -> None:
    if value is None or re.search(r"[&%]\w", value):
        raise BadInput(f'Its XML entity "{entity}" refers to other entities or files, which are never expanded.')


def _unescape_json(match: re.Match[str]) -> str:
    if match[0] == "\\\\":
        return match[0]
    return str(json.loads(f'"{match[0]}"'))


def _unescape_xml(match: re.Match[str]) -> str:
    """An ASCII character stays escaped, since it may be one of XML's own."""
    character = html.unescape(match[0])
    return match[0] if character.isascii() else character


def _as_code_block(text: str, name: str, language: str, syntax_error: Exception | None) -> Parsed:
    gaps = []
    if syntax_error:
        gaps.append(f"It is not valid {language.upper()} ({reason(syntax_error)}), and was kept as text.")
    return Parsed([Part(fenced(text.strip("\n"), language))], title=name, gaps=gaps)
