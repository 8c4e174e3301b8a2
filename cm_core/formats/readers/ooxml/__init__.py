"""Word and PowerPoint files, and the charts of workbooks.

Such a file is a zip `package` of XML, each member of which is parsed as a `tree`. `word/` and `slides/` walk those
trees, and give the blocks of `content/`. They share `equations`, `charts`, `graphics` for pictures, diagrams and
embedded objects, and `shape_text` for the text within all of those.
"""
