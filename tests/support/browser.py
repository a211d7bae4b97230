"""A page in real Chromium."""

import contextlib
import shutil

import pytest

LAPTOP, PHONE = (1280, 720), (390, 844)
_FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
# WebGL with no GPU.
_FLAGS += ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
_running = []


@contextlib.contextmanager
def chromium():
    """While it is held, as by a module's fixture, every `browser` is a page of this one."""
    if _running:
        yield _running[0]
        return
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_FLAGS) as running:
        _running.append(running)
        try:
            yield running
        finally:
            _running.clear()


@contextlib.contextmanager
def browser(url, size=LAPTOP, **options):
    """Playwright's page at `url`. A script error on the page fails the test."""
    with chromium() as running, running.new_page(viewport={"width": size[0], "height": size[1]}, **options) as page:
        errors, console = [], []
        page.on("pageerror", errors.append)
        page.on("console", lambda message: console.append(message.text))
        try:
            page.goto(str(url))
            yield page
        except BaseException as error:  # pytest.fail and a timeout are not an Exception.
            error.add_note(f"The page's errors: {errors}\nThe end of its console: {console[-10:]}")
            raise
        assert not errors, errors
