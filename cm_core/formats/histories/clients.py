"""The clients whose history can be imported."""

from cm_core.formats.histories.claude_code import ClaudeCodeHistory
from cm_core.formats.histories.codex import CodexHistory
from cm_core.formats.histories.history import History

# By the name that `cm import` takes.
HISTORIES: dict[str, History] = {history.name: history for history in [ClaudeCodeHistory(), CodexHistory()]}
