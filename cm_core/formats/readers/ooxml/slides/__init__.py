"""PowerPoint presentations.

`deck` reads the file. A slide's `shapes` take their place and their bullets from its `layout`. `comments` has both the
old and the threaded kind.
"""
