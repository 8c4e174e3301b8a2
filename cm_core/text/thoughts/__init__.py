"""What a loose thought's words and header say.

wording.py       the quick guess at its type, with which it is saved
features.py      what its wording shows the trained head, which guesses better
type_keys.py     the header keys that say whether its type is a guess

days.py          finds the day and the time that a task or a date is for
day_forms.py     the ways to name a day
counting.py      the calendar's arithmetic for those
clock.py         the ways to name a time
number_words.py  "drei", "nineteenth"
schedule.py      the header keys that say when it is due, and whether it is done
"""
