"""Finds and ranks what a mind knows about a query."""
