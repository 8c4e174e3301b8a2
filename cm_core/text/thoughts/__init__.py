"""What a loose thought's words and header say.

wording.py     the quick guess at its type, with which it is saved
schedule.py    the header keys of a task or a date: when it is due, and whether it is done
"""
