"""The paths of a code repository, as text.

mentions.py  finds the paths that a text names
parts.py     compares paths by their parts
"""
