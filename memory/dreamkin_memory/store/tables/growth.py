"""How each mind's character has grown."""
