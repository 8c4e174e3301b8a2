"""Compares a derived text with its sources.

On saving, with no model:
wording.py   the names and negations in which a sentence differs from the sources
numbers.py   the numbers that no source has, however they are written
amounts.py   those of them that were worked out from the sources' numbers
padding.py   whether the text says little for its length

Later, with the NLI model:
evidence.py  what the sources say, in the form in which the model reads it best
hedges.py    which of that is only a guess
verdict.py   puts each sentence to the model
"""
