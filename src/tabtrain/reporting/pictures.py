"""A run's PNG files, painted straight onto matplotlib's Agg canvas."""

import functools
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D
from PIL import Image

from tabtrain.files import replacing
from tabtrain.reporting import charts
from tabtrain.reporting.drawing import Drawing, Text, matrix, plot
from tabtrain.runs.stored import load_scored

ZOOM = 1.5  # pixels for each unit of a drawing
LARGEST_SIDE = 4_000  # pixels
FONT = "DejaVu Sans"  # comes with matplotlib


def write_pictures(folder: Path, metrics: dict[str, Any], history: Mapping[str, Any]) -> None:
    """Call it after `write_results`: a regression's picture is drawn from the stored rows."""
    curves = charts.learning_curves(metrics, history).values()
    write_png(folder / "learning_curves.png", [plot(chart) for chart in curves])
    if confusion := metrics["confusion"]:
        title = f"Confusion matrix, {confusion['part']} rows"
        drawing = matrix(metrics["classes"], confusion["counts"], title)
        write_png(folder / "confusion_matrix.png", [drawing])
    else:
        part = "test" if metrics["test"] else "validation"
        chart = charts.predicted_against_actual(load_scored(folder, part), part)
        write_png(folder / "predicted_against_actual.png", [plot(chart, 420, 400)])


def write_png(path: Path, drawings: Sequence[Drawing]) -> None:
    """The drawings, side by side."""
    width, height = sum(d.width for d in drawings), max(d.height for d in drawings)
    zoom = min(ZOOM, LARGEST_SIDE / max(width, height))
    canvas = RendererAgg(int(width * zoom), int(height * zoom), 72 * zoom)
    pixels = np.asarray(canvas.buffer_rgba())
    pixels[:] = 255
    left = 0.0
    for drawing in drawings:
        _paint_shapes(canvas, drawing, Affine2D().translate(left, -height).scale(zoom, -zoom))
        with warnings.catch_warnings():
            # A letter that no font of this machine has is drawn as a box.
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            for text in drawing.texts:
                _paint_text(canvas, text._replace(x=text.x + left), zoom)
        left += drawing.width
    with replacing(path) as scratch:
        Image.fromarray(pixels).convert("RGB").save(scratch, "png", compress_level=1)


def _paint_shapes(canvas: RendererAgg, drawing: Drawing, to_pixels: Affine2D) -> None:
    fill = canvas.new_gc()
    fill.set_linewidth(0)
    for box in drawing.boxes:
        corners = Outline.unit_rectangle().vertices * np.array([box.width, box.height])
        outline = Outline(corners + np.array([box.x, box.y]), closed=True)
        canvas.draw_path(fill, outline, to_pixels, to_rgba(box.color))
    for line in drawing.lines:
        if line.style in ("dots", "cloud"):
            radius, alpha = (5, 1.0) if line.style == "dots" else (3.5, 0.4)
            dot, color = (Outline.unit_circle(), Affine2D().scale(radius)), (line.color, alpha)
            canvas.draw_markers(fill, *dot, Outline(line.points), to_pixels, to_rgba(color))
        else:
            pen = canvas.new_gc()
            pen.set_foreground(line.color)
            pen.set_linewidth(line.width)
            pen.set_dashes(0, [4, 3] if line.style == "dashed" else None)
            canvas.draw_path(pen, Outline(line.points), to_pixels)


def _paint_text(canvas: RendererAgg, text: Text, zoom: float) -> None:
    font = _font(frozenset(letter for letter in text.text if not letter.isascii()), text.size)
    length = canvas.get_text_width_height_descent(text.text, font, ismath=False)[0]
    back = length * {"start": 0, "middle": 0.5, "end": 1}[text.anchor]
    to_baseline = 0.36 * text.size * zoom
    dx, dy = (to_baseline, back) if text.upright else (-back, to_baseline)
    pen = canvas.new_gc()
    pen.set_foreground(text.color)
    x, y = text.x * zoom + dx, text.y * zoom + dy
    canvas.draw_text(pen, x, y, text.text, font, 90 if text.upright else 0, ismath=False)


@functools.lru_cache(maxsize=256)
def _font(letters: frozenset[str], size: float) -> font_manager.FontProperties:
    families = [FONT, *sorted({_family_with(letter) for letter in letters} - {FONT})]
    return font_manager.FontProperties(family=families, size=size)


@functools.cache
def _family_with(letter: str) -> str:
    """The first of this machine's fonts that has the letter, sans-serif ones first."""
    regular = (
        entry
        for entry in font_manager.fontManager.ttflist
        if entry.style == "normal" and entry.weight == 400 and "Last Resort" not in entry.name
    )
    for entry in sorted(regular, key=lambda e: (e.name != FONT, "Sans" not in e.name, e.name)):
        try:
            if font_manager.get_font(entry.fname).get_char_index(ord(letter)):
                return entry.name
        except (OSError, RuntimeError):  # removed or broken since matplotlib listed it
            continue
    return FONT
