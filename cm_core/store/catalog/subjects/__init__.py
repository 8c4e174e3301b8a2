"""What the daemon works out about the subjects of conversations. `search/subjects/` says how.

proposals.py  the proposed threads, and the conversations that are proposed for a thread
passages.py   the passages of each segment and card, so that only new ones have to be read
"""
