"""Copies data in and out whole: exports, imports and backups."""
