"""Matplotlib's SVG, in about half its time. A report has a dozen figures or more.

`savefig` draws a figure twice, first unseen for its layout, and measures its texts afresh at each step.
"""

import io
from functools import lru_cache
from typing import Any

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

_POINTS_PER_INCH = 72


@lru_cache(maxsize=4096)
def _extent(text: str, font: FontProperties, is_math: Any, _file: str) -> tuple[float, float, float]:
    """Which file a family such as "sans-serif" stands for depends on Matplotlib's settings."""
    return text_to_path.get_text_width_height_descent(text, font, is_math)


class _Renderer(RendererSVG):
    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        return _extent(s, prop.copy(), ismath, findfont(prop))

    def draw_path_collection(self, *arguments: Any, **more: Any) -> None:
        """Opaque lines that look alike become one path."""
        gc, master, paths, transforms, offsets, _, faces, edges, widths, dashes, *_ = arguments
        are_alike = len(edges) == max(map(len, (transforms, offsets, widths, dashes))) == 1
        if are_alike and len(paths) > 1 and not len(faces) and edges[0][3] == 1:
            paths = [Path.make_compound_path(*paths)]
            paths[0].should_simplify = False
        super().draw_path_collection(gc, master, paths, *arguments[3:], **more)


class _Canvas(FigureCanvasSVG):
    renderer: Any

    def get_renderer(self) -> Any:
        """The one that the layout measures with."""
        return self.renderer


def svg_bytes(figure: Figure, dpi: int) -> bytes:
    """`dpi` is that of the parts that are too dense for vectors."""
    text, (width, height) = io.StringIO(), figure.get_size_inches()
    before: tuple[FigureCanvasBase, float] = figure.canvas, figure.dpi
    try:
        canvas = _Canvas(figure)
        figure.dpi = _POINTS_PER_INCH
        vectors = _Renderer(width * figure.dpi, height * figure.dpi, text, "", dpi, metadata={"Date": None})
        canvas.renderer = MixedModeRenderer(figure, width, height, dpi, vectors)
        figure.draw(canvas.renderer)
        vectors.finalize()
    finally:
        figure.set_canvas(before[0])
        figure.dpi = before[1]
    return text.getvalue().encode()
