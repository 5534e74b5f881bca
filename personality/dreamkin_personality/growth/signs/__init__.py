"""Finds the signs of growth in dreamt scenes."""
