"""Where the studio and the diary are served."""

from pydantic import Field

from dreamkin_memory.section import Section


class StudioSettings(Section):
    """The private pages, served by `dreamkin studio` or `dreamkin run --studio`."""

    host: str = Field("127.0.0.1", min_length=1)
    """The address to listen on. Nothing is encrypted on the way, so change it only inside a container."""

    port: int = Field(8420, ge=0, le=65_535)
    """With 0, any free port is taken."""

    host_names: tuple[str, ...] = Field((), examples=[["studio.example.org"]])
    """The host names by which a proxy of yours reaches it. Any other than localhost is refused."""

    author: str | None = Field(None, min_length=1, max_length=80, examples=["discord:123"])
    """Who you are: a name, or your account. The default is your login name, as in `dreamkin chat`."""


class DiarySettings(Section):
    """The public pages, which show only what has been published in the studio."""

    enabled: bool = False
    """Serve it beside the studio. `dreamkin diary` serves it alone, whatever this says."""

    host: str = Field("127.0.0.1", min_length=1)
    """The address to listen on. Put a proxy with HTTPS in front of it."""

    port: int = Field(8421, ge=0, le=65_535)
    """It never shares a port with the studio."""

    host_names: tuple[str, ...] = Field((), examples=[["diary.example.org"]])
    """The host names by which visitors reach it. Any other than localhost is refused."""

    proxies: tuple[str, ...] = ("127.0.0.1", "::1")
    """The addresses or networks of the proxies whose word is taken for a visitor's address."""

    daily_tokens: int = Field(100_000, ge=0)
    """What all visitors together may spend on talk in a day. With 0, they can only read."""

    messages_a_minute: int = Field(5, ge=1, le=1000)
    """For each visitor's address. All visitors together may send ten times as many."""
