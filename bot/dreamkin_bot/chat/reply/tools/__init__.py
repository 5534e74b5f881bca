"""What a character can look up or do while it writes. Every tool reads through the reply's gate."""
