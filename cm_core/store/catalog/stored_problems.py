"""The problems of one file, as the JSON that the catalog keeps in a column."""

import json

from cm_core.model.notice import Notice
from cm_core.model.problem import Problem


def dump(problems: list[Problem]) -> str:
    """The sentence is kept too, for another build that shares the catalog and does not know the code."""
    rows = [[problem.path, problem.line, problem.message, *problem.message.to_json()] for problem in problems]
    return json.dumps(rows)


def load(stored: str) -> list[Problem]:
    problems = []
    for path, line, sentence, code, facts in json.loads(stored):
        problems.append(Problem(path, line, Notice.from_json(sentence, code, facts)))
    return problems
