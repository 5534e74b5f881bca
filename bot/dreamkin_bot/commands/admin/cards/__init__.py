"""A server's own characters and lorebooks, sent and managed in the chat."""
