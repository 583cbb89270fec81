"""The page, in a real browser."""

import itertools
import shutil
import threading
from pathlib import Path

from browsing import (
    PHONE,
    download,
    hand,
    needs_chromium,
    played,
    press,
    retype,
    start,
    upload,
    your_call,
)
from playwright.sync_api import expect

from blitz_cli._web import tables
from blitz_cli._web.lobby import Lobby
from blitz_env import Rules, action_name, read_matches

DATA = Path(__file__).parents[2] / "data"
MARKUP = "<img src=x onerror=alert(1)>"


def test_a_whole_match_by_keyboard_alone(visit, tmp_path):
    page = visit(Lobby(rules=Rules(tokens=1), seed=1, record=tmp_path / "all.jsonl"))
    while page.evaluate("document.activeElement.id") != "start":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    showdowns = []
    for turn in itertools.count():
        your_call(page)
        if page.is_visible("#result"):
            showdowns.append((page.inner_text("#result"), hand(page, 1)))
            if page.is_visible("#again"):
                break
            press(page, "Enter")  # the focus has gone to Next round
        elif turn % 3 == 2 and page.is_enabled("#knock"):
            press(page, "k")
        else:
            press(page, "dt"[turn % 2], "3")
    (match,) = download(page, tmp_path)
    assert match.finished and [match] == read_matches(tmp_path / "all.jsonl")
    assert f"{['You', 'Ada'][match.winner]} won the match" in showdowns[-1][0]
    for (words, cards), scored in zip(showdowns, match.rounds, strict=True):
        assert None not in cards
        assert scored.ending == "blitz" or f"lowest hand, {min(scored.values)}." in words
    page.get_by_role("button", name="Study this match").press("Enter")
    expect(page.locator("#step-count")).to_contain_text("0 / ")
    assert None not in hand(page, 1)


def test_tapping_a_hint_a_reload_and_a_second_tab(visit):
    page = visit(Lobby(["remembering:make"], seed=1), PHONE)
    start(page)
    assert hand(page, 1) == [None] * 3
    top = page.get_attribute("#discards .card", "data-card")
    page.select_option("#pace", label="Fast")  # so that the cards fly
    needs_chromium(page, "tap")
    page.tap("#hint")
    expect(page.locator("#advice tbody tr")).to_have_count(3)
    page.select_option("#adviser", "remembering:make")
    expect(page.locator("#advice tr", has_text="Draw")).to_contain_text("100%")
    page.tap("#discards")
    discards = page.get_by_role("button", name="Discard the")
    expect(discards).to_have_count(3)
    held = hand(page, 0)
    page.reload()
    your_call(page)
    assert hand(page, 0) == held and top in held
    expect(page.locator("#adviser")).to_have_value("remembering:make")

    twin, stranger = page.context.new_page(), page.context.new_page()
    twin.goto(page.url)
    stranger.goto(page.url.partition("#")[0])
    start(stranger)
    others = hand(stranger, 0)
    twin.get_by_role("button", name="Discard the").last.tap()
    for tab in (page, twin):
        expect(tab.locator("#room")).to_have_attribute("data-step", "4")
    assert hand(page, 0) == hand(twin, 0) == held[:3] and hand(stranger, 0) == others != held


def test_a_small_game_and_the_choice_of_an_adviser(visit):
    solution = str(DATA / "solution-v1.safetensors")  # of the tiny game
    page = visit(Lobby([solution], Rules.named("tiny"), seed=1))
    start(page)
    step = page.get_attribute("#room", "data-step")
    page.focus("#adviser")
    press(page, "ArrowDown", "ArrowDown")
    expect(page.locator("#adviser")).to_have_value("threshold")
    assert page.get_attribute("#room", "data-step") == step and page.is_hidden("#advice table")
    page.select_option("#adviser", solution)
    press(page, "h")  # the list has the focus, and leaves the game's keys to the game
    expect(page.locator("#advice tbody tr")).to_have_count(3)
    expect(page.locator("#notices")).to_contain_text("champion-v1 was made for")


def test_playing_a_record_leaves_the_controls_in_use_alone(visit):
    page = visit(Lobby())
    page.set_input_files("#file", DATA / "matches-v1.jsonl")
    page.click("#run")
    choice = page.query_selector("#eye option")
    page.locator("#match").select_text()
    page.keyboard.type("2")
    step = int(page.get_attribute("#room", "data-step"))
    page.wait_for_function(f"() => document.getElementById('room').dataset.step > {step}")
    assert page.input_value("#match") == "2" and choice.evaluate("option => option.isConnected")
    page.hover("#timeline")
    page.mouse.down()
    expect(page.locator("#run")).to_have_text("Play")


def test_stepping_through_a_record(visit, tmp_path):
    session = played("threshold", "random", seed=2, players=3)
    page = visit(Lobby())
    upload(page, session.to_record() * 2, MARKUP)
    expect(page.locator("#seat-1")).to_contain_text("random-v0")

    def assert_at(step, seat=None):
        expect(page.locator("#step-count")).to_have_text(f"{step} / {session.step}")
        players = session.view(step, seat)["players"]
        assert [hand(page, n) for n in range(3)] == [player["cards"] for player in players]

    for key, step in [("ArrowRight", 1), ("ArrowRight", 2), ("ArrowLeft", 1)]:
        press(page, key)
        assert_at(step)
    for key, step in [("]", session.round_starts()[1]), ("End", session.step), ("Home", 0)]:
        press(page, key)
        assert_at(step)
    page.select_option("#adviser", "threshold")
    page.select_option("#eye", "1")
    press(page, "j")
    differs = session.next_disagreement("threshold", 0, 1)
    assert_at(differs, 1)
    expect(page.locator("#advice")).to_contain_text("It would play another move")
    verb = action_name(session.view(differs)["made"]).split()[0]
    expect(page.locator("#advice tr", has_text="played")).to_contain_text(verb.title())
    page.wait_for_url(f"**step={differs}&seat=1*")
    page.reload()
    assert_at(differs, 1)
    press(page, "h")
    expect(page.locator("#advice")).to_contain_text("Wins")
    assert len(download(page, tmp_path)) == 1
    press(page, "q")
    expect(page.locator("#tables")).to_contain_text(MARKUP)
    assert not page.locator("img").count()


def test_watching_under_house_rules_with_an_oddly_named_agent(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "SLICE", 0)  # so that End takes many requests
    policy = tmp_path / f"{MARKUP}.safetensors"
    shutil.copy(DATA / "policy-v1.safetensors", policy)
    page = visit(Lobby([str(policy)], seed=1))
    page.click("text=House rules")
    retype(page, "[name=tokens]", "0")
    page.select_option("[name=knocker_penalty]", "1")
    page.click("#watch")
    expect(page.locator("#log")).to_contain_text("discarded")  # it plays by itself
    press(page, "End")
    expect(page.locator("#result")).to_contain_text("won the match")
    expect(page.locator("#seat-1")).to_contain_text(MARKUP[-13:])
    expect(page.locator("#notices")).to_contain_text(
        "has 0 tokens each, a failed knock that costs 1 token"
    )
    press(page, "?")
    expect(page.locator("#rules")).to_contain_text("lowest alone loses one")
    expect(page.locator("#rules")).to_contain_text("you are on your face")
    assert not page.locator("img").count()


def test_the_page_says_so_until_a_match_is_recorded(visit, tmp_path):
    record = tmp_path / "out.jsonl"
    page = visit(Lobby(rules=Rules(tokens=0), seed=1, record=record))
    start(page)
    record.unlink()
    record.mkdir()
    press(page, "k")
    expect(page.locator("#again")).to_be_visible()
    expect(page.locator("#unsaved")).to_contain_text("out.jsonl: Is a directory")
    record.rmdir()
    expect(page.locator("#unsaved")).to_be_hidden()
    assert [match.finished for match in read_matches(record)] == [True]


def test_the_page_says_when_it_waits_for_the_compiler(visit, monkeypatch):
    lobby, compiled = Lobby(seed=1), threading.Event()
    open_match = lobby.open_match
    monkeypatch.setattr(lobby, "open_match", lambda *a: compiled.wait(60) and open_match(*a))
    page = visit(lobby)
    page.click("#start")
    expect(page.get_by_role("status")).to_contain_text("Compiling")
    compiled.set()
    your_call(page)
    assert page.is_hidden("#waiting")
