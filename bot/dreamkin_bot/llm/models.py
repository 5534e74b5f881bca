"""An installation's models, by what each is used for, and by name."""

from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING

from dreamkin_bot.config.model_sections import DEFAULT_MODEL, ModelSettings
from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.abilities.quirks import RETRIED_AFTER, Kind, Quirk, Quirks
from dreamkin_bot.llm.endpoint import Endpoint
from dreamkin_bot.llm.meter import Meter
from dreamkin_bot.llm.model_client import ModelClient
from dreamkin_memory import (
    Connection,
    Mind,
    Place,
    model_of_character,
    model_of_place,
    name_key,
    note_quirk,
    quirks_since,
)

if TYPE_CHECKING:
    from dreamkin_bot.llm.media_models import MediaModels

_LONGEST_CALL = timedelta(minutes=30)


class Models:
    """Builds each client when it is first needed.

    Dreams and review use the chat model unless told otherwise.
    """

    def __init__(self, settings: Settings, meter: Meter) -> None:
        self._settings, self.meter = settings, meter
        self._configured = settings.chat_models()
        self._clients: dict[str, ModelClient] = {}
        self._retired: list[tuple[datetime, ModelClient]] = []

    @cached_property
    def chat(self) -> ModelClient:
        return self._client("model")

    @cached_property
    def dream(self) -> ModelClient:
        return self._client("dream_model") if "dream_model" in self._configured else self.chat

    @cached_property
    def review(self) -> ModelClient:
        return self._client("review_model") if "review_model" in self._configured else self.chat

    @cached_property
    def media(self) -> "MediaModels":
        from dreamkin_bot.llm.media_models import MediaModels  # the SDK is slow to import

        settings = self._settings
        seer = "vision_model" if "vision_model" in self._configured else "model"
        return MediaModels(
            self._client(seer) if settings.describes_pictures else None,
            settings.transcription_model.beside(settings.model),
            settings.speech_model.beside(settings.model),
            self.meter,
        )

    def chosen(self, db: Connection, mind: Mind, place: Place) -> ModelClient:
        """The model for a character's words in a place, tuned for that character."""
        label = chosen_label(db, self._settings, mind, place)
        client = self.chat if label == DEFAULT_MODEL else self._client(f"models.{label}")
        return client.tuned(self._settings.characters.get(name_key(mind.name)))

    async def prepare(self, mind: Mind, place: Place) -> None:
        """Load that model, and bring its profile up to date, before a prompt is sized by it."""
        named = self._settings.models
        await (await self.meter.store.read_briefly(self.chosen, mind, place) if named else self.chat).ready()

    def reload(self) -> None:
        """Go by the settings as they are now. A call under way ends on the client that it began on."""
        self._retired += [(self.meter.clock() + _LONGEST_CALL, each) for each in self._clients.values()]
        self._configured, self._clients = self._settings.chat_models(), {}
        for built in ("chat", "dream", "review", "media"):
            vars(self).pop(built, None)

    async def close_retired(self) -> None:
        while self._retired and self._retired[0][0] <= self.meter.clock():
            await self._retired.pop(0)[1].close()

    async def close(self) -> None:
        for client in (*self._clients.values(), *(each for _, each in self._retired)):
            await client.close()

    def _client(self, section: str) -> ModelClient:
        if section not in self._clients:
            settings = self._configured[section]
            spare = "fallback_model" in self._configured and section not in ("fallback_model", "vision_model")
            quirks = Quirks(settings.name, self.meter.clock, partial(self._record, settings))
            fallback = self._client("fallback_model") if spare else None
            self._clients.setdefault(
                section, ModelClient(Endpoint(settings, section, quirks), self.meter, fallback)
            )
        return self._clients[section]

    async def _record(self, model: ModelSettings, quirk: Quirk) -> None:
        await self.meter.store.write(note_quirk, _identity(model), quirk.key, quirk.value, self.meter.clock())


def chosen_label(db: Connection, settings: Settings, mind: Mind, place: Place) -> str:
    """Name the place's model, or else the character's. One that has left the settings is passed over."""
    if not settings.models:
        return DEFAULT_MODEL
    own = settings.characters.get(name_key(mind.name))
    choices = (model_of_place(db, place), model_of_character(db, mind.character), own and own.model)
    return next(
        (label for label in choices if label and label in (DEFAULT_MODEL, *settings.models)), DEFAULT_MODEL
    )


def learnt_of_models(db: Connection, settings: Settings, now: datetime) -> list[str]:
    """Say what any process has learnt of the configured models, and still goes by."""
    return [
        Quirk(Kind(key.split()[0]), value).describe(model.name)
        for identity, model in {_identity(each): each for each in settings.chat_models().values()}.items()
        for key, value in quirks_since(db, identity, now - RETRIED_AFTER).items()
    ]


def _identity(model: ModelSettings) -> str:
    url = model.base_url
    return f"{model.name} at {url.host}:{url.port}{url.path}" if url else model.name
