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

    collections: int = Field(300, ge=1)
    """Past this many on the server, those of minds idle for 15 minutes are dropped until they are needed."""

    loaded_minds: int = Field(256, ge=1)
    """How many minds stay loaded. The least recently used is dropped, and reloads when it is needed."""

    loaded_items: int = Field(200_000, ge=1)
    """How many messages and memories those minds may have between them."""
