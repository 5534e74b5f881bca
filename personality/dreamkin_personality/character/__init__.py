"""A character as its author wrote it, with its lore, mood and portrayal in a prompt."""
