"""Orders in which Chromium reports a navigation, played to the state machine without a browser."""

import itertools

import pytest

from webhand.browser.core.navigation_state import NavigationState

FIRST, SECOND = "https://a.example/first", "https://a.example/second"


def new_state(is_main_frame=True):
    return NavigationState(itertools.count(1).__next__, is_main_frame=is_main_frame)


def pending(is_main_frame=True):
    state = new_state(is_main_frame)
    state.on_started(FIRST, "1", "differentDocument")
    return state


def is_idle(state):
    return not state.requested and state.pending_url is None and "load" in state.lifecycle_events


def test_a_link_is_requested_then_pending_then_loading_then_loaded():
    state = new_state()
    assert is_idle(state)
    state.on_requested()
    assert (state.requested, state.pending_url) == (True, None)
    state.on_started(FIRST, "1", "differentDocument")
    assert (state.requested, state.pending_url) == (False, FIRST)
    state.on_committed("1")
    assert (state.pending_url, state.lifecycle_events) == (None, set())
    state.on_lifecycle_event("DOMContentLoaded")
    assert not is_idle(state)
    state.on_lifecycle_event("load")
    assert is_idle(state)


def test_a_request_reported_after_its_start_is_not_waited_for():
    state = pending()
    state.on_requested()
    assert (state.requested, state.pending_url) == (False, FIRST)


@pytest.mark.parametrize("kind", ["sameDocument", "historySameDocument"])
def test_a_navigation_within_the_document_is_never_pending(kind):
    state = new_state()
    state.on_requested()
    state.on_started(f"{FIRST}#part", "1", kind)
    assert is_idle(state) and state.started_at


@pytest.mark.parametrize("begin", ["on_requested", "on_opened_as_popup"])
@pytest.mark.parametrize("end", ["on_navigated_within_document", "on_request_expired", "on_download"])
def test_a_request_can_end_without_starting(begin, end):
    state = new_state()
    getattr(state, begin)()
    assert state.requested
    getattr(state, end)()
    assert is_idle(state)


def test_a_late_commit_leaves_the_next_navigation_pending():
    state = pending()
    state.on_started(SECOND, "2", "differentDocument")
    state.on_committed("1")
    assert state.pending_url == SECOND
    state.on_committed("2")
    assert state.pending_url is None


def test_any_commit_ends_the_navigation_of_an_iframe():
    state = pending(is_main_frame=False)
    state.on_committed("another")
    assert state.pending_url is None


@pytest.mark.parametrize("order", list(itertools.permutations(["abort", "stop"])))
def test_the_end_of_a_replaced_navigation_does_not_end_the_next(order):
    state = pending()
    state.on_started(SECOND, "2", "differentDocument")
    for event in order:
        assert not (state.on_aborted("1") if event == "abort" else state.on_stopped_loading({"2"}))
        assert state.pending_url == SECOND


@pytest.mark.parametrize("first", ["abort", "stop", "download"])
def test_whichever_event_of_a_download_comes_first_ends_the_navigation(first):
    state = pending()
    ends = {"abort": lambda: state.on_aborted("1"), "stop": lambda: state.on_stopped_loading(())}
    ends.get(first, state.on_download)()
    assert is_idle(state)
    assert state.on_aborted("1")


def test_a_document_that_is_restored_or_stopped_counts_as_loaded():
    restored, stopped = pending(), pending()
    restored.on_committed("1", from_cache=True)
    stopped.on_committed("1")
    stopped.on_stopped_loading(())
    assert is_idle(restored) and is_idle(stopped)


@pytest.mark.parametrize("leave", [True, False])
def test_the_answer_to_beforeunload_resumes_or_cancels(leave):
    state = pending()
    before = state.started_at
    state.on_beforeunload_answered(leave=leave)
    assert (state.requested, state.pending_url) == ((True, FIRST) if leave else (False, None))
    assert state.started_at > before


def test_restamping_puts_a_pending_navigation_after_the_start_of_an_action():
    tick = itertools.count(1).__next__
    state = NavigationState(tick, is_main_frame=True)
    state.on_started(FIRST, "1", "differentDocument")
    action_began = tick()
    assert state.started_at < action_began
    state.restamp()
    assert state.started_at > action_began and state.pending_url == FIRST


def test_a_frame_is_hung_until_it_answers_or_gets_a_new_document():
    state = new_state()
    state.on_timeout()
    state.on_started(FIRST, "1", "differentDocument")
    assert state.hung
    state.on_committed("1")
    assert not state.hung
    state.on_timeout()
    state.on_responsive()
    assert not state.hung


@pytest.mark.parametrize("is_main_frame", [True, False])
def test_a_crash_ends_the_navigation_and_leaves_only_an_iframe_hung(is_main_frame):
    state = pending(is_main_frame)
    state.on_crashed()
    assert (state.pending_url, state.hung) == (None, not is_main_frame)
