"""A real browser for the page's tests: Chromium, or Firefox with BLITZ_BROWSER=firefox."""

import contextlib
import os
import shutil

import pytest
from browsing import LAPTOP, PHONE, settle
from playwright.sync_api import expect, sync_playwright
from serving import serving

import blitz_agents

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
FLAGS += ["--disable-gpu", "--disable-quic", "--no-first-run"]
LAUNCHES = {"chromium": {"args": FLAGS}, "firefox": {"channel": "moz-firefox"}}
PATIENCE_MS = 120_000  # the first test may have to wait for the compiler

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def quick_reviews(monkeypatch):
    monkeypatch.setitem(blitz_agents.review.__kwdefaults__, "budget", 1)


@pytest.fixture(scope="module")
def browser():
    name = os.environ.get("BLITZ_BROWSER", "chromium")
    program = shutil.which(name) or shutil.which(f"{name}-browser")
    if not program:
        (pytest.fail if os.environ.get("BLITZ_REQUIRE_BROWSER") else pytest.skip)(
            f"The page's tests need {name} on the PATH (on Debian: apt install {name})"
        )
    with sync_playwright() as playwright:
        yield getattr(playwright, name).launch(executable_path=program, **LAUNCHES[name])


@pytest.fixture
def visit(browser, quick_hints, quick_reviews):
    """Serves a lobby and opens its page, which must not fail or ask any other server."""
    faults = []

    def open_page(lobby, size=LAPTOP):
        address = stack.enter_context(serving(lobby)).address
        instant = {"origin": address[:-1], "localStorage": [{"name": "pace", "value": "0"}]}
        context = browser.new_context(
            viewport=size, has_touch=size is PHONE, storage_state={"origins": [instant]}
        )
        stack.enter_context(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda sent: address in sent.url or faults.append(sent.url))
        page = context.new_page()
        page.goto(address)
        page.locator("#start").wait_for()
        settle(page)
        return page

    with contextlib.ExitStack() as stack:
        yield open_page
    assert not faults
