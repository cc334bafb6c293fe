import random
from dataclasses import replace

from webhand.view.diff import difference
from webhand.view.model import Element, Line, View, Zone, word_line


def line(*pieces, zone=Zone.INSIDE):
    return Line("", list(pieces), word_line("", list(pieces)), zone)


def view(lines, **more):
    return View("Title", "http://shop.test/", 1, lines, **more)


def row(n, value=""):
    return (
        line(f"Row {n} of the list", Element(f"e{n}", "textbox", "Qty", value)) if n % 2 else line(f"Text {n}{value}.")
    )


ROWS = [row(n) for n in range(80)]


def test_a_difference_tells_every_change_and_no_other():
    for seed in range(300):
        chance = random.Random(seed)
        lines = list(ROWS)
        for step in range(chance.randint(0, 4)):
            at = chance.randrange(len(lines))
            lines[at : at + 1] = chance.choice([[], [row(100 + step), lines[at]]])
        if chance.random() < 0.5 and ROWS[7] in lines:
            lines[lines.index(ROWS[7])] = row(7, "2")
        told = difference(view(ROWS), view(lines)).splitlines()
        old, new = {one.text for one in ROWS}, {one.text for one in lines}
        assert bool(told) == (old != new)
        assert {text[2:] for text in told if text[0] in "+~"} == new - old
        edited = {ROWS[7].text} if row(7, "2") in lines else set()
        assert {text[2:] for text in told if text[0] == "-"} == old - new - edited


def test_another_document_or_a_great_change_gives_the_whole_view():
    for new in (view(ROWS, document=2), view([row(n) for n in range(100, 180)])):
        assert difference(view(ROWS), new) == new.text


def test_lines_that_scrolled_away_are_not_called_gone():
    told = difference(view(ROWS[:70], whole=False), view(ROWS[5:75], whole=False, scrolled=100))
    assert "\n-" not in told
    assert f"+ {ROWS[74].text}" in told


def test_lines_pushed_past_the_budget_are_not_called_gone():
    below = [replace(one, zone=Zone.BELOW) for one in ROWS]
    told = difference(view(below, whole=False), view([line("Saved"), *below[:-1]], whole=False))
    assert told == "<page>\n+ Saved\n</page>"


def test_a_cover_is_one_note_and_not_a_change_of_every_line():
    covered = [line(Element(f"e{n}", "button", "Go", states=("covered",))) for n in range(50)]
    clear = [line(Element(f"e{n}", "button", "Go")) for n in range(50)]
    assert difference(view(covered), view(clear)) == "The page is no longer covered."


def changed(old, new):
    return difference(view([*ROWS, old]), view([*ROWS, new])).splitlines()[1:-1]


def test_a_line_that_lost_one_of_its_controls_is_told_once():
    name = Element("e200", "link", "Mug")
    old, new = line(name, Element("e201", "button", "Edit")), line(name, Element("e202", "button", "Save"))
    assert changed(old, new) == ['~ [e200] link "Mug" [e202] button "Save"']


def test_options_are_listed_again_only_if_they_changed():
    size = Element("e200", "combobox", "Size", "S", detail='options: "S", "M"')
    assert changed(line(size), line(replace(size, value="M"))) == ['~ [e200] combobox "Size" = "M"']
    assert '"XL"' in changed(line(size), line(replace(size, detail='options: "S", "XL"')))[0]


def test_of_a_long_text_only_the_part_that_changed_is_told():
    text = " ".join(f"word{n}" for n in range(35))
    edited = text.replace("word20", "word20!")
    editor = Element("e200", "textbox", "Body", text)
    for told in changed(line(editor), line(replace(editor, value=edited))), changed(line(text), line(edited)):
        assert len(told) == 1 and told[0].startswith("~") and "word19 word20! word21" in told[0]
        assert "word5" not in told[0] and "word34" not in told[0]


def test_a_new_ref_for_a_bare_button_comes_with_the_line_before_it():
    told = changed(line(Element("e200", "button", "Delete")), line(Element("e201", "button", "Delete")))
    assert told[0] == f"  {ROWS[-1].text}"
