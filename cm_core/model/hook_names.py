"""The names that the hook at a tool call shares with the rest of the code. It has no time to import `vocab.py`."""

# The workspace that every project sees.
GLOBAL = "global"

# The coding agents, as `cm setup` and `cm import` call them.
CLAUDE_CODE = "claude-code"
CODEX = "codex"

# The events at a tool call.
BEFORE_TOOL = "PreToolUse"
AFTER_TOOL = "PostToolUse"
AFTER_FAILURE = "PostToolUseFailure"
