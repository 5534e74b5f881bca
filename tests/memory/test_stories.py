"""Nothing crosses between stories, or between a story and real life."""

import itertools
from datetime import UTC

import pytest
from hypothesis import given, strategies as st

from dreamkin_memory import (
    REAL_LIFE,
    Consent,
    EntryKind,
    NewMessage,
    PresentState,
    Publisher,
    Speaker,
    all_erasable,
    branch_story,
    delete_story,
    erase,
    get_place,
    inner_gate,
    log_message,
    merge_people,
    new_story,
    next_to_send,
    note_send_failure,
    open_story,
    post_notice,
    publish,
    read_entries,
    read_state,
    rights_of,
    save_state,
    set_authors_note,
    set_knows_me,
    set_player,
    set_take_aside,
    stories_of,
)
from dreamkin_memory.log.circles import CircleKind
from dreamkin_memory.log.story_entries import worded_entries
from dreamkin_memory.memories.growth_records import lineage
from dreamkin_memory.privacy.audiences.carrying import carry_words
from dreamkin_memory.privacy.expiry import expire
from dreamkin_personality.growth.step_history import FORMS

_numbers = itertools.count()


def begin(world, place, name="Quest", starter="Sam"):
    cast = [world.mind("Wren", place).character]
    story = new_story(world.db, place, name, Speaker(starter, world.person(starter).id), world.tick(), cast)
    return place.in_story(story.id)


@given(
    lines=st.lists(
        st.tuples(st.integers(0, 7), st.sets(st.sampled_from(["Wren", "Otto"]), min_size=1)),
        min_size=4,
        max_size=10,
    ),
    knowing=st.sets(st.integers(0, 3)),
    member=st.booleans(),
)
def test_a_mind_reads_its_own_story_and_only_that_of_real_life_which_it_is_lent(
    world, lines, knowing, member
):
    undo, name = world.db.begin_nested(), f"Sam{next(_numbers)}"
    dm, group, strangers = world.dm(name), world.group(), world.dm(f"Ana{name}")
    if member:
        world.join(name, group)
    stories = [
        begin(world, dm, "A", name),
        begin(world, dm, "B", name),
        begin(world, group, "A"),
        begin(world, group, "B"),
    ]
    whispers = dm.in_story(stories[2].story)
    places = [dm, group, strangers, *stories, whispers]
    lent = {stories[each].story for each in knowing}
    for story in lent:
        set_knows_me(world.db, story, on=True)
    said = []
    for number, (at, present) in enumerate(lines):
        line = world.say(name, places[at], f"line {number}", sorted(present))
        said.append((places[at], present, line.text))
        for witness in present:
            said.append(
                (places[at], {witness}, world.remember(witness, places[at], f"{witness} {number}", line).text)
            )

    for here, character in itertools.product(places, ("Wren", "Otto")):
        may_hear = {here.circle, *([group.circle] if member and here.circle == dm.circle else [])}
        true_here = {here.story, *([REAL_LIFE] if here.story in lent else [])}
        assert world.known_to(character, here) == {
            text
            for place, present, text in said
            if character in present and place.circle in may_hear and place.story in true_here
        }
    undo.rollback()


def test_a_mind_of_real_life_cannot_witness_a_line_of_a_story(world):
    dm = world.dm("Sam")
    line = NewMessage(Speaker("Sam"), "I draw my sword", world.tick(), (world.mind("Wren", dm),))

    with pytest.raises(ValueError, match="own circle and story"):
        log_message(world.db, begin(world, dm), line)


def test_a_story_inherits_no_growth_from_real_life(world):
    server = world.group()
    channel = world.group(CircleKind.RESTRICTED, server)
    elder, real, playing = (world.mind("Wren", place) for place in (server, channel, begin(world, channel)))

    assert lineage(world.db, real) == [elder, real]
    assert lineage(world.db, playing) == [playing]


def test_a_story_stays_a_story_when_its_channel_gets_another_audience(world):
    channel, other = world.group(), world.group()
    story = begin(world, channel)
    world.remember("Wren", story, "Kael swore an oath", world.say("Sam", story, "I swear it"))

    carry_words(world.db, [channel.id], channel.circle.id, other.circle.id)

    assert world.known_to("Wren", other) == set()
    assert world.known_to("Wren", other.in_story(story.story)) == {"I swear it", "Kael swore an oath"}


def furnished(world):
    story = begin(world, world.dm("Sam"))
    open_story(world.db, world.dm("Sam"), story.story)
    sam = Speaker("Kael", world.person("Sam").id)
    set_player(world.db, story, sam, "a knight", Consent.GIVEN, world.tick())
    set_authors_note(world.db, story, sam, "keep it grim", Consent.GIVEN, world.tick())
    knock = world.say("Sam", story, "I knock")
    save_state(world.db, world.mind("Wren", story), None, [knock], PresentState(where="the gate"))
    reply = world.reply(story, "It opens.", to=knock)
    world.remember("Wren", story, "The door opened", reply)
    set_take_aside(world.db, reply, world.tick())
    assert entries(world, story) == ["a knight", "keep it grim", "It opens."]
    assert world.known_to("Wren", story) == {"I knock"}
    assert read_state(world.db, world.mind("Wren", story)).state
    return story


def entries(world, story):
    return [each.text for kind in EntryKind for each in read_entries(world.db, story, kind) if each.text]


def test_withdrawing_erases_stories_with_their_names_players_notes_and_takes(world):
    story = furnished(world)
    rights = rights_of(world.db, world.person("Sam").id, story.in_story(REAL_LIFE), admin=True)

    erase(world.db, all_erasable(world.db, rights, everyones=False), world.tick())

    assert (entries(world, story), stories_of(world.db, story)) == ([], [])
    assert get_place(world.db, story.id).story == REAL_LIFE
    assert not read_state(world.db, world.mind("Wren", story)).state


def test_players_notes_and_takes_expire_with_the_messages(world):
    story = furnished(world)

    expire(world.db, 30, world.tick(days=31))

    assert entries(world, story) == []
    assert not read_state(world.db, world.mind("Wren", story)).state
    assert [each.name for each in stories_of(world.db, story)] == ["Quest"]


def test_deleting_a_story_leaves_real_life_and_the_others(world):
    story, dm = furnished(world), world.dm("Sam").in_story(REAL_LIFE)
    other = begin(world, dm, "Heist")
    world.say("Sam", dm, "my dog is ill")
    world.say("Sam", other, "I knock too")

    delete_story(world.db, story.story, world.tick())

    assert [world.known_to("Wren", each) for each in (story, dm, other)] == [
        set(),
        {"my dog is ill"},
        {"I knock too"},
    ]


@pytest.mark.parametrize("order", [1, -1])
def test_the_stories_of_both_accounts_go_on_once_they_are_linked(world, order):
    played = {name: begin(world, world.dm(name), starter=name) for name in ("Sam", "Sammy")}
    for name, story in played.items():
        line = world.say(name, story, f"{name} knocks")
        world.remember("Wren", story, f"{name} knocked", line)
        save_state(world.db, world.mind("Wren", story), None, [line], PresentState(where=f"{name}'s gate"))

    merge_people(world.db, *[world.person(name).id for name in played][::order])

    for name, story in played.items():
        mind = world.mind("Wren", get_place(world.db, story.id).in_story(story.story))
        own = [*inner_gate(mind).messages(world.db), *inner_gate(mind).memories(world.db)]
        assert [each.text for each in own] == [f"{name} knocks", f"{name} knocked"]
        assert read_state(world.db, mind).state.where == f"{name}'s gate"


def branched(world, place, name):
    last = world.gate("Wren", place).messages(world.db)[-1]
    return place.in_story(branch_story(world.db, place, last, name, last.speaker, FORMS, world.tick()).id)


def test_erasing_reaches_all_that_branches_copied_or_answered_even_past_a_deleted_one(world):
    story, sam = begin(world, world.dm("Sam")), Speaker("Kael", world.person("Sam").id)
    set_player(world.db, story, sam, "born in Zanzibar", Consent.GIVEN, world.tick())
    set_authors_note(world.db, story, sam, "hint at Zanzibar", Consent.GIVEN, world.tick())
    secret = world.say("Sam", story, "I come from Zanzibar")
    world.remember("Wren", story, "Kael is from Zanzibar", secret)
    world.reply(story, "Far indeed.", secret)
    world.reply(story, "Think of Zanzibar.", world.say("Sam", story, "I sit"), recent=[secret])
    middle = branched(world, story, "Middle")
    last = branched(world, middle, "Last")
    world.reply(last, "An islander, then.", world.gate("Wren", last).messages(world.db)[0])
    delete_story(world.db, middle.story, world.tick())
    assert len(world.known_to("Wren", last)) == 6

    world.erase(secret, *worded_entries(world.db, story))

    assert len(world.known_to("Wren", story)) == 2
    assert (world.known_to("Wren", last), entries(world, last)) == (world.known_to("Wren", story), [])


def test_a_branch_is_untouched_by_another_take_player_or_note_in_its_original(world):
    story = furnished(world)
    reply = world.reply(story, "It creaks.", world.say("Sam", story, "I push"))
    world.remember("Wren", story, "The door creaked", reply)
    branch, sam = branched(world, story, "What if"), Speaker("Bron", world.person("Sam").id)

    set_take_aside(world.db, reply, world.tick())
    set_player(world.db, story, sam, "a dwarf", Consent.GIVEN, world.tick())
    set_authors_note(world.db, story, sam, "", Consent.GIVEN, world.tick())

    assert entries(world, branch) == ["a knight", "keep it grim"]
    assert world.known_to("Wren", branch) == {"I knock", "I push", "It creaks.", "The door creaked"}


def test_the_diary_marks_what_is_from_a_story_as_fiction(world, tmp_path):
    for place in (world.dm("Sam"), begin(world, world.dm("Sam"))):
        line = world.say("Sam", place, "I robbed a bank")
        chosen = [line, world.remember("Wren", place, "Sam robbed a bank", line)]
        publish(world.db, world.mind("Wren", place), chosen, line.speaker.person, world.now)

    assert [row.text for row in Publisher(tmp_path, UTC)._rows(world.db)] == [
        "Sam robbed a bank",
        "I robbed a bank",
        "(Fiction, from a story) Sam robbed a bank",
        "(Fiction, from a story) I robbed a bank",
    ]


def test_a_private_notice_that_is_refused_goes_to_the_group_once(world):
    dm, group = world.dm("Sam"), world.group()
    post_notice(world.db, dm.id, "Contacts", otherwise=group.id)

    def refused_in(place):
        notice = next_to_send(world.db, place.id, world.tick(), {})
        if notice:
            note_send_failure(world.db, notice, world.now, None, final=True)
        return notice and notice.text

    assert [refused_in(place) for place in (group, dm, dm, group, group)] == [
        None,
        "Contacts",
        None,
        "Contacts",
        None,
    ]
