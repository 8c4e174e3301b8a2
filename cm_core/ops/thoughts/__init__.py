"""Thoughts, which are notes saved with no title, type or tags, and the entities that they name.

- `thought`: saves a thought, and guesses its type.
- `retyping`: the header changes that go with a new type, text or day. `daemon/chores/thought_types.py` makes the guess.
- `due`: lists the tasks and dates that are open or due, and says of a hit when it is due.
- `entity`: saves a person, a system or another named thing.
- `enrich`: lets a language model find a thought's entities and relations later, in the background.
- `submit`: what the web page needs to deliver typed and dictated thoughts.
"""
