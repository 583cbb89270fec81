"""Boxes on the page, measured at many sizes of table and window."""

import re
from pathlib import Path

import pytest
from browsing import played, press, settle, start, upload

from blitz_cli._web.lobby import Lobby
from blitz_env import Rules

MEASURE = Path(__file__).with_name("layout.js").read_text()
WINDOWS = [(1280, 720), (1093, 530), (770, 600), (667, 375), (390, 720), (375, 667), (360, 640)]
TOO_LOW = (667, 375)  # where the page has to scroll


def assert_tidy(page, in_sight=None):
    """`in_sight` must be seen without scrolling."""
    faults = []
    for window in WINDOWS:
        page.set_viewport_size({"width": window[0], "height": window[1]})
        faults += [(window, fault) for fault in page.evaluate(MEASURE)]
        if in_sight and window != TOO_LOW:
            bottom = page.eval_on_selector(
                in_sight, "part => part.getBoundingClientRect().bottom + scrollY"
            )
            faults += [(window, f"{in_sight} ends at {bottom}")] * (bottom > window[1])
    assert not faults


@pytest.mark.parametrize("players", [2, 4, 8, 13, 16])
def test_a_studied_match_has_room_for_every_badge(visit, players):
    session = played("threshold", "threshold", 1, players=players, tokens=players % 3 * 2)
    page = visit(Lobby())
    upload(page, session.to_record())
    showdown = next(n for n in session.round_starts()[1:] if session.view(n - 1)["knocker"]) - 1
    for step in showdown - 1, showdown, session.step:
        page.fill("#timeline", str(step))
        page.locator(f"#room[data-step='{step}']").wait_for()
        assert_tidy(page, "#transport" if step < showdown else None)


@pytest.mark.parametrize("players", [2, 16])
def test_a_match_with_a_hint_fits_and_everything_has_a_name(visit, players):
    page = visit(Lobby(rules=Rules(players=players), seed=0))
    start(page)
    press(page, "d", "h")
    assert page.locator(".badge").count()
    assert_tidy(page, "#moves")
    for role in ("button", "combobox", "img"):
        named = page.get_by_role(role, name=re.compile(r"\w"))
        assert named.count() == page.get_by_role(role).count() > 0
    press(page, "q")
    page.click("text=House rules")
    page.click("text=Choose each seat")
    settle(page)
    assert_tidy(page)
