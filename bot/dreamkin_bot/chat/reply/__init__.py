"""Drafts and reviews one character's reply. Start at `draft`."""
