"""What an agent is told at a tool call: about a file that it opens, and about an error that it meets.

These answer a hook from what has been prepared, and import nothing that takes time:

- `tool_hooks`: the answer to each event, with the rules of `ops/rules/tool_calls.py`.
- `file_hints` and `error_hints`: which hints concern a file, or the output of a command.
- `prepared_work`: the hints of a session's workspace and of `global`, with their caveats.
- `project_folder`: the checkout that a call is about, and its files' paths.

These prepare it, in `store/local/work/tool_index.py`:

- `preparing`: brings the index up to date.
- `from_notes`, `from_conversations` and `from_checkout`: what goes into it.
"""
