"""The private side of the public diary: what is published, with whose consent, and its file."""
