"""A real Chromium, which fails a test if a page throws or asks for anything from outside."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
PHONE = {"viewport": {"width": 375, "height": 700}}


@contextmanager
def chromium():
    """Gives `visit(url)`. Playwright keeps an event loop running, so it is open only inside a `with`."""
    if not (CHROMIUM or os.environ.get("WEREWOLF_REQUIRE_CHROMIUM")):
        pytest.skip("no Chromium on PATH")
    problems, own = [], ("http://127.0.0.1", "file:", "data:")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)

        def visit(url, **options):
            page = browser.new_page(**options)
            page.on("pageerror", lambda error: problems.append(error))
            page.on(
                "request", lambda asked: asked.url.startswith(own) or problems.append(asked.url)
            )
            page.goto(url)
            return page

        yield visit
    assert problems == []


@contextmanager
def browse(url, **options):
    with chromium() as visit:
        yield visit(url, **options)
