"""Scores the candidate chunks in full.

A `batch` measures how its chunks match the query, by their words and by their `similarities`. One of two formulas
weighs those measures: that for a `question`, or that for a `pasted` text, which also looks for `quotations`. The
`scorer` then gives each note or message the score of its best chunk, and `excerpts` chooses the text that
stands for it.
"""
