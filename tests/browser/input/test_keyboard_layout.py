from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from webhand.browser.input.keyboard_layout import MODIFIERS, chord_events, key_for, parse_keys
from webhand.browser.input.locate import read_target
from webhand.errors import ActionError

seeded = settings(derandomize=True, database=None, deadline=None)
KEYS = st.sampled_from(["Enter", "Tab", "F5", "ArrowUp"]) | st.characters(min_codepoint=33, max_codepoint=126)
CHORDS = st.tuples(st.lists(st.sampled_from(list(MODIFIERS)), unique=True), KEYS).map(lambda c: [*c[0], c[1]])


@seeded
@given(st.lists(CHORDS, min_size=1, max_size=4))
def test_chords_are_read_as_written(chords):
    parsed = parse_keys(" ".join("+".join(chord) for chord in chords))
    assert [[key.key for key in chord] for chord in parsed] == chords


def test_other_spellings_mean_the_same():
    assert parse_keys("ctrl + a") == parse_keys("Control+a") == parse_keys("CONTROL+KeyA")


@seeded
@given(CHORDS)
def test_every_key_that_goes_down_comes_up(chord):
    events = chord_events(parse_keys("+".join(chord))[0])
    downs, ups = events[: len(chord)], events[len(chord) :]
    assert [event["code"] for event in downs] == [event["code"] for event in reversed(ups)]
    assert {event["type"] for event in ups} == {"keyUp"}


@seeded
@given(st.characters(exclude_characters="\n\t"))
def test_each_character_types_itself(character):
    assert chord_events([key_for(character)])[0]["text"] == character


@seeded
@given(st.text() | st.text("+ aCtrl"))
def test_any_text_is_keys_or_a_plain_error(text):
    with suppress(ActionError):
        assert all(parse_keys(text))


@seeded
@given(st.integers(1, 10**9), st.sampled_from(["e{}", " [e{}] ", "@e{}", "ref=e{}", '[e{}] button "Pay"']))
def test_a_ref_is_read_however_a_model_copies_it(number, form):
    assert read_target(form.format(number)) == ("ref", f"e{number}")


@seeded
@given(st.integers(-9999, 9999), st.integers(0, 99999), st.sampled_from(["{},{}", "({}, {})", "[{}, {}]"]))
def test_a_point_is_read_as_written(x, y, form):
    assert read_target(form.format(x, y / 10)) == ("point", (x, y / 10))


@seeded
@given(st.sampled_from(["#", ".", "//", "div "]), st.text())
def test_all_else_is_a_selector(start, rest):
    assert read_target(start + rest) == ("selector", (start + rest).strip())
