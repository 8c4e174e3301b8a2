"""Where things are kept, where a code repository lies, the user's settings, and how the package starts its own processes."""
