"""A name as it stands in a text."""

from typing import NamedTuple

PERSON = "Person"
ORGANISATION = "Organisation"
PLACE = "Place"
SYSTEM = "System"
LABELS = (PERSON, ORGANISATION, PLACE, SYSTEM)

WOMAN = "woman"
MAN = "man"


class Name(NamedTuple):
    # Without a title such as "Frau".
    text: str
    label: str
    # How sure it is that this is a name at all, from 0 to 1.
    sureness: float = 1.0
    # The words such as "Frau Dr." before it.
    title: str = ""
    # WOMAN or MAN, if the title or the first name tells.
    gender: str = ""
    # Whether it stands like a German genitive, as in "Annas Idee".
    may_own: bool = False
