"""The look of every figure. Nothing here touches pyplot or outlasts a call."""

import io
import math
import re
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, NullFormatter

from dprime.errors import InputError
from dprime.output.figures.svg import svg_bytes
from dprime.output.text import printable

# Okabe and Ito's colours, without the yellow, which is too faint for a line.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, BLACK = "#CC79A7", "#56B4E9", "#000000"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, "#555555")  # black is kept for data
INK, GREY, FAINT = "#222222", "#767676", "#C8C8C8"
PAGE_WIDTH = 7.0  # inches: two columns of a journal
MAX_PANELS = 60
_LONGEST_LABEL = 48
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<")
_MARKER_SIZES = {"o": 4.8, "s": 4.4, "D": 4.2}  # the others look smaller than they are
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.3, 1, 1.3)), (0, (8, 2)), (0, (3, 1, 1, 1, 1, 1)))

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a $ in a label is not mathematics
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.labelsize": 8.5,
    "figure.titlesize": 10,
    "figure.labelsize": 8.5,
    "legend.fontsize": 8,
    "legend.title_fontsize": 8,
    "legend.frameon": False,
    "legend.handlelength": 2.4,
    "legend.columnspacing": 1.4,
    "figure.facecolor": "white",
    "axes.facecolor": "white",
    "savefig.facecolor": "white",
    "axes.grid": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "axes.prop_cycle": cycler(color=COLOURS),
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "hatch.linewidth": 0.6,
    "savefig.dpi": 300,
    "svg.fonttype": "none",  # text stays text, for editing
    "svg.hashsalt": "dprime",  # the same figure gives the same file
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **{
        f"{axis}tick.{name}": value
        for axis in "xy"
        for name, value in {"labelsize": 8, "major.size": 3, "major.width": 0.7}.items()
    },
}
_EAST_ASIAN = (
    "Noto Sans CJK JP",
    "Yu Gothic",
    "Hiragino Sans",
    "Microsoft YaHei",
    "PingFang SC",
    "Malgun Gothic",
)
_STYLING = threading.RLock()
_UNDATED: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "png": {}}


@contextmanager
def styled() -> Iterator[None]:
    """Matplotlib's settings are global, so one thread at a time may change them."""
    with _STYLING, mpl.rc_context(_STYLE | {"font.family": _fonts()}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `rendered` says so once, where it matters
        yield


@cache
def _fallback_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in _EAST_ASIAN if name in installed]


def _fonts() -> list[str]:
    return list(dict.fromkeys([*mpl.rcParams["font.family"], *_fallback_fonts()]))


def _undrawable(figure: Figure) -> str:
    letters = {letter for text in figure.findobj(Text) for letter in text.get_text() if ord(letter) > 255}
    with styled():
        fonts = [
            font_manager.get_font(font_manager.findfont(FontProperties(family=[name]))) for name in _fonts()
        ]
    return "".join(sorted(c for c in letters if not any(font.get_char_index(ord(c)) for font in fonts)))


class StyledFigure(Figure):
    """Keeps the style whenever it is drawn, since Matplotlib makes ticks only then."""

    def draw(self, renderer: Any) -> None:
        with styled():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with styled():
            super().savefig(*arguments, **options)

    def show(self, warn: bool = True) -> None:
        """Open the figure in a window."""
        from matplotlib import pyplot

        window = pyplot.figure(figsize=tuple(self.get_size_inches()))
        window.canvas.figure = self
        self.set_canvas(window.canvas)
        pyplot.show()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return rendered(self, "png", dpi=200), {"width": round(100 * self.get_figwidth())}


def rendered(figure: Figure, extension: str, dpi: int = 300) -> bytes:
    """The content of an "svg", "pdf" or "png" file."""
    if extension == "svg":
        with styled():
            return svg_bytes(figure, dpi)
    content = io.BytesIO()
    figure.savefig(content, format=extension, dpi=dpi, metadata=_UNDATED[extension])
    if letters := _undrawable(figure):
        advice = "Save the figure as .svg, or install a font that has them, such as Noto Sans CJK."
        warnings.warn(f"No font here has the letters {letters[:12]}. {advice}", stacklevel=2)
    return content.getvalue()


@dataclass(frozen=True)
class Mark:
    """The look of one series, which never differs from another's in colour alone."""

    colour: str
    marker: str = "o"
    dashes: Any = "-"

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": self.dashes}

    @property
    def points(self) -> dict[str, Any]:
        edge = {
            "markeredgecolor": "white",
            "markeredgewidth": 0.4,
            "markersize": _MARKER_SIZES.get(self.marker, 5.8),
        }
        return {"color": self.colour, "marker": self.marker, "linestyle": "none", **edge}

    @property
    def hollow(self) -> dict[str, Any]:
        """For what a model expects, around the point that was observed."""
        edge = {
            "markeredgecolor": self.colour,
            "markeredgewidth": 0.8,
            "markersize": 1.55 * self.points["markersize"],
        }
        return self.points | edge | {"markerfacecolor": "none"}

    @property
    def joined(self) -> dict[str, Any]:
        return self.points | self.line


OBSERVED = Mark(BLACK)


def mark(index: int) -> Mark:
    return Mark(COLOURS[index % len(COLOURS)], _MARKERS[index % len(_MARKERS)], _DASHES[index % len(_DASHES)])


def new_figure(width: float = PAGE_WIDTH, height: float = 3.4) -> StyledFigure:
    return StyledFigure(figsize=(width, height), layout="constrained")


def panels(
    count: int, *, columns: int = 3, size: tuple[float, float] = (2.33, 2.2), **shared: Any
) -> tuple[StyledFigure, list[Axes]]:
    """A figure of `count` panels, each `size` inches, in even rows. `shared` takes `sharex` and `sharey`."""
    if count > MAX_PANELS:
        raise InputError(f"The figure would have {count:,} panels, and the limit is {MAX_PANELS}.")
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    figure = new_figure(max(size[0] * columns, 3.4), size[1] * rows + 0.3)
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for place in range(count, len(grid)):
        grid[place].remove()
        grid[place - columns].xaxis.set_tick_params(labelbottom=True)
    return figure, grid[:count]


def short(label: object, most: int = _LONGEST_LABEL) -> str:
    """A label on one line, cut in the middle if it would crowd out the figure."""
    text = printable(str(label))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[most // 2 + 1 - most :]}"


def shortened(labels: Iterable[object], most: int = _LONGEST_LABEL) -> list[str]:
    """`short` for labels that are seen together. What they have in common goes first; they stay distinct."""
    texts = [printable(str(label)) for label in labels]
    if max(map(len, texts), default=0) <= most:
        return texts
    words = [re.findall(r"[^\W_]+[\W_]*|[\W_]+", text) for text in texts]
    common = set(words[0]).intersection(*words) if len(set(texts)) > 1 else set()
    marked = ("".join("…" if word in common else word for word in own) for own in words)
    cut = {text: short(re.sub("…+", "…", own), most) for text, own in zip(texts, marked, strict=True)}
    if len(set(cut.values())) < len(cut):
        cut = {
            text: f"{number}: {short(own, max(most - 3, 3))}"
            for number, (text, own) in enumerate(cut.items(), 1)
        }
    return [cut[text] for text in texts]


def legend(owner: Axes | Figure, entries: Mapping[str, Artist | Sequence[Artist]], **options: Any) -> Legend:
    """A figure's legend lies below its panels. Several artists for one label are overlaid."""
    labels = shortened(entries)
    if isinstance(owner, Figure):
        fitting = owner.get_figwidth() // (0.55 + 0.062 * max(map(len, labels), default=0))
        rows = math.ceil(len(labels) / max(fitting, 1)) or 1
        options = {"loc": "outside lower center", "ncols": math.ceil(len(labels) / rows) or 1} | options
        owner.set_figheight(owner.get_figheight() + 0.17 * (rows - 1))
    if options.get("title"):
        options["title"] = short(options["title"])
    handles: list[Any] = [tuple(entry) if isinstance(entry, list) else entry for entry in entries.values()]
    # Matplotlib would drop a label that begins with an underscore.
    made = owner.legend(handles, ["label"] * len(labels), **options)
    for text, label in zip(made.get_texts(), labels, strict=True):
        text.set_text(label)
    return made


def plain_numbers(axis: Axis) -> None:
    """For a logarithmic axis, whose own labels need the mathematical text that is switched off."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_formatter(NullFormatter())


def name_ticks(axes: Axes, labels: Sequence[object], inches: float, places: Any = None) -> None:
    """Labels at `places` or x = 0, 1, …, slanted or thinned so that they fit a panel `inches` wide."""
    places = range(len(labels)) if places is None else places
    step = math.ceil(len(labels) / (inches * 8)) or 1
    texts = shortened(labels[::step], 24)
    crowded = (max(map(len, texts), default=0) + 0.6) * len(texts) * 0.062 > inches
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    if crowded and len(texts) > 5 * inches:
        slant = {"rotation": 90, "fontsize": 7}
    if crowded and (spec := axes.get_subplotspec()) and spec.is_first_col():  # once for each row of panels
        figure = cast(Figure, axes.figure)
        figure.set_figheight(figure.get_figheight() + 0.045 * max(map(len, texts)))
    axes.set_xticks(places[::step], texts, **slant)
    axes.set_xlim(places[0] - 0.6, places[-1] + 0.6)


def caption(figure: Figure, text: str) -> None:
    """A line above the panels that says what they show."""
    if text:
        figure.suptitle(short(text, int(figure.get_figwidth() * 16)), fontsize=8.5, color=GREY)
