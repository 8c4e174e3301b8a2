"""The names of people, organisations, places and systems. `providers/local/name_tagger.py` finds them in a text.

name.py       a name as it stands in a text
words.py      cuts a text into words, and gives each the form in which it is compared
passages.py   the prose of a note, in the pieces that the tagger reads
tagging.py    makes names of the words that the tagger has marked
spellings.py  by which shorter forms a name may go
things.py     joins the spellings that stand for one thing
directory.py  says which of those things a note mentions
"""
