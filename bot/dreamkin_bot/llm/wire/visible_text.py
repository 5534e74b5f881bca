"""Takes reasoning and wrappers out of a model's text as it arrives, and leaves any mention of them in.

Some models mark only the end of their reasoning. If such a model is not known by name, its first reply may
show reasoning until that ends.
"""

import re

_XML_THOUGHTS = ("think", "thinking", "thought", "reasoning", "seed:think", "mm:think")
_XML_CALLS = ("tool_call", "tools")  # a small model may take the tag of its list of tools for that of a call
_HIDDEN = {  # what opens a passage that is not for the reader, and what closes it
    **{f"<{tag}>": f"</{tag}>" for tag in (*_XML_THOUGHTS, *_XML_CALLS)},
    "[think]": "[/think]",  # Magistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|channel>": "<channel|>",  # Gemma 4
    "<|tool_call>": "<tool_call|>",
    "<unused94>": "<unused95>",  # MedGemma
    "<|channel|>analysis": "<|end|>",  # gpt-oss
    "<|channel|>commentary": "<|end|>",
    "<|think|>": "<|end|>",  # Solar
    "<|start_thinking|>": "<|end_thinking|>",  # Command
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThinker
    "<|inner_prefix|>": "<|inner_suffix|>",  # Apertus
    "here are my reasoning steps:": "[begin final response]",  # Apriel
    "analysis": "assistantfinal",  # gpt-oss, from a server that strips its special tokens
    "[tool_calls]": "</s>",  # Mistral
}
_WRAPPERS = (
    *("<answer>", "</answer>", "<response>", "</response>", "[end final response]"),
    *("<|start|>assistant", "<|channel|>final<|message|>", "<|return|>", "<|end|>"),
    *("<|begin|>assistant", "<|content|>", "<|begin_of_box|>", "<|end_of_box|>"),
    *("<|start_response|>", "<|end_response|>", "<|begin_of_solution|>", "<|end_of_solution|>"),
    *(
        "</s>",
        "<|im_end|>",
        "<|eot_id|>",
        "<|endoftext|>",
        "<end_of_turn>",
        "<turn|>",
        "<｜end▁of▁sentence｜>",
    ),
)
_MARKERS = {*_HIDDEN, *_HIDDEN.values(), *_WRAPPERS}
_MARKER = re.compile("|".join(map(re.escape, sorted(_MARKERS))), re.IGNORECASE | re.ASCII)
_BEGINNINGS = {marker[:length] for marker in _MARKERS for length in range(1, len(marker))}
_LONGEST = max(map(len, _MARKERS))
_MISTRAL_CALL = re.compile(r"\s*(\w+)\[ARGS\](.*)", re.DOTALL)
_QUOTES = tuple("`\"'“‘«")


class VisibleText:
    """Feed it each piece, and then `finish`. Both return what may be shown next.

    Some chat templates open the reasoning themselves, so that only its end is marked. For a model known to
    do so, `in_thought` holds all text back until then. For any other, `text` is put right when the end comes.
    """

    def __init__(self, *, in_thought: bool = False) -> None:
        self.text = ""
        self.reasoned = False
        self.began_in_thought = False
        self.holding = in_thought
        self.written_calls: list[str] = []  # calls of tools that the model wrote into its text
        self._given = 0  # how much of `text` has been returned
        self._pending = ""
        self._opener = ""  # of the hidden passage that `_pending` is in

    def feed(self, piece: str) -> str:
        searched = max(len(self._pending) - _LONGEST, 0)
        self._pending += piece
        self._scan(searched, final=False)
        return "" if self.holding else self._fresh()

    def finish(self, *, cut_off: bool = False) -> str:
        if self._opener.lower() == "[tool_calls]":  # the end of the text closes it
            self._pending += "</s>"
        self._scan(0, final=True)
        in_prose = self.text.strip() or self._opener[:1].isalpha()
        if self._opener and in_prose and not cut_off:  # never closed, so it opened nothing
            self.text += self._opener + self._pending
        elif self._opener or (self.holding and cut_off):
            self.text, self.reasoned = "" if self.holding else self.text, True
        self.text = self.text.strip()
        return self._fresh()

    def _fresh(self) -> str:
        fresh = self.text[self._given :].rstrip()
        self._given += len(fresh)
        return fresh

    def _scan(self, searched: int, *, final: bool) -> None:
        while self._leave_hidden(searched):
            found, searched = _MARKER.search(self._pending), 0
            if found is None:
                return self._pass(len(self._pending) if final else _unfinished_marker(self._pending))
            marker, after = found[0], self._pending[found.end() :][:1]
            self._pass(found.start())
            if not after and not final:  # the next character tells a marker from a mention of one
                return None
            if self._is_mention(marker.lower(), after):
                self._pass(len(marker))
            else:
                self._obey(marker)
        return None

    def _leave_hidden(self, searched: int) -> bool:
        """Skip to the end of the hidden passage, if there is one. False if that end has not come."""
        if self._opener:
            closer = re.compile(re.escape(_HIDDEN[self._opener.lower()]), re.IGNORECASE)
            if (end := closer.search(self._pending, searched)) is None:
                return False
            if self._opener.lower().strip("<>") in _XML_CALLS:
                self.written_calls.append(self._pending[: end.start()])
            elif call := _MISTRAL_CALL.fullmatch(self._pending[: end.start()]):
                self.written_calls.append(f'{{"name": "{call[1]}", "arguments": {call[2]}}}')
            else:
                self.reasoned |= bool(self._pending[: end.start()].strip())
            self._opener, self._pending, self.holding = "", self._pending[end.end() :], False
        return True

    def _pass(self, length: int) -> None:
        self.text, self._pending = (self.text + self._pending[:length]).lstrip(), self._pending[length:]

    def _obey(self, marker: str) -> None:
        self._pending = self._pending[len(marker) :]
        if marker.lower() in _HIDDEN:
            self._opener = marker
        elif marker.lower() not in _WRAPPERS:
            self.reasoned = self.began_in_thought = self.began_in_thought or bool(self.text)
            self.text, self._given, self.holding = "", 0, False

    def _is_mention(self, marker: str, after: str) -> bool:
        before = self.text
        if marker == "analysis" and not after.isupper():  # as a marker, it runs into the first word
            return True
        if not before:
            return False
        in_code = before.count("```") % 2 or before.rpartition("\n")[2].count("`") % 2
        if not self.holding and (in_code or (before.endswith(_QUOTES) and after in _QUOTES + tuple("”’»"))):
            return True
        if marker in _HIDDEN:
            return not marker.startswith(("<", "[", "◁")) or after == " " or not _at_a_break(before)
        if marker == "</s>" and "<s>" in before:  # struck-out text
            return True
        if any(closer == marker and opener in before.lower() for opener, closer in _HIDDEN.items()):
            return True
        return before.endswith(" ") and after in tuple(" .,;:?!)") and not _at_a_break(before)


def _at_a_break(text: str) -> bool:
    """Whether a sentence has just ended, or there is only a speaker's name."""
    return text.rstrip(" ").endswith(tuple("\n.!?…。！？*")) or bool(re.fullmatch(r"\w+: ?", text))


def _unfinished_marker(text: str) -> int:
    """Where the tail begins that may yet grow into a marker."""
    starts = range(max(len(text) - _LONGEST, 0), len(text))
    return next((start for start in starts if text[start:].lower() in _BEGINNINGS), len(text))
