"""Notes that are derived from messages, from other notes, or from how a task went.

- `insight` saves a conclusion with its sources, and `distill` has a language model find them in a conversation.
- `handoff` records what was passed on from a conversation to somewhere else.
- `episodes` saves and finds the lessons of earlier tasks, and `reflect` rates an answer to get such a lesson.
- `grounding` ties a note to its sources, and warns where the text strays from them.
- `model_check` has the NLI model read it later, and `unsupported` says which sentences are in doubt.
- `reground` writes a new version of a derived note from its original sources.
- `joined_messages` picks the further sources of a thread's summary that is behind.
"""
