from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import pytest
from hypothesis import given, strategies as st

from dreamkin_memory.memories.growth_records import next_tick
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.dials import Dial, Dials
from dreamkin_personality.growth.bonds import Bond, bond_from
from dreamkin_personality.growth.gates import Gates
from dreamkin_personality.growth.introspection import self_narrative
from dreamkin_personality.growth.parameters import GrowthSettings
from dreamkin_personality.growth.persona import Standing, become
from dreamkin_personality.growth.steps import (
    AimStep,
    Aspect,
    Change,
    Edit,
    Meeting,
    Nudge,
    Pull,
    Ruling,
    Sign,
    Step,
    Verdict,
    Weight,
    only,
)
from dreamkin_personality.growth.traits import fits

SETTINGS = GrowthSettings()
IVY = Character(name="Ivy", voice="You speak slowly. You never swear.", dials=Dials(warmth=60))
JAZZ = Edit(Aspect.INTERESTS, "", "You like jazz.")
HABIT = Edit(Aspect.HABITS, "", "When it rains, you tend to hum.")
VOICE = Edit(Aspect.VOICE, "You never swear.", "You almost never swear.")
MEDIUM, HIGH, TURNING = Weight.MEDIUM, Weight.HIGH, Weight.TURNING


class Life:
    def __init__(self, group=False):
        self.steps, self.days, self.tick, self.group = [], {}, 0, group

    def add(self, body):
        self.steps.append(Step(len(self.steps) + 1, 1, self.tick, datetime(2026, 1, 1, tzinfo=UTC), body))

    def scene(self, *bodies, day=None, times=1):
        for _ in range(times):
            that_day = self.days.setdefault(object() if day is None else day, [])
            self.tick = next_tick(self.tick, that_day, SETTINGS.scenes_a_day)
            that_day.append(self.tick)
            for body in bodies:
                self.add(body)
            gates = Gates(SETTINGS, self.steps, self.tick, self.group)
            while decision := gates.decide(partial(fits, self.persona.character)):
                self.add(decision)
        return self

    @property
    def persona(self):
        return become(IVY, self.steps, SETTINGS)

    def has(self, edit):
        return edit.after in getattr(self.persona.character, edit.aspect)

    @property
    def standings(self):
        return list(self.persona.standings.values())


def test_an_interest_needs_one_high_event_or_two_medium_ones():
    assert Life().scene(Sign(JAZZ, HIGH)).has(JAZZ)
    assert not Life().scene(Sign(JAZZ, MEDIUM), Sign(JAZZ, MEDIUM)).has(JAZZ)
    assert Life().scene(Sign(JAZZ, MEDIUM), times=2).has(JAZZ)


@pytest.mark.parametrize(("between", "adopted"), [(7, True), (8, False)])
def test_a_medium_event_lapses_after_eight_scenes(between, adopted):
    life = Life().scene(Sign(JAZZ, MEDIUM)).scene(times=between).scene(Sign(JAZZ, MEDIUM))

    assert life.has(JAZZ) is adopted


def test_a_second_change_to_one_aspect_waits_out_the_cooldown():
    tea = replace(JAZZ, after="You like tea.")
    life = Life().scene(Sign(JAZZ, HIGH)).scene(Sign(tea, HIGH))

    assert not life.has(tea)
    assert life.scene().has(tea)


def test_a_habit_needs_three_scenes_more_than_tell_against_it():
    assert not Life().scene(Sign(HABIT, HIGH), times=2).has(HABIT)
    assert Life().scene(Sign(HABIT, MEDIUM), times=3).has(HABIT)
    assert not Life().scene(Sign(HABIT, Weight.AGAINST)).scene(Sign(HABIT, HIGH), times=3).has(HABIT)


@pytest.mark.parametrize(("medium", "high", "adopted"), [(10, 6, True), (9, 6, False), (30, 5, False)])
def test_a_core_change_needs_sixteen_scenes_six_of_them_high(medium, high, adopted):
    life = Life().scene(Sign(VOICE, MEDIUM), times=medium).scene(Sign(VOICE, HIGH), times=high)

    assert life.has(VOICE) is adopted


def test_many_scenes_in_one_day_cannot_rush_a_gate():
    life = Life().scene(Sign(HABIT, HIGH), day="Monday", times=30)

    assert not life.has(HABIT)
    assert life.scene(Sign(HABIT, MEDIUM), day="Tuesday").has(HABIT)


@pytest.mark.parametrize(("edit", "others"), [(JAZZ, 1), (HABIT, 1), (VOICE, 8)])
def test_one_loud_member_of_a_group_cannot_pass_a_gate_alone(edit, others):
    life = Life(group=True).scene(Sign(edit, HIGH, person=1), times=40)

    assert not life.has(edit)
    assert life.scene(Sign(edit, MEDIUM, person=2), times=others).has(edit)


def test_a_turning_point_skips_the_gate_and_later_scenes_confirm_it():
    life = Life().scene(Sign(VOICE, TURNING))

    assert (life.has(VOICE), life.standings) == (True, [Standing.PROBATION])
    assert life.scene(Sign(VOICE, MEDIUM), times=2).standings == [Standing.HELD]


def test_a_turning_point_that_nothing_bears_out_is_reverted():
    life = Life().scene(Sign(VOICE, TURNING)).scene(times=SETTINGS.probation)

    assert (life.persona.character.voice, life.standings) == (IVY.voice, [Standing.REVERTED])


def test_turning_points_are_rare_and_none_can_be_ordered():
    assert not Life().scene(Sign(HABIT, TURNING)).scene(Sign(VOICE, TURNING)).has(VOICE)
    assert not Life().scene(Sign(VOICE, Weight.ORDERED)).scene(Sign(VOICE, TURNING)).has(VOICE)
    assert not Life().scene(Sign(VOICE, TURNING)).scene(Sign(VOICE, Weight.ORDERED)).has(VOICE)


def test_a_change_that_was_undone_must_earn_its_place_afresh():
    life = Life().scene(Sign(HABIT, HIGH), times=3)
    life.add(Verdict(life.steps[-1].id, Ruling.UNDONE))

    assert not life.scene(Sign(HABIT, HIGH), times=2).has(HABIT)
    assert life.scene(Sign(HABIT, HIGH)).has(HABIT)


def test_a_slow_change_shows_as_a_habit_until_its_own_gate_opens():
    life = Life().scene(Sign(VOICE, HIGH), times=4)
    assert not life.persona.changes

    persona = life.scene(Sign(VOICE, HIGH)).persona
    assert (persona.character.habits, persona.character.voice) == ((VOICE.after,), IVY.voice)

    persona = life.scene(Sign(VOICE, HIGH), times=11).persona
    assert (life.has(VOICE), persona.character.habits, persona.noticed) == (True, (), [])


def test_the_wording_that_a_slow_change_arrives_at_is_not_called_outgrown():
    life = Life().scene(Sign(VOICE, MEDIUM))
    life.add(Change(HABIT, (1,), leaning=VOICE, loosens=(VOICE.before,)))
    assert "giving way" in life.persona.portrayed.voice

    persona = life.scene(Sign(VOICE, TURNING)).persona
    assert (persona.portrayed.voice, persona.noticed) == ("You speak slowly. You almost never swear.", [])


def test_a_turning_point_that_scenes_led_up_to_is_told_as_slow():
    def told(life):
        life.scene(Sign(VOICE, TURNING)).scene(Sign(VOICE, HIGH), times=2)
        return self_narrative(life.persona)[1].text

    slow = told(Life().scene(Sign(VOICE, MEDIUM), times=5))

    assert "all at once" in told(Life())
    assert ("all at once" in slow, "the start of a slow change" in slow) == (False, True)


def test_a_change_that_is_often_ordered_does_not_show_early():
    life = (
        Life().scene(Sign(VOICE, Weight.ORDERED), times=4).scene(times=40).scene(Sign(VOICE, HIGH), times=11)
    )

    assert not life.persona.changes


def test_a_change_built_on_a_turning_point_that_is_reverted_gets_its_evidence_back():
    blues = Edit(Aspect.INTERESTS, JAZZ.after, "You like jazz and blues.")
    life = Life().scene(Sign(JAZZ, MEDIUM))
    life.add(Change(JAZZ, (1,), turning_point=True))
    life.scene(Sign(blues, HIGH), times=2)
    assert life.has(blues)

    life.scene(Sign(JAZZ, Weight.ORDERED))

    assert blues in [each.edit for each in Gates(SETTINGS, life.steps, life.tick).leanings()]
    assert life.persona.carried_over(blues).before == ""


def test_an_authors_edit_keeps_the_growth_that_still_fits():
    steps = Life().scene(Sign(JAZZ, HIGH), Sign(VOICE, TURNING)).steps

    def voice_after(edited):
        persona = become(IVY.model_copy(update={"voice": edited}), steps, SETTINGS)
        assert persona.character.interests == (JAZZ.after,)
        return persona.character.voice

    assert voice_after("You speak fast. You never swear.") == "You speak fast. You almost never swear."
    assert voice_after("You speak slowly.") == "You speak slowly."


def test_growth_cannot_fill_the_prompt():
    life = Life()
    for number in range(10):
        life.scene(Sign(replace(JAZZ, after=f"You like {number}."), HIGH), times=2)

    assert life.persona.character.interests == tuple(f"You like {number}." for number in range(6, 10))


@given(st.lists(st.tuples(st.sampled_from([1, 1, 1, -1]), st.integers(1, 3)), min_size=20, max_size=50))
def test_nudges_are_small_and_keep_a_dial_within_its_band(pulls):
    life, level = Life(), 60
    for direction, repeats in pulls:
        now = life.scene(*[Nudge(Pull(Dial.WARMTH, direction))] * repeats).persona.character.dials.warmth
        assert abs(now - level) <= 1
        assert 45 <= (level := now) <= 75


def test_only_a_core_change_moves_the_band():
    warmer = Pull(Dial.WARMTH, 1)
    life = Life().scene(Sign(JAZZ, HIGH, pull=warmer)).scene(Nudge(warmer), times=30)
    assert life.persona.character.dials.warmth == 75

    life.scene(Sign(VOICE, HIGH, pull=warmer), times=16).scene(Nudge(warmer), times=30)
    assert life.persona.character.dials.warmth == 85
    assert len(only(Change, life.steps)) == 3


def test_a_bond_moves_one_step_a_scene_and_tension_eases():
    life = Life().scene(Meeting(trust=1, tension=1), Meeting(trust=1, tension=1), Meeting(), times=2)
    bond = bond_from(only(Meeting, life.scene(Meeting()).steps), 3)

    assert (bond.familiarity, bond.trust, bond.affection, bond.tension) == (8, 55, 50, 5)


def test_a_character_holds_three_aims_at_most():
    life = Life().scene(*(AimStep(aim, "taken") for aim in "abcd"))
    assert life.persona.character.aims == ("a", "b", "c")

    life.scene(AimStep("a", "retired"), AimStep("e", "taken"), AimStep("z", "advanced", "Far."))
    assert life.persona.character.aims == ("b", "c", "e")


def test_a_bond_still_has_room_after_four_months_of_good_days():
    good_days = [Step(n, 1, n, datetime(2026, 1, 1, tzinfo=UTC), Meeting(1, 1)) for n in range(730)]
    months, years = bond_from(good_days[:120], 3), bond_from(good_days, 3)

    assert 75 < months.familiarity < years.familiarity < 100
    assert 75 < months.trust < 90 < years.trust < 100


def test_a_quarrel_that_was_made_up_is_part_of_a_bond():
    life = Life().scene(Meeting(tension=1)).scene(Meeting())
    assert not bond_from(only(Meeting, life.steps), 3).mended

    assert "made it up" in bond_from(only(Meeting, life.scene(Meeting(tension=-1)).steps), 3).in_words()


def test_a_bond_is_worded_only_where_it_has_moved():
    assert Bond().in_words() == ""
    assert Bond(familiarity=40, trust=40, affection=59, tension=6).in_words() == (
        "You know them well. You are careful with them. Something is a little unsettled between you."
    )
