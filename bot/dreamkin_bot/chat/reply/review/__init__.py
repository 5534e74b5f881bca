"""Judges a draft before anyone sees it: free checks in code, and a critic that is a model."""
