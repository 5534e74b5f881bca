"""The chat commands. Each is declared once, and every platform offers them all."""
