"""A warning, problem or state that code can act on without reading English."""

from collections.abc import Mapping
from typing import Any, Self

from cm_core.model.notice_codes import Code

# An adapter's own sentences, for the codes whose usual sentence does not suit its reader.
Wording = Mapping[Code, str]


class Notice(str):
    """The sentence for a code, filled in with facts: `Notice(Code.STAYS_PRIVATE, id="dec-x1")`.

    It is a `str`, because programs that were written against a release read `warnings` as a list of texts.
    """

    code: Code
    facts: dict[str, int | float | str]

    def __new__(cls, code: Code, /, **facts: object) -> Self:
        # Numbers and texts only, so that a notice can cross to another process as JSON.
        plain_facts = {name: fact if isinstance(fact, int | float) else str(fact) for name, fact in facts.items()}
        notice = super().__new__(cls, code.value.format(**plain_facts))
        notice.code = code
        notice.facts = plain_facts
        return notice

    def __getnewargs_ex__(self) -> tuple[tuple[Code], Mapping[str, object]]:
        """Lets `copy` and `pickle` make a notice again."""
        return (self.code,), self.facts

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        """In a JSON schema, a notice is a string."""
        return handler(str)

    @classmethod
    def from_json(cls, sentence: str, name: str, facts: Mapping[str, object]) -> Self:
        """The reverse of `to_json`. If this version cannot word the notice, it keeps the other version's sentence."""
        try:
            return cls(Code[name.upper()], **facts)
        except KeyError:
            return cls(Code.OTHER, sentence=sentence)

    def to_json(self) -> tuple[str, Mapping[str, object]]:
        return self.code.json_name, self.facts


def code_of(text: str) -> Code | None:
    """For a text that only sometimes is a notice, such as the reason why a file was skipped."""
    return text.code if isinstance(text, Notice) else None


def worded(text: str, wording: Wording) -> str:
    """A notice in an adapter's own words, if it has any. Every other text stays as it is."""
    if isinstance(text, Notice) and text.code in wording:
        return wording[text.code].format(**text.facts)
    return str(text)


def worded_error(error: Exception, wording: Wording) -> str:
    """An error's message. One that was raised with a notice is put into the adapter's own words."""
    if error.args and isinstance(error.args[0], Notice):
        return worded(error.args[0], wording)
    return str(error)
