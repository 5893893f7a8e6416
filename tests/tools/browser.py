"""Headless Chromium, for the console and report.html."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium() -> Iterator[Any]:
    if not (program := shutil.which("chromium")):
        raise FileNotFoundError("chromium is not on the PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS, timeout=180_000)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def visit(browser: Any, url: str, expected: str | None = None, **options: Any) -> Iterator[Any]:
    """Opens a page, and fails on leaving if it raised or logged an error that does not contain `expected`."""
    errors: list[str] = []
    with browser.new_context(**{"viewport": {"width": 1360, "height": 900}, **options}) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: errors.append(message.text) if message.type == "error" else None)
        page.goto(url)
        yield page
    if unexpected := [error for error in errors if not (expected and expected in error)]:
        raise AssertionError(f"the page had errors: {unexpected}")
