"""Clients for chat models, embedders, vision and transcription, and what their calls cost."""
