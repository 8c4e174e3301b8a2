"""Checks the arguments that narrow a search or a list: types, tags, dates and the limit."""

from collections.abc import Sequence
from datetime import date

from cm_core.model import vocab
from cm_core.model.errors import BadInput
from cm_core.model.query import Filter
from cm_core.ops.caller import Caller
from cm_core.text import dates, naming

Names = str | Sequence[str] | None
Day = str | date | None


def checked_limit(limit: int) -> int:
    """Returns the limit on the number of hits. Raises BadInput if it is out of range."""
    if not isinstance(limit, int) or not 1 <= limit <= vocab.MAX_HITS:
        raise BadInput(f"The limit must be a whole number from 1 to {vocab.MAX_HITS:,}, and is {limit}.")
    return limit


def build(
    caller: Caller,
    types: Names = None,
    tags: Names = None,
    since: Day = None,
    until: Day = None,
    include_ended: bool = False,
    as_of: Day = None,
) -> Filter:
    """Returns the filter for these arguments. With none, it admits every current note that the caller may see."""
    # A date can name a whole period, such as a month.
    first = dates.parse(str(since), caller.today).first if since else None
    last = dates.parse(str(until), caller.today).last if until else None
    if first and last and last < first:
        raise BadInput(f"No day lies between {first} and {last}. Swap the two dates.")
    return Filter(
        types=tuple(naming.normal_tags(types or ())),
        tags=tuple(naming.normal_tags(tags or ())),
        since=first,
        until=last,
        as_of=dates.parse(str(as_of), caller.today).last if as_of else None,
        all=include_ended,
        private=not caller.is_agent,
        today=caller.today,
    )
