"""Runs git: commits, locks, the log and remotes.

`repository` and `remote` start git, and `import_stream` words a commit for it. A save goes through `commit_queue`, so
that it works even when git does not, and `hand_edits` commits what people change themselves. `ignored_notes` gives the
notes that `.gitignore` covers a history of their own. `leftovers` clears the places in which git would keep a forgotten
text.
"""
