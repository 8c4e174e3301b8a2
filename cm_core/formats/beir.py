"""A folder in BEIR's format: corpus.jsonl, queries.jsonl and qrels/<split>.tsv."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from cm_core.model.errors import BadInput
from cm_core.text import encoding


def texts(file: Path) -> Iterator[tuple[str, str, str]]:
    """The id, title and text of each line of corpus.jsonl or queries.jsonl."""
    for number, line in _lines(file):
        try:
            stored = json.loads(line)
            yield str(stored["_id"]), str(stored.get("title") or ""), str(stored["text"] or "")
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise BadInput(f'{file}, line {number}: this must be JSON with "_id" and "text".') from error


def gains(folder: Path, split: str) -> dict[str, dict[str, float]]:
    """How relevant each text is to each query, by the query's id and then the text's."""
    file = folder / "qrels" / f"{split}.tsv"
    by_query: dict[str, dict[str, float]] = defaultdict(dict)
    for position, (number, line) in enumerate(_lines(file)):
        cells = line.split("\t") if "\t" in line else line.split()
        try:
            query_id, text_id, score = (cell.strip() for cell in cells)
            gain = float(score)
        except ValueError as error:
            if position == 0:
                continue  # The first line may name the columns.
            raise BadInput(f"{file}, line {number}: this must be a query's id, a text's id and a score.") from error
        by_query[query_id][text_id] = gain
    return by_query


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not empty, with their numbers."""
    if not file.is_file():
        raise BadInput(f"{file} is missing. A BEIR folder has corpus.jsonl, queries.jsonl and qrels/test.tsv.")
    lines = encoding.clean(encoding.text_of(file.read_bytes())).split("\n")
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())
