"""Rules that the user has laid down, and the proposals for them."""
