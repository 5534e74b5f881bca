"""Where the truth is kept."""

from dreamkin_memory.section import Section


class DatabaseSettings(Section):
    """The database. The default is an encrypted SQLite file in the data folder."""
