"""The way of a message, from a platform to its reply. Start at `pipeline`."""
