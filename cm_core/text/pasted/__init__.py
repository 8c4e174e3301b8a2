"""Reads what people paste into a query or a prompt: a bug report, a stack trace, a log.

`log_lines` and `prose` judge one line at a time, and `outline` finds the parts that carry the whole text.
`harness` takes out of a prompt what Claude Code has put there.
"""
