"""What operations return, in the folders of `ops/`. The command line's JSON has the same fields.

Days are `YYYY-MM-DD`, in the user's time zone. Times are `YYYY-MM-DDTHH:MM:SSZ`, in UTC. Both compare as text.
"""
