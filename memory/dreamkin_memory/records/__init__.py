"""The items that a mind can read: messages, memories and summaries."""

from dreamkin_memory.records.memories import Memory, MemoryKind, Provenance
from dreamkin_memory.records.messages import Consent, Message, Speaker, Summary, label_of

__all__ = ["Consent", "Memory", "MemoryKind", "Message", "Provenance", "Speaker", "Summary", "label_of"]
