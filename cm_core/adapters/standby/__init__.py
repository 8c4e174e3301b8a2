"""Runs short commands in a fork of a process that has imported the code already, the *standby process*.

Most of a short command's time goes to imports. So `cm` first offers its arguments, variables, folder and standard
streams to a standby process. That forks, and the fork runs the same code that `cm` would have run.

- `handover.py` is the side of `cm`. Unless a fork is ready at once, `cm` does the work itself.
- `launch.py` then starts a standby process for the next command, if a daemon is running.
- `server.py` is that process. It ends with the daemon, or when the installed code changes.
- `worker.py` is what a fork does, and `preload.py` lists what is loaded before.
- `channel.py` has what both sides must agree on.

A fork must have exactly the rights that the command has. Only Linux can show that, so no other system uses this.
"""
