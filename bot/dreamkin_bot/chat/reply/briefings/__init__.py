"""Each part of a mind's share of a reply's prompt."""
