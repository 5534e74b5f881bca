"""The API: OpenAI's chat routes, and a few for one's own memories. A key is one person."""
