"""What characters have witnessed and remember: the log, the access gate, recall, dreams and erasure.

The other packages import from here alone, and never see a table. `__init__.pyi` lists the names. Functions
that take a connection run inside the caller's transaction; `MemoryService` holds what outlasts one.
"""

import lazy_loader

# Each name is imported on first use, so `--help` stays quick and the public diary never loads the database.
__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)

__all__ = ["DreamkinError"]  # the rest may change between releases
