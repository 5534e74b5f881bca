"""The items that a mind can read: messages, memories and summaries."""

from dreamkin_memory.records.memories import Form, Memory, MemoryKind, Outcome, Provenance, Span, When
from dreamkin_memory.records.messages import Consent, Message, Speaker, Summary, label_of

__all__ = [
    "Consent",
    "Form",
    "Memory",
    "MemoryKind",
    "Message",
    "Outcome",
    "Provenance",
    "Span",
    "Speaker",
    "Summary",
    "When",
    "label_of",
]
