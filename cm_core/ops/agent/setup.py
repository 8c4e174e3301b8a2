"""Installs our hooks, MCP server and skill in a coding agent. What differs between agents is in `clients/`."""

from cm_core.config.home import APPLICATION
from cm_core.model.errors import BadInput
from cm_core.model.results.health import Edit, Setup
from cm_core.ops.agent.clients import CLIENTS
from cm_core.ops.agent.clients.client import mcp_server
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.store import files


@operation
def setup(
    caller: Caller, client: str | None = None, *, undo: bool = False, dry_run: bool = False, allow_reading: bool = False
) -> Setup:
    """Return the MCP configuration for any client. For `claude-code` or `codex`, install it, the hooks and the skill.

    `undo` removes those again. `dry_run` only lists the changes. With `allow_reading`, the client no longer asks before
    it calls an MCP tool that only reads.
    """
    configuration = {"mcpServers": {APPLICATION: mcp_server()}}
    if client is None and not undo and not allow_reading:
        return Setup(changes=[], applied=False, mcp=configuration)
    if client not in CLIENTS:
        raise BadInput(
            f"Only {' and '.join(CLIENTS)} can be set up, or undone. "
            "Without a name, this prints the configuration for others."
        )
    chosen = CLIENTS[client]
    plan = chosen.plan_undo() if undo else chosen.plan_setup(allow_reading=allow_reading)
    edits = [edit for edit in plan.edits if edit]
    if not dry_run:
        # Dotfile managers keep these files behind symbolic links, which have to stay links.
        files.write_all({edit.file.resolve(): edit.data for edit in edits})
        if not undo:
            chosen.record_setup(caller.home)
    return Setup(
        changes=[Edit(str(edit.file), edit.description) for edit in edits],
        applied=bool(edits) and not dry_run,
        mcp=configuration,
        advice=plan.advice,
    )
