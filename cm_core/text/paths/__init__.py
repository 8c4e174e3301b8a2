"""The paths of a code repository, as text.

caveat_words.py  says that a path has left or moved
mentions.py      finds the paths that a text names
parts.py         compares paths by their parts
"""
