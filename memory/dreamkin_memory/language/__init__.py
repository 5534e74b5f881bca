"""Reads words, dates and structured answers out of text."""
