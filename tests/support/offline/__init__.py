"""Runs a real client in a network namespace in which only a scripted model answers.

`launcher.py` writes the program that a test starts, `start.py` runs inside the namespace, and `server.py` outside it.
`npm.py` installs the clients beforehand.
"""

from support.offline.launcher import PORT, build_environment_of_hooks, write_launcher
from support.offline.server import JsonHandler, ScriptedServer

__all__ = ["PORT", "JsonHandler", "ScriptedServer", "build_environment_of_hooks", "write_launcher"]
