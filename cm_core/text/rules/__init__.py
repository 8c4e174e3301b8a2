"""Rules: what a user lays down beyond the task at hand, such as "we use uv here, never pip".

`detection` finds them in a message. It takes the `typed` sentences, reads each as a row of `cues`, and weighs its
`features`, some of which come from its `grammar`. `stance` compares two rules, and `repeats` groups many.
`choices` first puts a choice between two programs into one form, for `stance` and for `clauses`.

These modules say what a rule concerns:

- `triggers`: the tool calls, as patterns. It reads the rule's `clauses`, their literal `mentions`, and `activities`.
- `subjects`: the prompts.
- `calls`: matches a tool call against a pattern, after `shell` has split its command line.

The hook before a tool call imports this package, so this file must import nothing.
"""
