"""Says how well each passage fits a thread that exists."""

from collections.abc import Collection, Sequence

import numpy as np

from cm_core.search.documents import Floats

# A passage belongs to a thread if it fits this many times as well as two passages must to form a group.
_FIT_FACTOR = 1.2
# In one of the thread's own conversations, it needs to fit far less.
_OWN_FACTOR = 0.6


def fits(likeness: Floats, conversations: Sequence[str], description: int, own: Collection[str]) -> Floats:
    """A number for each row. `description` is the row of the thread's own text, and `own` are its conversations.

    It is the row's likeness to the thread's centre, or to its description alone if that is higher.
    """
    anchors = [description, *_anchors(likeness, conversations, description, own)]
    among_anchors = likeness[np.ix_(anchors, anchors)]
    np.fill_diagonal(among_anchors, 1)
    length_of_centre = np.sqrt(max(among_anchors.mean(), 1 / len(anchors)))
    to_centre = likeness[:, anchors].mean(axis=1) / length_of_centre
    best: Floats = np.maximum(to_centre, likeness[:, description])
    return best


def least_fit(least_link: float, *, is_own: bool) -> float:
    return least_link * (_OWN_FACTOR if is_own else _FIT_FACTOR)


def _anchors(likeness: Floats, conversations: Sequence[str], description: int, own: Collection[str]) -> list[int]:
    """Of each of the thread's conversations, the passage that is most like its description and its other ones."""
    rows = np.array([row for row, name in enumerate(conversations) if name in own], np.int64)
    names = np.array([conversations[row] for row in rows])
    anchors = []
    for name in dict.fromkeys(names):
        candidates = rows[names == name]
        others = rows[names != name]
        scores = likeness[candidates, description]
        if len(others):
            scores = scores + likeness[np.ix_(candidates, others)].mean(axis=1)
        anchors.append(int(candidates[scores.argmax()]))
    return anchors
