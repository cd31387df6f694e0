"""What all figures share: their look, a colour for each system, fonts, and saving."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from io import BytesIO
from itertools import cycle
from math import ceil
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D

DPI = 200
# Okabe and Ito's palette, less its yellow. Shapes repeat the distinction for grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_LEGEND_CHARACTERS = 14  # that fit in an inch; a symbol and its gaps take eight
_NARROW = 5  # inches, under which panels go one below the other
_NOT_IN_XML = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # or in any font
_SHAPES = "os^DvPX*"
_FONT = "DejaVu Sans"  # comes with matplotlib; has accents, IPA, Greek and Cyrillic
_LOOK: dict[str, Any] = {
    "text.parse_math": False,  # a user's `$` is a dollar sign
    "figure.constrained_layout.w_pad": 0.06,
    "figure.constrained_layout.h_pad": 0.06,
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "grid.color": "#E4E4E4",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "legend.frameon": False,
    "svg.hashsalt": "nmt",
}
# Without dates, the same numbers give the same bytes.
_METADATA: dict[str, Any] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}

Draw = Callable[[Figure], None]


class Style(NamedTuple):
    colour: str
    shape: str


Styles = Mapping[str, Style]


class Fonts(NamedTuple):
    families: list[str]
    missing: set[str]  # characters that none of them has


def assign_styles(names: Iterable[str]) -> dict[str, Style]:
    return dict(zip(names, map(Style, cycle(COLOURS), cycle(_SHAPES)), strict=False))


def shorten(text: str, length: int = 40) -> str:
    """Leave out the middle of a label that would crowd out its figure."""
    text = _NOT_IN_XML.sub("\ufffd", text)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def is_narrow(figure: Figure) -> bool:
    return figure.get_figwidth() < _NARROW


def panels(figure: Figure, count: int, height: float, **shared: Any) -> list[Axes]:
    """Side by side, as far as they fit, in rows of this `height`."""
    rows = count if is_narrow(figure) else 2 if count == 4 else 1
    figure.set_figheight(height * rows)
    return list(figure.subplots(rows, count // rows, squeeze=False, **shared).flat)


def add_legend(figure: Figure, styles: Styles) -> None:
    labels = list(map(shorten, styles))
    handles = [Line2D([], [], color=style.colour, marker=style.shape) for style in styles.values()]
    room = _LEGEND_CHARACTERS * figure.get_figwidth()
    rows = ceil(len(labels) / max(room // (max(map(len, labels)) + 8), 1))
    figure.legend(handles, labels, loc="outside upper center", ncols=ceil(len(labels) / rows))
    figure.set_figheight(figure.get_figheight() + 0.2 * rows)


def find_fonts(texts: Iterable[str]) -> Fonts:
    """The usual font, then installed ones for the characters of `texts` that it lacks."""

    def lacking(path: str, characters: set[str]) -> set[str]:
        font = FT2Font(path)
        return {c for c in characters if not font.get_char_index(ord(c))}

    families = [_FONT]
    missing = lacking(font_manager.findfont(_FONT), set(filter(str.isprintable, "".join(texts))))
    # Not matplotlib's cached list, which would miss a font installed on our advice.
    for path in sorted(font_manager.findSystemFonts()) if missing else ():
        try:
            if (still_missing := lacking(path, missing)) != missing:
                font_manager.fontManager.addfont(path)
                families.append(FT2Font(path).family_name)
                missing = still_missing
        except (OSError, RuntimeError):  # unreadable, or bitmaps only
            continue
    return Fonts(families, missing)


def render(draw: Draw, formats: Sequence[str], fonts: Fonts, width: float) -> dict[str, bytes]:
    """Draw a figure, whatever the user's matplotlibrc says, and give its file in each format."""
    # Publishers want TrueType fonts in a PDF, but a fallback font may not be one.
    font = {"font.family": fonts.families, "pdf.fonttype": 42 if len(fonts.families) == 1 else 3}
    look: Any = {**mpl.rcParamsDefault, **_LOOK, **font}
    with mpl.rc_context(look), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((width, 2.9 if width >= _NARROW else 2.4), DPI, layout="constrained")
        FigureCanvasAgg(figure)
        draw(figure)
        freeze_layout(figure)
        files = {name: BytesIO() for name in formats}
        for name, file in files.items():
            figure.savefig(file, format=name, metadata=_METADATA[name])
    return {name: file.getvalue() for name, file in files.items()}


def freeze_layout(figure: Figure) -> None:
    """Lay the figure out now, and not again for each format."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
