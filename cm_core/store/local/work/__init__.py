"""What the hooks keep on this machine about an agent's work. All of it is in the state folder.

budget.py           what has arrived in each session, and how many tokens are left for more
tool_index.py       the hints about files and errors, which `tool_index_writer.py` updates
hooked_sessions.py  the sessions that have called a hook
"""
