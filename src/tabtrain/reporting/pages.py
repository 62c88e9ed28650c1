"""Fill the HTML templates. Jinja escapes every value, so users' text stays text."""

import functools
from typing import Any, NamedTuple

import jinja2
import numpy as np

from tabtrain.evaluation.metrics import METRICS
from tabtrain.evaluation.verdict import figure, number, span
from tabtrain.reporting import drawing


class Figure(NamedTuple):
    title: str
    chart: drawing.Chart
    reading: str  # how to read it
    numbers: list[list[str]]  # a table, headings first


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tabtrain.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # A tenth of a pixel is as fine as a drawing needs. All other numbers are formatted first.
        finalize=lambda value: f"{value:.1f}" if isinstance(value, float) else value,
    )
    environment.filters.update(
        number=number, figure=figure, span=span, path=_path, count="{:,}".format
    )
    environment.globals.update(
        METRICS=METRICS, plot=drawing.plot, shade=drawing.shade, ink_on=drawing.ink_on
    )
    return environment


def _path(points: np.ndarray, dots: bool) -> str:
    """SVG path data. A dot is a line of no length with round ends."""
    if dots:
        return "".join(f"M{x:.1f} {y:.1f}h0" for x, y in points.tolist())
    return "M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in points.tolist()) if len(points) else ""
