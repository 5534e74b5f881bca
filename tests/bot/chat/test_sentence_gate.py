import pytest
from hypothesis import given, strategies as st

from dreamkin_bot.chat.reply.sentence_gate import SentenceGate
from dreamkin_bot.platforms.markup import closed


def gate(*, rewrites=True, speaker="Wren"):
    return SentenceGate(speaker, lambda text: "Rex" not in text, rewrites=rewrites)


def shown_after(sentences, pieces):
    for piece in pieces:
        sentences.take(piece)
        if sentences.ready.is_set():
            sentences.release()
    return sentences.shown


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("oh no, that is", ""),
        ("Oh no. That is", "Oh no."),
        ("oh no\nthat is", "oh no"),
        ("*waves.* Hello th", "*waves.*"),
        ("It costs 3.50 or", ""),
        ("Take 3. Then", "Take 3."),
        ("そうですね。犬の名", "そうですね。"),
        ("हाँ। मुझे", "हाँ।"),
        ("Wren: Hello! And", "Hello!"),
        ("... ", ""),
        ("Yes. He is Rex. He is good. ", "Yes."),
    ],
)
def test_whole_sentences_are_shown_up_to_the_first_that_fails(written, shown):
    assert shown_after(gate(), written) == shown_after(gate(), [written]) == shown


@pytest.mark.parametrize("word", ["and so on", "วันนี้อากาศดีมาก"])
def test_a_long_run_with_no_full_stop_is_shown_up_to_a_space_where_it_can_be_taken_back(word):
    written = " ".join([word] * 30)

    assert len(shown := shown_after(gate(), written)) > len(written) / 2
    assert written.startswith(f"{shown} ")
    assert shown_after(gate(rewrites=False), written) == ""


def test_a_name_with_a_full_stop_is_still_taken_for_a_label():
    assert shown_after(gate(speaker="Dr. Moss", rewrites=False), "Dr. Moss: Sit down. Now") == "Sit down."


def test_quotation_marks_that_may_be_taken_off_are_not_shown_where_they_would_stay():
    sentences = gate(rewrites=False)

    assert shown_after(sentences, '"Hello. Come in."') == ""
    assert shown_after(sentences, " She bows. And") == '"Hello. Come in." She bows.'


@pytest.mark.parametrize(
    ("rewrites", "revision", "shown"),
    [
        (True, "No idea. ", "No idea."),
        (False, "No idea. ", "Hm. Well. No idea."),
        (False, "Hm. Well. No idea. ", "Hm. Well. No idea."),
        (False, "hm! No idea. Well. ", "Hm. Well. No idea. Well."),
        (False, "Well... No idea. ", "Hm. Well. No idea."),
    ],
)
def test_a_revision_replaces_what_was_shown_or_else_carries_on_from_it(rewrites, revision, shown):
    sentences = gate(rewrites=rewrites)
    shown_after(sentences, "Hm. Well. He is Rex. ")
    sentences.end_draft()

    assert shown_after(sentences, revision) == shown


@pytest.mark.parametrize(("first", "gap"), [("Oh, soup. And", " "), ("oh, soup\nand", "\n")])
def test_a_revision_that_was_itself_partly_shown_is_not_doubled(first, gap):
    sentences, revision = gate(rewrites=False), "With leeks.\n\nAnd bread"
    start = shown_after(sentences, first)
    sentences.end_draft()
    shown_after(sentences, revision)
    sentences.end_draft(revision)

    assert sentences.carried_on(revision) == start + gap + revision


@given(st.lists(st.lists(st.sampled_from(["a", "Rex", ".", " ", "\n", '"', "Wren:", "3"])), max_size=3))
def test_text_that_cannot_be_rewritten_only_ever_grows(drafts):
    sentences = gate(rewrites=False)
    for draft in drafts:
        for piece in draft:
            before = sentences.shown
            assert shown_after(sentences, [piece]).startswith(before)
        sentences.end_draft()
        assert sentences.carried_on("".join(draft)).startswith(sentences.shown)
    assert "Rex" not in sentences.shown


@pytest.mark.parametrize(
    ("unfinished", "ending"),
    [
        ("*She turns.", "*"),
        ("*nods* It is ||the butler.", "||"),
        ("||It is *him.", "*||"),
        ("```py\nx = 1", "\n```"),
        ("So 2*3 is *six*.", ""),
    ],
)
def test_formatting_that_is_still_open_is_closed_for_showing(unfinished, ending):
    assert closed(unfinished) == unfinished + ending
