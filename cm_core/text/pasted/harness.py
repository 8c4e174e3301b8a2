"""Takes out of a turn what Claude Code, a tool, another agent or we ourselves put there. Nobody typed it."""

import re

from cm_core.model.vocab import DELIMITER

# These are added to what the user has typed, at any place.
_ADDED = re.compile(
    rf"<({DELIMITER}|system-reminder|command-(?:name|message|contents)|local-command-\w+|bash-std(?:out|err)"
    r"|task-notification|(?:user-prompt-submit|session-start)-hook|ide_\w+)(?: [^<>]*)?>(?:(?!<\1[ >]).)*?</\1>"
    r"|</?(?:command-args|user-memory-input)>|^\[Request interrupted by user[^\]]*\]",
    re.DOTALL,
)
# These begin a line. Within a sentence, somebody is talking about them.
_DELIVERED = re.compile(
    r"^[ \t]*<(bash-input|(?:teammate|agent|cross-session)-message|(?:bash|agent)-notification|new-diagnostics"
    r"|(?:pre|post)-tool-use-hook|mcp-(?:resource|polling)-update|channel(?= source=)|tick)(?: [^<>]*)?>"
    r".*?(?:</\1>|\Z)",
    re.DOTALL | re.MULTILINE,
)
# Some versions of Claude Code mark these turns by nothing but their first words.
_GENERATED = re.compile(
    r"This session is being continued from a previous conversation"
    r"|Caveat: The messages below were generated"
    r"|Another Claude session sent a message"
    r"|Base directory for this skill: "
    r"|(?:Stop|SubagentStop|TaskCompleted|TeammateIdle|(?:Pre|Post)ToolUse(?::\S+)?) hook feedback:"
    r"|Operation stopped by hook: "
    r"|Unknown (?:slash command|skill): \S+$"
    r"|Tool loaded\.$"
)
_COMMAND = re.compile(
    r"<command-name>([^<]*)</command-name>(?:(?!<command-name>).)*?<command-args>\s*(?=[^<\s])", re.DOTALL
)


def without_harness(text: str) -> str:
    """Returns what a person typed of a turn. A slash command counts only if it has arguments."""
    if "<" in text:
        text = _DELIVERED.sub("", _COMMAND.sub(r"\1 ", text))
    text = _ADDED.sub("", text).strip()
    return "" if _GENERATED.match(text) else text


def without_additions(text: str) -> str:
    """Returns what the assistant wrote of a turn. It may well quote what only the user's turns have."""
    return _ADDED.sub("", text).strip()
