"""Moves history into an installation, and out of it."""
