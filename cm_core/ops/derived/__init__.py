"""Notes that rest on messages or on other notes, such as insights and lessons."""
