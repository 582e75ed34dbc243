from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from tests.needs import missing

from .driving import DESKTOP, NO_BROWSER, Explorer, launch, serving


@pytest.fixture(scope="package")
def address():
    with serving() as address:
        yield address


# Not for the session: while Playwright runs, its event loop occupies the thread that other tests need.
@pytest.fixture(scope="package")
def context():
    with sync_playwright() as playwright:
        browser = launch(playwright)
        if browser is None:
            missing(NO_BROWSER)
        yield browser.new_context(viewport=DESKTOP, permissions=["clipboard-read", "clipboard-write"])
        browser.close()


@pytest.fixture(scope="package")
def tab(context, address):
    return Explorer(context.new_page(), address)


@pytest.fixture
def explorer(tab):
    """The starting view. A test fails if it leaves an error in the console."""
    tab.page.bring_to_front()
    tab.problems.clear()
    yield tab.follow()
    assert tab.problems == []


@pytest.fixture
def serve():
    """Starts a further explorer, and returns its address."""
    with ExitStack() as servers:
        yield lambda *arguments, **options: servers.enter_context(serving(*arguments, **options))


@pytest.fixture
def visit(context, serve):  # so that tabs close before their servers
    """Opens an address in a tab of its own."""
    tabs = []

    def opened(address, fragment=""):
        tabs.append(Explorer(context.new_page(), address, fragment))
        return tabs[-1]

    yield opened
    for tab in tabs:
        tab.page.close()
    assert [problem for tab in tabs for problem in tab.problems] == []
