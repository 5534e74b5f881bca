"""How much care is taken over a reply. The settings, a character and a place can each say."""

from typing import Literal

Care = Literal["quick", "checked", "letter"]
