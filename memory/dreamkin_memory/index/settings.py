"""The settings of the search index."""

from pydantic import Field, HttpUrl

from dreamkin_memory.section import Section, Token


class QdrantSettings(Section):
    """Where vectors are searched. The database holds them all, so this index can be lost or moved freely."""

    url: HttpUrl | None = Field(None, examples=["http://localhost:6333"])
    """A Qdrant server, which needs an encrypted volume. Without one, Qdrant runs in memory."""

    api_key: Token | None = Field(None, examples=["..."])
    """The server's API key."""

    prefix: str = Field("dreamkin", pattern=r"^[\w-]+$")
    """The start of every collection's name. Installations that share a server each need their own."""

    loaded_minds: int = Field(64, ge=1)
    """How many minds stay loaded. The least recently used is dropped, and reloads when it is needed."""
