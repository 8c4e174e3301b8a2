"""The problems of one file, as the JSON that the catalog keeps in a column."""

import json

from cm_core.model.notice import Notice
from cm_core.model.results.health import Problem


def dump(problems: list[Problem]) -> str:
    return json.dumps([[problem.path, problem.line, *problem.message.to_json()] for problem in problems])


def load(stored: str) -> list[Problem]:
    return [Problem(path, line, Notice.from_json(code, facts)) for path, line, code, facts in json.loads(stored)]
