"""Accessibility, and fitting the screen."""

import pytest

import dprime as dp
from dprime.models.registry import FAMILIES

from .driving import DESKTOP

FULL = "n_ratings=8&trials=500&counts=9,8,7,6,5,4,3,2,2,3,4,5,6,7,8,9&pin.model=dpsd"
HIDDEN_BY_SCROLLING = """
    const parts = [...document.querySelectorAll("#sliders, .figure, .counts")];
    const scrolls = (e) => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1;
    const outside = [...document.querySelectorAll("#workbench > *, #fit")].filter((e) => {
        const { right, bottom } = e.getBoundingClientRect();
        return right > innerWidth || bottom > innerHeight;
    });
    return [...parts.filter(scrolls), ...outside].map((e) => e.id || e.className);
"""
LOWEST_CONTROL = """
    const controls = [...document.querySelectorAll("button, select, .check, input:not([type=checkbox])")];
    return Math.min(...controls.filter((e) => e.checkVisibility()).map((e) => e.offsetHeight));
"""


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_no_axe_violations(explorer, theme, tmp_path):
    explorer.page.emulate_media(color_scheme=theme)
    explorer.follow(FULL).fit()
    explorer.type("threshold 1", 4)
    assert explorer.violations() == []
    explorer.follow("model=1ht&counts=20,30,30,20&trials=x").fit()
    assert explorer.violations() == []
    (tmp_path / "odd.csv").write_text("a,b\n1,2\n")
    explorer.click("Make equal…")
    assert explorer.violations() == []
    explorer.click("Done")
    explorer.drop(tmp_path / "odd.csv")
    assert explorer.violations() == []


def test_the_theme_button_overrides_the_systems_theme_and_is_remembered(explorer):
    explorer.page.emulate_media(color_scheme="light")
    explorer.click("Switch between light and dark")
    explorer.reload()
    assert explorer.run("return getComputedStyle(document.body).backgroundColor") == "rgb(16, 20, 25)"
    explorer.run("localStorage.clear(); delete document.documentElement.dataset.theme")


def test_a_fits_reasons_are_in_view_on_a_small_laptop(explorer):
    explorer.page.set_viewport_size({"width": 1366, "height": 650})
    explorer.upload(dp.example())
    for rating in range(1, 7):
        explorer.box(f"{'signal' if rating < 4 else 'noise'} {rating}").fill("0")
    assert explorer.fit()["notes"]
    assert explorer.run(
        """const note = [...document.querySelectorAll("#outcome .note")].at(-1);
        const { left, bottom } = note.getBoundingClientRect();
        return scrollY === 0 && document.elementFromPoint(left + 9, bottom - 2) === note;"""
    )
    explorer.page.set_viewport_size(DESKTOP)


@pytest.mark.parametrize("view", [FULL, "model=sdt_yn&conditions=8", *(f"model={name}" for name in FAMILIES)])
def test_controls_and_panels_fit_1280_by_800(explorer, view):
    explorer.page.evaluate("scrollTo(0, 0)")
    assert explorer.follow(view).run(HIDDEN_BY_SCROLLING) == []


def test_every_page_works_380_pixels_wide(explorer):
    explorer.page.set_viewport_size({"width": 380, "height": 740})
    for view in [*(f"model={name}" for name in FAMILIES), FULL]:
        assert explorer.follow(view).run("return document.documentElement.scrollWidth") == 380, view
    assert all(explorer.page.locator(f"#{n} svg").bounding_box()["width"] > 320 for n in ("bars", "roc"))
    explorer.type("d", 0.1)
    assert explorer.fit()["status"] == "ok"
    assert explorer.violations() == []
    assert explorer.run(LOWEST_CONTROL) >= 44
    explorer.drop(dp.example())
    assert explorer.run(LOWEST_CONTROL) >= 44
    assert explorer.run("return document.documentElement.scrollWidth") == 380
    explorer.page.set_viewport_size(DESKTOP)
