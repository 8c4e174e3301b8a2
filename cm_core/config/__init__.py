"""Where things are kept, where a code repository lies, the user's settings, and how our own processes are started."""
