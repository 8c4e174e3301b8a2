"""PowerPoint presentations.

`deck` reads the file. A slide's `shapes` are put into `reading_order`, and take their place and their bullets from
its `layout`. `comments` has both the old and the threaded kind.
"""
