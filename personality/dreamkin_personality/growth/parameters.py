"""The settings of growth."""

from pydantic import Field

from dreamkin_memory import Section


class GrowthSettings(Section):
    """How characters change. Gates are counted in scenes; docs/growth.md explains each."""

    enabled: bool = True
    """Whether characters grow. What they have grown stays when this is off."""

    every_hours: float = Field(20, ge=0)
    """A mind looks back over its new scenes at most this often."""

    scenes_a_day: int = Field(2, ge=1)
    """The most scenes that one day counts as."""

    group_share: float = Field(0.5, gt=0, le=1)
    """The share of a gate's evidence that one member of a group can supply."""

    low_scenes: int = Field(2, ge=1)
    """Interests, opinions, relationships and circumstances need this many medium events, or one high."""

    low_lapse: int = Field(8, ge=1)
    """Their evidence lapses after this many scenes."""

    low_cooldown: int = Field(2, ge=0)
    """Scenes between two changes to one of them."""

    habit_scenes: int = Field(3, ge=1)
    """Scenes of evidence for a habit."""

    habit_lapse: int = Field(40, ge=1)
    """Its evidence lapses after this many scenes."""

    habit_cooldown: int = Field(3, ge=0)
    """Scenes between two changes of habit."""

    arc_scenes: int = Field(5, ge=1)
    """Scenes of evidence after which a coming change of temperament, flaw or voice shows as a habit."""

    core_scenes: int = Field(16, ge=1)
    """Scenes of evidence for a change of temperament, flaw or voice."""

    core_high: int = Field(6, ge=0)
    """How many of those must be of high significance."""

    core_lapse: int = Field(120, ge=1)
    """Their evidence lapses after this many scenes."""

    core_cooldown: int = Field(16, ge=0)
    """Scenes between two changes to one of them."""

    kept_wording: float = Field(0.6, ge=0, le=1)
    """The share of a trait's words that a rewording is asked to keep, unless it is a change of mind."""

    turning_points: bool = True
    """Whether one very significant scene may skip a gate, on probation."""

    turning_gap: int = Field(10, ge=0)
    """Scenes after a turning point before there can be another."""

    probation: int = Field(20, ge=1)
    """Scenes within which a turning point must be borne out."""

    confirmations: int = Field(2, ge=1)
    """How many later scenes must bear it out."""

    dial_step: int = Field(1, ge=0, le=10)
    """How far one scene can nudge a dial, which runs from 0 to 100."""

    dial_band: int = Field(15, ge=0, le=100)
    """How far nudges can take a dial from its authored value. Only a core change moves the band."""

    bond_step: int = Field(3, ge=0, le=20)
    """How far one scene can move a bond, which runs from 0 to 100."""
