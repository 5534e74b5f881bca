"""What only a story has on the way of a message: its present state, and its parts."""
