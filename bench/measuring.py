"""The measures that several benchmarks take, and the table rows in which they print them."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from statistics import mean, median

# Recall is reported among this many first hits.
RANKS = (1, 5, 10)


def milliseconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def median_milliseconds(work: Callable[[str], object], inputs: Iterable[str]) -> float:
    """Does the work once for each input."""
    return median(milliseconds(partial(work, text)) for text in inputs)


def recall_at_ranks(evidence: frozenset[str], hits: Sequence[str]) -> list[float]:
    """For each of the `RANKS`, the share of the evidence among that many first hits."""
    return [len(evidence.intersection(hits[:rank])) / len(evidence) for rank in RANKS]


def mean_recalls(recalls: list[list[float]]) -> list[str]:
    """The mean over all questions for each of the `RANKS`, as it is printed."""
    return [f"{mean(column):.3f}" for column in zip(*recalls, strict=True)]


def share(outcomes: list[bool]) -> str:
    if not outcomes:
        return "-"
    return f"{outcomes.count(True) / len(outcomes):.0%} of {len(outcomes)}"


def print_row(*cells: object) -> None:
    """Prints one row of a Markdown table at once, since the next can take minutes."""
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)
