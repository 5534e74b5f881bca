"""Adapters for Discord, Telegram and the terminal. They convert events, and decide nothing."""
