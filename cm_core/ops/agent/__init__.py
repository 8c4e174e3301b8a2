"""What a coding agent is told, and what is kept of its sessions. The hooks call most of these operations.

- `briefing`: the text that an agent gets when a session starts.
- `prompt`: the notes that arrive with a prompt. `prompt_rules` chooses the rules among them.
- `before_tool`: the rules that arrive before a tool call, when `ops/rules/tool_calls.py` cannot answer alone.
- `context`: what an agent should know now, within a budget of tokens. The briefing is built on it.
- `working_memory`: a short list of what matters right now.
- `capture`: stores the messages of an agent's transcript.
- `session_workspace`: finds the workspace that a session belongs to.
- `setup`: installs the hooks, the MCP server and the skill in Claude Code, whose settings `claude_settings` reads.
- `hook_upgrade`: gives an earlier installation the hook events that it lacks.
"""
