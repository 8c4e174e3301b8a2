"""Reads and edits Markdown: headers, links, sections and code.

A note's file is never changed to show it. `shown.py` gives the Markdown that a reader sees, without `comments.py` and
`blobs.py`, and whatever quotes or indexes a note starts from that. `marked_spans.py` cuts it so that struck text stays
struck. `plain_text.py` and `html.py` render it, with the one `parser.py`. `structure.py` says what is code.
`note_dates.py` finds the day that a note is from, with the help of `vault_settings.py`.
"""
