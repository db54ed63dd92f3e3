"""One self-contained HTML page: findings first, then sections of text, tables and pictures."""

from __future__ import annotations

import base64
import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import TYPE_CHECKING

import jinja2

import geoload
from geoload.report import cards, zoom_map
from geoload.report.cards import Cards
from geoload.report.dot_map import DotMap
from geoload.report.style import DAYS
from geoload.report.tables import MOST_ROWS, Table
from geoload.report.weeks import Weeks
from geoload.report.zoom_map import ZoneMap

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Picture:
    figure: Figure
    caption: str

    def shown(self) -> Axes:
        """Hand the figure to pyplot, so that a notebook displays it, and return its first axes."""
        from matplotlib import pyplot

        return pyplot.figure(FigureClass=lambda **_: self.figure).axes[0]  # type: ignore[arg-type]

    def data_url(self) -> str:
        png = io.BytesIO()
        self.figure.savefig(png, format="png", dpi=150, metadata={"Software": None})
        return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    parts: Sequence[str | Table | Picture | ZoneMap | DotMap | Weeks | Cards | None]
    """Paragraphs, tables, pictures and maps, in order. None and empty text are passed over."""


def render(title: str, findings: Sequence[str], sections: Sequence[Section]) -> str:
    """Return the page. Text is escaped. It may run only the map's script, and request nothing."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("geoload.report", ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "days": DAYS,
        "levels": cards.LEVELS,
        "map_width": zoom_map.WIDTH,
        "open_cards": cards.OPEN_CARDS,
    }
    script = files("geoload.report").joinpath("map.js").read_text("utf-8")
    mapped = any(isinstance(part, ZoneMap) for section in sections for part in section.parts)
    return templates.get_template("page.html").render(
        title=title,
        findings=findings,
        sections=sections,
        most_rows=MOST_ROWS,
        script=script if mapped else "",
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        version=geoload.__version__,
    )
