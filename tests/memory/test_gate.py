import pytest
from hypothesis import given, strategies as st

from dreamkin_memory.log.circles import CircleKind
from dreamkin_memory.log.records import Consent
from tests.support.world import World

pytestmark = pytest.mark.both_databases


def test_a_secret_told_in_a_dm_never_reaches_the_group(world):
    dm, group = world.dm("Sam"), world.group()
    world.join("Sam", group)
    world.remember("Wren", dm, "Sam is moving away.", world.say("Sam", dm, "I am moving away"))

    assert world.known_to("Wren", group) == set()
    assert world.known_to("Wren", world.dm("Ana")) == set()
    assert world.known_to("Wren", dm) == {"I am moving away", "Sam is moving away."}


def test_a_character_who_was_absent_knows_nothing_of_it(world):
    group = world.group()
    world.say("Sam", group, "both hear this", present=["Wren", "Otto"])
    world.remember("Wren", group, "a memory of it", world.say("Sam", group, "Otto has left"))

    assert world.known_to("Otto", group) == {"both hear this"}


def test_what_is_said_in_one_open_channel_is_known_in_another(world):
    general = world.group()
    world.say("Sam", general, "the picnic is on Friday")

    assert world.known_to("Wren", world.channel(general.circle)) == {"the picnic is on Friday"}


def test_a_restricted_channel_hears_its_server_and_not_the_reverse(world):
    general = world.group()
    staff, other = (world.group(CircleKind.RESTRICTED, parent=general) for _ in range(2))
    world.say("Sam", general, "open")
    world.say("Sam", staff, "staff only")

    assert world.known_to("Wren", staff) == {"open", "staff only"}
    assert world.known_to("Wren", general) == world.known_to("Wren", other) == {"open"}


def test_a_dm_borrows_from_a_group_only_since_joining_and_while_a_member(world):
    group, dm = world.group(), world.dm("Sam")
    before = world.say("Ana", group, "before")
    world.join("Sam", group)
    after = world.say("Ana", group, "after")
    world.remember("Wren", group, "from both", before, after)
    world.remember("Wren", group, "from after", after)
    assert world.known_to("Wren", dm) == {"after", "from after"}

    world.leave("Sam", group)
    assert world.known_to("Wren", dm) == set()


def test_what_is_made_from_a_borrowed_memory_is_lost_with_the_membership(world):
    group, dm = world.group(), world.dm("Sam")
    world.join("Sam", group)
    borrowed = world.remember("Wren", group, "Ana is engaged.", world.say("Ana", group, "I'm engaged"))
    world.remember("Wren", dm, "Sam may need a suit.", borrowed, world.say("Sam", dm, "I own no suit"))
    world.leave("Sam", group)

    assert world.known_to("Wren", dm) == {"I own no suit"}


def test_a_shelf_is_known_everywhere_to_its_own_character_alone(world):
    world.say("Author", world.group(CircleKind.SHELF), "The town has one bridge.")

    assert world.known_to("Wren", world.dm("Sam")) == {"The town has one bridge."}
    assert world.known_to("Otto", world.dm("Sam")) == set()


def test_a_message_without_consent_is_in_view_but_never_recallable(world):
    dm = world.dm("Sam")
    passing = world.say("Sam", dm, "just chatting", consent=Consent.WITHHELD)

    assert world.known_to("Wren", dm) == {"just chatting"}
    assert world.gate("Wren", dm).lasting(world.db, [passing.id]) == {}


PEOPLE = st.sampled_from(["Sam", "Ana"])
GROUPS = st.sampled_from(["open", "staff", "club"])
PLACES = st.one_of(GROUPS, PEOPLE)
CASTS = st.sampled_from([("Wren",), ("Otto",), ("Wren", "Otto")])
STEPS = st.one_of(
    st.tuples(st.just("say"), PLACES, CASTS),
    st.tuples(st.just("remember"), PLACES, CASTS),
    st.tuples(st.sampled_from(["join", "join", "leave"]), GROUPS, PEOPLE),
)


@given(st.lists(STEPS, min_size=8, max_size=30))
def test_every_mind_reads_exactly_what_it_witnessed_and_its_audience_may_hear(store, steps):
    with store.writing() as db:
        world = World(db)
        places = {
            "open": world.group(),
            "club": world.group(),
            "Sam": world.dm("Sam"),
            "Ana": world.dm("Ana"),
        }
        places["staff"] = world.group(CircleKind.RESTRICTED, parent=places["open"])
        joined, said, remembered = {}, {}, {}

        def audible(character, listener, step):
            where, cast, _ = said[step]
            borrowed = joined.get((listener, where), step) < step or (listener, where) == ("staff", "open")
            return character in cast and (where == listener or borrowed)

        for step, (action, where, who) in enumerate(steps):
            if action == "say":
                said[step] = (where, who, world.say("Sam", places[where], f"line {step}", who))
            elif action == "join":
                world.join(who, places[where])
                joined.setdefault((who, where), step)
            elif action == "leave":
                world.leave(who, places[where])
                joined.pop((who, where), None)
            elif sources := [line for line in said if audible(who[0], where, line)][-2:]:
                world.remember(who[0], places[where], f"memory {step}", *(said[line][2] for line in sources))
                remembered[step] = (who[0], where, sources)

        for character in ("Wren", "Otto"):
            for listener, place in places.items():
                expected = {f"line {step}" for step in said if audible(character, listener, step)} | {
                    f"memory {step}"
                    for step, (holder, where, sources) in remembered.items()
                    if holder == character
                    and (where == listener or (listener, where) in {*joined, ("staff", "open")})
                    and all(audible(character, listener, line) for line in sources)
                }
                assert world.known_to(character, place) == expected
        db.rollback()
