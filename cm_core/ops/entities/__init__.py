"""Finds the people, organisations, places and systems in notes, proposes entities for them, and links their mentions.

finding.py    has the tagger read the notes that are new or have changed
known.py      the entities that there are, with their names
mentions.py   works out which of them each note mentions
proposals.py  the names that recur and have no entity yet
question.py   what `cm review` asks about such a name, and what accepting it does

The first three run in the daemon, as a chore. `text/names/` has what needs no files.
"""
