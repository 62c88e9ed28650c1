"""Lay a chart out as lines, boxes and text, which become SVG in a page or pixels in a PNG.

A matplotlib figure spends 50 ms or more on layout, which a sweep would pay twice for every job.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from rich.cells import cell_len, set_cell_size

INK, MUTED, GRID = "#1f2937", "#6b7280", "#e5e7eb"
COLORS = ("#2563eb", "#ea580c", "#059669", "#9333ea", "#db2777", "#0891b2", "#a16207", "#475569")
MOST_POINTS = 400  # of a line; more would not show
LETTER_WIDTH = 0.62  # of the font size, for a Latin letter
# What could steer a terminal or reverse the text around it, and what cannot be encoded.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Series(NamedTuple):
    name: str  # for the legend; empty to stay out of it
    x: Sequence[float] | np.ndarray
    y: Sequence[float] | np.ndarray
    color: str = COLORS[0]
    style: Literal["line", "dashed", "dots", "cloud"] = "line"


class Chart(NamedTuple):
    x_label: str
    y_label: str
    series: Sequence[Series]
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    x_names: Sequence[str] = ()  # shown at 0, 1, 2, ... in place of numbers


class Line(NamedTuple):
    points: np.ndarray  # [n, 2], with y downwards
    color: str
    style: str = "line"
    width: float = 1.0


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    color: str


class Text(NamedTuple):
    x: float
    y: float  # of the middle of the letters
    text: str
    anchor: Literal["start", "middle", "end"] = "middle"
    color: str = MUTED
    size: float = 11
    upright: bool = False  # reads from bottom to top


@dataclass
class Drawing:
    width: float
    height: float
    boxes: list[Box] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)


def plot(chart: Chart, width: float = 420, height: float = 290) -> Drawing:
    drawing = Drawing(width, height)
    points = [np.column_stack([series.x, series.y]).astype(float) for series in chart.series]
    points = [xy[np.isfinite(xy).all(axis=1)] for xy in points]
    every = np.concatenate(points)
    x_low, x_high = chart.x_range or _extent(every[:, 0])
    y_low, y_high = chart.y_range or _extent(every[:, 1])
    x_ticks = dict(enumerate(chart.x_names)) or _ticks(x_low, x_high)
    y_ticks = _ticks(y_low, y_high)

    named = [series for series in chart.series if series.name]
    left = 30 + max(map(text_width, y_ticks.values()))
    right, top, bottom = width - 14, 30 if named else 10, height - 42
    scale = np.array([(right - left) / (x_high - x_low), (top - bottom) / (y_high - y_low)])

    def place(xy: np.ndarray) -> np.ndarray:
        inside = np.clip(xy, [x_low, y_low], [x_high, y_high])
        return (inside - [x_low, y_low]) * scale + [left, bottom]

    for value, label in y_ticks.items():
        ends = place(np.array([[x_low, value], [x_high, value]]))
        drawing.lines.append(Line(ends, GRID))
        drawing.texts.append(Text(left - 6, ends[0, 1], label, "end"))
    room = int((right - left) / len(x_ticks) / (11 * LETTER_WIDTH))
    for value, label in x_ticks.items():
        ends = place(np.array([[value, y_low], [value, y_high]]))
        drawing.lines.append(Line(ends, GRID))
        shown = shorten(label, max(room, 3)) if chart.x_names else label
        drawing.texts.append(Text(ends[0, 0], bottom + 12, shown))
    drawing.texts += [
        Text((left + right) / 2, height - 11, shorten(chart.x_label, 50), color=INK, size=12),
        Text(10, (top + bottom) / 2, shorten(chart.y_label, 34), color=INK, size=12, upright=True),
    ]
    for series, xy in zip(chart.series, points, strict=True):
        if series.style in ("line", "dashed") and len(xy) > MOST_POINTS:
            xy = xy[np.linspace(0, len(xy) - 1, MOST_POINTS).astype(int)]
        style = "dots" if len(xy) == 1 else series.style
        drawing.lines.append(Line(place(xy), series.color, style, 2 if style == "line" else 1.2))
    for series in named:
        dotted = series.style in ("dots", "cloud")
        key = np.array([[left + 12, 12]] if dotted else [[left, 12], [left + 16, 12]])
        drawing.lines.append(Line(key, series.color, series.style, 2))
        drawing.texts.append(Text(left + 21, 12, series.name, "start", INK))
        left += 36 + text_width(series.name)
    return drawing


def matrix(names: Sequence[str], counts: Sequence[Sequence[int]], title: str) -> Drawing:
    """A confusion matrix. Shades are shares of each actual class, so that rare classes show."""
    names = [shorten(name, 28) for name in names]
    cell = float(np.clip(520 / len(names), 24, 120)) if len(names) <= 60 else 12.0
    size = 12 if cell > 12 else 9
    longest = max(text_width(name, size) for name in names)
    upright = longest > cell - 4
    left, top, side = 44 + longest, 62 + (longest if upright else size), cell * len(names)
    drawing = Drawing(left + side + 24, top + side + 20, [Box(left, top, side, side, shade(0))])
    drawing.texts += [
        Text(left + side / 2, 16, title, color=INK, size=13),
        Text(left + side / 2, 42, "Predicted", color=INK, size=12),
        Text(16, top + side / 2, "Actual", color=INK, size=12, upright=True),
    ]
    for i, name in enumerate(names):
        middle = cell * (i + 0.5)
        above = Text(left + middle, top - 14, name, size=size)
        if upright:
            above = above._replace(y=top - 6, anchor="start", upright=True)
        drawing.texts += [above, Text(left - 8, top + middle, name, "end", size=size)]
    cells = np.array(counts)
    digits = min(cell / 5.5 + 6, (cell - 2) / LETTER_WIDTH / len(str(cells.max())))
    shares = cells / np.maximum(cells.sum(axis=1, keepdims=True), 1)
    for row, column in np.argwhere((cells > 0) | (len(names) <= 10)):
        x, y, share = left + cell * column, top + cell * row, shares[row, column]
        drawing.boxes.append(Box(x, y, cell, cell, shade(share)))
        if digits >= 6:
            count = str(cells[row, column])
            at = x + cell / 2, y + cell / 2
            drawing.texts.append(Text(*at, count, color=ink_on(share), size=digits))
    return drawing


def shade(share: float) -> str:
    """From nearly white to deep blue. The root makes a few errors among many rows visible."""
    pale, deep = (246, 248, 252), (30, 64, 175)
    mixed = (round(a + (b - a) * share**0.7) for a, b in zip(pale, deep, strict=True))
    return "#" + bytes(mixed).hex()


def ink_on(share: float) -> str:
    return "#ffffff" if share > 0.45 else INK


def literal(text: object) -> str:
    """A user's text with its control characters made harmless."""
    return CONTROLS.sub(" ", str(text))


def shorten(text: str, cells: int) -> str:
    """Cut in the middle, as long names tend to differ at one end or the other."""
    text = literal(text)
    if cell_len(text) <= cells:
        return text
    tail = set_cell_size(text[::-1], (cells - 1) // 2)[::-1]
    return set_cell_size(text, cells // 2) + "…" + tail


def text_width(text: str, size: float = 11) -> float:
    return cell_len(text) * size * LETTER_WIDTH


def _extent(values: np.ndarray) -> tuple[float, float]:
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    margin = 0.04 * (high - low) if high - low > 1e-9 * abs(high) else 0.1 * abs(high) or 0.5
    return low - margin, high + margin


def _ticks(low: float, high: float) -> dict[float, str]:
    """About five round numbers, with their labels."""
    power = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(power * m for m in (1, 2, 5, 10) if (high - low) / (power * m) <= 6.001)
    values = [i * step for i in range(math.ceil(low / step - 1e-9), int(high / step + 1e-9) + 1)]
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    form = ".3g" if decimals > 5 or step >= 1e7 else f",.{decimals}f"
    return {value: format(value, form) for value in values if value <= high + step * 1e-6}
