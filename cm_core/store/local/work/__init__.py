"""What the hooks and the imports keep on this machine about an agent's work.

In the state folder:
budget.py                what has arrived in each session, and how many tokens are left for more
capture_jobs.py          the transcripts that a hook has left to the background
capture_positions.py     how far the hooks have read each transcript
hooked_sessions.py       the sessions that have called a hook
loaded_notes.py          the notes whose text an agent loads by itself
tool_index.py            the hints about files and errors, which `tool_index_writer.py` updates

In a workspace's `.cm/`:
followed_memory.py       which folders of the auto memory are followed, and what was last read from them
imported_transcripts.py  which transcripts an import has read to the end
"""
