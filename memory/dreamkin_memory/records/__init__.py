"""The items that a mind can read: messages, memories and summaries."""

from dreamkin_memory.records.memories import Form as Form
from dreamkin_memory.records.memories import Memory as Memory
from dreamkin_memory.records.memories import MemoryKind as MemoryKind
from dreamkin_memory.records.memories import Outcome as Outcome
from dreamkin_memory.records.memories import Provenance as Provenance
from dreamkin_memory.records.memories import Span as Span
from dreamkin_memory.records.memories import When as When
from dreamkin_memory.records.messages import Consent as Consent
from dreamkin_memory.records.messages import Message as Message
from dreamkin_memory.records.messages import Speaker as Speaker
from dreamkin_memory.records.messages import Summary as Summary
from dreamkin_memory.records.messages import label_of as label_of
