"""The process in which the NLI model judges. It answers each line of JSON that it reads with one of its own."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from cm_core.config import process
from cm_core.model.progress import Report
from cm_core.providers.local.entailment import Entailment
from cm_core.text import naming

# This suits a question, keywords and a whole message alike. Making a statement of a question did no better.
_CLAIM = "This text is about: {query}"
# The model is lenient about such a claim, and parts the relevant from the rest best at this probability.
_BORDERLINE = 0.85
_QUERY_CHARACTERS = 400
_MOST_THREADS = 4


def main() -> None:
    """Its argument is the folder of the cache."""
    process.serve_task(_serve)


def _serve(report: Report) -> None:
    model = Entailment(Path(sys.argv[1]), report)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        for line in sys.stdin:
            request = json.loads(line)
            scores = threads.map(partial(_score, model, request["query"]), request["passages"])
            print(json.dumps({"scores": list(scores)}), flush=True)


def _score(model: Entailment, query: str, passage: str) -> float:
    """The model's odds, scaled so that the borderline gets 0.5, as it does from the other judges."""
    claim = _CLAIM.format(query=naming.shorten(query, _QUERY_CHARACTERS))
    follows = model.judge(passage, claim).follows
    in_favour = follows / _BORDERLINE
    against = (1 - follows) / (1 - _BORDERLINE)
    return in_favour / (in_favour + against)
