"""Rules: what a user lays down beyond the task at hand, such as "we use uv here, never pip"."""
