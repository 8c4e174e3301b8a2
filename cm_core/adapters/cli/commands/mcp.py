import click

from cm_core.adapters.cli.declaration import Section, listed


@listed(Section.RUNNING, 4, has_script=False)
@click.command()
@click.option(
    "--toolset", type=click.Choice(["core", "cognitive", "thoughts", "all"]), default="core", show_default=True
)
@click.option("-w", "--workspace", metavar="NAME", help="Use this workspace.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def mcp(toolset: str, workspace: str | None) -> None:
    """Serve the memory to an MCP client on standard input and output.

    \b
    Examples:
      claude mcp add memory -- cm mcp
    """
    from cm_core.adapters.mcp import serve

    serve(toolset, workspace)
