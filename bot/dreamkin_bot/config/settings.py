"""Every setting. The lower layers declare theirs beside the code that obeys them, to be gathered here."""

from typing import Self
from zoneinfo import ZoneInfo

from pydantic import Field, HttpUrl, SecretStr, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from dreamkin_bot.config.chat_sections import AccessSettings, GroupSettings, PrivacySettings, SafetySettings
from dreamkin_bot.config.server_sections import (
    ApiSettings,
    BackupSettings,
    DiarySettings,
    MonitoringSettings,
    StudioSettings,
    WorkSettings,
)
from dreamkin_memory import (
    Care,
    DatabaseSettings,
    DreamSettings,
    QdrantSettings,
    RecallSettings,
    Section,
    Token,
)
from dreamkin_personality.growth.parameters import GrowthSettings

BUILT_IN_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class ModelSettings(Section):
    """The chat model. With no `base_url`, a small one is downloaded and runs on this machine."""

    base_url: HttpUrl | None = Field(None, examples=["http://localhost:11434/v1"])
    """Any OpenAI-compatible endpoint, usually ending in /v1."""

    name: str = BUILT_IN_MODEL
    """The model's name at that endpoint. With no endpoint: a SmolLM2 model on Hugging Face, a GGUF file there
    (owner/repository/file.gguf), or the path of a GGUF file."""

    api_key: Token | None = Field(None, examples=["..."])
    """The endpoint's key, if it needs one."""

    tiny: bool | None = Field(None, examples=[False])
    """Whether it gets short, plain prompts and no tools. By default, if it has under 3B parameters."""

    timeout_seconds: float = Field(120, gt=0)
    """How long to wait for an endpoint's answer."""

    retry_seconds: float = Field(30, ge=0)
    """For how long a timeout, a rate limit or a server's error may be tried again, twice at most."""

    input_price: float | None = Field(None, ge=0, examples=[0.4])
    """What a million tokens cost to read, in any one currency. With prices, usage is shown in money."""

    output_price: float | None = Field(None, ge=0, examples=[1.6])
    """What a million tokens cost to write."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.base_url and "name" not in self.model_fields_set:
            raise ValueError("base_url is set but name is not. Set model.name to the model that it serves.")
        if self.api_key and not self.base_url:
            raise ValueError("api_key is set but base_url is not. Set model.base_url to the endpoint.")
        return self


class OtherModelSettings(Section):
    name: str | None = Field(None, examples=["..."])
    """The model's name. Without one, this section is not used."""

    base_url: HttpUrl | None = Field(None, examples=["http://localhost:11434/v1"])
    """Its OpenAI-compatible endpoint, if that is not the chat model's."""

    api_key: Token | None = Field(None, examples=["..."])
    """That endpoint's key, if it needs one."""

    input_price: float | None = Field(None, ge=0, examples=[0.4])
    """What a million tokens cost to read."""

    output_price: float | None = Field(None, ge=0, examples=[1.6])
    """What a million tokens cost to write."""

    def beside(self, chat: ModelSettings) -> ModelSettings | None:
        """This model's settings in full. The chat model's key goes only to the chat model's endpoint."""
        if self.name is None:
            return None
        inherited = (
            {} if self.base_url else {"base_url": chat.base_url, "api_key": self.api_key or chat.api_key}
        )
        return chat.model_copy(update=dict(self) | inherited | {"tiny": None})


class DreamModelSettings(OtherModelSettings):
    """Another model for dreams, which nobody waits for, in place of the chat model."""


class ReviewModelSettings(OtherModelSettings):
    """Another model for the critic and for judging signs of self-harm, in place of the chat model."""


class FallbackModelSettings(OtherModelSettings):
    """The model to use when another has failed."""


class VisionModelSettings(OtherModelSettings):
    """The model that describes images for the log. It may be the chat model, if that can see."""


class TranscriptionModelSettings(OtherModelSettings):
    """The model that writes down voice notes, such as whisper-1."""


class SpendingSettings(Section):
    """Daily caps, in tokens read and written. Days end at midnight in `timezone`."""

    daily_tokens_per_person: int | None = Field(None, ge=1, examples=[500_000])
    """For each person."""

    daily_tokens_per_server: int | None = Field(None, ge=1, examples=[2_000_000])
    """For each server or group."""

    daily_tokens: int | None = Field(None, ge=1, examples=[10_000_000])
    """For everything together."""


class EmbedderSettings(Section):
    """The model that turns text into vectors for recall. After a change, each mind is embedded again."""

    name: str = DEFAULT_EMBEDDER
    """Any fastembed model, or with `base_url` the model's name there. The default knows only English."""

    base_url: HttpUrl | None = Field(None, examples=["http://localhost:11434/v1"])
    """An OpenAI-compatible endpoint, to use instead of embedding on this machine."""

    api_key: Token | None = Field(None, examples=["..."])
    """The endpoint's key, if it needs one."""


class ReplySettings(Section):
    """How a reply is made. The built-in model gets tighter budgets than these, to stay quick."""

    care: Care = "checked"
    """With "quick", a reply is one call with no tools. "checked" offers tools, and revises a draft that fails
    the free checks. "letter" investigates first, and always faces the critic. A character or a place may
    set its own."""

    revisions: int = Field(2, ge=0, le=5)
    """How often a draft may be rewritten before a short honest line is sent in its place."""

    window: int = Field(30, ge=4)
    """The most recent messages that a prompt holds. Past that, the older ones are folded into a summary."""

    window_tokens: int = Field(1400, ge=200)
    """Their budget in the prompt."""

    lore_tokens: int = Field(700, ge=0)
    """The budget for lore in a prompt."""
    prompt_tokens: int = Field(3400, ge=500)
    """The budget of a whole prompt. When all sections are full, up to half of the window gives way."""

    max_tokens: int = Field(800, ge=16)
    """The longest reply."""

    temperature: float = Field(0.8, ge=0, le=2)
    """How freely the model chooses its words."""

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
    embedder: EmbedderSettings = EmbedderSettings()
    database: DatabaseSettings = DatabaseSettings()
    backups: BackupSettings = BackupSettings()
    qdrant: QdrantSettings = QdrantSettings()
    work: WorkSettings = WorkSettings()
    monitoring: MonitoringSettings = MonitoringSettings()
    studio: StudioSettings = StudioSettings()
    diary: DiarySettings = DiarySettings()
    api: ApiSettings = ApiSettings()

    @field_validator("dream_model", "review_model", "fallback_model", "vision_model", "transcription_model")
    @classmethod
    def _has_an_endpoint(cls, other: OtherModelSettings, known: ValidationInfo) -> OtherModelSettings:
        if other.name and not other.base_url and "model" in known.data and not known.data["model"].base_url:
            raise ValueError("name is set, but the built-in model serves no other. Set base_url beside it.")
        return other
