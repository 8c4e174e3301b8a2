"""Sets the memory up, keeps it running, and reports on it.

- `workspaces` creates and lists workspaces, attaches vaults, and binds folders to workspaces.
- `indexing` starts and stops the daemon, and waits until the index is up to date. `index` also waits for the
  background model.
- `status` counts what a workspace holds, and lists the files that need attention.
- `injected` reports the budget of the hooks, and what they have told agents.
- `doctor` checks the installation, and repairs what is safe to repair. Its checks are in `doctor_checks`.
  `hook_activity` finds out whether Claude Code calls the hooks.
- `validate` scores how complete and well connected the notes are.
- `costs` adds up what the calls to providers have cost.
- `web_token` keeps the token that lets a browser in.
"""
