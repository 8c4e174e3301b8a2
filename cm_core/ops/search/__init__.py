"""Finding notes and messages, and answering questions from them."""
