"""The search index: keywords and vectors for each mind, loaded on demand and caught up from SQL."""
