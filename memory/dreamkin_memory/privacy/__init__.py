"""Erasure, expiry, sharing, publishing, and what people have agreed to."""
