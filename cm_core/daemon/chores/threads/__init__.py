"""Proposes threads, and conversations for the threads that exist. `search/subjects/` says how they are found.

proposing.py  the chore, which reads the index and hands what it has read to the task
handover.py   what it hands over
task.py       the search itself, in a process of its own, so that the daemon keeps none of its memory
packing.py    the passages of a document, as the catalog keeps them
"""
