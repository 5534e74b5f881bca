"""The Dreamkin program: the companion, its platforms, its models and its command line."""

__all__: list[str] = []
