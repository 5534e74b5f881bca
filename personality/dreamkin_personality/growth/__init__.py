"""How a mind comes to differ from the character that it started as."""
