"""Conversations, and the notes that group them.

- `messages`: stores and reads the original messages, which are never changed.
- `transcripts`: brings in an agent's transcript. `step_checks` masks its steps, and `step_batch` stores them.
- `id_prefixes`: finds what a shortened id stands for.
- `sessions`: a session is one stretch of work. When it ends, a checkpoint records where the work stood.
- `checkpoints`: what a checkpoint says of the work.
- `threads`: a thread is a subject that runs across conversations.
- `thread_proposals`: which of the proposed threads are still open, and what accepting one does.
- `spaces`: a space groups threads and notes. `space_state` works out how things stand in one.
"""
