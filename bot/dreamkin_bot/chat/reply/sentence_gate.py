"""Decides how much of a draft may be shown while the model is still writing it."""

import asyncio
import re
from collections.abc import Callable
from itertools import pairwise, takewhile

_SENTENCE_END = re.compile(r"""(?:[!?…؟।]|(?<!\d)\.|\.(?=\s))["”’»)*_~|]*(?=\s|\Z)|[。！？][」』”]?|\n""")
_MAY_END_ONE = re.compile(r"[.!?…؟।。！？\n]")
_LONG_RUN = 250  # characters with no end of a sentence, as in Thai or a ramble
_ALL_IN_QUOTES = re.compile(r'"[^"]*"?\s*')


class SentenceGate:
    """Lets whole sentences through once they pass a check. After one fails, the rest of that draft is held.

    A very long run of words counts as a sentence. Where shown text cannot be rewritten, it is `kept`, and
    every later draft carries on from it.
    """

    def __init__(
        self, speaker: str = "", passes: Callable[[str], bool] | None = None, *, rewrites: bool = True
    ) -> None:
        """Without `passes`, nobody is reading along, and nothing is let through."""
        self._speaker, self._passes, self._rewrites = speaker, passes, rewrites
        self._pieces: list[str] = []
        self._unseen = 0  # characters, since it was last ready
        self._held = False
        self.shown = self.kept = ""
        self.ready = asyncio.Event()  # a sentence may have ended

    @property
    def live(self) -> bool:
        return self._passes is not None

    def take(self, piece: str) -> None:
        self._pieces.append(piece)
        self._unseen += len(piece)
        if not self._held and (self._unseen > _LONG_RUN or _MAY_END_ONE.search("".join(self._pieces[-2:]))):
            self._unseen = 0
            self.ready.set()

    def end_draft(self, whole: str | None = None) -> None:
        """Hold what is left of a draft for review. Further pieces belong to another.

        Pieces that are not in the `whole` text have turned out to be reasoning, and are not kept.
        """
        if whole is not None and not whole.startswith("".join(self._pieces).strip()):
            self.shown = self.kept
        self._pieces, self._held = [], False
        self.kept = "" if self._rewrites else self.shown
        self.ready.clear()

    def start_afresh(self) -> None:
        """Keep nothing of what was shown. Its reader is told that it is taken back."""
        self.shown = self.kept = ""

    def release(self) -> bool:
        """Bring `shown` up to the last whole sentence that passes, and return whether it changed."""
        self.ready.clear()
        draft = "".join(self._pieces).lstrip()
        if self._passes is None or self._held or self._is_undecided(draft):
            return False
        draft, before = without_label(draft, self._speaker), self.shown
        for end in self._ends(draft):
            text = self.carried_on(draft[:end].rstrip())
            if self.shown.startswith(text) or not re.search(r"\w", text):
                continue
            if not ((self._rewrites or text.startswith(self.shown)) and self._passes(text)):
                self._held = True
                break
            self.shown = text
        return self.shown != before

    def carried_on(self, text: str) -> str:
        """Put what is kept in front of a draft, less any of those sentences that the draft opens with."""
        if text.startswith(self.kept):
            return text
        if self.kept.startswith(text):
            return self.kept
        said = {_words(each) for each in _sentences(self.kept)}
        repeated = "".join(takewhile(lambda each: _words(each) in said, _sentences(text))).rstrip()
        if repeated:
            return self.kept + text.removeprefix(repeated)
        ended_a_line = _sentences(f"{self.kept} ")[-1] != " "
        return f"{self.kept}\n{text}" if ended_a_line else f"{self.kept} {text}"

    def _ends(self, draft: str) -> list[int]:
        """Where a draft may be cut. Half a long sentence is shown only where it can be taken back."""
        ends = [0, *(end.end() for end in _SENTENCE_END.finditer(draft))]
        long_run = self._rewrites and len(draft) - ends[-1] > _LONG_RUN
        return [*ends, max(draft.rfind(" "), ends[-1])] if long_run else ends

    def _is_undecided(self, draft: str) -> bool:
        """Whether its opening may yet prove to be a label, or quotation marks that will be taken off."""
        if f"{self._speaker}:".startswith(draft):
            return True
        return not self._rewrites and bool(_ALL_IN_QUOTES.fullmatch(without_label(draft, self._speaker)))


def _sentences(text: str) -> list[str]:
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(ends)]


def _words(sentence: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", sentence.casefold())) or tuple(sentence.split())


def without_label(draft: str, speaker: str) -> str:
    """Models copy the form in which they see others' lines, with their own name in front."""
    return re.sub(rf"\A{re.escape(speaker)}(?: says| replies| answers)?:\s*", "", draft)
