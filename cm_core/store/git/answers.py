"""Remembers what git has answered, for as long as the files that the answer came from hold the same bytes.

A sync asks for the same refs and settings hundreds of times, and each start of git takes milliseconds. Only git
interprets its files. Here they are merely compared, so a change is seen at once, whoever has made it.
"""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from cm_core.store import files

# These two limit the memory of a process that lives long.
_MOST_ANSWERS = 64
_LONGEST_ANSWER_BYTES = 128 * 1024

_Contents = list[bytes | None]
_answers: dict[Hashable, tuple[_Contents, bytes]] = {}


def remembered(question: Hashable, sources: Sequence[Path], ask: Callable[[], bytes]) -> bytes:
    """What `ask` returns. It is not called again while `sources` are unchanged, which includes staying absent."""
    before = _contents_of(sources)
    if before is None:
        return ask()
    earlier_contents, earlier_answer = _answers.get(question, (None, b""))
    if earlier_contents == before:
        return earlier_answer
    answer = ask()
    # If a file has changed while git ran, the answer may belong to either state.
    if len(answer) <= _LONGEST_ANSWER_BYTES and _contents_of(sources) == before:
        if len(_answers) >= _MOST_ANSWERS:
            _answers.clear()
        _answers[question] = (before, answer)
    return answer


def is_remembered(question: Hashable) -> bool:
    return question in _answers


def _contents_of(sources: Sequence[Path]) -> _Contents | None:
    """The bytes of each file. None if one of them is there and cannot be read."""
    try:
        return [files.read(source) for source in sources]
    except OSError:
        return None
