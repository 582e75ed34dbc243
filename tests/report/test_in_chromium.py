import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

import dprime as dp
from tests.needs import missing

from ..explorer.driving import DESKTOP, NO_BROWSER, launch

PAPER_WIDTH = 665  # A4 less the margins, in pixels


@pytest.fixture(scope="module")
def opened(awkward, tmp_path_factory):
    """The page, and all that it requested or logged."""
    awkward.save(path := tmp_path_factory.mktemp("page") / "report.html")
    with sync_playwright() as playwright:
        if (browser := launch(playwright)) is None:
            missing(NO_BROWSER)
        page, events = browser.new_page(viewport=DESKTOP), []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(path.as_uri())
        yield page, [event for event in events if not event.startswith("data:") and event != path.as_uri()]
        browser.close()


@pytest.fixture
def page(opened):
    opened[0].set_viewport_size(DESKTOP)
    opened[0].emulate_media(media="screen")
    return opened[0]


def test_it_loads_nothing_and_every_figure_shows(opened, awkward):
    page, events = opened
    assert events == []
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == len(
        awkward.figures
    )
    addresses = page.evaluate(
        "[...document.querySelectorAll('[href]')].map(link => link.getAttribute('href'))"
    )
    assert all(page.locator(address).count() == 1 for address in addresses if not address.startswith("data:"))


def test_no_axe_violations(page):
    assert [violation["id"] for violation in Axe().run(page).response["violations"]] == []


def test_labels_stay_text(page):
    assert page.title() == page.inner_text("h1") == "</title><script>a</script>"
    assert page.locator("script, u").count() == 0
    assert not {"x", "a"} & set(page.locator("b, i").all_inner_texts())
    for part in ("#table-counts", "#table-differences", "#paper"):
        assert all(label in page.inner_text(part) for label in ("<b>x</b>", "=1+1", "it's <i>a</i> & b"))
    assert all(label in page.inner_text("#table-fit") for label in ("<u>one</u>", "$y$"))


@pytest.mark.parametrize(("media", "width"), [("screen", 380), ("print", PAPER_WIDTH)])
def test_nothing_runs_over_the_edge(page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_long_labels_keep_every_printed_table_on_the_paper(page, cases, tmp_path):
    dp.report(cases / "long_labels.csv", tmp_path / "long.html", by="condition", models="evsd", draws=20)
    own = page.context.browser.new_page(viewport={"width": PAPER_WIDTH, "height": 800})
    own.emulate_media(media="print")
    own.goto((tmp_path / "long.html").as_uri())
    assert max(own.evaluate("[...document.querySelectorAll('table')].map(t => t.offsetWidth)")) <= PAPER_WIDTH
    assert "semantic_encoding_immediate" in own.inner_text("#table-measures")


def test_a_table_downloads(page, tmp_path):
    with page.expect_download() as started:
        page.click("#table-counts .save")
    assert started.value.suggested_filename == "counts.csv"
    assert "'=1+1" in started.value.path().read_text(encoding="utf-8-sig")
