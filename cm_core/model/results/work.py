"""What a coding agent has done: its steps, and the card that sums up a conversation."""

from dataclasses import dataclass, field

# The kinds of steps.
READ = "read"
CHANGE = "change"
COMMAND = "command"
PLAN = "plan"


@dataclass(frozen=True, kw_only=True)
class WorkStep:
    """The facts of one tool call. It never has a file's contents, or the output of a command that worked."""

    # The client's id of the call. It is unique within its conversation.
    id: str
    at: str
    kind: str
    # The id, within the conversation, of the last message before it.
    after: str | None = None
    # Of a file that was read or changed, from the top of the repository.
    path: str | None = None
    command: str | None = None
    # None where a command has no result, as one that runs in the background, or that may have failed behind a pipe.
    exit_status: int | None = None
    # The telling lines of a command that failed.
    error: str | None = None
    # The items of the agent's to-do list that are not done, in a step of the kind "plan".
    open_items: list[str] = field(default_factory=list)
    branch: str | None = None
    commit: str | None = None
    # The id of the subagent that made the call.
    subagent: str | None = None


@dataclass(frozen=True, kw_only=True)
class Fix:
    """A command that failed, its error, and what was done until it passed."""

    command: str
    error: str
    steps: list[WorkStep]


@dataclass(frozen=True, kw_only=True)
class Card:
    """What a conversation was about, and how it ended. It is derived from its messages and steps."""

    # The conversation's name.
    id: str
    kind: str = "conversation"
    task: str
    outcome: str
    # Those that it changed come first, and then some that it read.
    files: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    # What was left to do: commands that still failed, and items of the to-do list.
    open: list[str] = field(default_factory=list)
    branch: str | None = None
    commit: str | None = None
    # The branch once more, if it is not merged. Only `get` fills this in, since a hit has the same field itself.
    unmerged_branch: str | None = None
    # The id, within the conversation, of the message that states the outcome, and its time.
    message_id: str
    at: str
