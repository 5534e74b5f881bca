"""The form of an export. Within one, `ref` numbers tie memories and growth to their sources."""

from datetime import date
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field, JsonValue

from dreamkin_memory.language.repeats import Repeat
from dreamkin_memory.log.derivation import Role
from dreamkin_memory.log.records import Memory
from dreamkin_memory.log.story_entries import EntryKind
from dreamkin_memory.memories.entities import Relation, Thing

Sources = list[tuple[int, Role]]


class ExportedLine(BaseModel):
    ref: int
    id: str = Field(max_length=220)
    time: AwareDatetime
    speaker: str
    text: str | None  # none if it has expired, and is here only as the source of something
    present: list[str]
    scene: int
    person: int | None
    own: bool  # said by the person whose export this is
    remembered: bool


class ExportedGroupLine(BaseModel):
    group: str
    time: AwareDatetime
    text: str


class ExportedMemory(BaseModel):
    memory: Memory  # its `id` is its ref
    sources: Sources
    things: list[Thing]
    relations: list[Relation]
    raised_at: AwareDatetime | None = None  # when the character last brought it up


class ExportedStep(BaseModel):
    ref: int
    kind: str
    tick: int
    at: AwareDatetime
    model: str | None
    body: dict[str, JsonValue]
    sources: Sources


class ExportedSummary(BaseModel):
    """The running summary of the latest conversation."""

    text: str
    covers: list[int] = Field(min_length=1)  # refs, in order


class CharacterFile(BaseModel):
    name: str
    toml: str
    picture: str = Field(pattern=r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$")  # Base64


class ExportedMind(BaseModel):
    """What one character made of the messages."""

    character: str
    memories: list[ExportedMemory]
    growth: list[ExportedStep]
    dreamt: list[int]  # scenes
    looked_back: list[tuple[int, date, int]]  # scene, day and tick
    barred: list[int]  # refs that dreams must leave alone
    summary: ExportedSummary | None = None
    doubted: list[str] = []  # for the reader: an import leaves them out
    state: ExportedSummary | None = None  # in a story: how things stand, as JSON


class ExportedEntry(BaseModel):
    """A player, the author's note, or a take that was not chosen."""

    kind: EntryKind
    time: AwareDatetime
    name: str
    text: str
    own: bool
    remembered: bool


class StoryDetails(BaseModel):
    name: str
    cast: list[str]
    entries: list[ExportedEntry]


class ExportedReminder(BaseModel):
    character: str
    asked: str  # the message
    about: str | None  # if a model worded it
    due: AwareDatetime
    repeat: Repeat | None


class ExportedPreferences(BaseModel):
    checkins: bool
    voice: bool
    adult: bool  # an import leaves it out, since only the person can vouch for it


class Export(BaseModel):
    dreamkin_export: Literal[1] = 1
    story: StoryDetails | None = None  # if it is of one story
    of: str
    made: AwareDatetime
    timezone: str | None
    characters: list[str]
    messages: list[ExportedLine]
    in_groups: list[ExportedGroupLine]  # the person's own words elsewhere, which an import leaves out
    minds: list[ExportedMind]
    character_files: list[CharacterFile] = []
    reminders: list[ExportedReminder] = []  # an import leaves them out, having no chat to send them to
    preferences: ExportedPreferences | None = None  # none for a group or a story, or if none was ever chosen
    stories: list["Export"] = []  # the rest is real life
