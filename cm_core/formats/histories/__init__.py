"""Where each coding agent keeps its earlier conversations, for `cm import CLIENT`.

To add a client, write a subclass of `history.History` in a module of this package, and list it in `clients.py`.
`opened_files` says which files an agent has opened in a session.
"""
