"""What stays on this machine and outside git.

In a workspace's `.cm/`:
first_days.py           when the notes that state no date began
forgotten_sentences.py  hashes that keep capture from bringing a forgotten sentence back
search_log.py           what was searched for
shown_rules.py          which sessions have had which proposed rule
usage.py                which notes are recalled, and with which
vault_presence.py       which folder the vault is, to notice a drive that is not mounted
working_memory_file.py  the working memory

In the home:
bindings.py             which folders and repositories belong to which workspace
capture_switch.py       whether hooks keep conversations, and when they did not
guard_file.py           the guards that a person has switched on
machine_name.py         a random name for this machine

In the state folder:
forget_previews.py      what the preview of a forget showed
git_origin.py           the remote of each code repository, as git last gave it
hook_state.py           what hooks remember between events, and the log of their failures
known_sessions.py       the workspace of a session, for the hook before a tool call
prepared_rules.py       the rules and guards, ready for the hook before a tool call

`work/` has what the hooks and the imports keep about an agent's work. `file_stamps.py` tells whether such a cache
still holds.

`eval_runs.py` is the exception. Its runs are in git, and it picks those of this machine. Their snapshots are in `.cm/`.
"""
