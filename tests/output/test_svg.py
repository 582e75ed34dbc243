"""The one-pass SVG against Matplotlib's own."""

import io
import re

import matplotlib as mpl
import pytest

import dprime as dp
from dprime.output.figures.style import rendered


@pytest.fixture(scope="module")
def fits():
    return dp.fit("uvsd", dp.example(), by="participant")


def points(svg):
    """Where every text, marker and vertex lies."""
    text = svg.decode()
    placed = re.findall(r'<(?:text|use)[^>]* x="(\S+)" y="(\S+)"', text)
    vertices = re.findall(r"[ML] (\S+) (\S+) ", text)
    return [float(value) for pair in placed + vertices for value in pair]


@pytest.mark.parametrize("kind", ["roc", "grid", "estimates"])
def test_everything_lies_where_savefig_puts_it(fits, kind):
    usual = io.BytesIO()
    fits.plot(kind).savefig(usual, format="svg")
    figure = fits.plot(kind)
    before = figure.canvas, figure.dpi
    ours = points(rendered(figure, "svg"))
    assert len(ours) > 200 and ours == pytest.approx(points(usual.getvalue()), abs=0.01)
    assert (figure.canvas, figure.dpi) == before


def test_the_font_family_is_the_users(fits):
    with mpl.rc_context({"font.family": "DejaVu Serif"}):
        assert b"DejaVu Serif" in rendered(fits.plot("roc"), "svg")
