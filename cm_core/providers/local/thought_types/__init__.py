"""Sorts a thought into one of six types, with the default embedder.

head.py         the small classifier on its vector and its wording. `devtools/fit_thought_types.py` writes `head.npz`
corrections.py  lets a thought follow a similar one whose type someone has set
"""
