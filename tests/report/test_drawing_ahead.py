"""Figures that are drawn while the analyses wait are those that the page would draw."""

from concurrent.futures import Future

import pytest

import dprime as dp
from dprime.engine import threads
from dprime.reporting import ahead, page
from dprime.reporting.blocks import Figure


@pytest.fixture
def long_waits(monkeypatch):
    """Every wait lasts until there is no other work."""

    def are_running(futures: list[Future]) -> bool:
        return threads.meanwhile.get()() or bool(threads.wait(futures).not_done)

    monkeypatch.setattr(threads, "_are_running", are_running)


def test_the_page_is_the_same(long_waits, trials, tmp_path):
    data = trials.drop(columns="item")
    options = {"by": "condition", "models": ["evsd", "uvsd"], "draws": 20, "progress": False}
    early, late = dp.report(data, tmp_path / "a.html", **options), dp.report(data, **options)
    assert set(early.pictures) == {"observed", "measures", "models", "participants"} and not late.pictures
    assert early.html == late.html


def test_a_figure_that_fails_does_not_stop_the_analyses(long_waits, trials, monkeypatch):
    def failing(_: Figure):
        raise dp.InputError("no figure")

    monkeypatch.setattr(page, "picture", failing)
    monkeypatch.setattr("dprime.reporting.request.DrawingAhead", lambda is_wanted: ahead.DrawingAhead(True))
    report = dp.report(trials.drop(columns="item"), models="evsd", draws=20, progress=False)
    assert report.posterior is not None
    with pytest.raises(dp.InputError, match="no figure"):
        _ = report.html
