"""What is made of a coding agent's messages and steps, with no language model."""
