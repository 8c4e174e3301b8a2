"""`cm hook`: answers one event of Claude Code or Codex, which comes on standard input.

Whatever happens, it ends in time, exits 0 and prints only valid output.

- `quick.py` reads the event. It answers those at a tool call by itself, if the rules and the hints are prepared.
- `running.py` runs any other within its time limit, and `events.py` says what each event does.
- `codex.py` translates Codex's events into those of Claude Code.
- `background.py` is the process that reads a transcript for which a hook has no time.
- `output.py` writes the answer, and `failures.py` logs what has gone wrong.
"""
