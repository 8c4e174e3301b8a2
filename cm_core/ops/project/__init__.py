"""Relates the memory to the caller's code repository.

caveats.py  says of a note or a card that its paths have left or moved, or that its branch is not merged
"""
