"""Builds the application from its parts, and runs it: as a bot, in separate roles, or as a library."""
