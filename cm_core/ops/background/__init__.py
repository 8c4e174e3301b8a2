"""What a language model does unasked, once the user has switched that on in `[background]`.

- `work` runs it, in a process that the daemon starts or in `cm index`.
- `rivals` has the model settle a pair of the inbox, and `conversations` has it distil what has been said.
- `actions` lists what the model has done, and takes that back.

`store/asked.py` records what has been dealt with, so that nothing is asked twice or redone after an undo.
"""
