"""Headless Chromium, cut off from every address but the pages under test."""

import os
import shutil
from contextlib import contextmanager

import pytest

_NO_BACKGROUND_TRAFFIC = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        absent = pytest.fail if os.environ.get("CORROCAST_REQUIRE_ALL") == "1" else pytest.skip
        absent("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_NO_BACKGROUND_TRAFFIC)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def opened(browser, url, viewport=DESKTOP, within="file://"):
    """A page that must end with no error, no failed request and no request outside `within`."""
    faults = []

    def gate(route):
        if route.request.url.startswith(within):
            route.continue_()
        else:
            faults.append(f"asked for {route.request.url}")
            route.abort()

    def failed(request):
        # A click that leaves the page cancels what it was still loading.
        if request.failure != "net::ERR_ABORTED":
            faults.append(f"{request.failure}: {request.url}")

    with browser.new_context(viewport=viewport) as context:
        context.route("**/*", gate)
        page = context.new_page()
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("requestfailed", failed)
        page.goto(url)
        yield page
    assert faults == [], (url, faults)


def draw_every_chart(page):
    """By scrolling to each, as a reader does."""
    page.evaluate(
        """async () => {
          for (const chart of document.querySelectorAll(".chart")) {
            chart.scrollIntoView();
            for (let frame = 0; frame < 600 && !chart.matches(".drawn"); frame++)
              await new Promise(requestAnimationFrame);
          }
          scrollTo(0, 0);
        }"""
    )
