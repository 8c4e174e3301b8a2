"""Relates the memory to the caller's code repository.

branch_of_note.py  decides whether a new note records the branch on which it is saved
caveats.py         says of a note or a card that its paths have left or moved, or that its branch is not merged
"""
