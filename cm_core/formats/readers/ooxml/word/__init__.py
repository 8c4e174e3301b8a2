"""Word documents.

`document` reads the file. Its body, each header and each footnote is a `story` of paragraphs and `tables`. A paragraph
gets its looks from `styles` and its label from `lists`, which `number_formats` spells. Its content is read by `runs`,
with `fields`, `drawings`, and `notes` for footnotes and comments.
"""
