"""Decides which of our people and characters each speaker in a file is."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from dreamkin_bot.transfer.entry import Entry, Side
from dreamkin_memory.errors import DreamkinError
from dreamkin_memory.people import name_key, tidy_name


@dataclass(frozen=True)
class Voice:
    """A speaker as a file knows them."""

    name: str
    nickname: str
    side: Side | None

    @classmethod
    def of(cls, entry: Entry) -> "Voice":
        return cls(entry.speaker, entry.nickname, entry.side)

    @property
    def keys(self) -> list[str]:
        return [name_key(name) for name in (self.name, self.nickname) if name]


def read_aliases(pairs: Iterable[str]) -> dict[str, str]:
    aliases = {}
    for pair in pairs:
        theirs, _, ours = map(tidy_name, pair.rpartition("="))
        if not theirs or not ours:
            raise DreamkinError(f"--as {pair} does not name both sides. Write --as 'THEIR NAME=OURS'.")
        aliases[theirs] = ours
    return aliases


def alias_of(name: str, aliases: Mapping[str, str]) -> str:
    return next((ours for theirs, ours in aliases.items() if name_key(theirs) == name_key(name)), name)


def rename(entry: Entry, ours: Mapping[Voice, str], aliases: Mapping[str, str]) -> Entry:
    present = entry.present and tuple(alias_of(name, aliases) for name in entry.present)
    return replace(entry, speaker=ours[Voice.of(entry)], present=present)


def match_voices(
    voices: Sequence[Voice], aliases: Mapping[str, str], person: str | None, characters: Sequence[str]
) -> dict[Voice, str]:
    """Our name for each voice: by `--as`, or by the same name, or by its side, or else its own.

    An alias that fits nobody is refused, since importing again would not mend the speakers.
    """
    heard = {key for voice in voices for key in voice.keys}
    if unheard := [theirs for theirs in aliases if name_key(theirs) not in heard]:
        names = ", ".join(list(dict.fromkeys(voice.name for voice in voices))[:20])
        raise DreamkinError(f"Nobody in the file is called {unheard[0]}. Give --as one of: {names}.")
    asked = {name_key(theirs): ours for theirs, ours in aliases.items()}
    same = {name_key(name): name for name in (*characters, *filter(None, [person]))}
    matched = {}
    for voice in voices:
        named = [asked[key] for key in voice.keys if key in asked]
        named += [person] if person and voice.side is Side.USER else []
        named += [same[key] for key in voice.keys if key in same]
        if named:
            matched[voice] = named[0]
    if person:
        spoken_for = set(map(name_key, matched.values()))
        silent = (name for name in characters if name_key(name) not in spoken_for)
        assistants = [voice for voice in voices if voice.side is Side.ASSISTANT and voice not in matched]
        matched |= dict(zip(assistants, silent, strict=False))
    return {voice: matched.get(voice, voice.name) for voice in voices}
