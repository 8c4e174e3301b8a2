"""Guards: the rules that refuse a tool call."""

from dataclasses import dataclass

from cm_core.model.notice import Notice


@dataclass(frozen=True, kw_only=True)
class RefusedCall:
    """A command, or the path of an edit, that a guard would have refused. Secrets in it are masked."""

    tool: str
    text: str
    # Empty for a call that was only tried.
    date: str


@dataclass(frozen=True, kw_only=True)
class Guard:
    """`id` is that of its rule. `rule` is the rule's title, and None if that is gone."""

    id: str
    rule: str | None
    workspace: str
    on: bool
    commands: list[str]
    paths: list[str]
    # The latest first.
    matches: list[RefusedCall]


@dataclass(frozen=True, kw_only=True)
class Guards:
    """`calls_checked` says among how many calls the guards' matches were looked for."""

    guards: list[Guard]
    calls_checked: int
    warnings: list[Notice]
