"""Picks the sentence that answers a question out of a search's hits, with no language model.

lines.py       cuts a note or a message into sentences, each with what it needs to be understood
wanted.py      what kind of answer a question wants: a time, a number, a name or a reason
follow_ups.py  tells a question that leans on earlier ones, and completes it
readings.py    what speaks for each sentence, by its words
choice.py      has the cross-encoder read the likeliest sentences, and picks one or none
"""
