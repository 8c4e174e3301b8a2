"""The original messages, and the sessions and threads that group them."""
