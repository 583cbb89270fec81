"""Reviews, hints and disagreements, from the server and on the page."""

import threading
import time

import pytest
from browsing import assert_tidy, hand, press, settle, start, upload, your_call
from playwright.sync_api import expect
from serving import serving

import blitz_agents
import blitz_env
from blitz_cli._web import tables
from blitz_cli._web.lobby import Lobby
from blitz_env import Rules, UserError
from tables import DRAW, KNOCK, discard, record_round

pytestmark = pytest.mark.usefixtures("quick_reviews")


@pytest.fixture
def held_review(monkeypatch):
    """A review that waits after its first move, until the first event. The second is its end."""
    go_on, ended, review = threading.Event(), threading.Event(), blitz_agents.review

    def held(*arguments, progress, **options):
        def note(share):
            progress(share)
            go_on.wait(120)
            progress(share)

        try:
            return review(*arguments, progress=note, **options)
        finally:
            ended.set()

    monkeypatch.setattr(blitz_agents, "review", held)
    yield go_on, ended
    go_on.set()


def wait_for(client, path, ready):
    while not ready(answer := client.get(path)):
        assert answer["status"] == "running"
        time.sleep(0.02)
    return answer


def test_a_review_lets_other_tables_go_on_and_can_be_stopped(held_review, monkeypatch, tmp_path):
    monkeypatch.setattr(tables, "SLICE", 0)
    go_on, ended = held_review
    with serving(Lobby(seed=1)) as client:
        other, table = client.open(None, "greedy"), client.open("random", "greedy", tokens=1)
        path = f"{table}/review?seat=1"

        def begin():
            while client.send("POST", path)[1]["status"] == "playing":
                assert client.get(path) == {"status": "none"}

        begin()
        assert wait_for(client, path, lambda answer: answer["progress"])["progress"] < 1
        assert client.send("POST", f"{other}/moves", {"step": 0, "action": DRAW})[0] == 200
        assert client.send("DELETE", path) == (200, {"status": "none"})
        go_on.set()
        assert ended.wait(120) and client.get(path) == {"status": "none"}
        begin()
        shown = wait_for(client, path, lambda answer: answer["status"] == "done")
        (tmp_path / "match").write_text(client.get(f"{table}/record")["record"])
    (match,) = blitz_env.read_matches(tmp_path / "match")
    found = blitz_agents.review(match, 1, progress=lambda share: None)
    assert shown["error_rate"] == found.error_rate and shown["outcome"] == (match.winner == 1)
    assert [move["step"] for move in shown["moves"]] == [move.step for move in found.moves]


def test_the_hardest_opponent_looks_ahead():
    with serving(Lobby(seed=1)) as client:
        levels = [agent["name"] for agent in client.get("/api/lobby")["agents"] if agent["level"]]
        table = client.open(None, levels[-1], tokens=0)
        client.send("POST", f"{table}/moves", {"step": 0, "action": KNOCK})
        assert client.send("POST", f"{table}/moves", {"step": 1, "action": None})[0] == 200
        assert levels[-1] == "lookahead" and client.get(table)["last_step"] == 2


def test_a_review_is_refused_in_mid_match_and_says_why_it_fails(monkeypatch):
    def refuse(*arguments, **options):
        raise UserError("No review today.")

    monkeypatch.setattr(blitz_agents, "review", refuse)
    monkeypatch.setattr(tables, "SLICE", 60)
    with serving(Lobby(seed=1)) as client:
        mine, watched = client.open(None, "greedy"), client.open("greedy", "greedy", tokens=0)
        for path, words in [
            (f"{mine}/review", "once it is over"),
            (f"{mine}/review?seat=1", "stay hidden"),
            (f"{watched}/review?seat=2", "seat must be"),
        ]:
            assert words in client.send("POST", path)[1]["error"]
        client.send("POST", f"{watched}/review")
        failed = wait_for(client, f"{watched}/review", lambda answer: "problem" in answer)
        assert failed["problem"] == "No review today."


def test_after_a_match_a_mistake_is_one_click_away(visit, held_review):
    page = visit(Lobby(rules=Rules(tokens=0), seed=9))
    start(page)
    assert page.is_hidden("#review")
    step, cards = page.get_attribute("#room", "data-step"), hand(page, 0)
    press(page, "k")
    your_call(page)
    expect(page.locator("#findings")).to_contain_text("Judging each move… 100%")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("#review-progress")).to_be_hidden()
    held_review[0].set()
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#error-rate")).to_contain_text("1 mistake in 1 move. Error rate: ")
    assert page.locator("#graph circle").count() == 1 and page.is_visible("#result")
    assert_tidy(page)
    mistake = page.locator("#mistakes button")
    assert all(words in mistake.inner_text() for words in ("Knock", "points", "Better: "))
    mistake.click()
    expect(page.locator("#step-count")).to_contain_text(f"{step} / ")
    expect(mistake).to_have_attribute("aria-current", "true")
    assert (hand(page, 0), hand(page, 1)) == (cards, [None] * 3)
    press(page, "End")
    page.click("#graph circle")
    expect(page.locator("#room")).to_have_attribute("data-step", step)


def test_study_gives_reasons_and_says_whose_moves_it_looked_at(visit, tmp_path):
    deck, moves = "2C AC 3D JC 4H 6C 5C 5D", [KNOCK, DRAW, discard("6C")]
    page = visit(Lobby())
    upload(page, record_round(tmp_path / "round.jsonl", deck, moves).read_text())
    page.select_option("#adviser", "threshold")
    press(page, "End", "ArrowLeft", "h")
    expect(page.locator("#prompt")).to_contain_text("Keeps 27 in clubs, with no draw to come.")
    page.select_option("#adviser", "random")
    press(page, "Home")
    expect(page.locator("#advice .bar")).to_have_count(3)
    assert sum(int(text[:-1]) for text in page.locator("#advice .bar").all_inner_texts()) == 100
    page.select_option("#eye", "0")
    press(page, "j")
    expect(page.locator("#message")).to_contain_text("later move by Seat 0")
    expect(page.locator("#message")).to_contain_text("It looked at this seat alone.")
    page.click("#review-toggle")
    settle(page)
    expect(page.locator("#mistakes")).to_contain_text("tokens")  # a single round has no match
