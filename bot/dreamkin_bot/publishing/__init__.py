"""The private side of the diary: what may be published, with whose consent, and how it gets there."""
