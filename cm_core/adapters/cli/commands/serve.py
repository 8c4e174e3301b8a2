import json
import os
import sys
from contextlib import suppress

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory


@listed(Section.RUNNING, 1)
@click.command()
@click.option("--port", type=int, default=8765, show_default=True, help="0 takes any that is free.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other than loopback needs CM_TOKEN.")
@click.option(
    "--allow-host", "hosts", metavar="NAME", multiple=True, help="A name that it is reached by, as behind a proxy."
)
@click.option(
    "--toolset", type=click.Choice(["core", "cognitive", "thoughts", "all"]), default="core", help="For /mcp."
)
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
@click.option("-w", "--workspace", metavar="NAME", help="Use this workspace.")
@click.option("--json", "print_json", is_flag=True, help="Print one JSON object.")
def serve(
    port: int, host: str, hosts: tuple[str, ...], toolset: str, no_open: bool, workspace: str | None, print_json: bool
) -> None:
    """Open the web page, with REST and MCP over HTTP.

    \b
    Examples:
      cm serve
      CM_TOKEN=... cm serve --allow-host memory.example.com --no-open
    """
    from cm_core.adapters import web

    def announce(address: str, link: str) -> None:
        if print_json:
            click.echo(json.dumps({"url": address, "link": link, "workspace": memory.workspace}))
        else:
            output.line("Serving", output.note_id(memory.workspace), "at", link)
            output.line(output.dim(f"MCP is at {address}mcp. Ctrl+C stops it."))
        # With no display, a text browser would take over the terminal.
        has_display = sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if has_display and sys.stdout.isatty() and not no_open:
            click.launch(link)

    memory = Memory(workspace)
    with suppress(KeyboardInterrupt):
        web.serve(memory, host, port, hosts, toolset, announce)
