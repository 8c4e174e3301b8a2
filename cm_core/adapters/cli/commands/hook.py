import click

from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.hooks import quick, running


@listed(Section.RUNNING, 5, has_script=False)
@click.command()
@click.option("-w", "--workspace", metavar="NAME", help="Use this workspace.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def hook(workspace: str | None) -> None:
    """Handle one hook event of Claude Code or Codex, from standard input.

    It always exits 0.

    \b
    Examples:
      echo '{"hook_event_name": "SessionStart", "session_id": "a", "cwd": "."}' | cm hook
    """
    running.main(quick.read_event(), workspace)
