"""The chat app: the author talks with a character."""
