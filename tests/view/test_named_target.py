import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webhand.errors import ActionError
from webhand.view.named_target import NamedTarget
from webhand.view.text import in_quotes

seeded = settings(derandomize=True, deadline=None, max_examples=400)
AWKWARD = ['"', "\\", " beside ", " inside ", "\n", "\\n", " ", "e12", "role=", "*"]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=3), max_size=6).map("".join)
roles = st.sampled_from([None, "button", "row", "h1", "text"])


def targets(inside):
    return st.builds(NamedTarget, roles, st.none() | texts, st.none() | texts, inside)


@seeded
@given(st.recursive(targets(st.sampled_from([None, "e12"])), targets, max_leaves=3))
def test_any_target_is_read_back_from_its_text(target):
    assert NamedTarget.parse(str(target)) == target


@seeded
@given(texts.filter(lambda text: "\n" not in text))
def test_a_name_is_read_as_a_view_prints_it(name):
    assert NamedTarget.parse(f"link {in_quotes(name)}") == NamedTarget("link", name)


def test_the_syntax():
    wanted = NamedTarget("button", "Remove", "Blue mug", NamedTarget("table", "Cart"))
    assert NamedTarget.parse('button "Remove" beside "Blue mug" inside table "Cart"') == wanted
    assert NamedTarget.parse('checkbox beside "Ann" inside [e3]') == NamedTarget("checkbox", None, "Ann", "e3")
    assert NamedTarget.parse('link "Next "page""') == NamedTarget("link", 'Next "page"')


@pytest.mark.parametrize("selector", ["table", "table *", "*", 'a[title="x"]', "div inside", "#id", '//a[.="x"]', ""])
def test_a_selector_is_not_a_named_target(selector):
    assert NamedTarget.parse(selector) is None


def test_a_bad_role_or_container_is_refused():
    with pytest.raises(ActionError, match="not a role"):
        NamedTarget('button "x"', None)
    with pytest.raises(ActionError, match="inside takes a ref"):
        NamedTarget("button", "Go", inside="#cart")
