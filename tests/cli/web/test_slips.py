"""What somebody who is new to the page does by accident, or fails to see."""

import shutil
from pathlib import Path

from browsing import (
    PHONE,
    download,
    hand,
    needs_chromium,
    played,
    press,
    retype,
    settle,
    start,
    upload,
    your_call,
)
from playwright.sync_api import expect

from blitz_cli._web.lobby import Lobby
from blitz_env import Rules

DATA = Path(__file__).parents[2] / "data"
FOCUS_FAULTS = """() => {
  const focused = document.activeElement;
  const { top, bottom, height } = focused.getBoundingClientRect();
  const style = getComputedStyle(focused);
  const faults = {
    lost: focused === document.body || !height,
    disabled: focused.disabled,
    "out of sight": top < -1 || bottom > innerHeight + 1,
    "without a ring": style.outlineStyle === "none" || style.maskImage !== "none",
  };
  return Object.keys(faults).filter((name) => faults[name]).map((name) => `${focused.id} ${name}`);
}"""


def test_the_lobby_keeps_choices_and_closes_one_table(visit, tmp_path):
    runs = [tmp_path / f"rate-{n}" / "long-and-the-same.safetensors" for n in (1, 2)]
    for run in runs:
        run.parent.mkdir()
        shutil.copy(DATA / "policy-v1.safetensors", run)
    lobby = Lobby(list(map(str, runs)), seed=1)
    for _ in range(3):
        lobby.open_match({}, [None, "greedy"])
    page = visit(lobby)
    assert page.locator("#levels b").all_inner_texts()[-3:] == ["Expert", "rate-1", "rate-2"]

    page.get_by_role("button", name="Close Table 3").click()
    expect(page.locator("#tables b")).to_have_text(["Table 2", "Table 1"])
    page.get_by_role("button", name="Close Table 2").dblclick()
    expect(page.locator("#tables b")).to_have_text(["Table 1"])
    settle(page)
    assert page.is_hidden("#message") and len(lobby.describe()["tables"]) == 1

    page.check("[name=level][value=greedy]")
    page.fill("#players", "4")
    page.click("text=Choose each seat")
    page.locator("#seats select").nth(3).select_option("search")
    for players in "2", "6":
        page.fill("#players", players)
    chosen = page.locator("#seats select:visible").evaluate_all("all => all.map(f => f.value)")
    assert chosen[1:] == ["greedy", "greedy", "search", "greedy", "greedy"]

    page.click("text=House rules")
    for wrong in "", "121", "1.5":
        retype(page, "[name=max_laps]", wrong)
        page.click("text=House rules")
        page.click("#start")
        expect(page.locator("[name=max_laps] + .wrong")).to_be_visible()
        expect(page.locator("[name=max_laps]")).to_be_focused()
    retype(page, "[name=max_laps]", "1")
    assert not page.locator(".wrong").count()
    page.click("#help")
    expect(page.locator("#rules")).to_contain_text("A lap is one turn for each player.")
    expect(page.locator("#rules")).to_contain_text("after 1 lap.")
    expect(page.locator("#rules")).to_contain_text("Three cards of one rank")


def test_the_second_half_of_a_double_click_closes_no_table(visit):
    lobby = Lobby(seed=1)
    lobby.open_match({}, [None, "greedy"])
    page = visit(lobby)
    needs_chromium(page, "send a second click alone")
    page.get_by_role("button", name="Close Table 1").hover()  # as if it had just moved up
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    settle(page)
    assert len(lobby.describe()["tables"]) == 1


def test_the_focus_stays_usable_and_a_held_key_acts_once(visit):
    page = visit(Lobby(rules=Rules(tokens=0), seed=1), {"width": 1093, "height": 530})
    page.locator("#start").press("Enter")
    your_call(page)
    page.select_option("#pace", label="Slow")
    page.evaluate("window.setTimeout = () => 0")  # so the opponent waits for ever
    for key in "Enter", "h", "Enter":  # draw, ask and discard
        press(page, key)
        assert not page.evaluate(FOCUS_FAULTS)
    expect(page.locator("#skip")).to_be_focused()
    page.reload()
    page.locator("#skip:visible, #hint:visible").wait_for()
    press(page, "s")
    your_call(page)
    page.evaluate("document.getElementById('log').style.minHeight = '999px'")  # as in a long round
    page.focus("#home")
    while page.evaluate("document.activeElement.id") != "scroller":
        press(page, "Tab")
        assert not page.evaluate(FOCUS_FAULTS)
    page.focus("#knock")
    page.keyboard.down("Enter")
    page.locator("#again").wait_for()
    settle(page)
    address = page.url
    for _ in range(3):
        page.keyboard.down("Enter")
        settle(page)
    page.keyboard.up("Enter")
    assert page.url == address and page.is_visible("#result") and not page.evaluate(FOCUS_FAULTS)


def test_study_keys_reveal_no_hand_and_notices_are_in_sight(visit, tmp_path):
    record = played("greedy", "greedy", seed=1, players=3, tokens=1).to_record()
    page = visit(Lobby(seed=1), PHONE)
    upload(page, record * 2 + record[:99])
    expect(page.locator("#message")).to_contain_text("line 3 is cut off")
    expect(page.locator("#message")).to_be_in_viewport(ratio=1)
    page.select_option("#eye", "0")
    page.focus("#eye")
    for key, step in ("ArrowRight", "1"), ("ArrowLeft", "0"), ("b", "0"), ("Home", "0"):
        press(page, key)
        expect(page.locator("#room")).to_have_attribute("data-step", step)
        assert page.input_value("#eye") == "0" and hand(page, 1) == [None] * 3
    for match, complaints in ("3", 1), ("2", 0):
        retype(page, "#match", match)
        press(page, "Tab")
        expect(page.locator("#match + .wrong")).to_have_count(complaints)
    page.wait_for_url("**match=2&step=0&seat=0*")

    page.click("#home")
    start(page)
    press(page, "k")
    your_call(page)
    assert not download(page, tmp_path)[0].finished
    expect(page.locator("#message")).to_contain_text("only its finished rounds")
    expect(page.locator("#message")).to_be_in_viewport(ratio=1)
