"""Rich Text Format, as Word, WordPad, TextEdit, LibreOffice and Outlook write it.

`syntax` makes a tree of groups. `document` reads the `preamble` from it, and then the `flow` of the text, in which the
`formatting` changes from word to word. RTF is Word's model in another notation, so `lists`, `tables`, `forms` and
`equations` only translate into what `ooxml/` reads. `drawings` has the pictures and shapes, and `wrapped_html` takes
out the page that Outlook has stored as RTF.
"""
