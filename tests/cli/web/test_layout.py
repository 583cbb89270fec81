"""Boxes on the page, measured at many sizes of table and window."""

import re

import pytest
from browsing import assert_tidy, press, settle, start, upload

from blitz_agents import Session
from blitz_cli._web.lobby import Lobby
from blitz_env import Rules


def one_knocked_round(players):
    """Seats have tokens in a row, a count of them, or none."""
    rules = Rules(players=players, tokens=[0, 4, 99][players % 3])
    session = Session("random", player="greedy", rules=rules, seed=2)
    while session.waiting == "agent":
        session.advance()
    assert session.view()["knocker"] is not None
    return session


def test_a_studied_match_has_room_for_every_badge(visit):
    page = visit(Lobby())
    for players in 3, 8, 15, 16:
        upload(page, one_knocked_round(players).to_record())
        press(page, "End")
        assert_tidy(page)
        press(page, "ArrowLeft")
        assert_tidy(page, "#transport")
        page.click("#home")
        page.locator("#start").wait_for()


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
