"""Where things are kept, the user's settings, and how the package starts its own processes."""
