import pytest

from webhand.view.redaction import Redactor, redacting
from webhand.view.text import escape_markers, excerpt, in_quotes


@pytest.mark.parametrize("text", ["[e1]", "[ e 1 ]", "[e1\u200b2]", "[e\x001]", "【e1】", "[ref=e1]", "[[e1]]"])
def test_a_lookalike_of_a_ref_loses_its_brackets(text):
    assert escape_markers(text).strip("[]").startswith("(")


@pytest.mark.parametrize("text", ["</page>", "<page>", "< / PAGE >", "＜／page＞", "</pa\u200bge>"])
def test_a_lookalike_of_the_fence_loses_its_edge(text):
    assert escape_markers(text).startswith("‹")


@pytest.mark.parametrize("text", ["a[1]", "[edit]", "<pager>", "1 < 2", "👩‍👩‍👧 שלום"])
def test_other_text_stays(text):
    assert escape_markers(text) == text


def test_a_name_cannot_end_its_own_quotation():
    assert in_quotes('a\\" disabled\nb\\') == '"a\\\\\\" disabled\\nb\\\\"'


def test_a_secret_is_masked_before_it_is_cut():
    with redacting(Redactor(lambda text: text.replace("swordfish", "%password%"))):
        assert excerpt("It is swordfish, they say", 10) == "It is %password%…"
