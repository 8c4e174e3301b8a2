"""HTML, wherever it occurs: in a saved page, an e-book, a mail or a notebook.

`page` parses it as a browser does, and walks the tree. `sheets` reads the rules of its style sheets, and `css` gives
each element its properties, with `variables` and `lengths` worked out. From those, `placement` tells what is raised or
stands apart, and `generated` what the styles add to the text, with the numbers of `counters`. `leaves` says what a
picture or a form's field shows, and `icons` what an empty element does. `doubts` warns of styles that cannot be seen.
`html` and `epub` are the readers of those files.
"""
