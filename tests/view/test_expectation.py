import pytest

from webhand.view.expectation import is_shown


@pytest.mark.parametrize(
    ("wanted", "page"),
    [("thank you", "THANK\n you!"), ("Saved", "SAVED"), ("€27.00", "Total: € 27.00."), ("保存した", "変更を保存した")],
)
def test_case_and_spacing_do_not_matter(wanted, page):
    assert is_shown(wanted, [page])


@pytest.mark.parametrize(
    ("wanted", "page"),
    [("27", "127"), ("27", "27.50"), ("saved", "unsaved"), ("Saved", "It was not saved"), ("Saved", "Save Delete")],
)
def test_text_with_another_meaning_does_not_match(wanted, page):
    assert not is_shown(wanted, [page])
