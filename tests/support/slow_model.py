"""A model that stops in the middle of its reply until a test lets it go on."""

import threading

PAUSE = object()


class Script:
    """Answers each call with the next draft, a sequence of pieces. The last is repeated."""

    def __init__(self, *drafts):
        self._drafts, self._go = list(drafts), threading.Semaphore(0)

    def go_on(self):
        self._go.release()

    def __call__(self, asked):
        draft = self._drafts.pop(0) if len(self._drafts) > 1 else self._drafts[0]
        for piece in [draft] if isinstance(draft, str) else draft:
            if piece is PAUSE:
                self._go.acquire(timeout=20)
            else:
                yield piece
