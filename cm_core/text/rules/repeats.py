"""Sorts what a user has laid down over time into groups that say the same, and finds those that reverse others."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from cm_core.text.rules import stance
from cm_core.text.rules.stance import Stance


@dataclass
class Group:
    """The statements of one rule."""

    # Their positions, the earliest first.
    members: list[int] = field(default_factory=list)
    stances: set[Stance] = field(default_factory=set)
    # The numbers of the groups that cannot hold together with this one, whether earlier or later.
    opposed: set[int] = field(default_factory=set)


def grouped(stances: Sequence[Stance]) -> list[Group]:
    """Groups the statements, which are in order of time. A group's number is its place in the result."""
    groups: list[Group] = []
    numbers_by_term: defaultdict[str, set[int]] = defaultdict(set)
    number_of_stance: dict[Stance, int] = {}
    for position, stated in enumerate(stances):
        # A statement with no terms at all cannot be compared.
        if stated not in number_of_stance or not stated.terms:
            candidates: set[int] = set()
            for term in stance.related_terms(stated):
                candidates |= numbers_by_term[term]
            number = _place(groups, sorted(candidates), stated)
            number_of_stance[stated] = number
            for term in stated.terms:
                numbers_by_term[term].add(number)
        groups[number_of_stance[stated]].members.append(position)
    return groups


def _place(groups: list[Group], candidates: list[int], stated: Stance) -> int:
    """Adds a stance to the latest group that it repeats, or to a new one, and returns that group's number."""
    repeated = []
    opposed = []
    for number in candidates:
        known = groups[number].stances
        if any(stance.is_reversal(earlier, stated) for earlier in known):
            opposed.append(number)
        elif any(stance.is_repeat(earlier, stated) for earlier in known):
            repeated.append(number)
    if not repeated:
        repeated.append(len(groups))
        groups.append(Group())
    number = repeated[-1]
    groups[number].stances.add(stated)
    groups[number].opposed.update(opposed)
    for other in opposed:
        groups[other].opposed.add(number)
    return number
