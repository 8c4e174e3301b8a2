"""JSON, YAML and XML. They are kept as typed, since loading would turn 1.10 into 1.1, and parsed only as a check."""

import html
import json
import re
from collections.abc import Iterable
from itertools import accumulate
from xml.parsers import expat

import yaml

from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.formats.readers.plain import decoded
from cm_core.model.errors import BadInput, reason
from cm_core.model.vocab import MAX_NESTING
from cm_core.text.markdown.structure import fenced

_JSON_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|[\[\]{}]')
_JSON_ESCAPES = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")
_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1}


def json_text(data: bytes, name: str) -> Parsed:
    text = decoded(data)
    _check_nesting(_STEPS.get(token[0], 0) for token in _JSON_TOKEN.finditer(text))
    fault = None
    try:
        if not name.endswith(("l", "ndjson")):
            json.loads(text, parse_int=str)
    except ValueError as error:
        fault = error
    # As "M\u00fcnchen", the word would not be found.
    readable = _JSON_ESCAPES.sub(lambda found: found[0] if found[0] == "\\\\" else json.loads(f'"{found[0]}"'), text)
    return _kept(readable, name, "json", fault)


def yaml_text(data: bytes, name: str) -> Parsed:
    text, fault = decoded(data), None
    events = yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    try:
        _check_nesting(
            isinstance(e, yaml.CollectionStartEvent) - isinstance(e, yaml.CollectionEndEvent) for e in events
        )
    except yaml.YAMLError as error:
        # libyaml looks ahead, and can reach a limit of its own first.
        _check_nesting([MAX_NESTING + ("depth" in str(error))])
        fault = error
    return _kept(text, name, "yaml", fault)


def xml_text(data: bytes, name: str) -> Parsed:
    text, parser, depth, fault = decoded(data), expat.ParserCreate(), 0, None

    def step(change: int) -> None:
        nonlocal depth
        _check_nesting([depth := depth + change])

    def declared(entity: str, is_parameter: bool, value: str | None, *rest: object) -> None:
        if value is None or re.search(r"[&%]\w", value):
            raise BadInput(f'Its XML entity "{entity}" refers to other entities or files, which are never expanded.')

    parser.StartElementHandler, parser.EndElementHandler = lambda *_: step(1), lambda *_: step(-1)
    parser.EntityDeclHandler = declared
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        fault = error
    readable = re.sub(r"&#x?\w+;", lambda found: found[0] if (c := html.unescape(found[0])).isascii() else c, text)
    return _kept(readable, name, "xml", fault)


def _check_nesting(steps: Iterable[int]) -> None:
    if any(depth > MAX_NESTING for depth in accumulate(steps)):
        raise BadInput(f"It is nested more than {MAX_NESTING} levels deep.")


def _kept(text: str, name: str, language: str, fault: Exception | None) -> Parsed:
    gaps = [f"It is not valid {language.upper()} ({reason(fault)}), and was kept as text."] if fault else []
    return Parsed([Part(fenced(text.strip("\n"), language))], title=name, gaps=gaps)
