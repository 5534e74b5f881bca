"""The log: people, circles, places, minds, scenes and messages, and what was derived from what."""
