"""Every setting. The lower layers declare theirs beside the code that obeys them, to be gathered here."""

import re
from collections.abc import Collection
from zoneinfo import ZoneInfo

from pydantic import Field, HttpUrl, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from dreamkin_bot.config.chat_sections import AccessSettings, GroupSettings, PrivacySettings, SafetySettings
from dreamkin_bot.config.model_sections import (
    DEFAULT_MODEL,
    IN_PROCESS,
    CharacterModelSettings,
    DreamModelSettings,
    FallbackModelSettings,
    ModelSettings,
    NamedModelSettings,
    OtherModelSettings,
    ReviewModelSettings,
    SpeechModelSettings,
    TranscriptionModelSettings,
    VisionModelSettings,
)
from dreamkin_bot.config.server_sections import (
    ApiSettings,
    BackupSettings,
    DiarySettings,
    MonitoringSettings,
    StudioSettings,
    WorkSettings,
)
from dreamkin_bot.locales.catalogue import LANGUAGES, read_locale
from dreamkin_memory import (
    Care,
    DatabaseSettings,
    DreamSettings,
    QdrantSettings,
    RecallSettings,
    Section,
    Token,
    name_key,
)
from dreamkin_personality.growth.parameters import GrowthSettings

ENGLISH_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
DEFAULT_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class SpendingSettings(Section):
    """Daily caps, in tokens read and written. Days end at midnight in `timezone`."""

    daily_tokens_per_person: int | None = Field(None, ge=1, examples=[500_000])
    """For each person."""

    daily_tokens_per_server: int | None = Field(None, ge=1, examples=[2_000_000])
    """For each server or group."""

    daily_tokens: int | None = Field(None, ge=1, examples=[10_000_000])
    """For everything together."""


class EmbedderSettings(Section):
    """The model that turns text into vectors. After a change, minds are embedded again in the background."""

    name: str = DEFAULT_EMBEDDER
    """The default knows some 50 languages. Xenova/all-MiniLM-L6-v2 knows only English, and is five times as
    quick. Any fastembed model will do, or with `base_url` the model's name there."""

    base_url: HttpUrl | None = Field(None, examples=["http://localhost:11434/v1"])
    """An OpenAI-compatible endpoint, to use instead of embedding on this machine."""

    api_key: Token | None = Field(None, examples=["..."])
    """The endpoint's key, if it needs one."""


class ReplySettings(Section):
    """How a reply is made. A tiny model gets tighter budgets than these, to stay quick."""

    care: Care = "checked"
    """With "quick", a reply is one call with no tools. "checked" offers tools, and revises a draft that fails
    the checks. "letter" investigates first, and always has a second call review the draft. A character's own
    `care` outranks this, and a place's outranks both."""

    revisions: int = Field(2, ge=0, le=5)
    """How often a draft may be rewritten before a short honest line is sent in its place."""

    prompt_tokens: int | None = Field(None, ge=500, examples=[12000])
    """The budget of a whole prompt. Unset, it is 12,000, or 3,400 for a model that runs in process. It never
    exceeds the model's context, and the budgets that are left unset follow it."""

    window: int | None = Field(None, ge=4, examples=[80])
    """The most recent messages that a prompt holds. Past that, the older ones are folded into a summary."""

    window_tokens: int | None = Field(None, ge=200, examples=[4800])
    """Their budget in the prompt. When all other sections are full, up to half of it gives way."""

    lore_tokens: int | None = Field(None, ge=0, examples=[2400])
    """The budget for lore in a prompt. Unset, lore takes whatever room is left."""

    max_tokens: int = Field(800, ge=16)
    """The longest reply."""

    temperature: float = Field(0.8, ge=0, le=2)
    """How freely the model chooses its words."""

    texting: bool = True
    """Whether a casual character, with formality under 40, may answer a DM in two or three short messages, or
    with only a reaction."""

    burst_seconds: float = Field(1.5, ge=0, le=60)
    """On Discord and Telegram, how long to wait for a further message before answering."""

    stream: bool = True
    """Whether a reply is shown as it is written, sentence by sentence. If not, it is sent whole."""


class DiscordSettings(Section):
    """`dreamkin run` starts each platform that has a token."""

    token: Token | None = Field(None, examples=["..."])
    """The bot's token, from the Bot page of the Discord Developer Portal."""


class TelegramSettings(Section):
    """Telegram is polled, so the bot needs no public address."""

    token: Token | None = Field(None, examples=["123456:..."])
    """The bot's token, from @BotFather."""

    base_url: HttpUrl = HttpUrl("https://api.telegram.org")
    """The Bot API server, for those who run their own."""


PLATFORMS = ("discord", "telegram")  # each has a section below, and its name opens its accounts' ids


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="DREAMKIN_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        env_file_encoding="utf-8-sig",
        dotenv_filtering="only_existing",
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
    )

    character: str = Field("Wren", min_length=1)
    """Who answers a new conversation: Wren, Otto, or one of your own in `characters/` beside this file."""

    timezone: ZoneInfo | None = Field(None, examples=["Europe/Oslo"])
    """The zone in which characters tell the time. The default is this machine's."""

    language: str | None = Field(None, examples=["pt-BR"])
    """The language of notices, buttons and dates: en, es, pt, fr, de, ru, ja or zh, with any region.
    /language and /admin language outrank it. The default is to follow each person's app, or their server."""

    key: SecretStr | None = Field(None, examples=["..."])
    """The database's key: 64 hex digits, or a passphrase. The default is the file `key` beside this file,
    which is made on first use. Without the key, the data cannot be read by anyone."""

    model: ModelSettings = ModelSettings()
    discord: DiscordSettings = DiscordSettings()
    telegram: TelegramSettings = TelegramSettings()
    access: AccessSettings = AccessSettings()
    privacy: PrivacySettings = PrivacySettings()
    safety: SafetySettings = SafetySettings()
    groups: GroupSettings = GroupSettings()
    reply: ReplySettings = ReplySettings()
    recall: RecallSettings = RecallSettings()
    dream: DreamSettings = DreamSettings()
    growth: GrowthSettings = GrowthSettings()
    spending: SpendingSettings = SpendingSettings()
    dream_model: DreamModelSettings = DreamModelSettings()
    review_model: ReviewModelSettings = ReviewModelSettings()
    fallback_model: FallbackModelSettings = FallbackModelSettings()
    vision_model: VisionModelSettings = VisionModelSettings()
    transcription_model: TranscriptionModelSettings = TranscriptionModelSettings()
    speech_model: SpeechModelSettings = SpeechModelSettings()
    models: dict[str, NamedModelSettings] = {}
    characters: dict[str, CharacterModelSettings] = {}
    embedder: EmbedderSettings = EmbedderSettings()
    database: DatabaseSettings = DatabaseSettings()
    backups: BackupSettings = BackupSettings()
    qdrant: QdrantSettings = QdrantSettings()
    work: WorkSettings = WorkSettings()
    monitoring: MonitoringSettings = MonitoringSettings()
    studio: StudioSettings = StudioSettings()
    diary: DiarySettings = DiarySettings()
    api: ApiSettings = ApiSettings()

    @field_validator("language")
    @classmethod
    def _has_texts(cls, language: str | None) -> str | None:
        if language and not read_locale(language):
            raise ValueError(f"choose one of {', '.join(LANGUAGES)}.")
        return read_locale(language)

    @field_validator(
        "dream_model", "review_model", "fallback_model", "vision_model", "transcription_model", "speech_model"
    )
    @classmethod
    def _has_an_endpoint(cls, other: OtherModelSettings, known: ValidationInfo) -> OtherModelSettings:
        if other.name and not _can_be_reached(other, known):
            raise ValueError("name is set, but the built-in model serves no other. Set base_url beside it.")
        return other

    @field_validator("models")
    @classmethod
    def _can_be_chosen(
        cls, models: dict[str, NamedModelSettings], known: ValidationInfo
    ) -> dict[str, NamedModelSettings]:
        for label, model in models.items():
            if label in (DEFAULT_MODEL, "reset") or not re.fullmatch(r"[\w.-]{1,32}", label):
                raise ValueError(f"“{label}” cannot name a model. Use one short word, not default or reset.")
            if not model.name or not _can_be_reached(model, known):
                lacking = "provider or base_url" if model.name else "name"
                raise ValueError(f"“{label}” has no {lacking}. Set that under [models.{label}].")
        return models

    @field_validator("characters")
    @classmethod
    def _use_named_models(
        cls, characters: dict[str, CharacterModelSettings], known: ValidationInfo
    ) -> dict[str, CharacterModelSettings]:
        for name, own in characters.items():
            if "models" in known.data and own.model not in (None, DEFAULT_MODEL, *known.data["models"]):
                raise ValueError(f"{name} has the model “{own.model}”, but there is no [models.{own.model}].")
        return {name_key(name): own for name, own in characters.items()}

    def adopt(self, newer: "Settings", also: Collection[str] = ()) -> bool:
        """Take over what is set of models and characters, in place, as every part holds this.

        `also` names further sections. Say if any differed.
        """
        live = ("model", "models", "character", "characters")
        sections = [name for name in Settings.model_fields if name.endswith(live) or name in also]
        changed = {name: new for name in sections if (new := getattr(newer, name)) != getattr(self, name)}
        vars(self).update(changed)
        return bool(changed)

    @property
    def describes_pictures(self) -> bool:
        return bool(self.vision_model.name or self.model.sees)

    def can_see(self, model: ModelSettings) -> bool:
        """Whether a chat model is shown pictures."""
        vision = self.vision_model.beside(self.model)
        same = vision is not None and (vision.name, vision.base_url) == (model.name, model.base_url)
        return same if model.sees is None else model.sees

    def speaking_models(self) -> list[ModelSettings]:
        """The models that may be chosen to write replies."""
        return [self.model, *filter(None, (each.beside(self.model) for each in self.models.values()))]

    def chat_models(self) -> dict[str, ModelSettings]:
        """Every chat model that is set up, in full, by its section."""
        others: dict[str, OtherModelSettings] = {
            "dream_model": self.dream_model,
            "review_model": self.review_model,
            "fallback_model": self.fallback_model,
            "vision_model": self.vision_model,
            **{f"models.{label}": model for label, model in self.models.items()},
        }
        whole = {section: other.beside(self.model) for section, other in others.items()}
        return {"model": self.model} | {section: model for section, model in whole.items() if model}


def _can_be_reached(other: OtherModelSettings, known: ValidationInfo) -> bool:
    chat = known.data.get("model")
    return bool(other.base_url or other.provider == IN_PROCESS or chat is None or chat.base_url)
