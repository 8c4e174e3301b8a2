"""Finds the groups of passages that are about one subject, in several conversations."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cm_core.model.subjects import LEAST_CONVERSATIONS
from cm_core.search.documents import Floats
from cm_core.search.subjects.passages import Passage, keywords_by_conversations

# Two groups become one while their passages are alike enough on average. Among many passages, more are alike by
# chance, so the bar rises with their number. Between these points, it follows the logarithm.
_LEAST_LINK_BY_PASSAGES = {4: 0.085, 24: 0.125, 48: 0.125, 1600: 0.225}
# Some keyword must be in this share of a group's conversations. Otherwise they only sound alike.
_LEAST_SHARE_WITH_KEYWORD = 0.5
# A group with more than this share of its conversations in a stronger one may be only another side of that subject.
_MOST_OVERLAP = 0.65
# It is, if the two are alike by at least this share of the bar.
_SHARE_FOR_SIDES = 0.5

# The conversation of each row.
_Names = NDArray[np.str_]


def least_link(passages: int) -> float:
    """How alike two groups must be to become one, among this many passages."""
    counts, bars = zip(*_LEAST_LINK_BY_PASSAGES.items(), strict=True)
    return float(np.interp(math.log(passages), np.log(counts), bars))


def groups(likeness: Floats, passages: Sequence[Passage], free_rows: list[int], least: float) -> list[list[int]]:
    """The sorted rows of each group among the free ones. The largest and most alike comes first."""
    names = np.array([passage.conversation for passage in passages])
    clusters = [
        sorted(rows) for rows in _clusters(likeness, free_rows, least) if _recurs([passages[row] for row in rows])
    ]
    clusters.sort(key=lambda rows: _strength(likeness, names, rows), reverse=True)
    kept: list[list[int]] = []
    for rows in clusters:
        if not any(_is_side_of(rows, stronger, likeness, names, least) for stronger in kept):
            kept.append(rows)
    return kept


def _clusters(likeness: Floats, rows: list[int], least: float) -> list[list[int]]:
    """Clusters by average linkage. It follows a path of nearest neighbours until two are each other's."""
    links = likeness.copy()
    links[:, sorted(set(range(len(links))).difference(rows))] = -np.inf
    np.fill_diagonal(links, -np.inf)
    open_clusters = {row: [row] for row in rows}
    finished = []
    path: list[int] = []
    while open_clusters:
        path = path or [next(iter(open_clusters))]
        last = path[-1]
        nearest = int(links[last].argmax())
        if links[last, nearest] < least:
            finished.append(open_clusters.pop(path.pop()))
            links[:, last] = -np.inf
        elif len(path) > 1 and links[last, path[-2]] >= links[last, nearest]:
            kept = path[-2]
            del path[-2:]
            sizes = len(open_clusters[kept]), len(open_clusters[last])
            links[kept] = links[:, kept] = (sizes[0] * links[kept] + sizes[1] * links[last]) / sum(sizes)
            links[:, last] = -np.inf
            open_clusters[kept] += open_clusters.pop(last)
        else:
            path.append(nearest)
    return finished


def _recurs(group: list[Passage]) -> bool:
    conversations = {passage.conversation for passage in group}
    if len(conversations) < LEAST_CONVERSATIONS:
        return False
    most_shared = max(keywords_by_conversations(group).values())
    return most_shared >= _LEAST_SHARE_WITH_KEYWORD * len(conversations)


def _strength(likeness: Floats, names: _Names, rows: list[int]) -> float:
    is_across = names[rows][:, None] != names[rows]
    return float(likeness[np.ix_(rows, rows)][is_across].mean()) * math.log(len(set(names[rows])))


def _is_side_of(rows: list[int], stronger: list[int], likeness: Floats, names: _Names, least: float) -> bool:
    own = set(names[rows])
    if len(own.intersection(names[stronger])) <= _MOST_OVERLAP * len(own):
        return False
    return bool(likeness[np.ix_(rows, stronger)].mean() >= _SHARE_FOR_SIDES * least)
