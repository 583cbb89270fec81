"""What a person does at the page."""

from pathlib import Path

import pytest

from blitz_agents import Session
from blitz_env import Rules, read_matches

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 375, "height": 740}
YOUR_CALL = "#hint:visible, #deal:visible, #again:visible"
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
    assert not faults, faults


def settle(page):
    page.locator("body[data-busy=false]").wait_for()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        settle(page)


def your_call(page):
    page.locator(YOUR_CALL).wait_for()
    settle(page)


def start(page):
    page.click("#start")
    your_call(page)


def hand(page, seat):
    cards = page.locator(f"#seat-{seat} .card")
    return cards.evaluate_all("cards => cards.map(card => card.dataset.card || null)")


def retype(page, field, text):
    """By keys, since in Firefox `fill` adds to what a number field holds."""
    page.focus(field)
    page.keyboard.press("Control+a")
    page.keyboard.press("Backspace")
    page.keyboard.type(text)


def needs_chromium(page, what):
    if page.context.browser.browser_type.name != "chromium":
        pytest.skip(f"Playwright cannot {what} in a stock Firefox")


def download(page, folder):
    needs_chromium(page, "see a download")
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").press("Enter")
    started.value.save_as(folder / "downloaded.jsonl")
    return read_matches(folder / "downloaded.jsonl")


def played(player, opponents, seed, **rules):
    session = Session(opponents, player=player, rules=Rules(**rules), seed=seed)
    while session.waiting:
        session.advance()
    return session


def upload(page, record, name="mine.jsonl"):
    page.set_input_files(
        "#file", {"name": name, "mimeType": "text/plain", "buffer": record.encode()}
    )
    page.locator("#run").wait_for()
    settle(page)
