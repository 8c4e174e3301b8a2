"""The coding agents that `cm setup` can connect, one module for each.

To add one, write a subclass of `client.Client`, and list it here. `hook_groups` edits a file of hooks in the form that
both clients share, `skill` writes the skill, and `toml_table` edits a TOML file without disturbing the rest of it.
"""

from cm_core.ops.agent.clients.claude_code import ClaudeCode
from cm_core.ops.agent.clients.client import Client
from cm_core.ops.agent.clients.codex import Codex

# By the name that `cm setup` takes.
CLIENTS: dict[str, Client] = {client.name: client for client in [ClaudeCode(), Codex()]}
