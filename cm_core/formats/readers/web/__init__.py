"""HTML, wherever it occurs: in a saved page, an e-book, a mail or a notebook.

`page` parses it as a browser does, and walks the tree. `css` says how each element looks, `leaves` what a picture or a
form's field shows, and `lists` how items are numbered. `html` and `epub` are the readers of those files.
"""
