"""What a coding agent is told, and what is kept of its sessions. The hooks call most of these operations.

- `briefing`: the text that an agent or a subagent gets when it starts, with `briefing_notices` at its top.
- `last_session`: where the last session on this branch left off.
- `session_budget`: opens the budget through which everything that a hook injects goes.
- `loadable_notes`: lists the notes that an agent loads by itself, which no hook injects.
- `hook_calls`: records which sessions have called a hook, and captures those that were killed.
- `prompt`: the notes that arrive with a prompt. `prompt_rules` chooses the rules among them.
- `before_tool`: what arrives at a tool call, when `ops/work/tool_hooks.py` cannot answer alone.
- `context`: what an agent should know now, within a budget of tokens. `context_block` fits it in.
- `working_memory`: a short list of what matters right now.
- `capture`: stores the messages and steps of an agent's transcript. `transcript_tail` reads what is new in it.
- `session_workspace`: finds the workspace that a session belongs to.
- `setup`: installs the hooks, the MCP server and the skill in one of the `clients`.
- `claude_settings`: reads Claude Code's settings.
- `hook_upgrade`: gives an earlier installation the hook events that it lacks.
"""
