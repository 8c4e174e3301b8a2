"""Finds the later statements that may have replaced earlier ones, and puts them first. docs/rivals.md explains it.

statements.py  a chunk of a note or a message, with its time
verdict.py     what the cross-encoder says of two statements
of_notes.py    the rivals and duplicates of notes. The daemon finds them after a save, and the catalog stores them
odds.py        weighs two notes by the verdict, their similarity and their wording
of_messages.py the rivals of messages. There are too many messages for that, so a search looks among its own results
evidence.py    weighs two messages by the query, their wording and the verdict
recall.py      brings both kinds along with a search's hits
"""
