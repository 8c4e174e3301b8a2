"""What the wording of two statements says about whether the later ends the earlier.

words.py      the English and German words for change, addition and the like, and the values that a statement names
restating.py  tells when the later is the same sentence with another value
signs.py      turns two statements into numbers, which the cross-encoder's adapter weighs beside its own reading
"""
