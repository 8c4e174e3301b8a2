"""Proposes threads, and conversations for the threads that exist. `search/subjects/` says how they are found.

proposing.py  the chore
recent.py     the passages of the latest conversations, from the catalog or else from the index
"""
