"""What a document shows, in one form for every format, and how that is written as Markdown.

A reader turns its format into the `blocks`, and hands them to the `writer`. So struck text, merged cells and what was
left out look the same in every note. The writer uses `styles` for runs of text, `literal` to keep text from being
taken for markup, and `grid` for tables. `numbering` has the labels of lists. `mathml` turns an equation
into `tex`.

The formats of one kind share more: word processors `paragraphs` and `text_document`, presentations `slides` and
`reading_order`, and both `chart_values`.
"""
