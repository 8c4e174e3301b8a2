"""OpenDocument texts, presentations and drawings, and the text and shapes of its spreadsheets.

`document` opens the `file`, and hands it to `pages` if it is a text, and otherwise to `deck`. Whatever holds
paragraphs is read as a `story`, with its `tables`. A paragraph gets its looks from `styles`, and its label from
`lists`, which counts the levels of `list_styles`. Its content is read by `runs`, with `fields`, the tracked changes and
comments in `review`, and `shapes`, which include `charts`. `units` reads numbers and lengths.
"""
