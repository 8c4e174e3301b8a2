"""Compares what is saved with what was there before. `search/rivals/` decides, and these modules supply and store.

verdicts.py    runs the cross-encoder on pairs of texts, and remembers what it said
comparison.py  the pairs of some notes or messages of one workspace
new_note.py    the rivals of a note whose save is waiting
backlog.py     what has not been compared yet, and who waits for it
"""
