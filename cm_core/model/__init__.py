"""Values, words and errors that every layer uses. Nothing here reads or writes."""
