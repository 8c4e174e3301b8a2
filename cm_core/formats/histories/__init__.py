"""Where each coding agent keeps its earlier conversations, for `cm import CLIENT`.

To add a client, write a subclass of `history.History` in a module of this package, and list it in `clients.py`.
`auto_memory` reads the notes that Claude Code keeps for itself, and `opened_files` says which of them a session has
opened.
"""
