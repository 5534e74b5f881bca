"""What goes to an OpenAI-compatible chat endpoint, and what comes back."""
