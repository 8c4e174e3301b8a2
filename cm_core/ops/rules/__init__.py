"""Rules that the user has laid down, and the proposals for them.

- `proposals`: the rules that the user has stated in conversations. `conventions` compares them with the notes.
- `reminders`: words each rule for an agent, and says what it concerns. `preparing` keeps the result in a file.
- `tool_calls`: decides from that file which guard refuses a tool call, and which rules concern it.
- `guards`: switches on the rules that refuse a call. `past_calls` reads the calls on which a guard is tried.
"""
