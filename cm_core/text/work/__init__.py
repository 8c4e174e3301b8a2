"""What is made of a coding agent's messages and steps, with no language model.

From a tool call to a step:
commands.py       takes scripts and texts out of a command line
effects.py        which files a command has touched, and which commit it has made
patches.py        which files one of Codex's patches changes
errors.py         picks the lines of an output that say what went wrong
checkers.py       the programs whose errors are kept even behind a pipe
quoted_source.py  recognises the lines of an output that are a file's contents

From steps to fixes:
purposes.py       what a command is for, so that a rerun is recognised
fixes.py          pairs a failure with what was done until it passed
by_products.py    scratch files and other steps that are no part of a fix or a card
fingerprints.py   says whether two errors are the same
words.py          the words by which an error is looked up
fix_wording.py    puts a fix into one line

From a conversation to cards:
tasks.py          divides it into tasks, and finds the conclusion of each
requests.py       finds the request in a prompt that comes from a template
narration.py      tells a finding from an announcement
cues.py           the turns of phrase that those modules look for
cards.py          writes the card of a task
"""
