"""Thoughts, which are notes saved with no title, type or tags, and the entities that they name.

- `thought`: saves a thought, and guesses its type.
- `due`: lists the tasks and dates that are open or due.
- `entity`: saves a person, a system or another named thing.
- `enrich`: lets a language model find a thought's entities and relations later, in the background.
- `submit`: what the web page needs to deliver typed and dictated thoughts.
"""
