"""Reads and edits Markdown: headers, links, sections and code."""
