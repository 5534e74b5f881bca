"""Brings characters and worlds in from files, and takes them out again."""
