"""Operations on notes: `add`, `get`, `update`, `merge` and `delete`, and the two lists `recent` and `cleanup`.

Two modules serve them. `drafts` checks and masks what a caller wants to write, and `similar` finds the notes that a
new one resembles. To see how an operation is written, start with `add`.
"""
